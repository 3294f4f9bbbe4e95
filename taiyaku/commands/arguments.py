"""The options and output that the plain commands share."""

import argparse
import json
from dataclasses import fields
from typing import Any, NoReturn

from taiyaku.corpora.parallel.options import OPTION_HELP, ReadOptions
from taiyaku.errors import TaiyakuError
from taiyaku.language.tokenizers import TOKENIZERS
from taiyaku.workers import available_cores


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str | None) -> None:
        super().__init__(f"taiyaku {command}", description=description, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise TaiyakuError(f"{message}. See `{self.prog} --help`.")

    def _add_read_option(self, name: str, **settings: Any) -> None:
        self.add_argument(f"--{name.replace('_', '-')}", help=OPTION_HELP.get(name), **settings)

    def add_encoding(self) -> None:
        self._add_read_option("encoding", default=ReadOptions.encoding)

    def add_device(self) -> None:
        self.add_argument("--device", help="cpu, cuda or cuda:N (default: a GPU if there is one)")

    def add_json(self) -> None:
        self.add_argument("--json", action="store_true", help="print JSON")

    def add_corpus(self, name: str = "corpus", threads: bool = True) -> None:
        where = "files, a folder or a prefix in any format of docs/formats.md, or - for stdin"
        if name.startswith("-"):
            self.add_argument(name, action="append", help=f"{where}; repeat it for each file")
        else:
            self.add_argument(name, nargs="+", help=where)
        self.add_reading()
        if threads:
            self.add_argument("--threads", type=positive, default=available_cores(), help="cores to use (default: all)")

    def add_reading(self) -> None:
        """The options that `read_options` collects."""
        self.add_encoding()
        self._add_read_option("ja_column", type=text)
        self._add_read_option("en_column", type=text)
        self._add_read_option("min_score", type=float)
        self._add_read_option("tokenized", action=argparse.BooleanOptionalAction)
        self._add_read_option("tokenizer", choices=TOKENIZERS)
        self._add_read_option("strict", action="store_true")


def text(argument: str) -> str:
    """An argument as UTF-8, also where the locale is ASCII."""
    return argument.encode(errors="surrogateescape").decode()


def positive(number: str) -> int:
    if not number.isdecimal() or int(number) < 1:
        raise argparse.ArgumentTypeError(f"{number!r} is not a whole number above 0")
    return int(number)


def score(number: str) -> float:
    if not 0 <= float(number) <= 1:
        raise argparse.ArgumentTypeError(f"{number} is not a score from 0 to 1")
    return float(number)


def read_options(given: argparse.Namespace) -> ReadOptions:
    names = {field.name for field in fields(ReadOptions)}
    return ReadOptions(**{name: value for name, value in vars(given).items() if name in names})


def print_json(result: object) -> None:
    print(json.dumps(result, ensure_ascii=False, indent=2))
