"""Our batches as the stock transformers models take them, and the losses that are timed."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from taiyaku.encoders.batch import Batch
from taiyaku.encoders.families import first_position
from taiyaku.transfer.masking import MaskedBatch

IGNORED = -100


@dataclass
class StockBatch(Batch):
    """Padded only to the longest sequence, which is less than the paper's layout would need."""

    input_ids: Tensor
    attention_mask: Tensor
    position_ids: Tensor
    labels: Tensor


def stock_batch(batch: Any, transformer: nn.Module) -> StockBatch:
    tokens = batch.tokens

    def padded(values: Tensor, filler: int = 0) -> Tensor:
        return pad_sequence([row for run in tokens.by_run(values) for row in run], True, filler)

    labels = torch.full_like(tokens.ids, IGNORED)
    if isinstance(batch, MaskedBatch):
        labels[batch.masked] = batch.labels
    return StockBatch(
        padded(tokens.ids, transformer.config.pad_token_id),
        padded(torch.ones_like(tokens.ids)),
        padded(tokens.positions + first_position(transformer.config)),
        padded(labels, IGNORED),
    )


def masked_loss(model: nn.Module, batch: MaskedBatch) -> Tensor:
    return F.cross_entropy(model(batch), batch.labels)


def cohesion_loss(model: nn.Module, batch: Any) -> Tensor:
    return -model(batch).where(batch.labels, 0).sum() * batch.weight


def stock_loss(model: nn.Module, batch: StockBatch) -> Tensor:
    return model(**vars(batch)).loss


def encoder_loss(model: nn.Module, batch: StockBatch) -> Tensor:
    output = model(batch.input_ids, batch.attention_mask, position_ids=batch.position_ids)
    return output.last_hidden_state.square().mean()
