"""Checks the GPU path against the CPU path, then times its training beside stock transformers.

It downloads nothing: the models have the shapes of LaBSE and XLM-R large, and random weights. Each
batch is new, and has the lengths of real text. Batches are made in advance, as workers would make
them. Without a GPU, small models take the GPU path on the CPU.
"""

import argparse
import copy
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import (
    BertConfig,
    BertModel,
    XLMRobertaConfig,
    XLMRobertaForMaskedLM,
    XLMRobertaModel,
)

from benchmarks.measure import Row, print_tables
from benchmarks.random_text import RandomText
from benchmarks.stock import cohesion_loss, encoder_loss, masked_loss, stock_batch, stock_loss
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
CUDA = DEVICE.type == "cuda"
DTYPE = fastest_dtype("cuda") if CUDA else torch.float32
HALF = DTYPE if CUDA else torch.bfloat16
SMALL = {"hidden_size": 64, "num_attention_heads": 2, "intermediate_size": 128}
LARGE = {"hidden_size": 1024, "num_attention_heads": 16, "intermediate_size": 4096}
Loss = Callable[[Any, Any], Tensor]


def verdict(name: str, dtype: torch.dtype, agreement: float, least: float) -> Row:
    return {"Check": name, "Type": dtype, "Agreement": agreement, "Good": agreement >= least}


def check_training(name: str, model: Any, loss: Loss, batch: Any) -> Iterator[Row]:
    """One minus the relative error, without dropout, beside the CPU path in float32."""

    def results(path: str, device: torch.device, dtype: torch.dtype) -> dict[str, Tensor]:
        placed = copy.deepcopy(model).to(device).eval()
        placed.path = path
        with torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
            value = loss(placed, batch.to(device))
        gradients = torch.autograd.grad(value, list(placed.parameters()))
        return {"loss": value.detach(), "gradients": torch.cat(list(map(torch.flatten, gradients)))}

    expected = results("cpu", CPU, torch.float32)
    for dtype, least in ((torch.float32, 0.999), (HALF, 0.95)):
        for kind, values in results("gpu", DEVICE, dtype).items():
            error = (values.cpu().double() - expected[kind]).norm() / expected[kind].double().norm()
            yield verdict(f"{name} {kind}", dtype, 1 - float(error), least)


def check_alignment(text: RandomText) -> Iterator[Row]:
    """F of the links beside the CPU path's. Random weights give many more near ties than real."""
    config = BertConfig(vocab_size=len(text.words), num_hidden_layers=8, **({} if CUDA else SMALL))
    stock = BertModel(config, add_pooling_layer=False).eval()
    layers = 2, 5, 8
    decoder = LinkDecoder(DecoderShape(config.hidden_size, layers, normed=True)).eval()
    pairs = text.pairs(48)

    def links(threshold: float | None, path: Any, dtype: torch.dtype = torch.float32) -> Any:
        """PMI's without a threshold, and else the decoder's."""
        device = CPU if path == "cpu" else DEVICE
        encoder = FrozenEncoder(copy.deepcopy(stock), layers, device, dtype, path=path)
        aligner = NeuralAligner(encoder, "pmi", None, copy.deepcopy(decoder), threshold)
        return aligner.links(BlockMaker(text.subwords, 512, "all" if threshold else "none")(pairs))

    # At this threshold, a random decoder finds about as many links as a trained one.
    usual = float(torch.from_numpy(links(1e-9, "cpu").probabilities).quantile(0.975))
    for name, threshold in (("PMI's links", None), ("A decoder's links", usual)):
        expected = set(links(threshold, "cpu").keys.tolist())
        for dtype, least in ((torch.float32, 0.98), (HALF, 0.8)):
            actual = set(links(threshold, "gpu", dtype).keys.tolist())
            f1 = 2 * len(expected & actual) / (len(expected) + len(actual))
            yield verdict(name, dtype, f1, least)


def step_cost(model: nn.Module, loss: Loss, batches: Sequence[Any]) -> tuple[float, float]:
    """Milliseconds for a whole step with AdamW's update, and the GPU's peak in GB.

    The first fifth of the batches warm up. A stall at a new shape counts.
    """
    optimizer = torch.optim.AdamW(model.to(DEVICE).train().parameters(), 1e-6, fused=True)
    warm = max(len(batches) // 5, 1)
    times = []
    if CUDA:
        torch.cuda.reset_peak_memory_stats()
        batches = [batch.pin_memory() for batch in batches]
    try:
        for part in (batches[:warm], batches[warm:]):
            for batch in part:
                with torch.autocast(DEVICE.type, DTYPE, enabled=torch.float32 != DTYPE):
                    value = loss(model, batch.to(DEVICE))
                value.backward()
                optimizer.step()
                model.zero_grad()
            torch.get_device_module(DEVICE).synchronize()
            times.append(time.perf_counter())
    except torch.OutOfMemoryError:
        model.zero_grad()
        return torch.nan, torch.nan
    peak = torch.cuda.max_memory_allocated() / 1e9 if CUDA else 0
    return 1000 * (times[1] - times[0]) / (len(batches) - warm), peak


def compared(name: str, ours: tuple[float, float], stock: tuple[float, float]) -> Row:
    times = {"Milliseconds": ours[0], "The peer's": stock[0], "Ratio": stock[0] / ours[0]}
    return {"Step": name, **times, "GB": ours[1], "The peer's GB": stock[1]}


class Training:
    """Makes random batches and models of XLM-R's kind."""

    def __init__(self, text: RandomText) -> None:
        self.text = text
        self.masker = Masker(text.subwords, 0.15, 0.15, RandomMasking(), 170)
        self.collator = CohesionCollator(text.subwords, 512)

    def config(self, layers: int) -> XLMRobertaConfig:
        return XLMRobertaConfig(
            vocab_size=len(self.text.words),
            max_position_embeddings=514,
            type_vocab_size=1,
            num_hidden_layers=layers,
            **(LARGE if CUDA else SMALL),
        )

    def chunks(self, size: int) -> MaskedBatch:
        chunks = self.text.chunks(size)
        return MaskedBatch.of([self.masker(chunk, self.text.random) for chunk in chunks])

    def analyser(self, layers: int) -> CAModel:
        encoder = XLMRobertaModel(self.config(layers), add_pooling_layer=False)
        return CAModel(encoder, self.text.subwords, "gpu")

    def checks(self) -> Iterator[Row]:
        model = MaskedLanguageModel(XLMRobertaForMaskedLM(self.config(2)))
        yield from check_training("TLM", model, masked_loss, self.chunks(4))
        documents = self.collator(self.text.documents(4))
        yield from check_training("CAModel", self.analyser(2), cohesion_loss, documents)

    def tlm_step(self, size: int, steps: int, layers: int) -> Row:
        with DEVICE:
            stock = XLMRobertaForMaskedLM(self.config(layers))
        batches = [self.chunks(size) for _ in range(steps)]
        inputs = [stock_batch(batch, stock) for batch in batches]
        ours = step_cost(MaskedLanguageModel(stock, "gpu"), masked_loss, batches)
        return compared(f"TLM step of {size}", ours, step_cost(stock, stock_loss, inputs))

    def cohesion_step(self, size: int, steps: int, layers: int) -> Row:
        """The peer is the stock encoder alone."""
        with DEVICE:
            model = self.analyser(layers)
        batches = [self.collator(self.text.documents(size)) for _ in range(steps)]
        inputs = [stock_batch(batch, model.transformer) for batch in batches]
        ours = step_cost(model, cohesion_loss, batches)
        peer = step_cost(model.transformer, encoder_loss, inputs)
        return compared(f"CAModel step of {size}", ours, peer)


def main(arguments: list[str] | None = None) -> None:
    # A bare GPU machine has no jsonargparse, which the other benchmarks use.
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[8, 64] if CUDA else [8])
    parser.add_argument("--steps", type=int, default=25 if CUDA else 3)
    options = parser.parse_args(arguments)
    print(torch.cuda.get_device_name() if CUDA else "CPU, with small models", torch.__version__)
    torch.manual_seed(0)
    training = Training(RandomText(250_002 if CUDA else 1000))
    checks = [*check_alignment(training.text), *training.checks()]
    print_tables(checks)
    if not all(check["Good"] for check in checks):
        sys.exit("The GPU path does not agree with the CPU path.")
    print_tables(
        step(size, options.steps, 24 if CUDA else 2)
        for step in (training.tlm_step, training.cohesion_step)
        for size in options.batch_sizes
    )


if __name__ == "__main__":
    main()
