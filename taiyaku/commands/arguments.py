"""A command's options, made from the arguments and the docstring of its function."""

import argparse
import inspect
from collections.abc import Callable, Iterator, Sequence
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


def _helps(*docstrings: str | None) -> dict[str, str]:
    parameters = (
        one for text in docstrings for one in parse(text or "", DocstringStyle.GOOGLE).params
    )
    return {one.arg_name: " ".join((one.description or "").split()) for one in parameters}


def _members(hint: Any) -> Iterator[Any]:
    """The types in a union, and those of a sequence's items after `Sequence` itself."""
    origin = get_origin(hint)
    if origin in (Union, UnionType, Sequence):
        yield from [Sequence] * (origin is Sequence)
        yield from (member for inner in get_args(hint) for member in _members(inner))
    else:
        yield hint


def _text(argument: str) -> str:
    """An argument as UTF-8, also where the locale is ASCII."""
    return argument.encode(errors="surrogateescape").decode()


def _settings(hint: Any, default: object, positional: bool) -> dict[str, Any]:
    members = list(_members(hint))
    if bool in members:
        return {"action": "store_true" if default is False else argparse.BooleanOptionalAction}
    settings: dict[str, Any] = {
        "type": str if Path in members else _text if str in members else members[0]
    }
    if get_origin(members[0]) is Literal:
        settings = {"choices": get_args(members[0])}
    if Sequence in members and not positional and members[0] is not Sequence:
        return settings | {"action": "append"}
    if Sequence in members:
        return {"type": float if float in members else str, "nargs": "+"}
    return settings | (
        {"nargs": "?"} if positional and default is not inspect.Parameter.empty else {}
    )


class Parser(argparse.ArgumentParser):
    """What is not given is left out of the result, so that the function's own default holds."""

    def __init__(self, command: str, description: str | None) -> None:
        super().__init__(f"taiyaku {command}", description=description, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise TaiyakuError(f"{message}. See `{self.prog} --help`.")

    @classmethod
    def of(
        cls, command: str, function: Callable[..., object], first: Sequence[str] = ()
    ) -> "Parser":
        """Arguments before the `*` are positional, but for `output`.

        So are those that come `first`.
        """
        parser = cls(command, (function.__doc__ or "").partition("\n")[0])
        helps = _helps(_SHARED, ReadOptions.__doc__, function.__doc__)
        parameters = inspect.signature(function).parameters
        hints = get_type_hints(function)
        if hints.pop("reading", None):
            hints |= get_type_hints(Reading)
        del hints["return"]
        for name in dict.fromkeys([*first, *hints]):
            own = parameters.get(name)
            default = own.default if own else getattr(ReadOptions, name)
            positional = name in first or bool(
                own and own.kind is own.POSITIONAL_OR_KEYWORD and name != "output"
            )
            settings = _settings(hints[name], default, positional)
            required = default is inspect.Parameter.empty
            shown = f" Default: {default}." * (
                not required and default is not None and not isinstance(default, bool)
            )
            settings |= {
                "default": argparse.SUPPRESS,
                "help": (helps.get(name, "") + shown).replace("%", "%%"),
            }
            if positional:
                parser.add_argument(name, **settings)
            else:
                parser.add_argument(
                    f"--{name.rstrip('_').replace('_', '-')}",
                    dest=name,
                    required=required,
                    **settings,
                )
        return parser
