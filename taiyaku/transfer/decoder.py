"""A Transformer decoder that writes English from the encoder's states, with cached keys and values."""

from dataclasses import dataclass
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from taiyaku.encoders.attention import dropout, kernels_without_plans

MAX_LENGTH = 512
_HEAD_WIDTH = 64
KeysValues = tuple[Tensor, Tensor]


@dataclass(frozen=True)
class DecoderSize:
    layers: int
    width: int
    vocabulary: int
    encoder_width: int


@dataclass
class DecoderState:
    """What B hypotheses attend to.

    For each layer, `source` and `written` are `[B, heads, length, 64]`.
    """

    source: list[KeysValues]
    source_mask: Tensor
    written: list[KeysValues | None]
    length: int = 0

    def select(self, rows: Tensor) -> "DecoderState":
        source = [(keys[rows], values[rows]) for keys, values in self.source]
        written = [pair and (pair[0][rows], pair[1][rows]) for pair in self.written]
        return DecoderState(source, self.source_mask[rows], written, self.length)


class _Attention(nn.Module):
    def __init__(self, width: int, other_width: int) -> None:
        super().__init__()
        self.heads = max(width // _HEAD_WIDTH, 1)
        self.query = nn.Linear(width, width)
        self.output = nn.Linear(width, width)
        self.key_value = nn.Linear(other_width, 2 * width)

    def _split(self, states: Tensor) -> Tensor:
        return states.unflatten(2, (self.heads, -1)).transpose(1, 2)

    def keys_values(self, states: Tensor) -> KeysValues:
        keys, values = self.key_value(states).chunk(2, dim=2)
        return self._split(keys), self._split(values)

    def forward(
        self, states: Tensor, other: KeysValues, mask: Tensor | None = None, causal: bool = False
    ) -> Tensor:
        with kernels_without_plans():
            mixed = F.scaled_dot_product_attention(
                self._split(self.query(states)), *other, mask, is_causal=causal
            )
        return self.output(mixed.transpose(1, 2).flatten(2))


class _Layer(nn.Module):
    """Norms come before each block, which trains from nothing without a long warm-up."""

    def __init__(self, size: DecoderSize) -> None:
        super().__init__()
        width = size.width
        self.own = _Attention(width, width)
        self.cross = _Attention(width, size.encoder_width)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))

    def forward(self, states: Tensor, state: DecoderState, number: int, rate: float) -> Tensor:
        normed = self.norms[0](states)
        keys, values = self.own.keys_values(normed)
        if earlier := state.written[number]:
            keys = torch.cat([earlier[0], keys], dim=2)
            values = torch.cat([earlier[1], values], dim=2)
        state.written[number] = keys, values
        states = states + dropout(self.own(normed, (keys, values), causal=earlier is None), rate)
        states = states + dropout(
            self.cross(self.norms[1](states), state.source[number], state.source_mask), rate
        )
        return states + dropout(self.feed_forward(self.norms[2](states)), rate)


class Decoder(nn.Module):
    """Its words are a subset of the encoder's subwords: word n is the subword `subwords[n]`."""

    subwords: Tensor

    def __init__(self, size: DecoderSize, dropout_rate: float) -> None:
        super().__init__()
        self.size = size
        self.dropout_rate = dropout_rate
        self.register_buffer("subwords", torch.zeros(size.vocabulary, dtype=torch.long))
        self.words = nn.Embedding(size.vocabulary, size.width)
        self.positions = nn.Embedding(MAX_LENGTH, size.width)
        # The word table also gives the logits. At full size, a new decoder would first have to
        # unlearn copying.
        for table in (self.words, self.positions):
            nn.init.normal_(table.weight, std=0.25 * size.width**-0.5)
        self.layers = nn.ModuleList(_Layer(size) for _ in range(size.layers))
        self.norm = nn.LayerNorm(size.width)

    def start(self, source: Tensor, real: Tensor) -> DecoderState:
        """Before any word is written, for the encoder's states `[B, S, H]` of which `real` `[B, S]`
        are not padding.
        """
        projected = [cast(_Layer, layer).cross.keys_values(source) for layer in self.layers]
        return DecoderState(projected, real[:, None, None, :], [None] * len(self.layers))

    def forward(self, words: Tensor, state: DecoderState) -> Tensor:
        """States `[B, L, width]` after `words` `[B, L]`, which `state` takes in.

        After the first call, L is 1.
        """
        rate = self.dropout_rate if self.training else 0.0
        positions = self.positions.weight[state.length : state.length + words.shape[1]]
        states = dropout((self.words(words) + positions) * self.size.width**0.5, rate)
        state.length += words.shape[1]
        for number, layer in enumerate(self.layers):
            states = layer(states, state, number, rate)
        return self.norm(states)

    def logits(self, states: Tensor) -> Tensor:
        return F.linear(states, self.words.weight)
