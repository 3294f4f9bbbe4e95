"""A Transformer decoder that writes English from the encoder's states, with a cache of keys."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from taiyaku.encoders.attention import dropout, kernels_without_plans

MAX_LENGTH = 512
_HEAD_WIDTH = 64
KeysValues = list[Tensor]
"""Two `[B, heads, length, 64]`, or none."""


@dataclass(frozen=True)
class DecoderSize:
    layers: int
    width: int
    vocabulary: int
    encoder_width: int


@dataclass
class DecoderState:
    """What B hypotheses attend to in each layer: their source, and the `length` words written."""

    source: list[KeysValues]
    written: list[KeysValues]
    source_mask: Tensor
    length: int = 0

    def select(self, rows: Tensor) -> None:
        """Go on with these hypotheses."""
        self.source_mask = self.source_mask[rows]
        for pair in self.source + self.written:
            pair[:] = [tensor[rows] for tensor in pair]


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
        return list(map(self._split, self.key_value(states).chunk(2, 2)))

    def forward(self, states: Tensor, other: KeysValues, **masks: Any) -> Tensor:
        queries = self._split(self.query(states))
        with kernels_without_plans():
            mixed = F.scaled_dot_product_attention(queries, other[0], other[1], **masks)
        return self.output(mixed.transpose(1, 2).flatten(2))


class _Layer(nn.Module):
    """Norms come before each block, which trains from nothing without a long warm-up."""

    def __init__(self, width: int, encoder_width: int) -> None:
        super().__init__()
        # Self-attention, under the name that its stored weights have.
        self.own = _Attention(width, width)
        self.cross = _Attention(width, encoder_width)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))

    def forward(self, states: Tensor, state: DecoderState, number: int, rate: float) -> Tensor:
        normed = self.norms[0](states)
        written = self.own.keys_values(normed)
        if earlier := state.written[number]:
            written = [torch.cat(both, 2) for both in zip(earlier, written, strict=True)]
        state.written[number] = written
        states = states + dropout(self.own(normed, written, is_causal=not earlier), rate)
        read = self.cross(self.norms[1](states), state.source[number], attn_mask=state.source_mask)
        states = states + dropout(read, rate)
        return states + dropout(self.feed_forward(self.norms[2](states)), rate)


class Decoder(nn.Module):
    """Its words are a subset of the encoder's subwords: word n is the subword `subwords[n]`."""

    def __init__(self, size: DecoderSize, dropout_rate: float) -> None:
        super().__init__()
        self.size = size
        self.dropout_rate = dropout_rate
        width = size.width
        self.subwords: Tensor = nn.Buffer(torch.zeros(size.vocabulary).long())
        self.words = nn.Embedding(size.vocabulary, width)
        self.positions = nn.Embedding(MAX_LENGTH, width)
        # The word table also gives the logits. At full size, a new decoder would first have to
        # unlearn copying.
        for table in self.parameters():
            nn.init.normal_(table, std=0.25 * width**-0.5)
        self.layers = nn.ModuleList(_Layer(width, size.encoder_width) for _ in range(size.layers))
        self.norm = nn.LayerNorm(width)

    @torch.no_grad()
    def take_words(self, subwords: Sequence[int], vectors: Tensor) -> None:
        """Start from the encoder's `vectors` of all subwords, so that like words are alike.

        A random projection to this width keeps the angles between them. Longer ones learn slower.
        """
        self.subwords.copy_(torch.tensor(subwords))
        chosen = vectors[subwords].float().cpu()
        projected = (chosen - chosen.mean(0)) @ torch.randn(chosen.shape[1], self.size.width)
        self.words.weight.copy_(0.5 * F.normalize(projected))

    def start(self, source: Tensor, real: Tensor) -> DecoderState:
        """The state before any word, for the encoder's `[B, S, H]`, of which `[B, S]` are real."""
        projected = [cast(_Layer, layer).cross.keys_values(source) for layer in self.layers]
        return DecoderState(projected, [[] for _ in projected], real[:, None, None])

    def forward(self, words: Tensor, state: DecoderState) -> Tensor:
        """States `[B, L, width]` after `words` `[B, L]`, which `state` takes in.

        After the first call, L is 1.
        """
        rate = self.dropout_rate * self.training
        first = state.length
        state.length += words.shape[1]
        embedded = self.words(words) + self.positions.weight[first : state.length]
        states = dropout(embedded * self.size.width**0.5, rate)
        for number, layer in enumerate(self.layers):
            states = layer(states, state, number, rate)
        return self.norm(states)

    def logits(self, states: Tensor) -> Tensor:
        return F.linear(states, self.words.weight)
