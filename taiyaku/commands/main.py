"""The `taiyaku` program. A command's module is imported only when that command runs."""

import atexit
import gc
import importlib
import io
import logging
import os
import signal
import sys
from functools import cache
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
_TRAINER_COMMANDS = ("fit", "validate", "test", "predict")
_PARENT = "TAIYAKU_PARENT"


def _usage() -> str:
    commands = "".join(f"  {name:<19}{summary}\n" for name, summary in COMMANDS.items())
    return (
        f"usage: taiyaku COMMAND [options]\n\n{commands}\n"
        "Run `taiyaku COMMAND --help` for a command's options."
    )


def main(arguments: list[str] | None = None) -> None:
    """Run a command, and turn whatever stops it into one line and an exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    command, *options = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if command in ("-h", "--help", "--version"):
        print(__version__ if command == "--version" else _usage())
        return
    if command not in COMMANDS:
        sys.exit(f"error: there is no command {command!r}. The commands are {', '.join(COMMANDS)}.")
    # Ranks and jobs that this program starts are this program again.
    started_by_us = os.environ.get(_PARENT) == str(os.getppid())
    if started_by_us:
        exit_with(os.getppid())
    os.environ[_PARENT] = str(os.getpid())
    # Python's last collections would spend seconds on the objects of PyTorch and Lightning.
    # Commands close their files.
    atexit.register(gc.freeze)
    try:
        with signals.stopping_cleanly():
            run_command(command, options)
            sys.stdout.flush()
    except BaseException as error:
        if not signals.received:
            _exit_for(error, command)
        number = signals.received[0]
        if not started_by_us:
            name = "Ctrl-C" if number == signal.SIGINT else "SIGTERM"
            print(f"\nStopped by {name}.", file=sys.stderr)
        if arguments is None:
            signals.exit_soon(128 + number)
        sys.exit(128 + number)


def run_command(command: str, arguments: list[str]) -> None:
    _set_up_logging()
    module = "trainer" if command in _TRAINER_COMMANDS else "jobs"
    _import_quickly(f"taiyaku.commands.{module}").run(command, arguments)


def _set_up_logging() -> None:
    """Logs go to stderr, and only the first rank reports progress."""
    ranks = {os.environ.get(name, "0") for name in ("RANK", "SLURM_PROCID", "LOCAL_RANK")}
    logger = logging.getLogger("taiyaku")
    logger.handlers = [logging.StreamHandler()]
    logger.propagate = False
    logger.setLevel("INFO" if ranks == {"0"} else "ERROR")


@cache
def _import_quickly(name: str) -> ModuleType:
    """Libraries make a million objects as they load, and no garbage, so none is looked for."""
    gc.disable()
    try:
        return importlib.import_module(name)
    finally:
        gc.freeze()
        gc.enable()


def _exit_for(error: BaseException, command: str) -> NoReturn:
    if isinstance(error, BrokenPipeError):
        # The reader, such as `head`, has had enough. Python would complain again while it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    if isinstance(error, NeverLearned | Terminated):
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.EXIT_STATUS)
    if isinstance(error, Exception) and (message := explain(error, command)):
        sys.exit(f"error: {message}")
    raise error
