"""List a corpus's Japanese terms with their English translations, the commonest term first."""

from dataclasses import replace
from pathlib import Path

from taiyaku.bitext.glossary.files import Outputs, Selection, write_glossary
from taiyaku.bitext.glossary.formats import FORMATS
from taiyaku.commands.arguments import Parser, positive, read_options, score
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.text import format_suffix
from taiyaku.phrases.stages.aligners import BULK, HMM, LinkFile, LinkSource
from taiyaku.phrases.stages.memory import parse_memory


def run(command: str, arguments: list[str]) -> None:
    parser = Parser(command, __doc__)
    parser.add_corpus()
    add, neural = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("--output", type=Path, metavar="FILE", help="the file to write (default: stdout)")
    add("--format", choices=FORMATS, help="default: tsv, unless --output is named .tbx")
    add("--inconsistent", type=Path, metavar="FILE", help="also write a TSV of the terms with rival translations")
    neural("--no-neural", action="store_true", help="use the statistical aligner alone, which is quick")
    neural("--encoder", help="the neural aligner's encoder or model folder (default: that of align_fast.yaml)")
    neural("--neural-links", type=Path, metavar="FILE", help="links to use instead of running an encoder")
    add("--min-count", type=positive, default=Selection.min_count, help="the fewest uses of a term (default: 2)")
    add("--top", type=positive, default=Selection.top, help="the most translations of a term (default: 5)")
    add("--threshold", type=score, default=Selection.threshold, help="the lowest best score of a term (default: 0.2)")
    add("--stages", type=Path, metavar="FOLDER", help="keep the work here for later runs; it may be a DICT/stages")
    add("--memory", default="4GB", help="the limit for counting and joins (default: 4GB)")
    given = parser.parse_args(arguments)

    aligners: dict[str, LinkSource] = {"statistical": HMM}
    if given.neural_links:
        aligners["neural"] = LinkFile(given.neural_links)
    elif not given.no_neural:
        aligners["neural"] = replace(BULK, encoder=given.encoder or BULK.encoder)
    format = given.format or ("tbx" if format_suffix(given.output or Path()) == ".tbx" else "tsv")
    write_glossary(
        ParallelCorpus(given.corpus, read_options(given)),
        aligners,
        Selection(given.min_count, given.top, given.threshold),
        Outputs(given.output, format, given.inconsistent, given.stages),
        parse_memory(given.memory),
        given.threads,
    )
