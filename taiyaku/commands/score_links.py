"""Score word links against gold links, with all links pooled and per sentence."""

from dataclasses import asdict
from pathlib import Path

from taiyaku.alignment.scores import score_files
from taiyaku.commands.arguments import Parser, print_json


def run(command: str, arguments: list[str]) -> None:
    parser = Parser(command, __doc__)
    parser.add_argument("gold", type=Path, help="gold links: i-j is sure and ipj possible")
    parser.add_argument("links", type=Path, help="links from 0, as Pharaoh or JSON Lines")
    parser.add_argument("--one-based", action="store_true", help="the gold file counts words from 1")
    parser.add_encoding()
    parser.add_json()
    given = parser.parse_args(arguments)
    scores = score_files(given.gold, given.links, given.one_based, given.encoding)
    if given.json:
        print_json(asdict(scores))
        return
    print(f"{scores.links:,} links in {scores.sentences:,} pairs; AER {scores.aer:.3f}")
    for name, row in (("pooled", scores), ("per sentence", scores.per_sentence)):
        print(f"{name:<14}precision {row.precision:.3f}  recall {row.recall:.3f}  F {row.f1:.3f}")
    print(f"signature: {scores.signature}")
