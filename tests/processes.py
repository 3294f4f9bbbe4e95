"""Starting the program as a user's shell would, and finding the processes that it starts."""

import resource
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from tests.forking import SERVER_NAME


def _limit(limits):
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    for kind, value in limits.items():
        resource.setrlimit(kind, (value, value))


@contextmanager
def started(*arguments, limits=None):
    """The running program, with stderr as a pipe. `limits` maps resources to their caps."""
    command = [sys.executable, str(Path(__file__).parents[1] / "cli.py"), *map(str, arguments)]
    with subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=partial(_limit, limits or {}),
        process_group=0,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(process, text):
    assert any(text in line for line in process.stderr), f"it ended before saying {text}"


def failure(*arguments, limits=None):
    """The one message of a run that must fail without a traceback."""
    with started(*arguments, limits=limits) as process:
        log = process.stderr.read()
        assert process.wait() == 1, log
    assert "Traceback" not in log, log
    assert log.count("error: ") == 1, log
    return log.partition("error: ")[2]


def descendants(pid):
    """The id and the command line of every process below `pid`."""
    below = {}
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            for child in map(int, children.read_text().split()):
                if Path(f"/proc/{child}/comm").read_text().strip() != SERVER_NAME:
                    below[child] = Path(f"/proc/{child}/cmdline").read_text()
                    below |= descendants(child)
    return below
