"""Real corpora, tiny encoders with real tokenisers, and the command line."""

import gc
import json
import logging
import lzma
import os
import re
import shutil
import socket
import subprocess
import sys
import tarfile
import threading
from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache, partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from hypothesis import settings

from taiyaku import sample
from taiyaku.commands.main import main
from tests.forking import forking

ROOT = Path(__file__).parents[1]
MBERT = "google-bert/bert-base-multilingual-cased"
XLMR = "FacebookAI/xlm-roberta-base"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=100, database=None
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Keeps the libraries out of later garbage collections, which would each take a second."""
    gc.collect()
    gc.freeze()


def pytest_collection_modifyitems(items):
    """Tests on real corpora or a real tokeniser are slow too. Files that have mostly slow tests go
    first, so that the workers end together."""
    for item in items:
        if {"data", "sentencepiece"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
    sizes = Counter(item.path for item in items)
    slow = Counter(item.path for item in items if item.get_closest_marker("slow"))
    items.sort(key=lambda item: -slow[item.path] / sizes[item.path])


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["TAIYAKU_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def _no_log_into_an_earlier_tests_capture():
    logging.getLogger("taiyaku").handlers.clear()


@pytest.fixture(scope="session")
def inputs():
    return ROOT / "tests" / "inputs"


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("TAIYAKU_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            f"no real corpora in {folder}: set TAIYAKU_TEST_DATA"
        )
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


def _tiny_vocabulary():
    """The sample's words, and ASCII, kana and some kanji to spell other text."""
    from taiyaku.language.words import japanese_words

    text = (
        sample.PARALLEL.read_text()
        + sample.KNP.read_text()
        + (ROOT / "tests/inputs/documents.tsv").read_text()
    )
    text += "猫犬鳥寝走侍著読者不特定人 the small cat sleeps here a big dog runs very fast"
    text += " that is one old bird today"
    letters = {*map(chr, (*range(0x21, 0x7F), *range(0x3001, 0x3100))), *"".join(text.split())}
    japanese = {
        word for line in text.splitlines() for word in japanese_words(line) if not word.isascii()
    }
    return (
        sorted(letters),
        sorted(set(re.findall("[A-Za-z]{2,}", text))),
        sorted(japanese - letters),
    )


def _tiny_encoder(tokenizer, kind, folder, **settings):
    import torch
    from transformers import AutoModelForMaskedLM

    sizes = {
        "hidden_size": 32,
        "intermediate_size": 64,
        "num_attention_heads": 2,
        "num_hidden_layers": 2,
    }
    config = kind(
        hidden_dropout_prob=0.0,
        attention_probs_dropout_prob=0.0,
        vocab_size=len(tokenizer),
        **sizes,
        **settings,
    )
    torch.manual_seed(0)
    AutoModelForMaskedLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """Random weights and no dropout, with a real WordPiece tokeniser over a tiny vocabulary."""
    from transformers import BertConfig, BertTokenizer

    letters, english, japanese = _tiny_vocabulary()
    kana = [word for word in japanese if re.fullmatch("[ぁ-ー]{2,3}", word)]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *english, *kana]
    pieces += [f"##{piece}" for piece in (*letters, *kana)]
    tokenizer = BertTokenizer(
        vocab={piece: n for n, piece in enumerate(pieces)}, do_lower_case=False
    )
    return _tiny_encoder(tokenizer, BertConfig, tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="session")
def tiny_xlmr(tmp_path_factory):
    from transformers import XLMRobertaConfig, XLMRobertaTokenizer

    letters, english, japanese = _tiny_vocabulary()
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "▁", *letters, *japanese, "<mask>"]
    pieces += [f"▁{word}" for word in (*english, "I", "a", "A")]
    tokenizer = XLMRobertaTokenizer(vocab=[(piece, -5.0) for piece in pieces])
    settings = {"max_position_embeddings": 514, "type_vocab_size": 1, "layer_norm_eps": 1e-5}
    return _tiny_encoder(tokenizer, XLMRobertaConfig, tmp_path_factory.mktemp("xlmr"), **settings)


@pytest.fixture(scope="session")
def sentencepiece():
    from taiyaku.encoders.loading import load_subwords

    return load_subwords(XLMR)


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
                address = [
                    "--master_addr",
                    "127.0.0.1",
                    "--master_port",
                    str(free.getsockname()[1]),
                ]
            launcher = ["-m", "torch.distributed.run", "--nproc_per_node", "2", *address]
        command = [sys.executable, *launcher, str(ROOT / "cli.py"), *map(str, arguments)]
        with forking() if arguments[0] in ("fit", "validate", "test", "predict") else nullcontext():
            done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
        assert done.returncode == 0, done.stderr
        return Result(done.stdout, done.stderr)


@pytest.fixture
def forked():
    """The Python processes that the test starts have torch and Lightning imported already."""
    with forking():
        yield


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


@pytest.fixture(scope="session")
def knp_corpus(tmp_path_factory):
    """The sample in KWDLC's layout, with every document in every split so that a tiny model can
    score.
    """
    folder = tmp_path_factory.mktemp("corpus") / "Web"
    (folder / "id").mkdir(parents=True)
    (folder / "knp").mkdir()
    (folder / "knp/all.knp").write_bytes(sample.KNP.read_bytes())
    for name, count in (("train", 12), ("dev", 12), ("test", 11)):
        (folder / f"id/{name}.id").write_text("".join(f"sample{n + 1:02}\n" for n in range(count)))
    return folder


@pytest.fixture(scope="session")
def cohesion_run(quiet_cli, knp_corpus, tiny_xlmr, tmp_path_factory):
    """A tiny analyser that has learnt the sample by heart."""
    folder = tmp_path_factory.mktemp("run")
    rates = ("--optimizer.new_layer_learning_rate", "null", "--optimizer.learning_rate", 1e-2)
    exact = ("--optimizer.freeze_embeddings", "true", "--trainer.precision", "32-true")
    schedule = (
        "--trainer.max_epochs",
        60,
        "--trainer.check_val_every_n_epoch",
        10,
        "--model.patience",
        100,
    )
    options = ("--model.encoder", tiny_xlmr, "--data.corpus", knp_corpus, "--output", folder)
    quiet_cli("fit", "--config", "cohesion", *options, *rates, *exact, *schedule)
    return folder


@pytest.fixture(scope="session")
def half_idle(tiny_xlmr, tmp_path_factory):
    """An analyser whose first head and first 32 units of each layer give a constant, so nothing is
    lost with them.
    """
    import torch

    from taiyaku.cohesion.model import CAModel
    from taiyaku.encoders.adapters import Adapters, add_adapters
    from taiyaku.encoders.loading import load_transformer
    from taiyaku.storage.model_folder import write_model_folder

    tmp_path = tmp_path_factory.mktemp("half_idle")
    base = str(tmp_path / "base")
    folder = tmp_path / "model"
    transformer = load_transformer(tiny_xlmr)
    torch.manual_seed(0)
    with torch.no_grad():
        for layer in transformer.encoder.layer:
            for inlet, idle in ((layer.attention.self.value, 16), (layer.intermediate.dense, 32)):
                inlet.weight.normal_(0, 0.3)[:idle] = 0
                inlet.bias.normal_()
            layer.output.dense.weight.normal_(0, 0.1)
        transformer.save_pretrained(shutil.copytree(tiny_xlmr, base))
        model = CAModel.load(base, design="compact")
        add_adapters(model.transformer, Adapters(2, 1))
        for name, weight in model.transformer.named_parameters():
            if "lora_B" in name and "output" in name:
                weight.normal_()
    write_model_folder(
        folder, "cohesion", {}, lambda draft: model.save(draft, base) | {"frame": [0, 2]}
    )
    return str(folder)


@pytest.fixture
def store_dictionary(tmp_path):
    """Writes a dictionary from each phrase's paraphrases, which score 1, 1/2, 1/3 and so on."""
    from taiyaku.paraphrase.dictionary.entries import (
        PLAIN_SCHEMA,
        Paraphrase,
        as_table,
        write_entries,
    )
    from taiyaku.paraphrase.dictionary.folder import publish

    def store(name, answers, pivot="x", variants=()):
        entries = [
            (
                phrase,
                [
                    Paraphrase(word, 1 / n, (pivot,), word in variants)
                    for n, word in enumerate(answers[phrase], 1)
                ],
            )
            for phrase in sorted(answers)
        ]
        publish(
            tmp_path / name,
            lambda path: write_entries(path, PLAIN_SCHEMA, [as_table(entries, PLAIN_SCHEMA)]),
            {"max_length": 5},
        )
        return tmp_path / name

    return store


@pytest.fixture
def mirror(tmp_path_factory):
    """A folder, and the address of a local server for it.

    A file named `NAME.length` fakes NAME's length.
    """
    folder = tmp_path_factory.mktemp("mirror")

    class Handler(SimpleHTTPRequestHandler):
        def send_header(self, keyword, value):
            promised = folder / f"{self.path[1:]}.length"
            super().send_header(
                keyword,
                promised.read_text()
                if keyword == "Content-Length" and promised.exists()
                else value,
            )

        def log_message(self, *_):
            pass

    with (
        HTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("no_proxy", f"127.0.0.1,{os.environ.get('no_proxy', '')}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
