"""The options and output that the plain commands share."""

import argparse
import json
from typing import NoReturn

from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.errors import TaiyakuError
from taiyaku.workers import available_cores


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str | None) -> None:
        super().__init__(f"taiyaku {command}", description=description, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise TaiyakuError(f"{message}. See `{self.prog} --help`.")

    def add_encoding(self) -> None:
        self.add_argument("--encoding", default="utf-8", help="the text's encoding, such as cp932")

    def add_json(self) -> None:
        self.add_argument("--json", action="store_true", help="print JSON")

    def add_corpus(self, name: str = "corpus", threads: bool = True) -> None:
        """The options that `read_options` collects."""
        self.add_argument(name, help="a file, folder or prefix in any format of docs/formats.md")
        self.add_encoding()
        self.add_argument("--ja-column", type=text, help="the Japanese column's name, or its number from 1")
        self.add_argument("--en-column", type=text, help="the English column's name, or its number from 1")
        self.add_argument("--min-score", type=float, help="skip pairs with a lower Bicleaner score")
        self.add_argument(
            "--tokenized",
            action=argparse.BooleanOptionalAction,
            help="whether words are separated by spaces (default: told from the text)",
        )
        self.add_argument("--strict", action="store_true", help="stop at a line that cannot be used")
        if threads:
            self.add_argument("--threads", type=positive, default=available_cores(), help="cores to use (default: all)")


def text(argument: str) -> str:
    """An argument as UTF-8, also where the locale is ASCII."""
    return argument.encode(errors="surrogateescape").decode()


def positive(number: str) -> int:
    if not number.isdecimal() or int(number) < 1:
        raise argparse.ArgumentTypeError(f"{number!r} is not a whole number above 0")
    return int(number)


def read_options(given: argparse.Namespace) -> ReadOptions:
    return ReadOptions(
        given.encoding, given.ja_column, given.en_column, None, given.min_score, given.tokenized, given.strict
    )


def print_json(result: object) -> None:
    print(json.dumps(result, ensure_ascii=False, indent=2))
