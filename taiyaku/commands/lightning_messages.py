"""Keeping what Lightning and jsonargparse say to what a user can act on."""

import logging
import re
import signal
import sys
import warnings

from taiyaku.commands.failures import DEAD_RANK
from taiyaku.errors import NeverLearned, Terminated

# Our loaders shard and resume themselves.
_IRRELEVANT_WARNINGS = (
    "does not have many workers",
    "smaller than the logging interval",
    "exists and is not empty",
    "LeafSpec",
    "was called before the ``update`` method",
    "DataLoader will create",
    "JsonargparseDeprecationWarning",
    "deprecated in v4",
    "across ranks is zero",
    "dataloader is not resumable",
    "The `srun` command is available",
    "The dirpath has changed",
    "callbacks used to create the checkpoint",
)
_EXPLAINED_STATUSES = (NeverLearned.EXIT_STATUS, Terminated.EXIT_STATUS, 128 + signal.SIGINT)
_TYPES_THAT_WERE_TRIED = (
    "Does not validate against .*",
    "Subtypes: .*",
    "Errors:",
    "- Expected a <class 'NoneType'>",
    "Given value.*",
)


def _tell_of_a_dead_rank(record: logging.LogRecord) -> bool:
    """Lightning logs this just before it kills the other ranks."""
    status = re.search("terminated with code (-?[0-9]+)", record.getMessage())
    if status and int(status[1]) not in _EXPLAINED_STATUSES:
        print(f"\nerror: {DEAD_RANK}", file=sys.stderr, flush=True)
    return False


def quieten_lightning() -> None:
    for name in ("lightning", "lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    observer = logging.getLogger("lightning.fabric.strategies.launchers.subprocess_script")
    observer.setLevel(logging.INFO)
    observer.addFilter(_tell_of_a_dead_rank)
    for text in _IRRELEVANT_WARNINGS:
        warnings.filterwarnings("ignore", f"(?s).*{text}")


def plain_message(report: str) -> str:
    """jsonargparse's report of a bad value, without its account of the types that it tried."""
    message = " ".join(re.sub("|".join(_TYPES_THAT_WERE_TRIED), "", report).split())
    if "does not implement protocol" in message:
        message += (
            ". Give it the method that docs/extending.md shows, with the same names for its "
            "arguments."
        )
    return message
