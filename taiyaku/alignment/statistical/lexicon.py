"""Translation probabilities of the word pairs that occur together, for both directions at once.

Each source word owns a run of slots, which is a small hash table of its target words. Direction 0
generates target words from source words, and direction 1 the reverse.
"""

from typing import NamedTuple

import numpy as np

from taiyaku.alignment.statistical.kernels import compiled, inlined

_FREE = -1


class Lexicon(NamedTuple):
    """The slots of all source words, end to end.

    Attributes:
        starts: `[words + 1]` the bounds of each source word's slots.
        targets: `[slots]`.
        probabilities: `[slots, 2]`, which are zero in a free slot.
    """

    starts: np.ndarray
    targets: np.ndarray
    probabilities: np.ndarray


@inlined
def probe(targets: np.ndarray, start: int, end: int, target: int) -> int:
    """The slot from `start` to `end` that holds `target`, or the free one where it would go."""
    slot = start + ((target * 2654435761 & 0xFFFFFFFF) * (end - start) >> 32)
    while targets[slot] != target and targets[slot] != _FREE:
        slot = slot + 1 if slot + 1 < end else start
    return slot


@compiled
def from_entries(
    sources: np.ndarray, targets: np.ndarray, probabilities: np.ndarray, source_words: int
) -> Lexicon:
    """A third of each word's slots, and at least one, stay free. Earlier pairs are found sooner."""
    sizes = np.zeros(source_words + 1, np.int64)
    for source in sources:
        sizes[source + 1] += 1
    starts = np.cumsum(sizes * 3 // 2 + 1) - 1
    keys = np.full(starts[-1], _FREE, np.int32)
    values = np.zeros((len(keys), 2), np.float32)
    for n, source in enumerate(sources):
        slot = probe(keys, int(starts[source]), int(starts[source + 1]), targets[n])
        keys[slot] = targets[n]
        values[slot, 0] = probabilities[n, 0]
        values[slot, 1] = probabilities[n, 1]
    return Lexicon(starts, keys, values)


def entries(
    lexicon: Lexicon, wanted: np.ndarray | bool = True
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The source words, target words and probabilities of the `wanted` slots that are in use."""
    slots = np.flatnonzero((lexicon.targets != _FREE) & wanted)
    sources = lexicon.starts.searchsorted(slots, "right") - 1
    return sources.astype(np.int32), lexicon.targets[slots], lexicon.probabilities[slots]


@compiled
def reestimate(lexicon: Lexicon, counts: np.ndarray, target_words: int, smoothing: float) -> None:
    """The M step: t(f | e) = c(e, f) / (Σ_f' c(e, f') + `smoothing`), in both directions.

    `counts` is `[slots, 2]`, or `[slots, 1]` if the directions share them.
    """
    starts, targets, probabilities = lexicon
    smoothing += 1e-300
    totals = np.full(target_words, smoothing)
    for slot, target in enumerate(targets):
        if target != _FREE:
            totals[target] += counts[slot, -1]
    for word in range(len(starts) - 1):
        start, end = starts[word : word + 2]
        total = counts[start:end, 0].sum() + smoothing
        for slot in range(start, end):
            if targets[slot] != _FREE:
                probabilities[slot, 0] = counts[slot, 0] / total
                probabilities[slot, 1] = counts[slot, -1] / totals[targets[slot]]
