"""The `taiyaku` program. A command's module is imported only when that command runs."""

import importlib
import io
import logging
import os
import sys

from taiyaku.errors import NeverLearned, TaiyakuError
from taiyaku.version import __version__

COMMANDS = {
    "fit": ("trainer", "Train the recipe of a config"),
    "validate": ("trainer", "Score a model on the validation split"),
    "test": ("trainer", "Score a model on the test split"),
    "predict": ("trainer", "Align a parallel corpus, analyse KNP documents, or translate"),
    "experiment": ("experiment", "Run a grid of intermediate tasks and seeds, and report on it"),
    "tokenize": ("tokenize", "Write a parallel corpus as tokenised `ja ||| en` lines"),
    "align-statistical": ("align_statistical", "Align a corpus with IBM Model 1 or 2, or an HMM"),
    "score-links": ("score_links", "Score word links against gold links"),
    "score-cohesion": ("score_cohesion", "Score cohesion analyses against gold KNP"),
    "paraphrase": ("paraphrase", "Build, search and evaluate a paraphrase dictionary"),
    "demo": ("demo", "Train briefly and align the bundled sample"),
}


def _usage() -> str:
    commands = "".join(f"  {name:<19}{summary}\n" for name, (_, summary) in COMMANDS.items())
    return f"usage: taiyaku COMMAND [options]\n\n{commands}\nRun `taiyaku COMMAND --help` for a command's options."


def _set_up_logging() -> None:
    """Logs go to stderr, and only the first rank reports progress."""
    rank = next((os.environ[name] for name in ("RANK", "SLURM_PROCID", "LOCAL_RANK") if name in os.environ), "0")
    logger = logging.getLogger("taiyaku")
    logger.handlers = [logging.StreamHandler()]
    logger.propagate = False
    logger.setLevel(logging.INFO if rank == "0" else logging.ERROR)


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if name in ("-h", "--help", "--version"):
        print(__version__ if name == "--version" else _usage())
        return
    if name not in COMMANDS:
        sys.exit(f"error: there is no command {name!r}. The commands are {', '.join(COMMANDS)}.")
    _set_up_logging()
    try:
        importlib.import_module(f"taiyaku.commands.{COMMANDS[name][0]}").run(name, rest)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again while it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except NeverLearned as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(NeverLearned.EXIT_STATUS)
    except (TaiyakuError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
