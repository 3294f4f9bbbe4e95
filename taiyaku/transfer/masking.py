"""BERT's masking, with a ratio for each language and English pronouns first."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal, NamedTuple, Protocol

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from taiyaku.encoders.batch import Batch
from taiyaku.encoders.packed import Packed
from taiyaku.encoders.subwords import Subwords
from taiyaku.errors import TaiyakuError
from taiyaku.transfer.annotation import AnnotatedPair
from taiyaku.transfer.chunks import Chunk


def mask_budget(length: int | np.ndarray, ratio: float | None) -> np.ndarray:
    """How many of `length` subwords are masked: at least one, unless either number is zero."""
    rounded = np.floor(length * (ratio or 0) + 0.5)
    return rounded.clip(bool(ratio), length).astype(np.int64)


def choose_masked(
    length: int, budget: int, first: np.ndarray | None, random: Generator
) -> np.ndarray:
    """`budget` of `length` positions: the words numbered from 1 in `first`, then others at random.

    If those words do not all fit, a random choice of them does.
    """
    order = random.permutation(length)
    if first is not None and first.any():
        turn = np.append(first.max(), random.permutation(first.max()))
        order = order[turn[first[order]].argsort(kind="stable")]
    return np.sort(order[:budget])


def hide(ids: np.ndarray, mask: int, ordinary: np.ndarray, random: Generator) -> np.ndarray:
    """Of `[M]` chosen ids, 80% become the `mask` and 10% any `ordinary` subword, and 10% stay."""
    fate = random.random(len(ids))
    return np.select([fate < 0.8, fate < 0.9], [mask, random.choice(ordinary, len(ids))], ids)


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
    """A rule for which subwords are masked.

    docs/extending.md has its optional methods, `wants_links` and `weight`.
    """

    def choose(self, side: Side, budget: int, random: Generator) -> np.ndarray:
        """Indices of `side.ids`.

        A step's loss is divided by the sum of its budgets, so choose about that many.
        """


class RandomMasking:
    def choose(self, side: Side, budget: int, random: Generator) -> np.ndarray:
        return choose_masked(len(side.ids), budget, None, random)


class PronounsFirst:
    def choose(self, side: Side, budget: int, random: Generator) -> np.ndarray:
        return choose_masked(len(side.ids), budget, side.pronouns, random)


class Kind(IntEnum):
    JAPANESE = 0
    ENGLISH = 1
    PRONOUN = 2


class MaskedSequence(NamedTuple):
    """`[CLS] ja [SEP] en [SEP]` after masking.

    `masked` indexes `ids`, and has a label and a kind each. `english` is the chunk's, as it was.
    """

    ids: np.ndarray
    positions: np.ndarray
    masked: np.ndarray
    labels: np.ndarray
    kinds: np.ndarray
    english: np.ndarray


def shortest_first(sequences: Sequence[MaskedSequence]) -> list[MaskedSequence]:
    return sorted(sequences, key=lambda sequence: len(sequence.ids))


@dataclass
class Masker:
    """Lays a chunk out for the encoder and masks it.

    Attributes:
        ja_mask_ratio: The share of Japanese subwords that is masked.
        en_mask_ratio: That of English ones; None leaves the English out.
        masking: The rule that chooses them; None chooses at random.
        max_tokens: The most tokens a side, two special ones included. English starts after them.
    """

    subwords: Subwords
    ja_mask_ratio: float = 0.15
    en_mask_ratio: float | None = 0.15
    masking: Masking | None = None
    max_tokens: int = 170

    def __post_init__(self) -> None:
        if self.subwords.mask is None:
            raise TaiyakuError(
                "The encoder's tokeniser has no mask token, so it cannot learn masked words."
            )
        self.mask = self.subwords.mask
        self.ordinary = np.setdiff1d(range(self.subwords.size), list(self.subwords.special))
        self.rule = rule = self.masking or RandomMasking()
        self.rule_name = type(rule).__name__
        # Finding every word's part of speech takes time, which the paper's two rules save.
        self.reads_pairs = type(rule) not in (RandomMasking, PronounsFirst)
        self.needs_corpus = hasattr(rule, "wants_links") or hasattr(rule, "weight")

    def _choose(self, side: Side, ratio: float | None, random: Generator) -> np.ndarray:
        length = len(side.ids)
        budget = int(mask_budget(length, ratio))
        chosen = np.unique(self.rule.choose(side, budget, random) if length else []).astype(int)
        if len(chosen) and (chosen[0] < 0 or chosen[-1] >= length):
            raise TaiyakuError(
                f"{self.rule_name}.choose gave an index outside a side of {length} subwords."
            )
        return chosen

    def __call__(self, chunk: Chunk, random: Generator) -> MaskedSequence:
        en = chunk.en[:0] if self.en_mask_ratio is None else chunk.en
        ids = np.concatenate([[self.subwords.cls], chunk.ja, [self.subwords.sep]])
        en_start = len(ids)
        if len(en):
            ids = np.concatenate([ids, en, [self.subwords.sep]])
        # The paper pads up to the English. Its positions alone have that effect.
        positions = np.arange(len(ids))
        positions[en_start:] += self.max_tokens - en_start
        japanese = Side("ja", chunk.ja, np.zeros_like(chunk.ja), chunk.pairs)
        in_ja = self._choose(japanese, self.ja_mask_ratio, random)
        english = Side("en", en, chunk.pronouns, chunk.pairs)
        in_en = self._choose(english, self.en_mask_ratio, random)
        masked = np.append(1 + in_ja, en_start + in_en)
        kinds = np.full_like(masked, Kind.JAPANESE)
        kinds[len(in_ja) :] = np.where(chunk.pronouns[in_en], Kind.PRONOUN, Kind.ENGLISH)
        labels = ids[masked]
        ids[masked] = hide(labels, self.mask, self.ordinary, random)
        return MaskedSequence(ids, positions, masked, labels, kinds, chunk.en)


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
    weight: float
    masked: Tensor
    labels: Tensor
    kinds: Tensor

    @classmethod
    def of(cls, sequences: Sequence[MaskedSequence], weight: float | None = None) -> "MaskedBatch":
        """Without a `weight`, the loss is the batch's mean."""
        ids, positions, masked, labels, kinds, _ = zip(*shortest_first(sequences), strict=True)
        places = list(map(np.add, masked, np.cumsum([0, *map(len, ids)])))
        arrays = map(np.concatenate, (places, labels, kinds))
        tensors = (torch.from_numpy(array).long() for array in arrays)
        if weight is None:
            weight = 1 / max(sum(map(len, labels)), 1)
        return cls(Packed.of(ids, positions), weight, *tensors)
