"""The phrase pairs that are consistent with a sentence pair's links, as Moses extracts them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
from numba import njit

from taiyaku.corpora.parallel.indexed import Ragged
from taiyaku.phrases.engine import ROWS, Counts, Engine, write_part
from taiyaku.phrases.filters import passes_symbol_filter, word_classes
from taiyaku.phrases.links import link_places, read_stage_links
from taiyaku.phrases.sentences import (
    LANGUAGES,
    count_tasks,
    read_task_sides,
    read_words,
    task_batches,
)
from taiyaku.phrases.spelling import Spelling, spell
from taiyaku.phrases.word2phrase import PhraseSet


def consistent_spans(
    ja: Ragged, en: Ragged, i: np.ndarray, j: np.ndarray, max_length: int, tight: bool = False
) -> np.ndarray:
    """Every pair of spans that holds one of the links `i`-`j`, and has none leaving it.

    The result is `[pairs, 4]`: the start and end of the Japanese span and of the English one, ends
    excluded. All the numbers are places among the batch's words. In a `tight` pair, all four edge
    words have a link.
    """
    ja_links = np.searchsorted(np.sort(i), np.arange(len(ja.values) + 1))
    en_links = np.searchsorted(np.sort(j), np.arange(len(en.values) + 1))
    targets = j[np.argsort(i)]
    return _consistent(ja.offsets, en.offsets, targets, ja_links, en_links, max_length, tight)


@njit(cache=True, nogil=True)
def _consistent(
    ja: np.ndarray,
    en: np.ndarray,
    targets: np.ndarray,
    ja_links: np.ndarray,
    en_links: np.ndarray,
    max_length: int,
    tight: bool,
) -> np.ndarray:
    """An English span must cover the `targets` of the Japanese one's links, and have no other link.

    `ja` and `en` are where sentences start; `ja_links` and `en_links` count the links before words.
    """
    spans = [(0, 0, 0, 0)]  # Numba takes a list's type from its first member.
    is_linked = np.diff(ja_links) > 0
    reach = 0 if tight else max_length
    for n in range(len(ja) - 1):
        for start in range(ja[n], ja[n + 1]):
            for end in range(start + 1, min(start + max_length, ja[n + 1]) + 1):
                linked = targets[ja_links[start] : ja_links[end]]
                if len(linked) == 0 or (tight and not (is_linked[start] and is_linked[end - 1])):
                    continue
                low = linked.min()
                high = linked.max() + 1
                for left in range(max(high - max_length, en[n], low - reach), low + 1):
                    for right in range(high, min(left + max_length, en[n + 1], high + reach) + 1):
                        if en_links[right] - en_links[left] == len(linked):
                            spans.append((start, end, left, right))
    return np.array(spans)[1:]


@dataclass
class MosesExtraction:
    """A task that writes rows of (ja, en, count) to `output`.

    A null side is a phrase that word2phrase removes. Such rows are kept because the paper takes
    relative frequencies before that filter; they need only the other side's total.
    """

    sentences: Path
    links: Path
    phrases: Path | None
    max_length: int
    output: Path

    @cached_property
    def _classes(self) -> np.ndarray:
        return word_classes(read_words(self.sentences, "ja"))

    @cached_property
    def _languages(self) -> dict[str, tuple[Spelling, PhraseSet | None]]:
        return {
            language: (
                Spelling.of(read_words(self.sentences, language), language),
                PhraseSet.read(self.phrases, language) if self.phrases else None,
            )
            for language in LANGUAGES
        }

    def _kept(self, language: str, words: Ragged, spans: np.ndarray) -> np.ndarray:
        """The `spans`, of which those that word2phrase removes are made empty."""
        _, phrases = self._languages[language]
        if not phrases:
            return spans
        return spans * phrases.holds(words.values, spans, self.max_length)[:, None]

    def __call__(self, number: int) -> dict[str, int]:
        ja, en = read_task_sides(self.sentences, number)
        links = read_stage_links(self.links, task_batches(number))
        extracted = consistent_spans(ja, en, *link_places(ja, en, links), self.max_length)
        start, end = extracted[:, :2].T
        spans = extracted[passes_symbol_filter(self._classes[ja.values], start, end - 1)]
        kept = np.hstack([self._kept("ja", ja, spans[:, :2]), self._kept("en", en, spans[:, 2:])])
        kept = kept[kept.any(1)]
        sides = [
            spell(ja, kept[:, :2], self._languages["ja"][0]),
            spell(en, kept[:, 2:], self._languages["en"][0]),
        ]
        pairs = pa.table(sides, LANGUAGES)
        counted = pairs.group_by(LANGUAGES, use_threads=False).aggregate([([], "count_all")])
        write_part(counted.rename_columns({"count_all": "count"}), self.output, number)
        return {
            "extracted": len(extracted),
            "after the symbol filter": len(spans),
            "after word2phrase": len(pairs.drop_null()),
        }


def run_extraction(
    task: Callable[[int], dict[str, int]], sentences: Path, engine: Engine, in_python: bool = False
) -> Counts:
    """Run `task` on each part of the sentences, and add up its counts."""
    totals: Counter[str] = Counter()
    for counts in engine.map("Extracting", task, count_tasks(sentences), in_python):
        totals.update(counts)
    return dict(totals)


def write_moses_pairs(
    folder: Path, sentences: Path, links: Path, phrases: Path | None, longest: int, engine: Engine
) -> Counts:
    task = MosesExtraction(sentences, links, phrases, longest, folder / ROWS)
    return run_extraction(task, sentences, engine)
