"""Checks the GPU path against the CPU path, then times its training beside stock transformers. It
downloads nothing.

The models have the shapes of LaBSE and XLM-R large, and random weights. Each batch is new, and has
the lengths of real text. Batches are made in advance, as workers would make them. Without a GPU,
small models take the GPU path on the CPU.
"""

import argparse
import copy
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import (
    BertConfig,
    BertModel,
    XLMRobertaConfig,
    XLMRobertaForMaskedLM,
    XLMRobertaModel,
)

from benchmarks.random_text import RandomText
from benchmarks.stock import stock_inputs, stock_labels
from taiyaku.alignment.neural.aligner import NeuralAligner
from taiyaku.alignment.neural.batching import BlockMaker
from taiyaku.alignment.neural.decoder import DecoderShape, LinkDecoder
from taiyaku.cohesion.batches import CohesionCollator
from taiyaku.cohesion.model import CAModel
from taiyaku.encoders.frozen import FrozenEncoder
from taiyaku.encoders.hardware import choose_device, fastest_dtype
from taiyaku.transfer.masked_lm import MaskedLanguageModel
from taiyaku.transfer.masking import MaskedBatch, Masker, RandomMasking

CPU = torch.device("cpu")
DEVICE = choose_device()
DTYPE = fastest_dtype("cuda") if DEVICE.type == "cuda" else torch.float32
HALF = DTYPE if DEVICE.type == "cuda" else torch.bfloat16
SMALL = {
    "hidden_size": 64,
    "num_attention_heads": 2,
    "intermediate_size": 128,
    "num_hidden_layers": 8,
}
LARGE = {
    "hidden_size": 1024,
    "num_attention_heads": 16,
    "intermediate_size": 4096,
    "num_hidden_layers": 24,
}
Loss = Callable[[Any, Any], Tensor]


def masked_loss(model: MaskedLanguageModel, batch: MaskedBatch) -> Tensor:
    return F.cross_entropy(model(batch), batch.labels)


def cohesion_loss(model: CAModel, batch: Any) -> Tensor:
    return -model(batch).where(batch.labels, 0).sum() * batch.weight


def on_device(batch: Any) -> Any:
    if isinstance(batch, dict):
        return {name: value.to(DEVICE, non_blocking=True) for name, value in batch.items()}
    return batch.to(DEVICE)


def pinned(batch: Any) -> Any:
    if DEVICE.type != "cuda":
        return batch
    return (
        {name: value.pin_memory() for name, value in batch.items()}
        if isinstance(batch, dict)
        else batch.pin_memory()
    )


def seconds_each(work: Callable[[Any], object], batches: Sequence[Any]) -> float:
    """The mean over all but the first fifth, which warms up.

    A stall at a new shape therefore counts.
    """
    batches, warm, start = list(map(pinned, batches)), max(len(batches) // 5, 1), 0.0
    for number, batch in enumerate(batches):
        if number == warm:
            torch.get_device_module(DEVICE).synchronize()
            start = time.perf_counter()
        work(batch)
    torch.get_device_module(DEVICE).synchronize()
    return (time.perf_counter() - start) / (len(batches) - warm)


def verdict(name: str, value: float, least: float) -> bool:
    print(f"{name}: {value:.4f}, {'good' if value >= least else f'BELOW {least}'}", flush=True)
    return value >= least


def check_training(name: str, model: Any, loss: Loss, batch: Any) -> list[bool]:
    """Without dropout, beside the CPU path in float32."""
    found = []
    for path, device, dtype in (
        ("cpu", CPU, torch.float32),
        ("gpu", DEVICE, torch.float32),
        ("gpu", DEVICE, HALF),
    ):
        own = copy.deepcopy(model).to(device).eval()
        own.path = path
        with torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
            value = loss(own, batch.to(device))
        gradients = torch.autograd.grad(value, list(own.parameters()))
        found.append(
            (value.item(), torch.cat([gradient.flatten() for gradient in gradients]).cpu().double())
        )
    (expected, gradient) = found[0]
    results = []
    for (value, own_gradient), dtype in zip(found[1:], (torch.float32, HALF), strict=True):
        least = 0.999 if dtype == torch.float32 else 0.95
        results.append(
            verdict(
                f"{name} loss in {dtype}, 1 - relative error", 1 - abs(value / expected - 1), least
            )
        )
        error = float((own_gradient - gradient).norm() / gradient.norm())
        results.append(
            verdict(f"{name} gradients in {dtype}, 1 - relative error", 1 - error, least)
        )
    return results


def time_training(
    name: str, ours: tuple[nn.Module, Loss, list], stock: tuple[nn.Module, Loss, list]
) -> None:
    """A whole step with AdamW's update."""
    figures = []
    for model, loss, batches in (ours, stock):
        optimizer = torch.optim.AdamW(model.to(DEVICE).train().parameters(), 1e-6, fused=True)

        def backward(batch: Any, model: nn.Module = model, loss: Loss = loss) -> None:
            model.zero_grad()
            with torch.autocast(DEVICE.type, DTYPE, enabled=torch.float32 != DTYPE):
                value = loss(model, on_device(batch))
            value.backward()

        if DEVICE.type == "cuda":
            torch.cuda.reset_peak_memory_stats()
        try:
            seconds = seconds_each(
                lambda batch, update=optimizer.step: (backward(batch), update()), batches
            )
            figures.append(
                (seconds, torch.cuda.max_memory_allocated() / 1e9 if DEVICE.type == "cuda" else 0)
            )
        except torch.OutOfMemoryError:
            figures.append((float("nan"), float("nan")))
        model.zero_grad()
        del optimizer
    (seconds, memory), (stock_seconds, stock_memory) = figures
    times = f"{1000 * seconds:.0f} ms, stock {1000 * stock_seconds:.0f} ms, {stock_seconds / seconds:.2f}x as fast"
    print(f"{name}: {times}; {memory:.1f} GB of the GPU's, stock {stock_memory:.1f}", flush=True)


def training(
    text: RandomText, sizes: dict[str, int], batch_sizes: Sequence[int], steps: int
) -> list[bool]:
    config = XLMRobertaConfig(
        vocab_size=len(text.words), max_position_embeddings=514, type_vocab_size=1, **sizes
    )
    shallow = XLMRobertaConfig(**config.to_dict() | {"num_hidden_layers": 2})
    masker = Masker(text.subwords, 0.15, 0.15, RandomMasking(), 170)
    collator = CohesionCollator(text.subwords, 512)

    def masked(size: int) -> MaskedBatch:
        return MaskedBatch.of([masker(chunk, text.random) for chunk in text.chunks(size)])

    def analyser(config: XLMRobertaConfig) -> CAModel:
        return CAModel(XLMRobertaModel(config, add_pooling_layer=False), text.subwords, "gpu")

    results = check_training(
        "TLM", MaskedLanguageModel(XLMRobertaForMaskedLM(shallow)), masked_loss, masked(4)
    )
    results += check_training(
        "CAModel", analyser(shallow), cohesion_loss, collator(text.documents(4))
    )
    with DEVICE:
        stock = XLMRobertaForMaskedLM(config)
    for size in batch_sizes:
        batches = [masked(size) for _ in range(steps)]
        inputs = [
            stock_inputs(batch.tokens, stock) | {"labels": stock_labels(batch)} for batch in batches
        ]
        ours = MaskedLanguageModel(stock, "gpu"), masked_loss, batches
        time_training(
            f"TLM step of {size}", ours, (stock, lambda model, batch: model(**batch).loss, inputs)
        )
    del stock, ours
    with DEVICE:
        model = analyser(config)
    for size in batch_sizes:
        batches = [collator(text.documents(size)) for _ in range(steps)]
        inputs = [stock_inputs(batch.tokens, model.transformer) for batch in batches]
        encoder = (
            model.transformer,
            lambda own, batch: own(**batch).last_hidden_state.square().mean(),
            inputs,
        )
        time_training(
            f"CAModel step of {size}, beside the encoder alone",
            (model, cohesion_loss, batches),
            encoder,
        )
    return results


def alignment(text: RandomText, sizes: dict[str, int]) -> list[bool]:
    stock = BertModel(
        BertConfig(vocab_size=len(text.words), **sizes), add_pooling_layer=False
    ).eval()
    decoder = LinkDecoder(DecoderShape(stock.config.hidden_size, (2, 5, 8), normed=True)).eval()
    layers = (2, 5, 8)
    makers = {
        "pmi": BlockMaker(text.subwords, 512),
        "decoder": BlockMaker(text.subwords, 512, "all"),
    }

    def aligner(
        device: torch.device, dtype: torch.dtype, path: Any, threshold: float | None = None
    ) -> NeuralAligner:
        encoder = FrozenEncoder(copy.deepcopy(stock), layers, device, dtype, path=path)
        return NeuralAligner(encoder, "pmi", None, copy.deepcopy(decoder), threshold)

    # A random decoder gets the threshold at which it finds about as many links as a trained one.
    sample = text.pairs(48)
    results = []
    cells = aligner(CPU, torch.float32, "cpu", 1e-9).links(makers["decoder"](sample)).probabilities
    thresholds = {"pmi": None, "decoder": float(torch.from_numpy(cells).quantile(0.975))}
    for name, maker in makers.items():
        expected = set(
            aligner(CPU, torch.float32, "cpu", thresholds[name]).links(maker(sample)).keys.tolist()
        )
        for dtype in (torch.float32, HALF):
            found = set(
                aligner(DEVICE, dtype, "gpu", thresholds[name]).links(maker(sample)).keys.tolist()
            )
            agreement = 2 * len(expected & found) / (len(expected) + len(found))
            # Random weights give many more near ties than trained ones.
            results.append(
                verdict(
                    f"Links of {name} in {dtype}, F",
                    agreement,
                    0.98 if dtype == torch.float32 else 0.8,
                )
            )
    return results


def main(arguments: list[str] | None = None) -> None:
    gpu = DEVICE.type == "cuda"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[8, 64] if gpu else [8])
    parser.add_argument("--steps", type=int, default=25 if gpu else 3)
    given = parser.parse_args(arguments)
    print(
        f"{torch.cuda.get_device_name() if gpu else 'CPU, with small models'}; torch {torch.__version__}; {DTYPE}"
    )
    torch.manual_seed(0)
    text = RandomText(250_002 if gpu else 1000)
    results = alignment(text, {"num_hidden_layers": 8} if gpu else SMALL)
    results += training(text, LARGE if gpu else SMALL, given.batch_sizes, given.steps)
    if not all(results):
        sys.exit("The GPU path does not agree with the CPU path.")


if __name__ == "__main__":
    main()
