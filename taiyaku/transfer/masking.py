"""BERT's masking, with a ratio for each language and English pronouns first."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal, Protocol

import numpy as np
import torch
from torch import Tensor

from taiyaku.encoders.batch import Batch
from taiyaku.encoders.packed import Packed
from taiyaku.encoders.subwords import Subwords
from taiyaku.errors import TaiyakuError
from taiyaku.transfer.annotation import AnnotatedPair
from taiyaku.transfer.chunks import Chunk

_REPLACED_BY_MASK = 0.8
_REPLACED_AT_RANDOM = 0.1


class Kind(IntEnum):
    JAPANESE = 0
    ENGLISH = 1
    PRONOUN = 2


@dataclass(frozen=True)
class MaskedSequence:
    """`[CLS] ja [SEP] en [SEP]` after masking.

    `masked` indexes `ids`, and has a label and a kind each.
    """

    ids: np.ndarray
    positions: np.ndarray
    masked: np.ndarray
    labels: np.ndarray
    kinds: np.ndarray


@dataclass
class MaskedBatch(Batch):
    """The batch of `TLMModule`: T tokens, of which M are masked.

    Attributes:
        masked: `[M]` their places among the tokens.
        labels: `[M]` their ids before masking.
        kinds: `[M]` the `Kind` of each.
        weight: The summed loss times this is the batch's share of a step.
    """

    tokens: Packed
    masked: Tensor
    labels: Tensor
    kinds: Tensor
    weight: float

    @classmethod
    def of(cls, sequences: Sequence[MaskedSequence], weight: float | None = None) -> "MaskedBatch":
        """Without a `weight`, the loss is the batch's mean."""
        ordered = sorted(sequences, key=lambda sequence: len(sequence.ids))
        starts = np.cumsum([0, *(len(sequence.ids) for sequence in ordered)])
        columns = (
            [sequence.masked + start for sequence, start in zip(ordered, starts[:-1], strict=True)],
            [sequence.labels for sequence in ordered],
            [sequence.kinds for sequence in ordered],
        )
        masked, labels, kinds = (
            torch.from_numpy(np.concatenate(column)).long() for column in columns
        )
        tokens = Packed.of(
            [sequence.ids for sequence in ordered], [sequence.positions for sequence in ordered]
        )
        return cls(
            tokens, masked, labels, kinds, 1 / max(len(labels), 1) if weight is None else weight
        )


def mask_budget(length: int | np.ndarray, ratio: float) -> np.ndarray:
    """How many of `length` subwords are masked: at least one, unless the ratio or the length is
    zero.
    """
    rounded = np.maximum(np.floor(np.asarray(length) * ratio + 0.5), ratio > 0)
    return np.minimum(rounded, length).astype(np.int64)


def choose_masked(
    length: int, budget: int, first: np.ndarray | None, random: np.random.Generator
) -> np.ndarray:
    """`budget` of `length` positions: the words numbered from 1 in `first`, then others at random.

    If those words do not all fit, a random choice of them does.
    """
    order = random.permutation(length)
    if first is not None and first.any():
        turn = np.concatenate([[first.max()], random.permutation(int(first.max()))])
        order = order[np.argsort(turn[first[order]], kind="stable")]
    return np.sort(order[:budget])


@dataclass(frozen=True)
class Side:
    """One language's subwords in a chunk.

    Attributes:
        pronouns: For each subword 0, or the number from 1 of its English pronoun.
        pairs: The chunk's sentence pairs, with both their languages.
    """

    language: Literal["ja", "en"]
    ids: np.ndarray
    pronouns: np.ndarray
    pairs: Sequence[AnnotatedPair] = ()


class Masking(Protocol):
    """A rule for which subwords are masked. docs/extending.md has its optional methods,
    `wants_links` and `weight`.
    """

    def choose(self, side: Side, budget: int, random: np.random.Generator) -> np.ndarray:
        """Indices of `side.ids`.

        A step's loss is divided by the sum of its budgets, so choose about that many.
        """
        ...


def reads_pairs(rule: Masking) -> bool:
    """Finding every word's part of speech takes time, which the paper's two rules save."""
    return type(rule) not in (RandomMasking, PronounsFirst)


class RandomMasking:
    def choose(self, side: Side, budget: int, random: np.random.Generator) -> np.ndarray:
        return choose_masked(len(side.ids), budget, None, random)


class PronounsFirst:
    def choose(self, side: Side, budget: int, random: np.random.Generator) -> np.ndarray:
        return choose_masked(len(side.ids), budget, side.pronouns, random)


class Masker:
    """Lays a chunk out for the encoder and masks it."""

    def __init__(
        self,
        subwords: Subwords,
        ja_ratio: float,
        en_ratio: float,
        rule: Masking,
        english_start: int,
    ) -> None:
        if subwords.mask is None:
            raise TaiyakuError(
                "The encoder's tokeniser has no mask token, so it cannot be trained on masked words."
            )
        self.cls = subwords.cls
        self.sep = subwords.sep
        self.mask = subwords.mask
        self.ordinary = np.setdiff1d(np.arange(subwords.size), list(subwords.special))
        self.ja_ratio = ja_ratio
        self.en_ratio = en_ratio
        self.rule = rule
        self.english_start = english_start

    def _chosen(self, side: Side, ratio: float, random: np.random.Generator) -> np.ndarray:
        length = len(side.ids)
        if not length:
            return np.zeros(0, np.int64)
        chosen = np.unique(
            np.asarray(self.rule.choose(side, int(mask_budget(length, ratio)), random), np.int64)
        )
        if len(chosen) and not 0 <= chosen[0] <= chosen[-1] < length:
            raise TaiyakuError(
                f"{type(self.rule).__name__}.choose gave an index outside a side of {length} subwords."
            )
        return chosen

    def __call__(self, chunk: Chunk, random: np.random.Generator) -> MaskedSequence:
        ja = len(chunk.ja)
        en = len(chunk.en)
        ids = np.concatenate([[self.cls], chunk.ja, [self.sep], chunk.en, [self.sep][:en]]).astype(
            np.int64
        )
        # The paper pads up to the English; giving it its positions has that effect without the
        # padding.
        positions = np.concatenate(
            [np.arange(ja + 2), self.english_start + np.arange(len(ids) - ja - 2)]
        )
        in_ja = self._chosen(
            Side("ja", chunk.ja, np.zeros(ja, np.int64), chunk.pairs), self.ja_ratio, random
        )
        in_en = self._chosen(
            Side("en", chunk.en, chunk.pronouns, chunk.pairs), self.en_ratio, random
        )
        masked = np.concatenate([1 + in_ja, ja + 2 + in_en])
        kinds = np.concatenate(
            [
                np.full(len(in_ja), Kind.JAPANESE),
                np.where(chunk.pronouns[in_en], Kind.PRONOUN, Kind.ENGLISH),
            ]
        )
        labels = ids[masked]
        fate = random.random(len(masked))
        ids[masked] = np.select(
            [fate < _REPLACED_BY_MASK, fate < _REPLACED_BY_MASK + _REPLACED_AT_RANDOM],
            [self.mask, random.choice(self.ordinary, len(masked))],
            labels,
        )
        return MaskedSequence(ids, positions, masked, labels, kinds)
