"""List the English pronouns with no Japanese counterpart, each beside the predicate that its verb aligns to."""

from pathlib import Path

from taiyaku.bitext.pronouns.cues import LEAST_CONFIDENCE
from taiyaku.bitext.pronouns.listing import write_zero_pronouns
from taiyaku.commands.arguments import Parser, read_options
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.text import asks_for_json_lines


def run(command: str, arguments: list[str]) -> None:
    parser = Parser(command, __doc__)
    parser.add_corpus(threads=False)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--links", type=Path, metavar="FILE", help="the corpus's links, to use instead of aligning")
    source.add_argument("--encoder", help="the aligner's encoder or model folder (default: that of align.yaml)")
    parser.add_device()
    parser.add_argument(
        "--min-confidence",
        type=float,
        default=LEAST_CONFIDENCE,
        metavar="P",
        help="leave out rows below this (default: %(default)s)",
    )
    parser.add_argument("--output", type=Path, help="the file to write (default: stdout)")
    parser.add_argument("--format", choices=("tsv", "jsonl"), help="default: tsv, unless --output is named .jsonl")
    given = parser.parse_args(arguments)
    if given.links and given.device:
        parser.error("nothing runs on a --device when --links are given")
    format = given.format or ("jsonl" if asks_for_json_lines(given.output) else "tsv")
    corpus = ParallelCorpus(given.corpus, read_options(given))
    write_zero_pronouns(corpus, given.links, given.encoder, given.device, given.output, format, given.min_confidence)
