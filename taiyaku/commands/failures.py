"""One plain message for each way in which the machine, and not the input, can stop a run."""

import errno
import os

from taiyaku.errors import TaiyakuError

_GO_ON = "Finished work is kept: run the same command to go on."
DEAD_RANK = f"Another process of this run has died, perhaps for lack of memory. {_GO_ON}"
# Libraries in C++ and Rust give these only as text.
_NO_ROOM = [os.strerror(number) for number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]
_LOST_PEER = (
    "Connection closed by peer",
    "Connection reset by peer",
    "NCCL error",
    "DataLoader worker (pid",
)
_NO_MEMORY = ("can't allocate memory", "out of memory")
_LESS_MEMORY = {
    "fit": "Lower --data.batch_size, set --optimizer.gradient_checkpointing true",
    "validate": "Lower --data.batch_size",
    "test": "Lower --data.batch_size",
    "predict": "Lower the recipe's --data.batch_size or --data.buffer_size",
    "paraphrase": "Lower --memory",
    "glossary": "Lower --memory",
    "align-statistical": "Lower --memory",
}


def _chain(error: BaseException | None) -> list[BaseException]:
    """A failed close can hide the failed write before it.

    A cause that was raised again makes a loop.
    """
    chain: list[BaseException] = []
    while error and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return chain


def explain(error: Exception, command: str) -> str | None:
    """None for a fault of ours, whose traceback should be seen."""
    text = " ".join(str(link) for link in _chain(error) if not isinstance(link, TaiyakuError))
    for cause in _NO_ROOM:
        if cause in text:
            remedy = "Make room beside the output and in the cache"
            return f"The disk is full ({cause}). {remedy}. {_GO_ON}"
    if isinstance(error, TaiyakuError):
        return str(error)
    if type(error).__name__ == "BrokenProcessPool" or any(sign in text for sign in _LOST_PEER):
        return DEAD_RANK
    if isinstance(error, MemoryError) or any(sign in text for sign in _NO_MEMORY):
        remedy = _LESS_MEMORY.get(command, "Free some")
        return f"Out of memory. {remedy}, or use a larger machine. {_GO_ON}"
    if not isinstance(error, OSError):
        return None
    if error.filename and error.strerror:
        return f"Cannot use {error.filename}: {error.strerror}. Check the path and its permissions."
    return str(error)
