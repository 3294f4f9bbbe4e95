"""The default recipe's phrases: those that begin and end on a link, in their dictionary forms."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from taiyaku.corpora.parallel.indexed import Ragged
from taiyaku.language.characters import compose_kana
from taiyaku.language.word_kinds import Role, WordClass
from taiyaku.phrases.arrays import count_in, trimmed
from taiyaku.phrases.engine import ROWS, Counts, Engine, write_part
from taiyaku.phrases.english_lemmas import is_content
from taiyaku.phrases.extraction import consistent_spans, run_extraction
from taiyaku.phrases.filters import passes_symbol_filter, word_classes
from taiyaku.phrases.grammar import Words, analyse, citations, endings, is_negated, neighbours
from taiyaku.phrases.links import link_places, read_stage_links
from taiyaku.phrases.sentences import ROWS_IN_A_BATCH, read_task_sides, read_words, task_batches
from taiyaku.phrases.spelling import Spelling, spell

SIGHTINGS = pa.schema(
    {
        "spelling": pa.string(),  # The phrase in its dictionary form.
        "en": pa.string(),  # Its pivot, after a `pivot_mark`.
        "votes": pa.int8(),  # How many aligners gave the pair.
        "role": pa.int8(),
        "is_name": pa.bool_(),
        **dict.fromkeys(("before", "after"), pa.int8()),  # The kinds of word beside it.
        **dict.fromkeys(("word_before", "word_after"), pa.int32()),  # The nearest content words.
        **dict.fromkeys(("sentence", "unfitness"), pa.int64()),  # How bad that is as an example.
    }
)
_BEST_EXAMPLE_WORDS = 14
_PARTICLES = {
    "イン": "in",
    "アウト": "out",
    "オン": "on",
    "オフ": "off",
    "アップ": "up",
    "ダウン": "down",
    "バイ": "by",
}
_ENGLISH_NEGATION = re.compile(
    "not|no|never|cannot|none|nor|neither|nothing|nobody|without|n?['’]t"
)


def particle_of(word: str) -> str | None:
    """The English particle that a loanword ends in: ログイン is "log in", and not a "log"."""
    return next((particle for kana, particle in _PARTICLES.items() if word.endswith(kana)), None)


def pivot_mark(role: Role) -> str:
    """A pivot's first letter, so that only phrases that can take one another's forms meet."""
    return {Role.VERB: "v", Role.ADJECTIVE: "a"}.get(role, "n")


def _votes(rows: np.ndarray) -> np.ndarray:
    """The distinct `rows`, whose last column turns from an aligner into a count of aligners."""
    *keys, aligner = names = list(map(str, range(rows.shape[1])))
    groups = pa.table(list(rows.T), names).group_by(keys, use_threads=False)
    return np.column_stack(groups.aggregate([(aligner, "count_distinct")]).columns)


def _word_at(sentences: Ragged, places: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """-1 for a place outside its line."""
    inside = (places >= sentences.offsets[lines]) & (places < sentences.offsets[lines + 1])
    return np.where(inside, sentences.values.take(places, mode="clip"), -1)


def _joined(*texts: pa.Array) -> pa.Array:
    strings = (text.cast(pa.string()) for text in texts)
    return pc.binary_join_element_wise(*strings, "", null_handling="replace")


class _Vocabularies:
    """What extraction needs to know of each Japanese word, and of each English one."""

    def __init__(self, sentences: Path, lemmas: Path, suffixes: set[str]) -> None:
        self.ja = list(map(compose_kana, read_words(sentences, "ja")))
        self.ja_spelling = Spelling.of(self.ja, "ja")
        self.classes = word_classes(self.ja)
        self.is_suffix = np.array([word in suffixes for word in self.ja])
        self.particles = np.array(list(map(particle_of, self.ja)), object)
        en = read_words(lemmas, "en")
        self.en_spelling = Spelling.of(en, "en")
        self.lemmas = np.array([*en, ""], object)  # The last is for word -1.
        self.is_content = np.array(list(map(is_content, en)))
        self.is_negation = np.array(
            list(map(_ENGLISH_NEGATION.fullmatch, read_words(sentences, "en"))), bool
        )

    def pairs(
        self, ja: Ragged, en: Ragged, words: Words, after: np.ndarray, spans: np.ndarray
    ) -> np.ndarray:
        """The phrase pairs of `spans` `[N, 5]`, whose last column is the aligner.

        The result is `[R, 6]`: the first and last Japanese word, the role, the first and last
        English word, and the aligner.
        """
        span, first, last, role = citations(spans[:, 0], spans[:, 1], words, after).T
        en_start, en_end, aligner = spans[span, 2:].T
        en_first, en_last = trimmed(en_start, en_end, self.is_content[en.values])
        has_english = en_first <= en_last
        line: np.ndarray = np.digitize(first, ja.offsets) - 1
        noun = np.maximum(last - (role == Role.VERB), first)
        en_last += self.particles[ja.values[noun]] == self.lemmas[_word_at(en, en_last + 1, line)]

        # 足りない is "lack", and that makes "lack" no translation of 足りる.
        is_denied = is_negated(words, last) | words.is_negative_prefix[first - 1]
        negations = count_in(self.is_negation[en.values], en.offsets[:-1], en.offsets[1:] - 1)
        is_reversed = is_denied & (negations[line] == 0)
        is_japanese = passes_symbol_filter(self.classes[ja.values], first, last)
        pairs = np.column_stack([first, last, role, en_first, en_last, aligner])
        return pairs[has_english & is_japanese & ~is_reversed]


@dataclass
class TightExtraction:
    """A task that writes a row of `SIGHTINGS` to `output` for each use of a phrase with a pivot."""

    sentences: Path
    lemmas: Path
    links: list[Path]
    max_length: int
    suffixes: str
    output: Path

    @cached_property
    def _known(self) -> _Vocabularies:
        return _Vocabularies(self.sentences, self.lemmas, set(self.suffixes))

    def __call__(self, number: int) -> dict[str, int]:
        known = self._known
        batches = task_batches(number)
        ja, en = read_task_sides(self.sentences, number)
        words, lemmas = analyse(ja, known.ja)
        before, after = neighbours(words, ja)
        before_suffix = (after == WordClass.SUFFIX) & np.roll(known.is_suffix[ja.values], -1)

        extracted = []
        takes_suffix = []
        for aligner, stage in enumerate(self.links):
            i, j = link_places(ja, en, read_stage_links(stage, batches))
            spans = consistent_spans(ja, en, i, j, self.max_length, tight=True)
            extracted.append(np.insert(spans, 4, aligner, axis=1))
            # A suffix without an English content word of its own stays with its phrase.
            translated = i[known.is_content[en.values[j]]]
            takes_suffix.append(before_suffix[spans[:, 1] - 1] & ~np.isin(spans[:, 1], translated))
        spans = np.concatenate(extracted)
        distinct = len(_votes(spans))
        spans[:, 1] += np.concatenate(takes_suffix)
        pairs = known.pairs(ja, en, words, after, spans)
        first, last, role, en_first, en_last, votes = _votes(pairs).T

        line: np.ndarray = np.digitize(first, ja.offsets) - 1
        stems = spell(ja, np.c_[first, last], known.ja_spelling)
        pivots = spell(en, np.c_[en_first, en_last + 1], known.en_spelling)
        is_lexical = (words.role >= Role.NOUN) & (words.neighbour != WordClass.SURU)
        content_after, content_before = trimmed(last + 1, first, is_lexical)
        rows = {
            "spelling": _joined(stems, endings(last, role, words, lemmas)),
            "en": _joined(pa.array(map(pivot_mark, Role)).take(role), pivots),
            "votes": votes,
            "role": role,
            "is_name": count_in(words.is_name, first, last) > 0,
            "before": before[first],
            "after": after[last],
            "word_before": _word_at(ja, content_before, line),
            "word_after": _word_at(ja, content_after, line),
            "sentence": line + batches.start * ROWS_IN_A_BATCH,
            "unfitness": sum(abs(side.lengths[line] - _BEST_EXAMPLE_WORDS) for side in (ja, en)),
        }
        write_part(pa.table(rows, schema=SIGHTINGS), self.output, number)
        return {"extracted": distinct, "in dictionary forms": len(votes)}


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
