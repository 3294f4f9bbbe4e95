"""The grammar of a batch of Japanese sentences as arrays, and the dictionary forms of spans of
them.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, count
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from taiyaku.corpora.parallel.indexed import Ragged
from taiyaku.language.lemmas import lemma_of
from taiyaku.language.meanings import NEGATIVE_PREFIXES
from taiyaku.language.parts_of_speech import Tag, tag_lines, tag_of, tag_words
from taiyaku.language.word_kinds import Role, WordClass, is_bound, role_of, word_class

_KATAKANA = re.compile("[ァ-ヺー]+")
_NOTHING = Tag("", "記号", "", "", "", "")
_Kind = str | tuple[str, Tag, Tag]
"""A word in its sentence: the tagger's line, or else the word with the first and last tags that it
was split into.
"""


class Words(NamedTuple):
    """Each array has a value for each word of the batch.

    Attributes:
        lemma: The word's place in the list of dictionary forms.
        is_bound: Whether it is a suffix, or another word that cannot begin a phrase.
        takes_na: Whether it is the stem of an adjective in な.
        is_adverbial: Whether it is an adjective in く.
        is_scrap: Whether it is one or two katakana, such as a tagger cuts from a loanword that it
            does not know.
        is_formal_noun: Whether it is a noun such as こと or よう, with which a functional
            expression begins.
    """

    lemma: np.ndarray
    role: np.ndarray
    neighbour: np.ndarray
    is_bound: np.ndarray
    is_name: np.ndarray
    takes_na: np.ndarray
    is_adverbial: np.ndarray
    is_pronoun: np.ndarray
    is_katakana: np.ndarray
    is_scrap: np.ndarray
    is_negative_prefix: np.ndarray
    is_formal_noun: np.ndarray


class Citations(NamedTuple):
    """Dictionary forms of spans: the words from `start` to before `last`, and then the text
    `ending`.

    `span` is the number of the span that each comes from.
    """

    span: np.ndarray
    start: np.ndarray
    last: np.ndarray
    role: np.ndarray
    ending: pa.Array


@lru_cache(maxsize=200_000)
def _describe(kind: _Kind) -> tuple[str, tuple[int, ...]]:
    """A word's dictionary form, and its other values in `Words`."""
    word, first, last = (
        (tag_of(kind).text, tag_of(kind), tag_of(kind)) if isinstance(kind, str) else kind
    )
    role = role_of(last)
    if role < Role.PREFIX <= role_of(first):
        role = Role.ADVERB
    lemma = word.removesuffix(last.text) + lemma_of(last) if role >= Role.ADJECTIVE else word
    leans = is_bound(first) or role_of(first) < Role.PREFIX
    takes_na = last.subpos == "形容動詞語幹" or last.text == "的"
    flags = (
        leans,
        last.subpos == "固有名詞",
        takes_na,
        last.form == "連用テ接続",
        last.subpos == "代名詞",
    )
    is_katakana = bool(_KATAKANA.fullmatch(word))
    spelling = is_katakana, is_katakana and len(word) <= 2, word in NEGATIVE_PREFIXES
    is_formal_noun = (first.pos, first.subpos) == ("名詞", "非自立") and len(word) > 1
    return lemma, (role, word_class(last), *flags, *spelling, is_formal_noun)


def _kinds(sentence: list[str]) -> Sequence[_Kind]:
    lines = tag_lines(" ".join(sentence))
    if len(lines) == len(sentence) and all(map(str.startswith, lines, sentence)):
        return lines
    grouped = (own or [_NOTHING] for own in tag_words(sentence))
    return [(word, own[0], own[-1]) for word, own in zip(sentence, grouped, strict=True)]


def analyse(sentences: Ragged, vocabulary: Sequence[str]) -> tuple[Words, pa.Array]:
    """The words' grammar in their sentences, and the list of dictionary forms."""
    seen: defaultdict[_Kind, int] = defaultdict(count().__next__)
    lines = (_kinds([vocabulary[n] for n in line]) for line in sentences.lists())
    numbers = np.fromiter(map(seen.__getitem__, chain.from_iterable(lines)), np.int64)
    kinds = list(map(_describe, seen))
    role, neighbour, *flags = (
        np.array([values for _, values in kinds], np.int8)
        .reshape(-1, len(Words._fields) - 1)[numbers]
        .T
    )
    lemmas = pa.array([lemma for lemma, _ in kinds], pa.large_string())
    return Words(numbers, role, neighbour, *(flag.astype(bool) for flag in flags)), lemmas


def neighbours(words: Words, sentences: Ragged) -> tuple[np.ndarray, np.ndarray]:
    """The kind of word before each word, and after it."""
    before = np.roll(words.neighbour, 1)
    after = np.roll(words.neighbour, -1)
    filled = sentences.lengths > 0
    before[sentences.offsets[:-1][filled]] = after[sentences.offsets[1:][filled] - 1] = (
        WordClass.EDGE
    )
    return before, after


def trimmed(
    start: np.ndarray, end: np.ndarray, is_content: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The first and last content words of each span. The first is past the last if it has none."""
    places = np.concatenate([[-1], np.flatnonzero(is_content), [len(is_content)]])
    return places[np.searchsorted(places, start)], places[np.searchsorted(places, end) - 1]


def count_in(flags: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    totals = np.concatenate([[0], np.cumsum(flags)])
    return totals[last + 1] - totals[first]


def is_negated(words: Words, last: np.ndarray) -> np.ndarray:
    """Whether a negation follows each of the words `last`, with only particles and auxiliaries
    between.
    """
    following, _ = trimmed(last + 1, last + 1, words.role != Role.FUNCTION)
    return np.append(words.role, Role.FUNCTION)[following] == Role.NEGATION


def _goes_on(words: Words, following: np.ndarray) -> np.ndarray:
    """Whether each word is one loanword with the next, as スマ is with ホ."""
    both_katakana = (
        words.is_katakana & np.roll(words.is_katakana, -1) & (following != WordClass.EDGE)
    )
    return both_katakana & (words.is_scrap | np.roll(words.is_scrap, -1))


def citations(
    start: np.ndarray, end: np.ndarray, words: Words, lemmas: pa.Array, following: np.ndarray
) -> Citations:
    """The dictionary forms of spans, without the particles and auxiliaries at their edges.

    A span that is negated, begins with a suffix, ends with a prefix or cuts a loanword has none.
    Some have two: 建設された counts for 建設 and 建設する, and 静かに for 静か, 静かな and 静かに.
    """
    first, last = trimmed(start, end, words.role >= Role.PREFIX)
    span = np.flatnonzero(first <= last)
    first = first[span]
    last = last[span]
    negations = np.cumsum(words.role == Role.NEGATION)
    whole = (
        ~words.is_bound[first]
        & (words.role[last] != Role.PREFIX)
        & (negations[end[span] - 1] == negations[last])
    )
    goes_on = _goes_on(words, following)
    whole &= ~goes_on[last] & ~goes_on[first - 1]
    # Without its negation, an expression such as しなければならない or てはいけない is not
    # Japanese.
    whole &= ~(is_negated(words, last) & (count_in(words.role < Role.PREFIX, first, last) > 0))
    span = span[whole]
    first = first[whole]
    last = last[whole]

    # A noun before する is also a verb, which ends at that する.
    noun = last - (
        (first < last)
        & (words.neighbour[last] == WordClass.SURU)
        & (words.role[last - 1] == Role.NOUN)
    )
    is_noun = words.role[noun] == Role.NOUN
    verb = noun + (is_noun & (following[noun] == WordClass.SURU))
    is_verb = words.role[verb] == Role.VERB
    verb += is_verb & (following[verb] == WordClass.CAUSATIVE)
    before_na, before_ni = (following[noun] == kind for kind in (WordClass.NA, WordClass.NI))
    is_na = is_noun & (
        before_na
        | words.takes_na[noun] & np.isin(following[noun], (WordClass.NI, WordClass.COPULA))
    )
    is_adverb = (
        words.is_adverbial[last]
        & (words.role[last] == Role.ADJECTIVE)
        & (following[last] != WordClass.TE)
    )

    def cite(
        chosen: np.ndarray, head: np.ndarray, role: Role, cut: int = 0, kana: str = ""
    ) -> tuple:
        head = head[chosen]
        text = [
            lemma[: len(lemma) - cut] + kana for lemma in lemmas.take(words.lemma[head]).to_pylist()
        ]
        return span[chosen], first[chosen], head, np.full(len(head), role, np.int8), text

    found = [
        cite(is_noun, noun, Role.NOUN),
        cite(is_verb, verb, Role.VERB),
        cite(is_na, noun, Role.ADJECTIVE, kana="な"),
        cite(is_na & before_ni, noun, Role.ADVERB, kana="に"),
        cite(is_adverb, last, Role.ADVERB, cut=1, kana="く"),
        cite(words.role[last] == Role.ADVERB, last, Role.ADVERB),
        cite(np.isin(words.role[last], (Role.ADJECTIVE, Role.ADNOMINAL)), last, Role.ADJECTIVE),
    ]
    *arrays, texts = zip(*found, strict=True)
    endings = pa.array([text for own in texts for text in own], pa.large_string())
    span, first, last, role = map(np.concatenate, arrays)
    return _with_expressions(Citations(span, first, last, role, endings), words, following)


def _with_expressions(cited: Citations, words: Words, following: np.ndarray) -> Citations:
    """Aligners link only the できる of ことができる, so such a predicate is also cited with the
    words before it.
    """
    noun = np.maximum(cited.start - 2, 0)
    has_particle = (following[noun] >= WordClass.WO) & (following[noun] <= WordClass.DE)
    is_lone_predicate = (
        (cited.role >= Role.ADJECTIVE) & (cited.start == cited.last) & (cited.start >= 2)
    )
    is_expression = (
        is_lone_predicate
        & words.is_formal_noun[noun]
        & has_particle
        & ~is_negated(words, cited.last)
    )
    is_expression &= following[noun + has_particle] != WordClass.EDGE
    rows = np.concatenate([np.arange(len(noun)), np.flatnonzero(is_expression)])
    start = np.concatenate([cited.start, noun[is_expression]])
    return Citations(
        cited.span[rows], start, cited.last[rows], cited.role[rows], cited.ending.take(rows)
    )
