"""BERT's masking, with a ratio for each language and English pronouns first."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import torch
from torch import Tensor

from taiyaku.encoders.packed import Packed
from taiyaku.encoders.subwords import Subwords
from taiyaku.errors import TaiyakuError
from taiyaku.transfer.chunks import Chunk

_REPLACED_BY_MASK = 0.8
_REPLACED_AT_RANDOM = 0.1


class Kind(IntEnum):
    JAPANESE = 0
    ENGLISH = 1
    PRONOUN = 2


@dataclass(frozen=True)
class MaskedSequence:
    """`[CLS] ja [SEP] en [SEP]` after masking. `masked` indexes `ids`, and has a label and a kind each."""

    ids: np.ndarray
    positions: np.ndarray
    masked: np.ndarray
    labels: np.ndarray
    kinds: np.ndarray


@dataclass
class MaskedBatch:
    """`masked`, `labels` and `kinds` are `[M]`. The summed loss times `weight` is this batch's share."""

    tokens: Packed
    masked: Tensor
    labels: Tensor
    kinds: Tensor
    weight: float

    @classmethod
    def of(cls, sequences: Sequence[MaskedSequence], weight: float) -> "MaskedBatch":
        ordered = sorted(sequences, key=lambda sequence: len(sequence.ids))
        starts = np.cumsum([0, *(len(sequence.ids) for sequence in ordered)])
        columns = (
            [sequence.masked + start for sequence, start in zip(ordered, starts[:-1], strict=True)],
            [sequence.labels for sequence in ordered],
            [sequence.kinds for sequence in ordered],
        )
        masked, labels, kinds = (torch.from_numpy(np.concatenate(column)).long() for column in columns)
        tokens = Packed.of([sequence.ids for sequence in ordered], [sequence.positions for sequence in ordered])
        return cls(tokens, masked, labels, kinds, weight)


def mask_budget(length: int | np.ndarray, ratio: float) -> np.ndarray:
    """How many of `length` subwords are masked: at least one, unless the ratio or the length is zero."""
    rounded = np.maximum(np.floor(np.asarray(length) * ratio + 0.5), ratio > 0)
    return np.minimum(rounded, length).astype(np.int64)


def choose_masked(length: int, budget: int, first: np.ndarray | None, random: np.random.Generator) -> np.ndarray:
    """`budget` of `length` positions: the words numbered from 1 in `first`, then others at random.

    If those words do not all fit, a random choice of them does.
    """
    order = random.permutation(length)
    if first is not None and first.any():
        turn = np.concatenate([[first.max()], random.permutation(int(first.max()))])
        order = order[np.argsort(turn[first[order]], kind="stable")]
    return np.sort(order[:budget])


class Masker:
    """Lays a chunk out for the encoder and masks it."""

    def __init__(
        self, subwords: Subwords, ja_ratio: float, en_ratio: float, pronouns_first: bool, english_start: int
    ) -> None:
        if subwords.mask is None:
            raise TaiyakuError("The encoder's tokeniser has no mask token, so it cannot be trained on masked words.")
        self.cls, self.sep, self.mask = subwords.cls, subwords.sep, subwords.mask
        self.ordinary = np.setdiff1d(np.arange(subwords.size), list(subwords.special))
        self.ja_ratio, self.en_ratio = ja_ratio, en_ratio
        self.pronouns_first = pronouns_first
        self.english_start = english_start

    def __call__(self, chunk: Chunk, random: np.random.Generator) -> MaskedSequence:
        ja, en = len(chunk.ja), len(chunk.en)
        ids = np.concatenate([[self.cls], chunk.ja, [self.sep], chunk.en, [self.sep][:en]]).astype(np.int64)
        # The paper pads up to the English; giving it its positions has that effect without the padding.
        positions = np.concatenate([np.arange(ja + 2), self.english_start + np.arange(len(ids) - ja - 2)])
        in_ja = choose_masked(ja, int(mask_budget(ja, self.ja_ratio)), None, random)
        first = chunk.pronouns if self.pronouns_first else None
        in_en = choose_masked(en, int(mask_budget(en, self.en_ratio)), first, random)
        masked = np.concatenate([1 + in_ja, ja + 2 + in_en])
        kinds = np.concatenate(
            [np.full(len(in_ja), Kind.JAPANESE), np.where(chunk.pronouns[in_en], Kind.PRONOUN, Kind.ENGLISH)]
        )
        labels, fate = ids[masked], random.random(len(masked))
        ids[masked] = np.select(
            [fate < _REPLACED_BY_MASK, fate < _REPLACED_BY_MASK + _REPLACED_AT_RANDOM],
            [self.mask, random.choice(self.ordinary, len(masked))],
            labels,
        )
        return MaskedSequence(ids, positions, masked, labels, kinds)
