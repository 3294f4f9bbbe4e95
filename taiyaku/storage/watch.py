"""Noticing that an input was saved again while a command reads it."""

from collections.abc import Iterable
from pathlib import Path

from taiyaku.errors import TaiyakuError


def _state(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_size, status.st_mtime_ns


class Watch:
    """Inputs are read more than once, so results would otherwise land on the wrong records."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._states = {path: _state(path) for path in files}

    def check(self) -> None:
        for path, state in self._states.items():
            if _state(path) != state:
                raise TaiyakuError(
                    f"{path} has changed since it was opened. Close it, and run the command again."
                )

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: type | None, *_: object) -> None:
        """Reading in a `with` block is checked afterwards, also if the change made it fail."""
        if kind is None or issubclass(kind, Exception):
            self.check()
