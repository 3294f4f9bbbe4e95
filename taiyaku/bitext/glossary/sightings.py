"""The stage that lists each use of a term with its likeliest translations."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from taiyaku.bitext.glossary.spans import (
    Evidence,
    Kind,
    Spans,
    chances,
    english_kinds,
    find_spans,
    weigh,
)
from taiyaku.bitext.glossary.terms import Terms, find_terms, word_shapes
from taiyaku.corpora.parallel.indexed import Ragged
from taiyaku.language.characters import compose_kana
from taiyaku.phrases.engine import ROWS, Counts, Engine, write_part
from taiyaku.phrases.english_lemmas import read_english_lemmas
from taiyaku.phrases.extraction import run_extraction
from taiyaku.phrases.grammar import analyse
from taiyaku.phrases.links import read_stage_links
from taiyaku.phrases.sentences import (
    SENTENCES_FILE,
    read_column,
    read_task_sides,
    read_words,
    task_batches,
)
from taiyaku.phrases.spelling import Spelling, spell
from taiyaku.shipped.linear import LinearModel

VOTES = 1000
"""A chance of 1. Sums of whole numbers are the same in any order."""
_LEAST_SHARE_OF_THE_BEST = 0.2


class _Vocabularies(NamedTuple):
    """`ja`, `shapes`, `keys` and `is_inflected` are by the words of the sentences, and the rest by
    the written ones.
    """

    ja: list[str]
    shapes: np.ndarray
    keys: Spelling
    is_inflected: np.ndarray
    kinds: np.ndarray
    written: list[Spelling]
    lengths: list[np.ndarray]


class Batch(NamedTuple):
    """One task's sentences: their English `words`, both sides as `written`, and each aligner's
    spans.
    """

    terms: Terms
    words: Ragged
    written: list[Ragged]
    kinds: np.ndarray
    found: list[tuple[Spans, Evidence]]


def _text(words: Ragged, first: np.ndarray, last: np.ndarray, spelling: Spelling) -> pa.Array:
    return pc.ascii_ltrim(spell(words, np.stack([first, last + 1], 1), spelling), " ")


@dataclass
class Sighting:
    """A task that writes a row to `output` for each likely translation of each use of a term.

    The columns are the term `ja` and its translation `en`, as they are written; the translation's
    `key`, which is the letters of its lemmas; its `votes`; whether it `is_best` for this use;
    whether the term `is_whole` and not part of a compound; whether the translation `is_initial` in
    its sentence, and `is_inflected`; whether the term `is_verb`; and the `line`.
    """

    sentences: Path
    written: Path
    lemmas: Path
    links: list[Path]
    model: LinearModel
    output: Path

    @cached_property
    def _known(self) -> _Vocabularies:
        ja = list(map(compose_kana, read_words(self.sentences, "ja")))
        lemmas = read_english_lemmas(self.lemmas).lemmas
        keys = Spelling.of([re.sub(r"[\W_]", "", lemma) for lemma in lemmas], "ja")
        is_inflected = np.array(list(map(str.__ne__, lemmas, read_words(self.sentences, "en"))))
        pieces = [read_words(self.written, language) for language in ("ja", "en")]
        spellings = [Spelling.of(own, "ja") for own in pieces]
        lengths = [np.array([*map(len, own)]) for own in pieces]
        return _Vocabularies(
            ja, word_shapes(ja), keys, is_inflected, english_kinds(pieces[1]), spellings, lengths
        )

    def batch(self, number: int) -> Batch:
        known = self._known
        (ja, en) = read_task_sides(self.sentences, number)
        written = read_task_sides(self.written, number)
        terms = find_terms(ja, analyse(ja, known.ja)[0], known.shapes[ja.values])
        kinds = known.kinds[written[1].values]
        found = []
        ends = [
            np.cumsum(np.append(0, own[side.values]))
            for own, side in zip(known.lengths, written, strict=True)
        ]
        for stage in self.links:
            links = read_stage_links(stage, task_batches(number))
            spans = find_spans(terms, ja, en, links, kinds)
            found.append((spans, weigh(spans, terms, en, kinds, *ends)))
        return Batch(terms, en, written, kinds, found)

    def texts(
        self, batch: Batch, term: np.ndarray, first: np.ndarray, last: np.ndarray
    ) -> dict[str, pa.Array]:
        """Of these terms, and of the English words from `first` to `last`."""
        return {
            "ja": _text(
                batch.written[0],
                batch.terms.first[term],
                batch.terms.last[term],
                self._known.written[0],
            ),
            "en": _text(batch.written[1], first, last, self._known.written[1]),
            "key": _text(batch.words, first, last, self._known.keys),
        }

    def _likely(self, batch: Batch) -> tuple[np.ndarray, ...]:
        """The term, first and last word, mean chance over the aligners, and whether it is the
        term's best.
        """
        shape = len(batch.terms.first) + 1, len(batch.kinds) + 1, len(batch.kinds) + 1
        codes = np.concatenate([np.ravel_multi_index(spans[:3], shape) for spans, _ in batch.found])
        each = np.concatenate(
            [chances(spans, evidence.logits(self.model)) for spans, evidence in batch.found]
        )
        codes, places = np.unique(codes, return_inverse=True)
        (term, first, last) = np.unravel_index(codes, shape)
        chance = np.bincount(places, each) / len(batch.found)
        highest = np.zeros(shape[0])
        np.maximum.at(highest, term, chance)
        kept = np.flatnonzero(chance >= _LEAST_SHARE_OF_THE_BEST * highest[term])
        kept = kept[np.lexsort([-chance[kept], term[kept]])]
        return (
            term[kept],
            first[kept],
            last[kept],
            chance[kept],
            np.diff(term[kept], prepend=-1) != 0,
        )

    def __call__(self, number: int) -> dict[str, int]:
        batch = self.batch(number)
        term, first, last, chance, is_best = self._likely(batch)
        sentence = np.searchsorted(batch.words.offsets, first, side="right") - 1
        lines = pa.concat_arrays(
            [*read_column(self.written / SENTENCES_FILE, "line", task_batches(number))]
        )
        rows = {
            **self.texts(batch, term, first, last),
            "votes": np.ceil(VOTES * chance).astype(np.int16),
            "is_best": is_best,
            "is_whole": (batch.terms.opens & batch.terms.closes)[term],
            "is_initial": (first == batch.words.offsets[sentence])
            & (batch.kinds[first] == Kind.CAPITAL),
            "is_inflected": self._known.is_inflected[batch.words.values[last]],
            "is_verb": batch.terms.is_verb[term],
            "line": lines.take(sentence),
        }
        write_part(pa.table(rows), self.output, number)
        return {"uses of terms": len(batch.terms.first), "with a translation": int(is_best.sum())}


def write_sightings(
    folder: Path,
    sentences: Path,
    written: Path,
    lemmas: Path,
    links: list[Path],
    model: LinearModel,
    engine: Engine,
) -> Counts:
    return run_extraction(
        Sighting(sentences, written, lemmas, links, model, folder / ROWS), sentences, engine
    )
