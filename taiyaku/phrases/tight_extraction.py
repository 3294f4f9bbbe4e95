"""Extraction for the `best` recipe: whole phrases that begin and end on a link, from every aligner's links."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
from numba import njit

from taiyaku.corpora.parallel.indexed import Ragged
from taiyaku.language.characters import compose_kana
from taiyaku.phrases.engine import ROWS, Counts, Engine, write_part
from taiyaku.phrases.extraction import consistent_spans, run_extraction
from taiyaku.phrases.filters import passes_symbol_filter, word_classes
from taiyaku.phrases.grammar import MAY_BEGIN, Ending, word_codes
from taiyaku.phrases.links import read_stage_links
from taiyaku.phrases.sentences import read_task_sides, read_words, task_batches
from taiyaku.phrases.spelling import Spelling, spell


@njit(cache=True, nogil=True)
def _rows(
    ja: Ragged, en: Ragged, sources: tuple[Ragged, ...], classes: np.ndarray, max_length: int
) -> tuple[np.ndarray, int]:
    """`[rows, 5]`: two spans of the batch's words, and how many of the aligners gave them.

    Also how many pairs of spans there were before the symbol filter.
    """
    # Numba takes a container's type from its first member.
    rows, votes, extracted = [(0, 0, 0, 0, 0)], {(0, 0, 0, 0): 0}, 0
    for n in range(len(ja.offsets) - 1):
        a, b = ja.offsets[n], en.offsets[n]
        words = ja.values[a : ja.offsets[n + 1]]
        votes.clear()
        if len(words) == 0:
            continue
        for links in sources:
            own = links.values[links.offsets[n] : links.offsets[n + 1]]
            for span in consistent_spans(own, len(words), en.offsets[n + 1] - b, max_length, True):
                pair = a + span[0], a + span[1], b + span[2], b + span[3]
                votes[pair] = votes.get(pair, 0) + 1
        extracted += len(votes)
        for (i, i_end, j, j_end), count in votes.items():
            if passes_symbol_filter(ja.values[i:i_end], classes):
                rows.append((i, i_end, j, j_end, count))
    return np.array(rows)[1:], extracted


@dataclass
class TightExtraction:
    """A task that writes rows of (ja, en, count, ending) to `output`.

    `english` is the stage whose word list spells the pivots.
    """

    sentences: Path
    english: Path
    links: list[Path]
    max_length: int
    drop_fragments: bool
    output: Path

    @cached_property
    def _languages(self) -> tuple[list[str], np.ndarray, Spelling, Spelling]:
        words = list(map(compose_kana, read_words(self.sentences, "ja")))
        return words, word_classes(words), Spelling.of(words, "ja"), Spelling.of(read_words(self.english, "en"), "en")

    def __call__(self, number: int) -> dict[str, int]:
        words, classes, japanese, english = self._languages
        ja, en = read_task_sides(self.sentences, number)
        codes = np.array([code for line in ja.lists() for code in word_codes([words[n] for n in line])], np.int8)
        sources = tuple(read_stage_links(stage, task_batches(number)) for stage in self.links)
        rows, extracted = _rows(ja, en, sources, classes, self.max_length)
        counts = {"extracted": extracted, "after the symbol filter": len(rows)}
        if self.drop_fragments:
            rows = rows[(codes[rows[:, 0]] >= MAY_BEGIN) & (codes[rows[:, 1] - 1] % MAY_BEGIN != Ending.FRAGMENT)]
        columns = {
            "ja": spell(ja, rows[:, :2], japanese),
            "en": spell(en, rows[:, 2:4], english),
            "count": rows[:, 4].astype(np.int32),
            "ending": codes[rows[:, 1] - 1] % MAY_BEGIN,
        }
        write_part(pa.table(columns), self.output, number)
        return counts | {"whole phrases": len(rows)}


def write_tight_pairs(
    folder: Path, sentences: Path, english: Path, links: list[Path], max_length: int, whole: bool, engine: Engine
) -> Counts:
    task = TightExtraction(sentences, english, links, max_length, whole, folder / ROWS)
    return run_extraction(task, sentences, engine)
