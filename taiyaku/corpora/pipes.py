"""Standard input and pipes, copied to temporary files so that they can be read more than once."""

import atexit
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from taiyaku.storage.atomic import PIPE_COPY

STDIN = Path("-")
# Workers and the ranks that Lightning starts inherit this variable, and so find the copies of a
# drained pipe.
_COPIES = "TAIYAKU_PIPE_COPIES"
# Objects that stood in for `sys.stdin` are kept, so that no later one gets the same id.
_stand_ins: list[object] = []


def is_pipe(path: Path) -> bool:
    return (
        path == STDIN
        or path.is_fifo()
        or path.is_char_device()
        or (path == Path("/dev/stdin") and path.exists())
    )


def _identity(path: Path) -> str:
    if path == STDIN:
        try:
            sys.stdin.fileno()
        except OSError:
            _stand_ins.append(sys.stdin)
            return f"{os.getpid()} {id(sys.stdin)}"
    status = os.fstat(0) if path == STDIN else path.stat()
    return f"{path} {status.st_dev} {status.st_ino}"


def container_of(path: Path) -> Path:
    """`path` itself or, for a member such as `en-ja.zip/news.ja`, its archive."""
    above = () if path.exists() else path.parents
    return next((parent for parent in above if parent.is_file() or is_pipe(parent)), path)


def regular_file(path: Path) -> Path:
    """The file that holds `path`. For a pipe it is a copy, which lasts as long as this process."""
    path = container_of(path)
    if not is_pipe(path):
        return path
    copies = json.loads(os.environ.get(_COPIES, "{}"))
    identity = _identity(path)
    if identity not in copies or not Path(copies[identity]).is_file():
        descriptor, copies[identity] = tempfile.mkstemp(prefix=PIPE_COPY)
        atexit.register(Path(copies[identity]).unlink, missing_ok=True)
        with os.fdopen(descriptor, "wb") as copy:
            if path == STDIN:
                shutil.copyfileobj(sys.stdin.buffer, copy)
            else:
                with path.open("rb") as pipe:
                    shutil.copyfileobj(pipe, copy)
        os.environ[_COPIES] = json.dumps(copies)
    return Path(copies[identity])


def name_of(path: Path) -> str:
    """What messages call `path`."""
    return "stdin" if path == STDIN else str(path)
