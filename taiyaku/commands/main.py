"""The `taiyaku` program. A command's module is imported only when that command runs."""

import atexit
import gc
import importlib
import io
import logging
import os
import signal
import sys
from types import ModuleType
from typing import NoReturn

from taiyaku import signals
from taiyaku.commands.failures import explain
from taiyaku.errors import NeverLearned, Terminated
from taiyaku.version import __version__
from taiyaku.workers import exit_with

COMMANDS = {
    "fit": "Train the recipe of a config",
    "validate": "Score a model on the validation split",
    "test": "Score a model on the test split",
    "predict": "Align a parallel corpus, analyse KNP documents, or translate",
    "analyze": "Find each predicate's arguments in raw Japanese text",
    "prune": "Make an analyser smaller and faster",
    "experiment": "Run a grid of intermediate tasks and seeds, and report on it",
    "align-documents": "Find the sentence pairs of documents and their translations",
    "tokenize": "Write a parallel corpus as tokenised `ja ||| en` lines",
    "align-statistical": "Align a corpus with IBM Model 1 or 2, or an HMM",
    "zero-pronouns": "List English pronouns that the Japanese leaves out",
    "project": "Move inline tags or labelled spans to a translation",
    "score-pairs": "Score each pair of a corpus from 0 to 1",
    "filter": "Keep the rows of a corpus that are good translations",
    "glossary": "List a corpus's terms with their translations",
    "score-links": "Score word links against gold links",
    "score-cohesion": "Score cohesion analyses against gold KNP",
    "paraphrase": "Build, search, evaluate and export a paraphrase dictionary",
    "report": "Make an HTML page of a run, links, analyses or a dictionary",
    "download": "Fetch a public corpus",
    "demo": "Run both papers' pipelines on the bundled sample",
}
_MODULES = dict.fromkeys(("fit", "validate", "test", "predict"), "trainer") | {"demo": "demo"}
_PARENT = "TAIYAKU_PARENT"
_SIGNAL_NAMES: dict[int, str] = {signal.SIGINT: "Ctrl-C", signal.SIGTERM: "SIGTERM"}


def _usage() -> str:
    commands = "".join(f"  {name:<19}{summary}\n" for name, summary in COMMANDS.items())
    return f"usage: taiyaku COMMAND [options]\n\n{commands}\nRun `taiyaku COMMAND --help` for a command's options."


def _set_up_logging() -> None:
    """Logs go to stderr, and only the first rank reports progress."""
    is_first = all(
        os.environ.get(name, "0") == "0" for name in ("RANK", "SLURM_PROCID", "LOCAL_RANK")
    )
    logger = logging.getLogger("taiyaku")
    logger.handlers = [logging.StreamHandler()]
    logger.propagate = False
    logger.setLevel(logging.INFO if is_first else logging.ERROR)


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if name in ("-h", "--help", "--version"):
        print(__version__ if name == "--version" else _usage())
        return
    if name not in COMMANDS:
        sys.exit(f"error: there is no command {name!r}. The commands are {', '.join(COMMANDS)}.")
    # Ranks and jobs that this program starts are this program again.
    if started_by_us := os.environ.get(_PARENT) == str(os.getppid()):
        exit_with(os.getppid())
    os.environ[_PARENT] = str(os.getpid())
    # Python's last collections would spend seconds on the objects of PyTorch and Lightning.
    # Commands close their files.
    atexit.register(gc.freeze)
    try:
        with signals.stopping_cleanly():
            run_command(name, rest)
            sys.stdout.flush()
    except BaseException as error:
        if signals.received:
            if not started_by_us:
                print(f"\nStopped by {_SIGNAL_NAMES[signals.received[0]]}.", file=sys.stderr)
            if arguments is None:
                signals.exit_soon(128 + signals.received[0])
            sys.exit(128 + signals.received[0])
        _exit_for(error, name)


def run_command(name: str, arguments: list[str]) -> None:
    _set_up_logging()
    _command(name).run(name, arguments)


def _command(name: str) -> ModuleType:
    """Libraries make a million objects while they are imported, and no garbage, so none is looked
    for.
    """
    module = f"taiyaku.commands.{_MODULES.get(name, 'jobs')}"
    if module not in sys.modules:
        gc.disable()
        try:
            importlib.import_module(module)
        finally:
            gc.freeze()
            gc.enable()
    return sys.modules[module]


def _exit_for(error: BaseException, command: str) -> NoReturn:
    if isinstance(error, BrokenPipeError):
        # The reader, such as `head`, has had enough. Python would complain again while it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    if isinstance(error, NeverLearned | Terminated):
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.EXIT_STATUS)
    if isinstance(error, Exception) and (message := explain(error, command)) is not None:
        sys.exit(f"error: {message}")
    raise error
