"""Recognising code that has not changed, but for its comments, docstrings and layout."""

import ast
import hashlib
import inspect
import pkgutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from taiyaku.storage.atomic import write_text

# They call the code that makes stored work, or show its results.
_OUTER_FOLDERS = ("commands", "configs", "experiments", "reports")
_LIBRARIES = {"taiyaku", "torch", "lightning", *sys.stdlib_module_names}


def _is_text(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _logic(path: Path) -> bytes:
    if path.suffix != ".py":
        return path.read_bytes()
    tree = ast.parse(path.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [statement for statement in node.body if not _is_text(statement)]
    return ast.dump(tree).encode()


def _digest(contents: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:24]


def package_revision(package: Path) -> str:
    """Parsing every file takes a second, so the answer is kept beside Python's compiled files."""
    files = [*package.glob("*.py"), *package.glob("shipped/**/*.json")]
    for folder in package.iterdir():
        if folder.name not in _OUTER_FOLDERS:
            files += folder.rglob("*.py")
    files.sort()
    exact = _digest(map(Path.read_bytes, files))
    note = package / "__pycache__" / f"revision.{sys.implementation.cache_tag}.txt"
    with suppress(OSError, ValueError):
        noted, revision = note.read_text(encoding="utf-8").split()
        if noted == exact:
            return revision
    revision = _digest(map(_logic, files))
    with suppress(OSError):
        write_text(note, f"{exact} {revision}")
    return revision


@cache
def our_revision() -> str:
    """Of the code that makes stored work, and of the small scorers."""
    return package_revision(Path(__file__).parents[1])


def class_revision(kind: type) -> list[str]:
    """Of the files that define a user's class and its parents. A library's class has none."""
    return [
        _source_revision(parent)
        for parent in kind.__mro__
        if parent.__module__.split(".")[0] not in _LIBRARIES
    ]


def _source_revision(kind: type) -> str:
    try:
        return _digest([_logic(Path(inspect.getfile(kind)))])
    except (TypeError, OSError):
        # A class that was typed into a notebook has no file.
        codes = [method.__code__ for method in vars(kind).values() if inspect.isfunction(method)]
        return _digest(
            code.co_code + repr((code.co_consts, code.co_names)).encode() for code in codes
        )


def revisions_named_in(settings: object) -> list[str]:
    """The revisions of every class of the user's own that the settings name."""
    if not isinstance(settings, dict):
        return []
    revisions = [revision for value in settings.values() for revision in revisions_named_in(value)]
    # The name may be a function's, or a short one for a class of torch.
    with suppress(ValueError, ImportError, AttributeError):
        revisions += class_revision(pkgutil.resolve_name(settings.get("class_path") or ""))
    return revisions
