"""The stage that lists each use of a term with its likeliest translations."""

import re
from dataclasses import dataclass
from functools import cached_property
from operator import ne
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from taiyaku.bitext.glossary.spans import Kind, english_kinds, find_spans
from taiyaku.bitext.glossary.terms import find_terms, word_shapes
from taiyaku.corpora.parallel.indexed import Ragged
from taiyaku.language.characters import compose_kana
from taiyaku.phrases.engine import ROWS, Counts, Engine, write_part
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
"""A probability of 1. Sums of whole numbers are the same in any order."""
_LEAST_SHARE_OF_THE_BEST = 0.2


class _Vocabularies:
    """What is known of each distinct word of the sentences, and of each as it is written."""

    def __init__(self, task: "Sighting") -> None:
        self.ja = list(map(compose_kana, read_words(task.sentences, "ja")))
        self.shapes = word_shapes(self.ja)
        lemmas = read_words(task.lemmas, "en")
        # Japanese spelling puts no space between words. Written words have theirs already.
        self.keys = Spelling.of([re.sub(r"[\W_]", "", lemma) for lemma in lemmas], "ja")
        self.is_inflected = np.array(list(map(ne, lemmas, read_words(task.sentences, "en"))))
        written = [read_words(task.written, language) for language in ("ja", "en")]
        self.spellings = [Spelling.of(words, "ja") for words in written]
        self.lengths = [np.fromiter(map(len, words), int) for words in written]
        self.kinds = english_kinds(written[1])


def _text(words: Ragged, first: np.ndarray, last: np.ndarray, spelling: Spelling) -> pa.Array:
    return pc.ascii_ltrim(spell(words, np.stack([first, last + 1], 1), spelling), " ")


class Batch:
    """One part of the sentences, with its `terms` and each aligner's `spans` for them."""

    def __init__(self, task: "Sighting", number: int) -> None:
        self.known = known = task.vocabularies
        ja, self.en = read_task_sides(task.sentences, number)
        self.written = read_task_sides(task.written, number)
        self.terms = find_terms(ja, analyse(ja, known.ja)[0], known.shapes[ja.values])
        self.kinds = known.kinds[self.written[1].values]
        ends = [np.r_[0, known.lengths[n][self.written[n].values]].cumsum() for n in (0, 1)]
        links = (read_stage_links(stage, task_batches(number)) for stage in task.links)
        self.spans = [find_spans(self.terms, ja, self.en, one, self.kinds, ends) for one in links]

    def texts(self, term: np.ndarray, first: np.ndarray, last: np.ndarray) -> dict[str, pa.Array]:
        """Of these terms, and of the English words from `first` to `last`."""
        ja, en = self.written
        return {
            "ja": _text(ja, self.terms.first[term], self.terms.last[term], self.known.spellings[0]),
            "en": _text(en, first, last, self.known.spellings[1]),
            "key": _text(self.en, first, last, self.known.keys),
        }

    def likely(self, model: LinearModel) -> tuple[np.ndarray, np.ndarray]:
        """The `places` of each term's likely spans, best first, and their mean probabilities."""
        places = np.hstack([spans.places for spans in self.spans])
        each = np.hstack([spans.probabilities(model) for spans in self.spans])
        codes = np.ravel_multi_index(places, places.max(1, initial=0) + 1)
        _, distinct, inverse = np.unique(codes, return_index=True, return_inverse=True)
        probability = np.bincount(inverse, each) / len(self.spans)
        term = places[0, distinct]
        highest = np.zeros(len(self.terms.first))
        np.maximum.at(highest, term, probability)
        kept = np.flatnonzero(probability >= _LEAST_SHARE_OF_THE_BEST * highest[term])
        kept = kept[np.lexsort([-probability[kept], term[kept]])]
        return places[:, distinct[kept]], probability[kept]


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
    def vocabularies(self) -> _Vocabularies:
        return _Vocabularies(self)

    def __call__(self, number: int) -> dict[str, int]:
        batch = Batch(self, number)
        terms = batch.terms
        (term, first, last), probability = batch.likely(self.model)
        is_best = np.diff(term, prepend=-1) != 0
        sentence = batch.en.offsets.searchsorted(first, "right") - 1
        lines = read_column(self.written / SENTENCES_FILE, "line", task_batches(number))
        is_initial = first == batch.en.offsets[sentence]
        rows = {
            **batch.texts(term, first, last),
            "votes": np.ceil(VOTES * probability).astype(np.int16),
            "is_best": is_best,
            "is_whole": (terms.opens & terms.closes)[term],
            "is_initial": is_initial & (batch.kinds[first] == Kind.CAPITAL),
            "is_inflected": batch.known.is_inflected[batch.en.values[last]],
            "is_verb": terms.is_verb[term],
            "line": pa.concat_arrays(lines).take(sentence),
        }
        write_part(pa.table(rows), self.output, number)
        return {"uses of terms": len(terms.first), "with a translation": int(is_best.sum())}


def write_sightings(
    folder: Path,
    sentences: Path,
    written: Path,
    lemmas: Path,
    links: list[Path],
    model: LinearModel,
    engine: Engine,
) -> Counts:
    task = Sighting(sentences, written, lemmas, links, model, folder / ROWS)
    return run_extraction(task, sentences, engine)
