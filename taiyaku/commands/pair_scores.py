"""Score each pair of a corpus from 0 to 1, or keep the rows that score well."""

from pathlib import Path

from taiyaku.commands.arguments import Parser, read_options, score
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.text import asks_for_json_lines

_DESCRIPTIONS = {
    "score-pairs": "Print a number from 0 to 1 for each record: how surely it is a whole and right translation.",
    "filter": "Keep the rows of a corpus that `score-pairs` rates well, as they were, and say why the others went.",
}


def run(command: str, arguments: list[str]) -> None:
    parser = Parser(command, _DESCRIPTIONS[command])
    parser.add_corpus(threads=False)
    parser.add_argument("--encoder", help="the aligner's encoder or model folder (default: that of align.yaml)")
    parser.add_device()
    if command == "filter":
        parser.add_argument("--threshold", type=score, default=0.5, help="the lowest score to keep (default: 0.5)")
        parser.add_argument("--output", type=Path, help="the file to write, or a prefix for two (default: stdout)")
    else:
        parser.add_argument("--output", type=Path, help="the file to write (default: stdout)")
        parser.add_json()
    given = parser.parse_args(arguments)

    from taiyaku.alignment.settings import DEFAULT_ENCODER, AlignerSettings
    from taiyaku.bitext.quality.files import write_good_rows, write_scores

    corpus = ParallelCorpus(given.corpus, read_options(given))
    settings = AlignerSettings(given.encoder or DEFAULT_ENCODER, device=given.device)
    if command == "filter":
        write_good_rows(corpus, settings, given.threshold, given.output)
    else:
        write_scores(corpus, settings, given.output, given.json or asks_for_json_lines(given.output))
