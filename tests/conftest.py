"""Real corpora, tiny encoders with real tokenisers, and the command line."""

import gc
import json
import lzma
import os
import socket
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

from taiyaku.commands.main import main

ROOT = Path(__file__).parents[1]
MBERT = "google-bert/bert-base-multilingual-cased"
XLMR = "FacebookAI/xlm-roberta-base"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["TAIYAKU_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def inputs():
    return ROOT / "tests" / "inputs"


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("TAIYAKU_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no real corpora in {folder}: set TAIYAKU_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def unpacked(data, tmp_path_factory):
    @cache
    def unpack(name):
        folder = tmp_path_factory.mktemp(name)
        with tarfile.open(data / f"{name}.tar.xz") as archive:
            archive.extractall(folder, filter="data")
        (corpus,) = folder.iterdir()
        return corpus

    return unpack


@pytest.fixture(scope="session")
def kyoto(data):
    """The rows of kyoto-wikipedia."""
    with lzma.open(data / "kyoto-wikipedia.tsv.xz", "rt", encoding="utf-8", newline="\n") as file:
        return file.readlines()


def _tiny_encoder(name, folder):
    import torch
    from transformers import AutoConfig, AutoModelForMaskedLM, AutoTokenizer

    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2, "num_hidden_layers": 2}
    config = AutoConfig.from_pretrained(name, hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0, **sizes)
    torch.manual_seed(0)
    AutoModelForMaskedLM.from_config(config).save_pretrained(folder)
    AutoTokenizer.from_pretrained(name).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """Random weights and no dropout, with mBERT's tokeniser."""
    return _tiny_encoder(MBERT, tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="session")
def tiny_xlmr(tmp_path_factory):
    return _tiny_encoder(XLMR, tmp_path_factory.mktemp("xlmr"))


@pytest.fixture(scope="session")
def sentencepiece():
    from taiyaku.encoders.loading import load_tokenizer
    from taiyaku.encoders.subwords import Subwords

    return Subwords(load_tokenizer(XLMR))


@dataclass
class Result:
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def lines(self):
        return self.out.split("\n")[:-1]


class CommandLine:
    """Runs commands in this process, which is quick, or with `apart` as a user's shell would."""

    def __init__(self, capture):
        self.capture = capture

    def __call__(self, *arguments):
        self.capture.readouterr()
        main([str(argument) for argument in arguments])
        return Result(*self.capture.readouterr())

    def error(self, *arguments):
        """The one message of a command that must fail."""
        with pytest.raises(SystemExit) as stop:
            self(*arguments)
        message = stop.value.code
        del stop
        gc.collect()  # A process would release its locks as it ends.
        assert message.startswith("error: ")
        assert "\n" not in message
        return message

    @staticmethod
    def apart(*arguments, torchrun=False):
        launcher = []
        if torchrun:
            with socket.create_server(("127.0.0.1", 0)) as free:
                address = ["--master_addr", "127.0.0.1", "--master_port", str(free.getsockname()[1])]
            launcher = ["-m", "torch.distributed.run", "--nproc_per_node", "2", *address]
        command = [sys.executable, *launcher, str(ROOT / "cli.py"), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
        assert done.returncode == 0, done.stderr
        return Result(done.stdout, done.stderr)


@pytest.fixture
def cli(capsys):
    return CommandLine(capsys)


@pytest.fixture(scope="session")
def quiet_cli():
    """For fixtures that outlive a test, and so cannot capture its output."""
    return lambda *arguments: main([str(argument) for argument in arguments])


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file
