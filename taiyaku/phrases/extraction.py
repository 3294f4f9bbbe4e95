"""The phrase pairs that are consistent with a sentence pair's links, as Moses extracts them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
from numba import njit

from taiyaku.corpora.parallel.indexed import LINK_BITS, LINK_MASK, Ragged
from taiyaku.phrases.engine import ROWS, Counts, Engine, write_part
from taiyaku.phrases.filters import PhraseSet, passes_symbol_filter, phrase_spans, word_classes
from taiyaku.phrases.links import read_stage_links
from taiyaku.phrases.sentences import count_tasks, read_task_sides, read_words, task_batches
from taiyaku.phrases.spelling import Spelling, spell
from taiyaku.phrases.word2phrase import read_phrases


@njit(cache=True, nogil=True)
def consistent_spans(
    links: np.ndarray, ja_size: int, en_size: int, max_length: int, tight: bool
) -> np.ndarray:
    """`[pairs, 4]`: the start and end of the Japanese span and of the English one, ends excluded.

    A pair holds a link and has none leaving it. Unless `tight`, every extension over unlinked edge
    words is a pair too.
    """
    first_en = np.full(ja_size, en_size)
    last_en = np.full(ja_size, -1)
    first_ja = np.full(en_size, ja_size)
    last_ja = np.full(en_size, -1)
    for link in links:
        i = link >> LINK_BITS
        j = link & LINK_MASK
        first_en[i], last_en[i] = min(first_en[i], j), max(last_en[i], j)
        first_ja[j], last_ja[j] = min(first_ja[j], i), max(last_ja[j], i)
    spans = np.empty((ja_size * max_length**3, 4), np.int32)
    count = 0
    for start in range(ja_size):
        low = en_size
        high = -1
        for last in range(start, min(start + max_length, ja_size)):
            low = min(low, first_en[last])
            high = max(high, last_en[last])
            if high < 0 or high - low >= max_length:
                continue
            if first_ja[low : high + 1].min() < start or last_ja[low : high + 1].max() > last:
                continue
            if tight:
                if last_en[start] >= 0 and last_en[last] >= 0:
                    spans[count] = start, last + 1, low, high + 1
                    count += 1
                continue
            left = low
            while left >= 0 and high - left < max_length and (left == low or last_ja[left] < 0):
                right = high
                while (
                    right < en_size
                    and right - left < max_length
                    and (right == high or last_ja[right] < 0)
                ):
                    spans[count] = start, last + 1, left, right + 1
                    count += 1
                    right += 1
                left -= 1
    return spans[:count]


@njit(cache=True, nogil=True)
def _rows(
    ja: Ragged,
    en: Ragged,
    links: Ragged,
    classes: np.ndarray,
    ja_set: PhraseSet,
    en_set: PhraseSet,
    max_length: int,
) -> tuple[np.ndarray, np.ndarray]:
    """`[rows, 5]`: two spans of the batch's words, a removed one being empty, and a count. Also the
    totals extracted, past the symbol filter and past word2phrase."""
    rows = [(0, 0, 0, 0, 0)]
    totals = np.zeros(3, np.int64)
    for n in range(len(ja.offsets) - 1):
        a = ja.offsets[n]
        b = en.offsets[n]
        ja_words = ja.values[a : ja.offsets[n + 1]]
        en_words = en.values[b : en.offsets[n + 1]]
        if len(ja_words) == 0:
            continue
        ja_kept = phrase_spans(ja_words, ja_set, max_length)
        en_kept = phrase_spans(en_words, en_set, max_length)
        ja_alone = np.zeros(ja_kept.shape, np.int64)
        en_alone = np.zeros(en_kept.shape, np.int64)
        own = links.values[links.offsets[n] : links.offsets[n + 1]]
        for span in consistent_spans(own, len(ja_words), len(en_words), max_length, False):
            i = span[0]
            i_end = span[1]
            j = span[2]
            j_end = span[3]
            totals[0] += 1
            if not passes_symbol_filter(ja_words[i:i_end], classes):
                continue
            totals[1] += 1
            keep_ja = ja_kept[i, i_end - i - 1]
            keep_en = en_kept[j, j_end - j - 1]
            if keep_ja and keep_en:
                totals[2] += 1
                rows.append((a + i, a + i_end, b + j, b + j_end, 1))
            else:
                ja_alone[i, i_end - i - 1] += keep_ja
                en_alone[j, j_end - j - 1] += keep_en
        for start, extra in zip(*np.nonzero(ja_alone)):  # noqa: B905 (Numba has no strict zip)
            rows.append((a + start, a + start + extra + 1, 0, 0, ja_alone[start, extra]))
        for start, extra in zip(*np.nonzero(en_alone)):  # noqa: B905
            rows.append((0, 0, b + start, b + start + extra + 1, en_alone[start, extra]))
    return np.array(rows)[1:], totals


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
    def _languages(self) -> tuple[np.ndarray, list[Spelling], list[PhraseSet]]:
        words = {language: read_words(self.sentences, language) for language in ("ja", "en")}
        kept = [
            PhraseSet.of(read_phrases(self.phrases, language) if self.phrases else None)
            for language in words
        ]
        return (
            word_classes(words["ja"]),
            [Spelling.of(own, language) for language, own in words.items()],
            kept,
        )

    def __call__(self, number: int) -> dict[str, int]:
        classes, spellings, kept = self._languages
        ja, en = read_task_sides(self.sentences, number)
        links = read_stage_links(self.links, task_batches(number))
        rows, totals = _rows(ja, en, links, classes, kept[0], kept[1], self.max_length)
        sides = {
            "ja": spell(ja, rows[:, :2], spellings[0]),
            "en": spell(en, rows[:, 2:4], spellings[1]),
        }
        write_part(pa.table({**sides, "count": rows[:, 4].astype(np.int32)}), self.output, number)
        return dict(
            zip(
                ("extracted", "after the symbol filter", "after word2phrase"),
                totals.tolist(),
                strict=True,
            )
        )


def run_extraction(
    task: Callable[[int], dict[str, int]], sentences: Path, engine: Engine, in_python: bool = False
) -> Counts:
    """Run `task` on each part of the sentences, and add up its counts."""
    totals: Counter[str] = Counter()
    for counts in engine.map("Extracting", task, count_tasks(sentences), in_python):
        totals.update(counts)
    return dict(totals)


def write_moses_pairs(
    folder: Path,
    sentences: Path,
    links: Path,
    phrases: Path | None,
    max_length: int,
    engine: Engine,
) -> Counts:
    return run_extraction(
        MosesExtraction(sentences, links, phrases, max_length, folder / ROWS), sentences, engine
    )
