"""The forward and backward pass of one batch with XLM-R base, beside the stock transformers models.

The optimiser's update is the same work for both, and is left out.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from benchmarks.measure import XLMR, kyoto_rows, median_seconds
from benchmarks.stock import stock_inputs, stock_labels
from taiyaku.cohesion.model import CAModel
from taiyaku.datamodules.cohesion import CohesionDataModule
from taiyaku.datamodules.yomiuri import YomiuriDataModule
from taiyaku.encoders.adapters import Adapters, add_adapters
from taiyaku.encoders.allocator import keep_freed_memory
from taiyaku.encoders.encoder import encode
from taiyaku.encoders.hardware import fastest_dtype
from taiyaku.encoders.linear import train_in_integers
from taiyaku.encoders.loading import load_masked_lm
from taiyaku.transfer.masked_lm import MaskedLanguageModel

DTYPE = fastest_dtype("cpu")


def step(model: nn.Module, loss: Callable[[], Tensor]) -> Callable[[], None]:
    def forward_and_backward() -> None:
        with torch.autocast("cpu", DTYPE, enabled=torch.float32 != DTYPE):
            value = loss()
        value.backward()
        model.zero_grad()

    return forward_and_backward


def tlm(folder: Path) -> None:
    data = YomiuriDataModule(
        str(kyoto_rows(folder / "rows.tsv", limit=500)), XLMR, cache_dir=str(folder)
    )
    data.setup("fit")
    batch = next(iter(data.train_dataloader()))
    stock = load_masked_lm(XLMR)
    ours = MaskedLanguageModel(stock)
    inputs = stock_inputs(batch.tokens, stock)
    labels = stock_labels(batch)
    losses = [
        lambda: stock(**inputs, labels=labels).loss,
        lambda: F.cross_entropy(ours(batch), batch.labels),
    ]
    with torch.no_grad():
        ours.eval()
        print(
            "TLM loss without dropout: stock {:.5f}, Taiyaku {:.5f}".format(
                *(loss() for loss in losses)
            )
        )
        ours.train()
    theirs, own = median_seconds([step(stock, loss) for loss in losses], 3)
    print(
        f"TLM, {len(batch.tokens.ids)} tokens: stock {theirs:.2f} s, Taiyaku {own:.2f} s, {theirs / own:.2f}x as fast"
    )


def cohesion(corpus: str) -> None:
    data = CohesionDataModule(corpus, XLMR)
    data.setup("fit")
    batch = next(iter(data.train_dataloader()))
    model = CAModel.load(XLMR)
    inputs = stock_inputs(batch.tokens, model.transformer)
    losses = [
        lambda: model.transformer(**inputs).last_hidden_state.square().mean(),
        lambda: encode(model.transformer, batch.tokens).square().mean(),
        lambda: -model(batch)[batch.labels].mean(),
    ]
    stock, packed, own = median_seconds([step(model, loss) for loss in losses], 7)
    print(
        f"CAModel, {len(batch.tokens.ids)} tokens: {own:.2f} s, {own / stock:.2f}x the stock encoder alone "
        f"and {own / packed:.2f}x the packed encoder alone"
    )


def adapters(corpus: str) -> None:
    data = CohesionDataModule(corpus, XLMR, design="compact")
    data.setup("fit")
    batch = next(iter(data.train_dataloader()))
    models = [CAModel.load(XLMR, design="compact") for _ in range(2)]
    for model in models:
        add_adapters(model.transformer, Adapters(40, 3))
        model.scorer.special_tokens.requires_grad_(False)
    train_in_integers(models[1].transformer)
    floats, integers = median_seconds(
        [step(own, lambda own=own: -own(batch)[batch.labels].mean()) for own in models], 5
    )
    print(
        f"Adapters: {floats:.2f} s in floats, {integers:.2f} s in integers, {floats / integers:.2f}x as fast"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kwdlc", help="the KWDLC folder")
    given = parser.parse_args()
    keep_freed_memory()
    with tempfile.TemporaryDirectory() as folder:
        tlm(Path(folder))
    cohesion(given.kwdlc)
    adapters(given.kwdlc)


if __name__ == "__main__":
    main()
