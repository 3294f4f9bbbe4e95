"""The types of the jobs' arguments, and their checking.

A command's options are its function's arguments.
"""

from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Annotated, ParamSpec, TypeVar, overload

from pydantic import ConfigDict, Field, ValidationError, validate_call, with_config
from typing_extensions import TypedDict

from taiyaku.errors import TaiyakuError
from taiyaku.language.tokenizers import Tokenizer

File = str | Path
Files = str | Path | Sequence[str | Path]
Count = Annotated[int, Field(ge=1)]
Score = Annotated[float, Field(ge=0, le=1)]

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@with_config(ConfigDict(extra="forbid"))
class Reading(TypedDict, total=False):
    """How a parallel corpus is read. `ReadOptions` explains each."""

    encoding: str
    ja_column: int | str | None
    en_column: int | str | None
    min_score: float | None
    tokenized: bool | None
    tokenizer: Tokenizer | None
    strict: bool


def checked(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Refuses arguments that do not fit their types and ranges, with a `TaiyakuError`."""
    validated = validate_call(config=ConfigDict(defer_build=True))(function)

    @wraps(function)
    def call(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        try:
            return validated(*arguments, **options)
        except ValidationError as error:
            fault = error.errors()[0]
            place = fault["loc"][0]
            name = place if isinstance(place, str) else f"argument {place + 1}"
            value = "" if fault["type"].startswith("missing") else f", not {fault['input']!r}"
            raise TaiyakuError(f"{name}: {fault['msg'].lower()}{value}.") from None

    return call


@overload
def path_of(name: File) -> Path: ...
@overload
def path_of(name: File | None) -> Path | None: ...
def path_of(name: File | None) -> Path | None:
    """A name may begin with a tilde, which is the home folder only before a slash."""
    if name is None:
        return None
    return Path(name).expanduser() if str(name).startswith("~/") else Path(name)


def paths_of(names: Files) -> list[Path]:
    return [path_of(names)] if isinstance(names, str | Path) else [path_of(name) for name in names]


def refuse_unused(reason: str, **options: object) -> None:
    """An option that would have no effect is refused. One that was left out is None or False."""
    for name, value in options.items():
        if value is not None and value is not False:
            raise TaiyakuError(f"--{name.replace('_', '-')} has no effect {reason}. Leave it out.")
