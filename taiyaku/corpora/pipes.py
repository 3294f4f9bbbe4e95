"""Standard input and pipes, copied to temporary files so that they can be read more than once."""

import atexit
import io
import os
import shutil
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

from taiyaku.storage.atomic import PIPE_COPY
from taiyaku.storage.fingerprint import fingerprint

STDIN = Path("-")
# Objects that stood in for `sys.stdin` are kept, so that no later one gets the same id.
_stand_ins: list[object] = []


def is_pipe(path: Path) -> bool:
    return path in (STDIN, Path("/dev/stdin")) or path.is_fifo() or path.is_char_device()


def _identity(path: Path) -> object:
    try:
        status = os.fstat(sys.stdin.fileno()) if path == STDIN else path.stat()
    except io.UnsupportedOperation:
        _stand_ins.append(sys.stdin)
        return os.getpid(), id(sys.stdin)
    return path, status.st_dev, status.st_ino


def container_of(path: Path) -> Path:
    """`path` itself or, for a member such as `en-ja.zip/news.ja`, its archive."""
    above = () if path.exists() else path.parents
    return next((parent for parent in above if parent.is_file() or is_pipe(parent)), path)


def regular_file(path: Path) -> Path:
    """The file that holds `path`. For a pipe it is a copy, which lasts as long as this process."""
    path = container_of(path)
    if not is_pipe(path):
        return path
    # Workers and Lightning's ranks inherit the variable, and so find the copy of a drained pipe.
    variable = f"TAIYAKU_PIPE_{fingerprint(_identity(path))}"
    copy = Path(os.environ.get(variable, ""))
    if not copy.is_file():
        with (
            nullcontext(sys.stdin.buffer) if path == STDIN else path.open("rb") as pipe,
            tempfile.NamedTemporaryFile(prefix=PIPE_COPY, delete=False) as file,
        ):
            copy = Path(file.name)
            atexit.register(copy.unlink, missing_ok=True)
            shutil.copyfileobj(pipe, file)
        os.environ[variable] = file.name
    return copy


def name_of(path: Path) -> str:
    """What messages call `path`."""
    return "stdin" if path == STDIN else str(path)
