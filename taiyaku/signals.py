"""Ctrl-C and SIGTERM as exceptions, so that a stopped command removes its temporary files."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_SECONDS_TO_EXIT = 20

received: list[int] = []
"""The signals that have stopped this command.

Libraries in C++ turn `Stopped` into errors of their own.
"""


class Stopped(BaseException):
    """Not a KeyboardInterrupt, which Lightning answers with its own message and exit status."""


def _after(seconds: float, action: Callable[[], object]) -> None:
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()


def _repeat_signal() -> None:
    """Unless the command has ended meanwhile, when it would kill a process that is cleaning up."""
    number = received[0]
    if signal.getsignal(number) not in (signal.SIG_DFL, signal.default_int_handler):
        os.kill(os.getpid(), number)


def _while_stopping(unraisable: Any) -> None:
    """Silences half-made objects, and repeats a `Stopped` that Python dropped in a finaliser."""
    if not received:
        sys.__unraisablehook__(unraisable)
    elif unraisable.exc_type is Stopped:
        _after(0.1, _repeat_signal)


def _can_handle_signals() -> bool:
    return threading.current_thread() is threading.main_thread()


def stop_on(number: int) -> None:
    """Raise `Stopped` on this signal, unless the process was told to ignore it."""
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

    if _can_handle_signals() and signal.getsignal(number) != signal.SIG_IGN:
        signal.signal(number, stop)


def exit_soon(status: int) -> None:
    """If `Stopped` lands just as a lock is taken, a DataLoader's finaliser waits for ever."""
    _after(_SECONDS_TO_EXIT, lambda: os._exit(status))


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    received.clear()
    with ExitStack() as afterwards:
        for number in (signal.SIGINT, signal.SIGTERM) if _can_handle_signals() else ():
            afterwards.callback(signal.signal, number, signal.getsignal(number))
            stop_on(number)
        yield


@contextmanager
def ctrl_c_held_back() -> Iterator[None]:
    """Keep Ctrl-C from processes that start in this block, which would each print a traceback.

    This process gets it once they have started.
    """
    if not _can_handle_signals():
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
