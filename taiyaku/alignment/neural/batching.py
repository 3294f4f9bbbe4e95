"""A block of sentence pairs, laid out for the encoder and for link extraction."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from taiyaku.alignment.associations import spelling
from taiyaku.alignment.block_links import WORD_BITS
from taiyaku.alignment.neural.languages import Scope, japanese_side
from taiyaku.alignment.neural.sides import PaddedSide, Sides
from taiyaku.alignment.sentences.paragraphs import pieces_of
from taiyaku.encoders.batch import Batch, to_device
from taiyaku.encoders.packed import NO_SUBWORD, Packed, positions_in, runs_of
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
    """N pairs that can be aligned, end to end in T tokens, with the shortest sequence first.

    A sequence is a sentence, or a `joined` pair, whose positions begin again at its second
    sentence. Each piece of a paragraph counts as one of the N pairs.

    Attributes:
        size: How many pairs were given, the ones that cannot be aligned included.
        pairs: `[N]` each pair's index among those given.
        tokens: The T tokens, with each sentence's class and separator tokens.
        words: `[T]` the word that each token belongs to.
        spellings: `[T]` that word's `spelling`.
        starts: `[N, 2]` where each side's tokens begin among the T.
        lengths: `[N, 2]` how many there are.
        word_counts: `[N, 2]` how many words they come from.
        joined: `[N]` the pairs that are one sequence.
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
    joined: np.ndarray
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
        joined = self.joined[rows, None]
        sizes = self.lengths[rows] + 2
        sequences = np.where(joined, sizes.sum(1, keepdims=True), sizes)
        order = sequences.argsort(None, kind="stable")
        opens_sequence = ~(joined & [False, True]).take(order)
        sizes = sizes.take(order)
        positions = positions_in(sizes)
        device = self.words.device
        class_tokens = self.starts[rows].take(order) - 1
        tokens = to_device(class_tokens.repeat(sizes) + positions, device)
        starts = np.empty_like(sequences)
        starts.put(order, sizes.cumsum() - sizes + 1)
        runs = runs_of(sequences.take(order[opens_sequence]))
        return SubwordBlock(
            self.size,
            self.pairs[rows],
            Packed(self.tokens.ids[tokens], to_device(positions, device), runs),
            self.words[tokens],
            self.spellings[tokens],
            starts,
            self.lengths[rows],
            self.word_counts[rows],
            self.joined[rows],
            self.learned,
            self.swapped[rows],
        )

    def sides(self, vectors: Tensor, rows: np.ndarray, width: int | None = None) -> Sides:
        """The tokens of some of the N pairs, given all `vectors` `[T, D]`.

        They are padded to `width`, or else to each side's longest sentence.
        """

        def side(starts: np.ndarray, lengths: np.ndarray) -> PaddedSide:
            steps = torch.arange(width or lengths.max(), device=vectors.device)
            first, count = to_device(np.stack([starts, lengths]), vectors.device)[:, :, None]
            real = steps < count
            tokens = (first + steps) * real
            padded = F.embedding(tokens, vectors).float()
            return PaddedSide(padded, self.words[tokens] * real, real, self.spellings[tokens])

        return Sides(*map(side, self.starts[rows].T, self.lengths[rows].T))


@dataclass(frozen=True)
class BlockMaker:
    """What a worker process needs to lay out pairs for one aligner.

    Attributes:
        subwords: The encoder's tokeniser.
        max_length: The most tokens in a sequence.
        scope: The pairs that are for the learned decoder.
        joint: Whether such a pair is one sequence, if the encoder takes that.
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
        learned: list[_Piece] = []
        plain: list[_Piece] = []
        too_long = []
        for index, first in enumerate(self._first_sides(pairs)):
            pieces = self._pieces(pairs[index], first)
            if any(side.size + 2 > self.max_length for piece in pieces for side in piece):
                too_long.append(index)
                continue
            for source, target in pieces:
                if source.size and target.size:
                    kind = plain if first is None else learned
                    kind.append(_Piece(index, first == 1, [source, target]))
        block = self._block(len(pairs), learned or plain, bool(learned))
        block.too_long = too_long
        if learned and plain:
            block.others = self._block(len(pairs), plain, False)
        return block

    def _first_sides(self, pairs: Sequence[WordPair]) -> list[int | None]:
        """For each pair, the side that the decoder reads first, or None if it does not take it."""
        if self.scope != "japanese":
            return [0 if self.scope == "all" else None] * len(pairs)
        chinese = has_chinese_side(pairs) if self.among_chinese is None else self.among_chinese
        return [japanese_side(*pair, chinese) for pair in pairs]

    def _learned_tokens(self, words: Sequence[str]) -> list[_Tokens]:
        subwords = map(self.subwords.without_lone_start, self.subwords.of_words(words))
        return list(map(_as_one_token, subwords) if self.whole_words else subwords)

    def _pieces(self, pair: Sequence[Sequence[str]], first: int | None) -> list[list[_Sentence]]:
        """The pair's two sentences, or those of each piece of a paragraph."""
        if first is None:
            tokens = list(map(self.subwords.of_words, pair))
        else:
            pair = [list(map(str.lower, pair[side])) for side in (first, 1 - first)]
            tokens = list(map(self._learned_tokens, pair))
        sizes = [list(map(len, side)) for side in tokens]
        shorter, longer = sorted(map(sum, sizes))
        limit = self.max_length - 2
        is_long = self.longest_whole and longer > min(self.longest_whole, limit)
        spans = [(slice(0, None), slice(0, None))]
        if is_long and shorter and max(map(len, pair)) < 2**WORD_BITS:
            spans = pieces_of(pair, sizes, limit)
        return [
            [
                _Sentence(span.start, pair[n][span], tokens[n][span], sum(sizes[n][span]))
                for n, span in enumerate(piece)
            ]
            for piece in spans
        ]

    def _block(self, size: int, pieces: list[_Piece], learned: bool) -> SubwordBlock:
        """The pieces are laid end to end as they come, and `share` then sorts them."""
        whole_words = learned and self.whole_words
        marks = (self.subwords.cls,), (self.subwords.sep,)
        opening, closing = map(_as_one_token, marks) if whole_words else marks
        framed: list[_Tokens] = []
        numbers: list[int] = []
        spellings: list[int] = []
        counts: list[int] = []
        for piece in pieces:
            for start, words, tokens, length in piece.sides:
                framed += opening, *tokens, closing
                numbers += range(start - 1, start + len(words) + 1)
                spellings += 0, *map(spelling, words), 0
                counts += length, sum(map(bool, tokens))
        ids = np.fromiter(
            chain.from_iterable(framed), (np.int64, _WORD_WIDTH) if whole_words else np.int64
        )
        repeats = np.fromiter(map(len, framed), int)
        lengths, word_counts = np.array(counts, np.int64).reshape(-1, 2, 2).transpose(2, 0, 1)
        unsorted = SubwordBlock(
            size,
            pairs=np.array([piece.pair for piece in pieces], np.int64),
            tokens=Packed.of([ids]),
            words=torch.from_numpy(np.array(numbers, np.int64).repeat(repeats)),
            spellings=torch.from_numpy(np.array(spellings, np.int64).repeat(repeats)),
            starts=np.cumsum(lengths + 2).reshape(-1, 2) - lengths - 1,
            lengths=lengths,
            word_counts=word_counts,
            joined=(lengths.sum(1) + 4 <= self.max_length) & (learned and self.joint),
            learned=learned,
            swapped=np.array([piece.swapped for piece in pieces], bool),
        )
        return unsorted.share(0, 1)


def _cuts(lengths: np.ndarray, budget: int, padded: bool) -> list[int]:
    """Where to cut rising `lengths`, so that each part is within `budget` or has only one.

    In a part that is `padded`, each counts as the last and longest.
    """
    cuts = []
    end = 0
    while end < len(lengths):
        rest = lengths[end : end + budget]
        costs = rest * np.arange(1, len(rest) + 1) if padded else rest.cumsum()
        end += max(bisect_right(costs, budget), 1)
        cuts.append(end)
    return cuts[:-1]


def token_batches(tokens: Packed, budget: int, padded: bool = False) -> list[Packed]:
    """`tokens`, which are sorted by length, in pieces of whole sequences within `budget`."""
    parts = np.split(tokens.lengths, _cuts(tokens.lengths, budget, padded))
    sizes = [part.sum() for part in parts]
    return list(
        map(Packed, tokens.ids.split(sizes), tokens.positions.split(sizes), map(runs_of, parts))
    )


def pair_batches(lengths: np.ndarray, budget: int) -> list[np.ndarray]:
    """Indices of pairs of like size, whose sides take about `budget` tokens when padded."""
    longest = lengths.max(1)
    order = longest.argsort(kind="stable")
    return np.split(order, _cuts(2 * longest[order], budget, padded=True))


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
