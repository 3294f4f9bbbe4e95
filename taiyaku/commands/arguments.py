"""A command's options, made from the arguments and the docstring of its function."""

import argparse
from collections.abc import Callable, Sequence
from inspect import Parameter, getfullargspec, signature, unwrap
from pathlib import Path
from types import UnionType
from typing import Any, Literal, NoReturn, Union, get_args, get_origin, get_type_hints

from docstring_parser import DocstringStyle, parse

from taiyaku.api.options import Reading
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.errors import TaiyakuError

_SHARED = """
Args:
    corpus: Files, a folder or a prefix in any format of docs/formats.md, or - for stdin.
    dictionary: A dictionary's folder, or taiyaku:dictionary.
    references: A table of query, paraphrase and, optionally, domain.
    output: The file to write. By default it is stdout.
    encoder: The aligner: a shipped one, a model folder or an encoder's name.
    neural: Without the neural aligner, the statistical one works alone, which is quick.
    neural_links: Links to use instead of running an encoder.
    one_based: The gold links count words from 1.
    memory: The limit for statistical alignment, counting and joins.
    threads: The cores to use. By default all are.
    device: cpu, cuda or cuda:N. By default it is a GPU if there is one.
    devices: How many GPUs, or processes on a CPU, share the work.
"""


def _members(hint: Any) -> list[Any]:
    """The types in a union, and those of a sequence's items after `Sequence` itself."""
    origin = get_origin(hint)
    if origin not in (Union, UnionType, Sequence):
        return [hint]
    members = [member for inner in get_args(hint) for member in _members(inner)]
    return [Sequence, *members] if origin is Sequence else members


def _text(argument: str) -> str:
    """An argument as UTF-8, also where the locale is ASCII."""
    return argument.encode(errors="surrogateescape").decode()


def _how_to_read(hint: Any, default: object, is_positional: bool) -> dict[str, Any]:
    """argparse's settings for an argument of this type."""
    members = _members(hint)
    first = members[0]
    if bool in members:
        return {"action": "store_true" if default is False else argparse.BooleanOptionalAction}
    if Sequence in members:
        if is_positional or first is Sequence:
            return {"type": float if float in members else str, "nargs": "+"}
        return {"action": "append"}
    if get_origin(first) is Literal:
        return {"choices": get_args(first)}
    if Path in members:
        return {}
    return {"type": _text if str in members else first}


class Parser(argparse.ArgumentParser):
    """What is not given is left out of the result, so that the function's own default holds."""

    def __init__(self, command: str, description: str) -> None:
        super().__init__(f"taiyaku {command}", description=description, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise TaiyakuError(f"{message}. See `{self.prog} --help`.")


def summary(function: Callable[..., object]) -> str:
    return str(function.__doc__).partition("\n\n")[0]


def parser_for(command: str, function: Callable[..., object], first: list[str]) -> Parser:
    """Those that come `first` are positional, as are all before the `*` but `output`."""
    parser = Parser(command, summary(function))
    helps = {
        entry.arg_name: entry.description
        for text in (_SHARED, ReadOptions.__doc__, function.__doc__)
        for entry in parse(text, DocstringStyle.GOOGLE).params
    }
    parameters = signature(ReadOptions).parameters | signature(function).parameters
    positional = {*first, *getfullargspec(unwrap(function)).args} - {"output"}
    hints = get_type_hints(function)
    if hints.pop("reading", None):
        hints |= get_type_hints(Reading)
    del hints["return"]
    for name in dict.fromkeys([*first, *hints]):
        default = parameters[name].default
        is_required = default is Parameter.empty
        help = helps.get(name, "")
        if not (is_required or isinstance(default, bool | None)):
            help = f"{help} Default: {default}."
        settings = _how_to_read(hints[name], default, name in positional)
        settings.update(default=argparse.SUPPRESS, help=str(help).replace("%", "%%"))
        if name in positional:
            settings.setdefault("nargs", None if is_required else "?")
            parser.add_argument(name, **settings)
        else:
            flag = name.rstrip("_").replace("_", "-")
            parser.add_argument(f"--{flag}", dest=name, required=is_required, **settings)
    return parser
