"""Move inline tags or labelled spans from one side of a corpus to the other, changing no character of its text."""

from pathlib import Path

from taiyaku.commands.arguments import Parser, read_options, text
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.text import asks_for_json_lines


def run(command: str, arguments: list[str]) -> None:
    parser = Parser(command, __doc__)
    parser.add_corpus(threads=False)
    parser.add_argument("--from", dest="language", choices=("en", "ja"), required=True, help="the side with the tags")
    parser.add_argument("--spans", type=text, metavar="FIELD", help="the JSON Lines field with offsets or BIO labels")
    parser.add_argument(
        "--brackets",
        choices=("inside", "outside"),
        default="inside",
        help="where brackets that only the translation has go, relative to the tags (default: inside)",
    )
    parser.add_argument("--encoder", help="the aligner's encoder or model folder (default: that of align.yaml)")
    parser.add_device()
    parser.add_argument("--output", type=Path, help="the file to write (default: stdout)")
    parser.add_argument("--format", choices=("text", "jsonl"), help="default: text, unless --output is named .jsonl")
    given = parser.parse_args(arguments)

    from taiyaku.alignment.settings import DEFAULT_ENCODER, AlignerSettings
    from taiyaku.bitext.tags.files import Format, write_projections
    from taiyaku.bitext.tags.records import LabelledCorpus, TaggedCorpus, XliffCorpus
    from taiyaku.bitext.tags.xliff import is_xliff

    corpus: TaggedCorpus | XliffCorpus
    format: Format = given.format or ("jsonl" if asks_for_json_lines(given.output) else "text")
    paths = [Path(name).expanduser() for name in given.corpus]
    if any(map(is_xliff, paths)):
        if len(paths) > 1 or given.spans or given.format:
            parser.error("XLIFF is written back as XLIFF, so name one file, without --spans or --format")
        corpus, format = XliffCorpus(paths[0], given.language, given.encoding), "xliff"
    elif given.spans:
        if given.format == "text":
            parser.error("spans are written as JSON Lines, so drop --format")
        corpus = LabelledCorpus(ParallelCorpus(given.corpus, read_options(given)), given.language, given.spans)
        format = "jsonl"
    else:
        corpus = TaggedCorpus(ParallelCorpus(given.corpus, read_options(given)), given.language)
    settings = AlignerSettings(given.encoder or DEFAULT_ENCODER, device=given.device)
    write_projections(corpus, settings, given.brackets, format, given.output, given.strict)
