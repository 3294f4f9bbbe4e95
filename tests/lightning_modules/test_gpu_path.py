"""The GPU path, on a CPU and on torch's meta device, whose tensors have no values to wait for."""

import copy
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.nn import functional as F
from torch.utils._python_dispatch import TorchDispatchMode
from transformers import AutoModelForMaskedLM

from benchmarks import gpu
from benchmarks.random_text import RandomText
from benchmarks.stock import stock_batch
from taiyaku import sample
from taiyaku.alignment.neural.aligner import NeuralAligner
from taiyaku.alignment.neural.batching import fixed_shape_batches
from taiyaku.alignment.neural.decoder import DecoderShape, LinkDecoder
from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.corpora.knp.phrases import read_document
from taiyaku.corpora.parallel.labelled import LabelledPair
from taiyaku.encoders.frozen import FrozenEncoder
from taiyaku.encoders.loading import load_transformer
from taiyaku.lightning_modules.aligner_training import AlignerTrainingModule
from taiyaku.lightning_modules.cohesion import CohesionModule
from taiyaku.lightning_modules.mt_mlm import MTMLMModule
from taiyaku.lightning_modules.tlm import TLMModule

PAIRS = [tuple(line.split("\t")[1:]) for line in sample.PARALLEL.read_text().splitlines()[1:]]
WORDS = [(list(ja), en.split()) for ja, en in PAIRS]
MODULES = [TLMModule, MTMLMModule, CohesionModule, AlignerTrainingModule]

pytestmark = pytest.mark.filterwarnings("ignore:You are trying to `self.log")


class Operations(TorchDispatchMode):
    """Counts the operations that torch issues within it, those of backward passes too."""

    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        self.counts[operation.overloadpacket.__name__] += 1
        return operation(*args, **(kwargs or {}))


def module_and_batch(kind, encoder, path, size=9):
    torch.manual_seed(0)
    options = {
        MTMLMModule: {"dropout": 0, "decoder_layers": 1},
        AlignerTrainingModule: {"dropout": 0, "design": "accurate"},
    }
    module = kind(encoder, compute_path=path, **options.get(kind, {}))
    examples = PAIRS
    if kind is MTMLMModule:
        module.set_vocabulary(range(5, 300))
    if kind is CohesionModule:
        examples = list(map(read_document, KnpCorpus(sample.KNP)))
    if kind is AlignerTrainingModule:
        examples = [
            LabelledPair(n, ja, ["\u200b", *en], {(0, 1): 1.0, (1, 1): -1.0})
            for n, (ja, en) in enumerate(WORDS)
        ]
    return module, module.collator()((examples * size)[:size])


def loss_of(module, batch):
    output = module.training_step(batch)
    return output["loss"] if isinstance(output, dict) else output


@pytest.mark.parametrize("kind", MODULES)
def test_both_paths_give_the_same_loss_and_gradients(tiny_bert, kind):
    found = []
    for path in ("cpu", "gpu"):
        module, batch = module_and_batch(kind, tiny_bert, path)
        loss = loss_of(module, batch)
        found.append((loss, torch.autograd.grad(loss, list(module.parameters()))))
    assert found[0][0] > 0.1
    torch.testing.assert_close(*found, atol=2e-5, rtol=1e-3)


@pytest.mark.parametrize("kind", MODULES)
@pytest.mark.parametrize("path", ["cpu", "gpu"])
def test_bfloat16_gives_nearly_the_loss_of_float32(tiny_bert, kind, path):
    module, batch = module_and_batch(kind, tiny_bert, path, 2)
    with torch.autocast("cpu", torch.bfloat16):
        loss = loss_of(module, batch)
        module.validation_step(batch)
    loss.backward()
    assert all(parameter.grad.isfinite().all() for parameter in module.parameters())
    assert loss.item() == pytest.approx(loss_of(module, batch).item(), rel=0.02)


@pytest.mark.parametrize("kind", MODULES)
def test_a_training_step_reads_no_value_from_its_device(tiny_bert, kind):
    module, batch = module_and_batch(kind, tiny_bert, None)
    meta = torch.device("meta")
    with Operations() as operations:
        loss_of(module.to(meta), batch.to(meta)).backward()
    assert operations.counts["embedding_dense_backward"]
    assert not operations.counts.keys() & {
        "nonzero",
        "_local_scalar_dense",
        "masked_select",
        "_unique2",
    }


@pytest.mark.parametrize("method", ["decoder", "pmi", "itermax"])
def test_a_blocks_alignment_is_queued_without_reading_a_value_and_gives_the_cpu_paths_links(
    tiny_bert, method
):
    torch.manual_seed(0)
    decoder = LinkDecoder(DecoderShape(32, (1, 2), normed=True)) if method == "decoder" else None
    maker = AlignerSettings(tiny_bert).block_maker()
    block = type(maker)(maker.subwords, 512, "japanese" if decoder else "none")(
        [*WORDS, (["a", "b"], ["c"])]
    )

    def aligner(device, path):
        encoder = FrozenEncoder(
            load_transformer(tiny_bert), (1, 2), torch.device(device), torch.float32, path=path
        )
        return NeuralAligner(
            encoder, "pmi" if decoder else method, 300, copy.deepcopy(decoder), decoder and 1e-9
        )

    assert all(choices.probabilities.is_meta for choices in aligner("meta", None).choices(block))
    expected, found = (aligner("cpu", path).links(block) for path in ("cpu", "gpu"))
    assert len(expected.keys) > 300
    shared, ours, theirs = np.intersect1d(found.keys, expected.keys, return_indices=True)
    assert len(shared) >= 0.998 * max(len(expected.keys), len(found.keys))
    np.testing.assert_allclose(found.probabilities[ours], expected.probabilities[theirs], rtol=2e-3)


@pytest.mark.parametrize("size", [8, 128])
def test_a_step_issues_no_more_operations_than_the_stock_models(tiny_bert, size):
    module, batch = module_and_batch(TLMModule, tiny_bert, "gpu", size)
    stock = AutoModelForMaskedLM.from_pretrained(tiny_bert).train()
    inputs = vars(stock_batch(batch, stock))
    with Operations() as ours:
        F.cross_entropy(module(batch), batch.labels).backward()
    with Operations() as theirs:
        stock(**inputs).loss.backward()
    assert 100 < ours.counts.total() <= theirs.counts.total()


@pytest.mark.parametrize(("kind", "calls"), [(TLMModule, 2), (MTMLMModule, 4), (CohesionModule, 2)])
def test_attention_is_one_call_a_layer_and_never_cudnns(tiny_bert, monkeypatch, kind, calls):
    module, batch = module_and_batch(kind, tiny_bert, "gpu")
    attend = F.scaled_dot_product_attention
    allowed = []

    def noted(*arguments, **options):
        allowed.append(torch.backends.cuda.cudnn_sdp_enabled())
        return attend(*arguments, **options)

    monkeypatch.setattr(F, "scaled_dot_product_attention", noted)
    loss_of(module, batch)
    assert allowed == [False] * calls
    assert torch.backends.cuda.cudnn_sdp_enabled()


def test_100_000_pairs_give_the_decoders_convolutions_few_shapes():
    text = RandomText(10)
    shapes = set()
    for _ in range(13):
        lengths = np.array(text.pair_lengths(8192))
        batches = list(fixed_shape_batches(lengths, 65_536, repeat=True))
        assert set(np.concatenate([rows for rows, _ in batches])) == set(range(8192))
        assert all(lengths[rows].max() <= width for rows, width in batches)
        shapes |= {(len(rows), width) for rows, width in batches}
    assert len(shapes) <= 32


def test_the_gpu_benchmark_fails_if_the_gpu_path_attends_to_padding(monkeypatch, capsys):
    attend = F.scaled_dot_product_attention
    monkeypatch.setattr(gpu, "check_alignment", lambda *_: [])
    monkeypatch.setattr(
        F, "scaled_dot_product_attention", lambda q, k, v, *_, **__: attend(q, k, v)
    )
    with pytest.raises(SystemExit, match="does not agree"):
        gpu.main(["--batch-sizes", "2", "--steps", "2"])
    assert re.search(r"TLM gradients \| torch.float32 .* False", capsys.readouterr().out)


@pytest.mark.slow
def test_the_modules_and_the_gpu_benchmark_run_with_only_torch_transformers_and_lightning():
    absent = "datasets duckdb pyarrow numba spacy rhoknp xopen fugashi jsonargparse lxml sudachipy"
    absent += " charset_normalizer polib kanjize text_to_num turbohtml pyromark docx webvtt"
    code = f"""if True:
        import sys
        sys.modules.update(dict.fromkeys("{absent}".split()))
        from taiyaku.lightning_modules import aligner, aligner_training, cohesion, mt_mlm, tlm
        from benchmarks.gpu import main
        main(["--batch-sizes", "2", "--steps", "2"])
    """
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=Path(__file__).parents[2], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "CAModel step of 2" in done.stdout
