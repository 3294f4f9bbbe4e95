"""Make one self-contained HTML page of runs, links, analyses or dictionaries, and print its path."""

from pathlib import Path

from taiyaku.commands.arguments import Parser, positive, read_options
from taiyaku.reports.sources import Extras, write_report


def run(command: str, arguments: list[str]) -> None:
    parser = Parser(command, __doc__)
    parser.add_argument(
        "paths",
        type=Path,
        nargs="+",
        metavar="PATH",
        help="a folder of fit, experiment or paraphrase build, or a file of predict or analyze",
    )
    parser.add_argument("--output", type=Path, help="the page (default: report.html in the folder, or FILE.html)")
    parser.add_argument("--gold", type=Path, help="gold links for a links file, or gold KNP for predicted KNP")
    parser.add_argument("--one-based", action="store_true", help="the gold links count words from 1")
    parser.add_argument(
        "--limit", type=positive, default=50, help="pairs, documents or errors of a kind to show (default: 50)"
    )
    parser.add_corpus("--corpus", threads=False)
    given = parser.parse_args(arguments)
    extras = Extras(given.gold, given.one_based, given.corpus, read_options(given), given.limit)
    print(write_report(given.paths, extras, given.output))
