"""A block of sentence pairs, laid out for the encoder and for link extraction."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from taiyaku.alignment.associations import spelling
from taiyaku.alignment.block_links import WORD_BITS
from taiyaku.alignment.neural.languages import Scope, japanese_side
from taiyaku.alignment.neural.sides import PaddedSide
from taiyaku.alignment.sentences.paragraphs import pieces_of
from taiyaku.encoders.batch import Batch
from taiyaku.encoders.packed import NO_SUBWORD, Packed, runs_of
from taiyaku.encoders.subwords import Subwords
from taiyaku.language.scripts import has_chinese_side

WordPair = tuple[Sequence[str], Sequence[str]]
_Tokens = tuple[Any, ...]
"""A word's subword ids, or one tuple of them if the word is a single token."""

# A whole word's vector is made of its first so many subwords. Longer words, such as addresses, are
# known by spelling.
_WORD_WIDTH = 8


class _Sentence(NamedTuple):
    """One side of a pair or of a piece of it, from its word `start`. It has `size` tokens."""

    start: int
    words: Sequence[str]
    tokens: list[_Tokens]
    size: int


class _Piece(NamedTuple):
    pair: int
    swapped: bool
    sides: list[_Sentence]


def _as_one_token(word: tuple[int, ...]) -> _Tokens:
    return ((word + (NO_SUBWORD,) * _WORD_WIDTH)[:_WORD_WIDTH],) if word else ()


@dataclass
class SubwordBlock(Batch):
    """N pairs that can be aligned. Their sentences lie end to end in T tokens, the shortest
    sequence first.

    A sequence is a sentence. For a `joint` decoder it is a pair, if that is within the encoder's
    length. Positions begin again at the second sentence. Each piece of a paragraph counts as one of
    the N pairs.

    Attributes:
        size: How many pairs were given, the ones that cannot be aligned included.
        pairs: `[N]` each pair's index among those given.
        tokens: The T tokens, with each sentence's class and separator tokens.
        words: `[T]` the word that each token belongs to.
        spellings: `[T]` that word's `spelling`.
        starts: `[N, 2]` where each side's tokens begin among the T.
        lengths: `[N, 2]` how many there are.
        word_counts: `[N, 2]` how many words they come from.
        learned: Whether the pairs are for the learned decoder, and so in lower case.
        swapped: `[N]` the pairs whose sides changed places, so that Japanese is first.
        too_long: The given pairs with more tokens than the encoder takes, even in pieces.
        others: The given pairs that the decoder does not take, if it takes the N.
    """

    size: int
    pairs: np.ndarray
    tokens: Packed
    words: Tensor
    spellings: Tensor
    starts: np.ndarray
    lengths: np.ndarray
    word_counts: np.ndarray
    learned: bool
    swapped: np.ndarray
    too_long: Sequence[int] = ()
    others: "SubwordBlock | None" = None

    @property
    def parts(self) -> list["SubwordBlock"]:
        """This block and its `others`, as far as they hold pairs."""
        return [block for block in (self, self.others) if block and len(block.pairs)]

    def share(self, number: int, count: int) -> "SubwordBlock":
        """Every `count`-th of the N pairs from that `number` on, without the `others`."""
        rows = slice(number, None, count)
        kept = np.zeros(len(self.words), bool)
        for start, length in zip(self.starts[rows].flat, self.lengths[rows].flat, strict=True):
            kept[start - 1 : start + length + 1] = True
        counts, lengths = np.array(self.tokens.runs).T
        ends = np.repeat(lengths, counts).cumsum()
        places = kept.cumsum()
        mask = torch.from_numpy(kept).to(self.words.device)
        sequences = np.diff(places[ends - 1], prepend=0)
        return SubwordBlock(
            self.size,
            self.pairs[rows],
            Packed(
                self.tokens.ids[mask],
                self.tokens.positions[mask],
                runs_of(sequences[sequences > 0].tolist()),
            ),
            self.words[mask],
            self.spellings[mask],
            places[self.starts[rows]] - 1,
            self.lengths[rows],
            self.word_counts[rows],
            self.learned,
            self.swapped[rows],
        )

    def sides(
        self, vectors: Tensor, rows: np.ndarray, width: int | None = None
    ) -> tuple[PaddedSide, PaddedSide]:
        """The tokens of some of the N pairs, given their `vectors` `[T, D]`."""
        source, target = (
            PaddedSide.of_subwords(vectors, self.words, self.spellings, starts, lengths, width)
            for starts, lengths in zip(self.starts[rows].T, self.lengths[rows].T, strict=True)
        )
        return source, target


@dataclass(frozen=True)
class BlockMaker:
    """What a worker process needs to lay out pairs for one aligner.

    Attributes:
        subwords: The encoder's tokeniser.
        max_length: The most tokens in a sequence.
        scope: The pairs that are for the learned decoder.
        joint: Whether such a pair is one sequence.
        longest_whole: A pair with more tokens on a side is cut into pieces, if it has several
            sentences.
        whole_words: Whether each word of such a pair is one token.
        among_chinese: Whether the corpus has a Chinese side. Without a corpus, the pairs that are
            given tell.
    """

    subwords: Subwords
    max_length: int
    scope: Scope = "none"
    joint: bool = False
    longest_whole: int | None = None
    whole_words: bool = False
    among_chinese: bool | None = None

    def __call__(self, pairs: Sequence[WordPair]) -> SubwordBlock:
        learned = list[_Piece]()
        others = list[_Piece]()
        too_long = []
        for index, (pair, first) in enumerate(zip(pairs, self._first_sides(pairs), strict=True)):
            if first is None:
                pieces = self._pieces(pair, [self.subwords.of_words(side) for side in pair])
            else:
                pair = (
                    [word.lower() for word in pair[first]],
                    [word.lower() for word in pair[1 - first]],
                )
                pieces = self._pieces(pair, list(map(self._learned_tokens, pair)))
            if any(side.size + 2 > self.max_length for piece in pieces for side in piece):
                too_long.append(index)
            else:
                filled = (
                    _Piece(index, first == 1, piece)
                    for piece in pieces
                    if piece[0].size and piece[1].size
                )
                (others if first is None else learned).extend(filled)
        plain = self._block(len(pairs), others, learned=False) if others or not learned else None
        if plain and not learned:
            return replace(plain, too_long=too_long)
        return replace(
            self._block(len(pairs), learned, learned=True), too_long=too_long, others=plain
        )

    def _first_sides(self, pairs: Sequence[WordPair]) -> list[int | None]:
        """For each pair, the side that the decoder reads first, or None if it does not take the
        pair.
        """
        if self.scope != "japanese":
            return [0 if self.scope == "all" else None] * len(pairs)
        among_chinese = (
            has_chinese_side(pairs) if self.among_chinese is None else self.among_chinese
        )
        return [japanese_side(*pair, among_chinese) for pair in pairs]

    def _learned_tokens(self, words: Sequence[str]) -> list[_Tokens]:
        subwords = map(self.subwords.without_lone_start, self.subwords.of_words(words))
        return list(map(_as_one_token, subwords) if self.whole_words else subwords)

    def _pieces(self, pair: WordPair, sides: list[list[_Tokens]]) -> list[list[_Sentence]]:
        whole = [
            _Sentence(0, words, own, sum(map(len, own)))
            for words, own in zip(pair, sides, strict=True)
        ]
        (shorter, longer) = sorted(side.size for side in whole)
        limit = self.max_length - 2
        if self.longest_whole is None or not shorter or longer <= min(self.longest_whole, limit):
            return [whole]
        if max(map(len, pair)) >= 2**WORD_BITS:
            return [whole]
        sizes = [list(map(len, side)) for side in sides]
        return [
            [
                _Sentence(span.start, pair[n][span], sides[n][span], sum(sizes[n][span]))
                for n, span in enumerate(piece)
            ]
            for piece in pieces_of(pair, sizes, limit)
        ]

    def _block(self, size: int, pieces: list[_Piece], learned: bool) -> SubwordBlock:
        sentences = [side for piece in pieces for side in piece.sides]
        whole_words = learned and self.whole_words
        lengths = np.array([sentence.size for sentence in sentences], dtype=np.int64)
        pair_lengths = np.repeat((lengths + 2).reshape(-1, 2).sum(1), 2)
        joined = (pair_lengths <= self.max_length) & (learned and self.joint)
        order = np.argsort(np.where(joined, pair_lengths, lengths + 2), kind="stable")
        ordered = [sentences[index] for index in order]
        marks = ((self.subwords.cls,), (self.subwords.sep,))
        opening, closing = map(_as_one_token, marks) if whole_words else marks
        framed = [word for own in ordered for word in (opening, *own.tokens, closing)]
        ids = np.fromiter(
            chain.from_iterable(framed), (np.int64, _WORD_WIDTH) if whole_words else np.int64
        )
        counts = np.fromiter(map(len, framed), np.int64)
        numbers = chain.from_iterable(
            range(own.start - 1, own.start + len(own.words) + 1) for own in ordered
        )
        spellings = chain.from_iterable((0, *map(spelling, own.words), 0) for own in ordered)
        ends = np.cumsum(lengths[order] + 2)
        starts = np.empty_like(lengths)
        starts[order] = ends - lengths[order] - 1
        sequence_ends = ends[~joined[order] | (order % 2 == 1)]
        positions = np.arange(len(ids)) - np.repeat(starts[order] - 1, lengths[order] + 2)
        return SubwordBlock(
            size,
            np.array([piece.pair for piece in pieces], np.int64),
            Packed.of(np.split(ids, sequence_ends[:-1]), [positions]),
            torch.from_numpy(np.fromiter(numbers, np.int64).repeat(counts)),
            torch.from_numpy(np.fromiter(spellings, np.int64).repeat(counts)),
            starts.reshape(-1, 2),
            lengths.reshape(-1, 2),
            np.array([sum(map(bool, sentence.tokens)) for sentence in sentences], np.int64).reshape(
                -1, 2
            ),
            learned,
            np.array([piece.swapped for piece in pieces], bool),
        )


def token_batches(tokens: Packed, budget: int, padded: bool = False) -> Iterator[Packed]:
    """`tokens` in consecutive pieces of whole sequences, each within `budget` unless one sequence
    is not.

    A piece that will be `padded` counts each of its sequences as its last and longest.
    """
    start = end = 0
    runs: list[tuple[int, int]] = []
    for count, length in tokens.runs:
        while count:
            room = (
                budget - (length * sum(run[0] for run in runs) if padded else end - start)
            ) // length
            if room < 1 and runs:
                yield Packed(tokens.ids[start:end], tokens.positions[start:end], tuple(runs))
                start = end
                runs = []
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


def fixed_shape_batches(
    lengths: np.ndarray, budget: int, repeat: bool
) -> Iterator[tuple[np.ndarray, int]]:
    """Indices of pairs, and the width to pad both their sides to, within about `budget` tokens.

    cuDNN plans a convolution anew for each shape, so there are few widths, and with `repeat` a
    short batch repeats its pairs up to a power of four.
    """
    widths = padded_width(lengths.max(1))
    for width in np.unique(widths).tolist():
        members = np.flatnonzero(widths == width)
        most = max(budget // (2 * width), 1)
        for start in range(0, len(members), most):
            rows = members[start : start + most]
            size = min(4 ** math.ceil(math.log2(len(rows)) / 2), most)
            yield (np.resize(rows, size) if repeat else rows), width
