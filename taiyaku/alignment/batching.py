"""A block of sentence pairs, laid out for the encoder and for link extraction."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from taiyaku.alignment.associations import spelling
from taiyaku.alignment.languages import Scope, japanese_side
from taiyaku.alignment.paragraphs import pieces_of
from taiyaku.alignment.sides import PaddedSide
from taiyaku.encoders.batch import Batch
from taiyaku.encoders.packed import Packed
from taiyaku.encoders.subwords import Subwords
from taiyaku.language.characters import MAX_SENTENCE_CHARACTERS

WordPair = tuple[Sequence[str], Sequence[str]]


class _Sentence(NamedTuple):
    """One side of a pair or of a piece of it, from its word `start`. It has `size` subwords."""

    start: int
    words: Sequence[str]
    subwords: list[tuple[int, ...]]
    size: int


def _pieces(
    pair: WordPair, sides: list[list[tuple[int, ...]]], limit: int, longest_whole: int | None
) -> list[list[_Sentence]]:
    whole = [_Sentence(0, words, own, sum(map(len, own))) for words, own in zip(pair, sides, strict=True)]
    shorter, longer = sorted(side.size for side in whole)
    if longest_whole is None or not shorter or longer <= min(longest_whole, limit):
        return [whole]
    if max(map(len, pair)) > MAX_SENTENCE_CHARACTERS:
        return [whole]
    sizes = [list(map(len, side)) for side in sides]
    return [
        [_Sentence(span.start, pair[n][span], sides[n][span], sum(sizes[n][span])) for n, span in enumerate(piece)]
        for piece in pieces_of(pair, sizes, limit)
    ]


@dataclass
class SubwordBlock(Batch):
    """The N pairs that can be aligned. Their sentences lie end to end in T tokens, the shortest sequence first.

    A sequence is a sentence. For a `joint` decoder it is a learned pair, if that is within the encoder's length.
    Positions begin again at the second sentence. Each piece of a paragraph counts as one of the N pairs.

    Attributes:
        size: How many pairs were given, the ones that cannot be aligned included.
        too_long: The pairs with more subwords than the encoder takes, even in pieces.
        pairs: `[N]` each pair's index among those given.
        tokens: The T tokens, with each sentence's class and separator tokens.
        words: `[T]` the word that each subword belongs to.
        spellings: `[T]` that word's `spelling`.
        starts: `[N, 2]` where each side's subwords begin in the T tokens.
        lengths: `[N, 2]` how many there are.
        learned: `[N]` the pairs for the learned decoder, which are in lower case.
        swapped: `[N]` those of them whose sides changed places, so that Japanese is first.
    """

    size: int
    too_long: list[int]
    pairs: np.ndarray
    tokens: Packed
    words: Tensor
    spellings: Tensor
    starts: np.ndarray
    lengths: np.ndarray
    learned: np.ndarray
    swapped: np.ndarray

    @classmethod
    def of(
        cls,
        pairs: Sequence[WordPair],
        subwords: Subwords,
        max_length: int,
        scope: Scope = "none",
        joint: bool = False,
        longest_whole: int | None = None,
    ) -> "SubwordBlock":
        """A pair with a side of over `longest_whole` subwords is cut into pieces, if it has several sentences."""
        kept, too_long, sentences, firsts = [], [], list[_Sentence](), []
        for index, pair in enumerate(pairs):
            first = japanese_side(*pair) if scope == "japanese" else 0 if scope == "all" else None
            if first is not None:
                pair = [word.lower() for word in pair[first]], [word.lower() for word in pair[1 - first]]
            sides = [subwords.of_words(side) for side in pair]
            if first is not None:
                sides = [[subwords.without_lone_start(word) for word in side] for side in sides]
            pieces = _pieces(pair, sides, max_length - 2, longest_whole)
            if any(side.size + 2 > max_length for piece in pieces for side in piece):
                too_long.append(index)
                continue
            for piece in pieces:
                if piece[0].size and piece[1].size:
                    kept.append(index)
                    firsts.append(first)
                    sentences += piece
        lengths = np.array([sentence.size for sentence in sentences], dtype=np.int64)
        learned = np.array([first is not None for first in firsts], dtype=bool)
        pair_lengths = np.repeat((lengths + 2).reshape(-1, 2).sum(1), 2)
        joined = np.repeat(learned, 2) & (pair_lengths <= max_length) & joint
        order = np.argsort(np.where(joined, pair_lengths, lengths + 2), kind="stable")
        ordered = [sentences[index] for index in order]
        framed = [word for own in ordered for word in ((subwords.cls,), *own.subwords, (subwords.sep,))]
        ids, counts = np.fromiter(chain.from_iterable(framed), np.int64), np.fromiter(map(len, framed), np.int64)
        numbers = chain.from_iterable(range(own.start - 1, own.start + len(own.words) + 1) for own in ordered)
        spellings = chain.from_iterable((0, *map(spelling, own.words), 0) for own in ordered)
        ends = np.cumsum(lengths[order] + 2)
        starts = np.empty_like(lengths)
        starts[order] = ends - lengths[order] - 1
        sequence_ends = ends[~joined[order] | (order % 2 == 1)]
        positions = np.arange(len(ids)) - np.repeat(starts[order] - 1, lengths[order] + 2)
        return cls(
            len(pairs),
            too_long,
            np.array(kept, np.int64),
            Packed.of(np.split(ids, sequence_ends[:-1]), [positions]),
            torch.from_numpy(np.fromiter(numbers, np.int64).repeat(counts)),
            torch.from_numpy(np.fromiter(spellings, np.int64).repeat(counts)),
            starts.reshape(-1, 2),
            lengths.reshape(-1, 2),
            learned,
            np.array([first == 1 for first in firsts], bool),
        )

    def sides(self, vectors: Tensor, rows: np.ndarray, width: int | None = None) -> tuple[PaddedSide, PaddedSide]:
        """The subwords of some of the N pairs, given the tokens' `vectors` `[T, D]`."""
        source, target = (
            PaddedSide.of_subwords(vectors, self.words, self.spellings, starts, lengths, width)
            for starts, lengths in zip(self.starts[rows].T, self.lengths[rows].T, strict=True)
        )
        return source, target


@dataclass(frozen=True)
class BlockMaker:
    """What a worker process needs to lay out pairs for one aligner."""

    subwords: Subwords
    max_length: int
    scope: Scope = "none"
    joint: bool = False
    longest_whole: int | None = None

    def __call__(self, pairs: Sequence[WordPair]) -> SubwordBlock:
        return SubwordBlock.of(pairs, self.subwords, self.max_length, self.scope, self.joint, self.longest_whole)


def token_batches(tokens: Packed, budget: int, padded: bool = False) -> Iterator[Packed]:
    """`tokens` in consecutive pieces of whole sequences, each within `budget` unless one sequence is not.

    A piece that will be `padded` counts each of its sequences as its last and longest.
    """
    start = end = 0
    runs: list[tuple[int, int]] = []
    for count, length in tokens.runs:
        while count:
            room = (budget - (length * sum(run[0] for run in runs) if padded else end - start)) // length
            if room < 1 and runs:
                yield Packed(tokens.ids[start:end], tokens.positions[start:end], tuple(runs))
                start, runs = end, []
                continue
            taken = min(count, max(room, 1))
            runs.append((taken, length))
            end += taken * length
            count -= taken
    yield Packed(tokens.ids[start:end], tokens.positions[start:end], tuple(runs))


def pair_batches(lengths: np.ndarray, budget: int) -> Iterator[np.ndarray]:
    """Indices of pairs of like size, whose sides take about `budget` tokens when padded."""
    order = np.argsort(longest := lengths.max(1), kind="stable")
    start = 0
    for end, length in enumerate(longest[order].tolist()):
        if end > start and (end - start + 1) * 2 * length > budget:
            yield order[start:end]
            start = end
    if len(order):
        yield order[start:]


def padded_width(length: np.ndarray) -> np.ndarray:
    """The next of 16, 24, 32, 48, 64, 96 and so on."""
    power = 2 ** np.ceil(np.log2(np.maximum(length, 16))).astype(np.int64)
    return np.where((power > 16) & (length <= power * 3 // 4), power * 3 // 4, power)


def fixed_shape_batches(lengths: np.ndarray, budget: int, repeat: bool) -> Iterator[tuple[np.ndarray, int]]:
    """Indices of pairs, and the width to pad both their sides to, within about `budget` tokens.

    cuDNN plans a convolution anew for each shape, so there are few widths, and with `repeat` a short batch repeats its
    pairs up to a power of four.
    """
    widths = padded_width(lengths.max(1))
    for width in np.unique(widths).tolist():
        members, most = np.flatnonzero(widths == width), max(budget // (2 * width), 1)
        for start in range(0, len(members), most):
            rows = members[start : start + most]
            size = min(4 ** math.ceil(math.log2(len(rows)) / 2), most)
            yield (np.resize(rows, size) if repeat else rows), width
