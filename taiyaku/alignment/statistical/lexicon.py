"""Translation probabilities of the word pairs that occur together, for both directions at once.

Each source word owns a run of slots, which is a small hash table of its target words. Direction 0
generates target words from source words, and direction 1 the reverse.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from taiyaku.corpora.parallel.indexed import Ragged

FLOOR = 1e-9
"""The probability of a pair that the lexicon lacks."""
_FREE = -1


class Lexicon(NamedTuple):
    """`starts` `[words + 1]` bounds each source word's slots; `targets` is `[slots]`,
    `probabilities` `[slots, 2]`.
    """

    starts: np.ndarray
    targets: np.ndarray
    probabilities: np.ndarray


@njit(cache=True, nogil=True, inline="always")
def probe(targets: np.ndarray, start: int, size: int, target: int) -> int:
    """The slot, counted from `start`, that holds `target`, or else the free one where it would go."""
    slot = int(((np.int64(target) * 2654435761 & 0xFFFFFFFF) * size) >> 32)
    while targets[start + slot] != target and targets[start + slot] != _FREE:
        slot = slot + 1 if slot + 1 < size else 0
    return slot


def _empty(sizes: np.ndarray) -> Lexicon:
    """Room for `sizes` target words of each source word.

    A third of the slots, and at least one, stay free.
    """
    starts = np.concatenate([[0], np.cumsum(sizes + sizes // 2 + 1)])
    return Lexicon(
        starts, np.full(starts[-1], _FREE, np.int32), np.zeros((starts[-1], 2), np.float32)
    )


@njit(cache=True, nogil=True)
def _visit_partners(
    sentences: Ragged,
    target: Ragged,
    target_words: int,
    sizes: np.ndarray,
    lexicon: Lexicon,
    fill: bool,
) -> None:
    """Count each source word's distinct partners into `sizes`, or `fill` them into `lexicon`."""
    seen_with = np.full(target_words, -1, np.int32)
    for word in range(len(sizes)):
        previous = -1
        for sentence in sentences.values[sentences.offsets[word] : sentences.offsets[word + 1]]:
            if sentence == previous:
                continue
            previous = sentence
            for partner in target.values[target.offsets[sentence] : target.offsets[sentence + 1]]:
                if seen_with[partner] != word:
                    seen_with[partner] = word
                    if fill:
                        start = lexicon.starts[word]
                        slot = start + probe(
                            lexicon.targets, start, lexicon.starts[word + 1] - start, partner
                        )
                        lexicon.targets[slot] = partner
                    else:
                        sizes[word] += 1


@njit(cache=True, nogil=True)
def _sentences_by_word(source: Ragged, offsets: np.ndarray) -> np.ndarray:
    sentences = np.empty(len(source.values), np.int32)
    ends = offsets[:-1].copy()
    for sentence in range(len(source.offsets) - 1):
        for word in source.values[source.offsets[sentence] : source.offsets[sentence + 1]]:
            sentences[ends[word]] = sentence
            ends[word] += 1
    return sentences


def _sentences_of_words(source: Ragged, source_words: int) -> Ragged:
    offsets = np.concatenate([[0], np.cumsum(np.bincount(source.values, minlength=source_words))])
    return Ragged(_sentences_by_word(source, offsets), offsets)


def partner_counts(
    source: Ragged, target: Ragged, source_words: int, target_words: int
) -> np.ndarray:
    """How many different words each source word meets."""
    sizes = np.zeros(source_words, np.int64)
    _visit_partners(
        _sentences_of_words(source, source_words), target, target_words, sizes, _empty(sizes), False
    )
    return sizes


def partners(source: Ragged, target: Ragged, counts: np.ndarray, target_words: int) -> Lexicon:
    """Every pair that occurs in one sentence pair, without probabilities.

    `counts` are the `partner_counts`.
    """
    sentences = _sentences_of_words(source, len(counts))
    lexicon = _empty(counts)
    _visit_partners(sentences, target, target_words, counts, lexicon, True)
    return lexicon


@njit(cache=True, nogil=True)
def reestimate(lexicon: Lexicon, counts: np.ndarray, target_words: int, smoothing: float) -> None:
    """The M step: each count `[slots, 2 or 1]` over its conditioning word's total plus `smoothing`."""
    reverse = counts.shape[1] - 1
    totals = np.full(target_words, smoothing + 1e-300)
    for slot in range(len(counts)):
        if lexicon.targets[slot] != _FREE:
            totals[lexicon.targets[slot]] += counts[slot, reverse]
    for word in range(len(lexicon.starts) - 1):
        start = lexicon.starts[word]
        end = lexicon.starts[word + 1]
        total = counts[start:end, 0].sum() + smoothing + 1e-300
        for slot in range(start, end):
            if lexicon.targets[slot] != _FREE:
                lexicon.probabilities[slot, 0] = counts[slot, 0] / total
                lexicon.probabilities[slot, 1] = (
                    counts[slot, reverse] / totals[lexicon.targets[slot]]
                )


def in_use(lexicon: Lexicon) -> np.ndarray:
    return lexicon.targets != _FREE


def entries(
    lexicon: Lexicon, wanted: np.ndarray | bool = True
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The source words, target words and probabilities of the `wanted` slots that are in use."""
    slots = np.flatnonzero(in_use(lexicon) & wanted)
    sources = np.searchsorted(lexicon.starts, slots, side="right") - 1
    return sources.astype(np.int32), lexicon.targets[slots], lexicon.probabilities[slots]


@njit(cache=True, nogil=True)
def _insert(
    lexicon: Lexicon, sources: np.ndarray, targets: np.ndarray, probabilities: np.ndarray
) -> None:
    for index in range(len(sources)):
        start = lexicon.starts[sources[index]]
        slot = start + probe(
            lexicon.targets, start, lexicon.starts[sources[index] + 1] - start, targets[index]
        )
        lexicon.targets[slot] = targets[index]
        lexicon.probabilities[slot, 0], lexicon.probabilities[slot, 1] = probabilities[index]


def from_entries(
    sources: np.ndarray, targets: np.ndarray, probabilities: np.ndarray, source_words: int
) -> Lexicon:
    lexicon = _empty(np.bincount(sources, minlength=source_words))
    _insert(lexicon, sources, targets, probabilities)
    return lexicon
