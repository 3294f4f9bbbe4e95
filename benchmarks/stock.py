"""Our batches as the stock transformers models take them."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from taiyaku.encoders.families import first_position
from taiyaku.encoders.packed import Packed
from taiyaku.transfer.masking import MaskedBatch


def padded(tokens: Packed, values: Tensor, filler: int) -> Tensor:
    return pad_sequence([row for run in tokens.by_run(values) for row in run], True, filler)


def stock_inputs(tokens: Packed, transformer: nn.Module) -> dict[str, Tensor]:
    """Padded only to the longest sequence, which is less than the paper's layout would need."""
    return {
        "input_ids": padded(tokens, tokens.ids, transformer.config.pad_token_id),
        "attention_mask": padded(tokens, torch.ones_like(tokens.ids), 0),
        "position_ids": padded(tokens, tokens.positions + first_position(transformer.config), 0),
    }


def stock_labels(batch: MaskedBatch) -> Tensor:
    return padded(
        batch.tokens,
        torch.full_like(batch.tokens.ids, -100).index_put((batch.masked,), batch.labels),
        -100,
    )
