"""A masked language model that computes neither padding nor the logits of unmasked tokens."""

from typing import Any

from torch import Tensor, nn

from taiyaku.encoders.encoder import encode
from taiyaku.encoders.hardware import ComputePath
from taiyaku.encoders.packed import Packed
from taiyaku.errors import TaiyakuError
from taiyaku.transfer.masking import MaskedBatch

# The modules that turn hidden states into logits, in order, for each family of models.
_HEADS = (
    ("cls",),
    ("lm_head",),
    ("vocab_transform", "activation", "vocab_layer_norm", "vocab_projector"),
    ("head", "decoder"),
    ("generator_predictions", "generator_lm_head"),
)


class MaskedLanguageModel(nn.Module):
    def __init__(self, transformer: Any, path: ComputePath | None = None) -> None:
        super().__init__()
        self.transformer = transformer
        self.path = path
        self.head = next(filter(set(dir(transformer)).issuperset, _HEADS), ())
        if not self.head:
            raise TaiyakuError(
                f"The masked-word head of {type(transformer).__name__} is not supported."
            )

    def forward(self, batch: MaskedBatch) -> Tensor:
        """Logits `[M, V]` at the M masked positions."""
        return self.logits(self.encode(batch.tokens).index_select(0, batch.masked))

    def encode(self, tokens: Packed) -> Tensor:
        return encode(self.transformer.base_model, tokens, path=self.path)

    def logits(self, states: Tensor) -> Tensor:
        for name in self.head:
            states = getattr(self.transformer, name)(states)
        return states
