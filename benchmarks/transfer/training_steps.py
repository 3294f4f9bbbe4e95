"""The forward and backward pass of one batch with XLM-R base, beside stock transformers.

The optimiser's update is the same work for both, and is left out.
"""

from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch import Tensor, nn

from benchmarks.measure import SCRATCH, XLMR, Row, kftt_test, kyoto_rows, median_seconds, report
from benchmarks.stock import cohesion_loss, encoder_loss, masked_loss, stock_batch, stock_loss
from taiyaku.cohesion.model import CAModel
from taiyaku.datamodules.cohesion import CohesionDataModule
from taiyaku.datamodules.yomiuri import YomiuriDataModule
from taiyaku.encoders.allocator import keep_freed_memory
from taiyaku.encoders.hardware import fastest_dtype
from taiyaku.encoders.loading import load_masked_lm
from taiyaku.lightning_modules.optimization import Optimization
from taiyaku.lightning_modules.tlm import TLMModule
from taiyaku.transfer.masked_lm import MaskedLanguageModel
from taiyaku.transfer.masking import MaskedBatch


def step(dtype: torch.dtype, model: nn.Module, loss: Callable[..., Tensor], batch: object) -> None:
    with torch.autocast("cpu", dtype, enabled=dtype != torch.float32):
        value = loss(model, batch)
    value.backward()
    model.zero_grad()


def compared(name: str, dtype: torch.dtype, ours: tuple, peer: tuple) -> Row:
    """`ours` and `peer` are each a model, its loss and its batch."""
    seconds, peers = median_seconds([partial(step, dtype, *run) for run in (ours, peer)], 5)
    return {"Step": name, "Seconds": seconds, "The peer's": peers, "Ratio": peers / seconds}


def adapter_loss(module: TLMModule, batch: MaskedBatch) -> Tensor:
    return module.model.encode(batch.tokens).square().mean()


def main(kwdlc: str) -> Iterator[Row]:
    keep_freed_memory()
    dtype = fastest_dtype("cpu")
    rows = kyoto_rows(SCRATCH / "rows.tsv", limit=500)
    batches = []
    for data in (
        YomiuriDataModule(str(rows), XLMR, cache_dir=str(SCRATCH)),
        CohesionDataModule(kwdlc, XLMR),
    ):
        data.setup("fit")
        batches.append(next(iter(data.train_dataloader())))
    chunks, documents = batches

    stock = load_masked_lm(XLMR)
    ours = MaskedLanguageModel(stock), masked_loss, chunks
    yield compared("TLM", dtype, ours, (stock, stock_loss, stock_batch(chunks, stock)))

    model = CAModel.load(XLMR)
    encoder = model.transformer, encoder_loss, stock_batch(documents, model.transformer)
    yield compared("CAModel beside its encoder", dtype, (model, cohesion_loss, documents), encoder)

    modules = [TLMModule(XLMR, Optimization(adapter_rank=16, int8=int8)) for int8 in (True, False)]
    pairs = modules[0].collator()([("".join(ja), " ".join(en)) for ja, en in kftt_test()[:8]])
    runs = [(module, adapter_loss, pairs) for module in modules]
    yield compared("Adapters in integers beside floats", torch.float32, *runs)


if __name__ == "__main__":
    report(main)
