"""Fetch and unpack a public corpus, show its licence, and print the path that other commands take."""

from pathlib import Path

from taiyaku.commands.arguments import Parser
from taiyaku.corpora.download import COMMERCIAL, PUBLIC, download


def run(command: str, arguments: list[str]) -> None:
    parser = Parser(command, __doc__)
    parser.add_argument("name", type=str.lower, choices=[*PUBLIC, *COMMERCIAL], help="the last two are only explained")
    parser.add_argument("--output", type=Path, metavar="DIR", help="the corpus's folder (default: data/NAME)")
    parser.add_argument("--mirror", metavar="URL", help="fetch URL/NAME.tar.gz instead")
    given = parser.parse_args(arguments)
    print(download(given.name, given.output or Path("data", given.name), given.mirror))
