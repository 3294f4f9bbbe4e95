"""Real Python processes that start with torch and Lightning imported, which takes 12 seconds.

Within `forking()`, a command that would start this Python is sent to a server that has imported the
libraries and run nothing. The server forks twice, so that the new process is the child of the one
that asked for it, and gives it that command's arguments, environment and files. Each such process
has a fresh copy of the server for the ranks and workers that it starts in turn.
"""

import atexit
import ctypes
import gc
import importlib
import multiprocessing.util
import os
import pickle
import runpy
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from fcntl import F_DUPFD, fcntl
from functools import cache
from pathlib import Path
from unittest.mock import patch

SERVER_NAME = "fork-server"
_SET_NAME = 15
_ADOPT_ORPHANS = 36
_LIBRARIES = """
    taiyaku.commands.trainer taiyaku.commands.jobs taiyaku.jobs.devices taiyaku.api.bitext
    taiyaku.api.analyzer taiyaku.api.dictionaries taiyaku.api.links
    taiyaku.lightning_modules.aligner taiyaku.lightning_modules.cohesion
    taiyaku.lightning_modules.mt_mlm taiyaku.lightning_modules.tlm
    taiyaku.datamodules.cohesion taiyaku.datamodules.jparacrawl taiyaku.datamodules.translation
    transformers.models.bert.modeling_bert transformers.models.xlm_roberta.modeling_xlm_roberta
    torch._dynamo torch.distributed.run datasets numba spacy
"""
# Whichever test starts the server, what that test has set must not stay.
_FIRST_ENVIRONMENT = dict(os.environ)
_execute_child = subprocess.Popen._execute_child
_spawn = multiprocessing.util.spawnv_passfds


def _prctl(option, value):
    assert ctypes.CDLL(None).prctl(option, value, 0, 0, 0) == 0


def _ask(server, words, files, cwd=None, env=None, prepare=None, new_group=False):
    """The id of a new child. `files` maps the descriptors that it will have to ours."""
    request = {
        "words": list(map(os.fsdecode, words[1:])),
        "descriptors": list(files),
        "cwd": os.fspath(cwd or Path.cwd()),
        "env": dict(env or os.environ),
        "prepare": prepare,
        "parent": os.getpid(),
        "group": 0 if new_group else os.getpgrp(),
        "blocked": signal.pthread_sigmask(signal.SIG_BLOCK, []),
    }
    _prctl(_ADOPT_ORPHANS, 1)
    try:
        socket.send_fds(server, [pickle.dumps(request)], list(files.values()))
        return int(server.recv(32))
    finally:
        _prctl(_ADOPT_ORPHANS, 0)


@contextmanager
def _starting_from(server):
    def execute_child(process, words, executable, prepare, close_fds, kept, cwd, env, *rest):
        if words[0] != sys.executable:
            return _execute_child(
                process, words, executable, prepare, close_fds, kept, cwd, env, *rest
            )
        stdin, _, _, stdout, _, stderr = pipes = rest[3:9]
        files = {n: n if file < 0 else file for n, file in enumerate((stdin, stdout, stderr))}
        new_session, group = rest[-2:]
        process.pid = _ask(server(), words, files, cwd, env, prepare, new_session or group == 0)
        process._child_created = True
        return process._close_pipe_fds(*pipes)

    def spawn(program, words, kept):
        if "--multiprocessing-fork" not in words:
            return _spawn(program, words, kept)
        return _ask(server(), words, {file: file for file in (0, 1, 2, *kept)})

    with (
        patch.object(subprocess.Popen, "_execute_child", execute_child),
        patch.object(multiprocessing.util, "spawnv_passfds", spawn),
    ):
        yield


def _connection():
    return socket.socketpair(type=socket.SOCK_SEQPACKET)


@cache
def _first_server():
    """It ends when this process closes its connection."""
    ours, theirs = _connection()
    with theirs, patch.object(subprocess.Popen, "_execute_child", _execute_child):
        process = subprocess.Popen(
            [sys.executable, "-m", __name__, str(theirs.fileno())],
            cwd=Path(__file__).parents[1],
            env=_FIRST_ENVIRONMENT,
            stdin=subprocess.DEVNULL,
            # Python notes once whether stdout can seek, and a later one may not.
            stdout=subprocess.PIPE,
            pass_fds=[theirs.fileno()],
        )
    atexit.register(process.wait)
    atexit.register(ours.shutdown, socket.SHUT_RDWR)
    return ours


@contextmanager
def forking():
    """Without Linux, or with CUDA, which does not survive a fork, processes start as usual."""
    import torch

    if sys.platform != "linux" or torch.cuda.is_available():
        yield
        return
    with _starting_from(_first_server):
        yield


def _serve(connection):
    """Returns only in a new process, with its request and the connection to its own server."""
    while True:
        message, files, _, _ = socket.recv_fds(connection, 2**20, 64)
        if not message:
            os._exit(0)
        if middle := os.fork():
            os.waitpid(middle, 0)
        elif os.fork():
            os._exit(0)
        else:
            ours, theirs = _connection()
            if os.fork():
                theirs.close()
                return _become(pickle.loads(message), files, connection, ours)
            ours.close()
            connection.close()
            connection = theirs
        for file in files:
            os.close(file)


def _moved_up(file):
    """So that a descriptor is not overwritten by one that the request names."""
    moved = fcntl(file, F_DUPFD, 512)
    os.close(file)
    return moved


def _become(request, files, connection, server):
    while os.getppid() != request["parent"]:
        time.sleep(0.001)
    _prctl(_SET_NAME, b"python")
    os.setpgid(0, request["group"])
    signal.pthread_sigmask(signal.SIG_SETMASK, request["blocked"])
    with connection:
        connection.send(b"%d" % os.getpid())
    server = socket.socket(fileno=_moved_up(server.detach()))
    for descriptor, file in zip(request["descriptors"], list(map(_moved_up, files)), strict=True):
        os.dup2(file, descriptor)
        os.close(file)
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    _read_the_environment_again()
    if request["prepare"]:
        request["prepare"]()
    return request["words"], server


def _read_the_environment_again():
    from huggingface_hub import constants
    from lightning.fabric.utilities.rank_zero import _get_rank, rank_zero_only

    importlib.reload(constants)
    rank_zero_only.rank = _get_rank() or 0
    tempfile.tempdir = None
    sys.path[1:1] = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))


def _run(words):
    """As the interpreter would, but for its flags."""
    while words[0].startswith("-") and words[0] not in ("-c", "-m"):
        del words[0]
    if words[0] == "-c":
        sys.argv = ["-c", *words[2:]]
        exec(words[1], {"__name__": "__main__"})
    elif words[0] == "-m":
        sys.argv = words[1:]
        runpy.run_module(words[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv = words
        runpy.run_path(words[0], run_name="__main__")


if __name__ == "__main__":
    gc.disable()
    for library in _LIBRARIES.split():
        importlib.import_module(library)
    gc.freeze()
    gc.enable()
    _prctl(_SET_NAME, SERVER_NAME.encode())
    words, server = _serve(socket.socket(fileno=int(sys.argv[1])))
    with _starting_from(lambda: server):
        _run(words)
