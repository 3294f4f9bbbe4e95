"""Ctrl-C and SIGTERM as exceptions, so that a stopped command removes its temporary files."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_SECONDS_TO_EXIT = 20

received: list[int] = []
"""The signals that have stopped this command.

Libraries in C++ turn `Stopped` into errors of their own.
"""


class Stopped(BaseException):
    """Not a KeyboardInterrupt, which Lightning answers with its own message and exit status."""


def _while_stopping(unraisable: Any) -> None:
    """Half-made objects complain as they are deleted.

    And Python drops a `Stopped` that is raised in a finaliser.
    """
    if not received:
        sys.__unraisablehook__(unraisable)
    elif unraisable.exc_type is Stopped:
        again = threading.Timer(0.1, os.kill, (os.getpid(), received[0]))
        again.daemon = True
        again.start()


def _handle(number: int) -> None:
    owner = os.getpid()

    def stop(*_: object) -> None:
        if os.getpid() != owner:
            # A forked worker leaves Ctrl-C to its parent, and does not report the hand-over that
            # this may cut off.
            sys.excepthook = lambda *_: None
            if number == signal.SIGTERM:
                os._exit(128 + number)
            return
        received.append(number)
        sys.unraisablehook = _while_stopping
        raise Stopped

    if (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(number) != signal.SIG_IGN
    ):
        signal.signal(number, stop)


def exit_soon(status: int) -> None:
    """`Stopped` can land just as a lock is taken, and a DataLoader's finaliser would then wait for
    it for ever.
    """
    timer = threading.Timer(_SECONDS_TO_EXIT, os._exit, (status,))
    timer.daemon = True
    timer.start()


def stop_on_sigterm() -> None:
    _handle(signal.SIGTERM)


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    received.clear()
    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    for number in before:
        _handle(number)
    try:
        yield
    finally:
        for number, handler in before.items():
            if signal.getsignal(number) != handler:
                signal.signal(number, handler)


@contextmanager
def ctrl_c_held_back() -> Iterator[None]:
    """Processes that start in this block never get Ctrl-C, and this one gets it only once they have
    started.

    Otherwise each would print a traceback.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    pressed = []
    handler = signal.signal(signal.SIGINT, lambda *_: pressed.append(True))
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        signal.signal(signal.SIGINT, handler)
        if pressed:
            signal.raise_signal(signal.SIGINT)
