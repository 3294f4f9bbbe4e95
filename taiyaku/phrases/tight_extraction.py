"""Extraction by words: phrases that begin and end on a link, in their dictionary forms, from every
aligner's links.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit

from taiyaku.corpora.parallel.indexed import Ragged
from taiyaku.language.characters import compose_kana
from taiyaku.language.word_kinds import Role, WordClass
from taiyaku.phrases.engine import ROWS, Counts, Engine, write_part
from taiyaku.phrases.english_lemmas import EnglishLemmas, read_english_lemmas
from taiyaku.phrases.extraction import consistent_spans, run_extraction
from taiyaku.phrases.filters import JAPANESE, SYMBOL, word_classes
from taiyaku.phrases.grammar import analyse, citations, count_in, is_negated, neighbours, trimmed
from taiyaku.phrases.links import link_places, read_stage_links
from taiyaku.phrases.sentences import ROWS_IN_A_BATCH, read_task_sides, read_words, task_batches
from taiyaku.phrases.spelling import Spelling, spell

_BEST_EXAMPLE_WORDS = 14
# A loanword keeps the particle of its English: ログイン is "log in", and has nothing to do with a
# "log".
PARTICLES = {
    "in": "イン",
    "out": "アウト",
    "on": "オン",
    "off": "オフ",
    "up": "アップ",
    "down": "ダウン",
    "by": "バイ",
}
_ENGLISH_NEGATION = re.compile(
    "not|no|never|cannot|none|nor|neither|nothing|nobody|without|n?['’]t"
)


def pivot_mark(role: Role) -> str:
    """A pivot's first letter says what it translates, so that only phrases that can take one
    another's forms meet.
    """
    return {Role.VERB: "v", Role.ADJECTIVE: "a"}.get(role, "n")


@njit(cache=True, nogil=True)
def _spans(ja: Ragged, en: Ragged, links: Ragged, max_length: int) -> np.ndarray:
    """`[pairs, 4]`: the start and end of two spans of the batch's words."""
    # Numba takes a list's type from its first member.
    rows = [(0, 0, 0, 0)]
    for n in range(len(ja.offsets) - 1):
        a = ja.offsets[n]
        b = en.offsets[n]
        if a < ja.offsets[n + 1]:
            own = links.values[links.offsets[n] : links.offsets[n + 1]]
            for span in consistent_spans(
                own, ja.offsets[n + 1] - a, en.offsets[n + 1] - b, max_length, True
            ):
                rows.append((a + span[0], a + span[1], b + span[2], b + span[3]))
    return np.array(rows)[1:]


def _ends(
    spans: np.ndarray,
    before_suffix: np.ndarray,
    i: np.ndarray,
    j: np.ndarray,
    is_content: np.ndarray,
) -> np.ndarray:
    """The Japanese ends of `spans`, past a suffix that the links from `i` to `j` give no English
    content word.
    """
    goes_on = before_suffix & ~np.roll(
        np.bincount(i[is_content[j]], minlength=len(before_suffix)) > 0, -1
    )
    return spans[:, 1] + goes_on[spans[:, 1] - 1]


def _distinct(columns: list[np.ndarray], aligner: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One row for each distinct value of `columns`, and how many aligners gave that value."""
    order = np.lexsort([aligner, *columns])
    is_new, is_vote = np.ones((2, len(order)), bool)
    is_new[1:] = np.any([np.diff(column[order]) for column in columns], axis=0)
    is_vote[1:] = is_new[1:] | (np.diff(aligner[order]) != 0)
    return order[is_new], np.bincount(np.cumsum(is_new)[is_vote] - 1)


def _word_at(sentences: Ragged, places: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """-1 for a place outside its line."""
    inside = (places >= sentences.offsets[lines]) & (places < sentences.offsets[lines + 1])
    return np.where(inside, sentences.values.take(places, mode="clip"), -1)


def _joined(first: pa.Array, second: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(
        first, second, pa.scalar("", pa.large_string()), null_handling="replace"
    )


@dataclass
class TightExtraction:
    """A task that writes a row to `output` for each sighting of a phrase with a pivot.

    The columns are the phrase's `spelling` in its dictionary form; the pivot `en`, after a letter
    for the phrase's kind; the `votes` of aligners; the phrase's `role`, number of `words` and
    `is_name`; whether the pivot `is_ordinary` English; the kinds of word `before` and `after` it;
    the nearest content words, `word_before` and `word_after`; and its `sentence`, with that
    sentence's `unfitness` as an example.
    """

    sentences: Path
    lemmas: Path
    links: list[Path]
    max_length: int
    suffixes: str
    output: Path

    @cached_property
    def _languages(self) -> tuple[list[str], np.ndarray, Spelling, EnglishLemmas, Spelling]:
        words = list(map(compose_kana, read_words(self.sentences, "ja")))
        english = read_english_lemmas(self.lemmas)
        return (
            words,
            word_classes(words),
            Spelling.of(words, "ja"),
            english,
            Spelling.of(english.lemmas, "en"),
        )

    @cached_property
    def _is_suffix(self) -> np.ndarray:
        suffixes = set(self.suffixes)
        return np.array([word in suffixes for word in self._languages[0]])

    @cached_property
    def _is_negation(self) -> np.ndarray:
        return np.array(
            [bool(_ENGLISH_NEGATION.fullmatch(word)) for word in read_words(self.sentences, "en")]
        )

    @cached_property
    def _particles(self) -> tuple[np.ndarray, np.ndarray]:
        """A bit for each of `PARTICLES`, that a Japanese word ends in or an English word is.

        Word -1 has none.
        """
        bits = {word: 1 << n for n, word in enumerate(PARTICLES)}
        (words, _, _, english, _) = self._languages
        ja = [
            sum(bits[own] for own, kana in PARTICLES.items() if word.endswith(kana))
            for word in words
        ]
        return np.array(ja), np.array([*(bits.get(lemma, 0) for lemma in english.lemmas), 0])

    def __call__(self, number: int) -> dict[str, int]:
        vocabulary, classes, ja_spelling, english, en_spelling = self._languages
        (ja, en) = read_task_sides(self.sentences, number)
        batches = task_batches(number)
        links = [read_stage_links(stage, batches) for stage in self.links]
        found = [_spans(ja, en, own, self.max_length) for own in links]
        spans = np.concatenate(found)
        aligner = np.repeat(range(len(found)), list(map(len, found)))
        extracted = len(_distinct(list(spans.T), aligner)[0])

        words, lemmas = analyse(ja, vocabulary)
        before, after = neighbours(words, ja)
        before_suffix = (after == WordClass.SUFFIX) & np.roll(self._is_suffix[ja.values], -1)
        is_content = english.is_content[en.values]
        ends = [
            _ends(own, before_suffix, *link_places(ja, en, linked), is_content)
            for own, linked in zip(found, links, strict=True)
        ]
        cited = citations(spans[:, 0], np.concatenate(ends), words, lemmas, after)
        en_first, en_last = trimmed(spans[cited.span, 2], spans[cited.span, 3], is_content)
        line = np.searchsorted(ja.offsets, cited.start, side="right") - 1
        (ja_bits, en_bits) = self._particles
        noun = np.maximum(cited.last - (cited.role == Role.VERB), cited.start)
        has_particle = ja_bits[ja.values[noun]] & en_bits[_word_at(en, en_last + 1, line)]
        en_last += (has_particle > 0) & (en_first <= en_last)
        symbols, japanese = (
            count_in(classes[ja.values] == kind, cited.start, cited.last)
            for kind in (SYMBOL, JAPANESE)
        )
        # 足りない is "lack", and that makes "lack" no translation of 足りる.
        is_denied = is_negated(words, cited.last) | words.is_negative_prefix[cited.start - 1]
        negations = count_in(
            self._is_negation[en.values], en.offsets[line], en.offsets[line + 1] - 1
        )
        is_reversed = is_denied & (negations == 0)
        usable = np.flatnonzero(
            (en_first <= en_last) & (symbols == 0) & (japanese > 0) & ~is_reversed
        )
        columns = [
            column[usable] for column in (cited.start, cited.last, cited.role, en_first, en_last)
        ]
        kept, votes = _distinct(columns, aligner[cited.span[usable]])
        first, last, role, en_first, en_last = (column[kept] for column in columns)

        marks = pa.array(list(map(pivot_mark, Role)), pa.large_string())
        line = line[usable[kept]]
        is_lexical = (words.role >= Role.NOUN) & (words.neighbour != WordClass.SURU)
        content_after, content_before = trimmed(last + 1, first, is_lexical)
        rows = {
            "spelling": _joined(
                spell(ja, np.stack([first, last], 1), ja_spelling), cited.ending.take(usable[kept])
            ),
            "en": _joined(
                marks.take(role), spell(en, np.stack([en_first, en_last + 1], 1), en_spelling)
            ),
            "votes": votes.astype(np.int32),
            "role": role,
            "words": (last - first + 1).astype(np.int8),
            "is_name": (count_in(words.is_name, first, last) > 0).astype(np.int8),
            "is_ordinary": (
                count_in(~english.is_ordinary[en.values], en_first, en_last) == 0
            ).astype(np.int8),
            "before": before[first],
            "after": after[last],
            "word_before": _word_at(ja, content_before, line),
            "word_after": _word_at(ja, content_after, line),
            "sentence": line + batches.start * ROWS_IN_A_BATCH,
            "unfitness": np.abs(ja.lengths[line] - _BEST_EXAMPLE_WORDS)
            + np.abs(en.lengths[line] - _BEST_EXAMPLE_WORDS),
        }
        write_part(pa.table(rows), self.output, number)
        return {"extracted": extracted, "in dictionary forms": len(kept)}


def write_tight_pairs(
    folder: Path,
    sentences: Path,
    lemmas: Path,
    links: list[Path],
    max_length: int,
    suffixes: str,
    engine: Engine,
) -> Counts:
    task = TightExtraction(sentences, lemmas, links, max_length, suffixes, folder / ROWS)
    return run_extraction(task, sentences, engine, in_python=True)
