"""The grammar of a batch of Japanese sentences as arrays, and dictionary forms of their spans."""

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
from taiyaku.phrases.arrays import count_in, trimmed

_KATAKANA = re.compile("[ァ-ヺー]+")
_NOTHING = Tag("", "記号", "", "", "", "")
_Kind = str | tuple[str, Tag, Tag]
"""A word in its sentence: the tagger's line, or else the word with its first and last tags."""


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


@lru_cache(maxsize=200_000)
def _describe(kind: _Kind) -> tuple[str, tuple[int, ...]]:
    """A word's dictionary form, and its other values in the order of `Words`."""
    if isinstance(kind, str):
        tag = tag_of(kind)
        kind = tag.text, tag, tag
    word, first, last = kind
    role = role_of(last)
    if role < Role.PREFIX <= role_of(first):
        role = Role.ADVERB
    lemma = word.removesuffix(last.text) + lemma_of(last) if role >= Role.ADJECTIVE else word
    is_katakana = bool(_KATAKANA.fullmatch(word))
    return lemma, (
        role,
        word_class(last),
        is_bound(first) or role_of(first) < Role.PREFIX,
        last.subpos == "固有名詞",
        last.subpos == "形容動詞語幹" or last.text == "的",
        last.form == "連用テ接続",
        last.subpos == "代名詞",
        is_katakana,
        is_katakana and len(word) <= 2,
        word in NEGATIVE_PREFIXES,
        (first.pos, first.subpos) == ("名詞", "非自立") and len(word) > 1,
    )


def _kinds(sentence: list[str]) -> Sequence[_Kind]:
    lines = tag_lines(" ".join(sentence))
    if len(lines) == len(sentence) and all(map(str.startswith, lines, sentence)):
        return lines
    grouped = (tags or [_NOTHING] for tags in tag_words(sentence))
    return [(word, tags[0], tags[-1]) for word, tags in zip(sentence, grouped, strict=True)]


def analyse(sentences: Ragged, vocabulary: Sequence[str]) -> tuple[Words, list[str]]:
    """The words' grammar in their sentences, and the list of dictionary forms."""
    seen: defaultdict[_Kind, int] = defaultdict(count().__next__)
    lines = (_kinds([vocabulary[n] for n in line]) for line in sentences.lists())
    numbers = np.fromiter(map(seen.__getitem__, chain.from_iterable(lines)), np.int64)
    described = list(map(_describe, seen))
    table = np.array([values for _, values in described], np.int8)
    columns = table.reshape(-1, len(Words._fields) - 1)[numbers].T
    words = Words(numbers, *columns[:2], *columns[2:].astype(bool))
    return words, [lemma for lemma, _ in described]


def neighbours(words: Words, sentences: Ragged) -> tuple[np.ndarray, np.ndarray]:
    """The kind of word before each word, and after it."""
    is_first = np.isin(np.arange(len(words.neighbour)), sentences.offsets)
    before = np.where(is_first, WordClass.EDGE, np.roll(words.neighbour, 1))
    after = np.roll(np.where(is_first, WordClass.EDGE, words.neighbour), -1)
    return before.astype(np.int8), after.astype(np.int8)


def is_negated(words: Words, last: np.ndarray) -> np.ndarray:
    """Whether a negation follows each word `last`, with only particles and auxiliaries between."""
    following, _ = trimmed(last + 1, last + 1, words.role != Role.FUNCTION)
    return np.append(words.role, Role.FUNCTION)[following] == Role.NEGATION


def _is_whole(
    first: np.ndarray, last: np.ndarray, end: np.ndarray, words: Words, following: np.ndarray
) -> np.ndarray:
    """Whether the words from `first` to `last` can stand without the rest of the span to `end`."""
    is_cut = words.is_bound[first] | (words.role[last] == Role.PREFIX)
    # Whether each word is one loanword with the next, as スマ is with ホ.
    goes_on = words.is_katakana & np.roll(words.is_katakana, -1) & (following != WordClass.EDGE)
    goes_on &= words.is_scrap | np.roll(words.is_scrap, -1)
    is_cut |= goes_on[last] | goes_on[first - 1]
    is_cut |= count_in(words.role == Role.NEGATION, last, end - 1) > 0
    # Without its negation, an expression such as しなければならない is not Japanese.
    is_cut |= is_negated(words, last) & (count_in(words.role < Role.PREFIX, first, last) > 0)
    return ~is_cut


def citations(
    start: np.ndarray, end: np.ndarray, words: Words, following: np.ndarray
) -> np.ndarray:
    """The dictionary forms of spans, without the particles and auxiliaries at their edges.

    The result is `[C, 4]`: the span's number, the form's first and last word, and its role. A span
    that is negated, begins with a suffix, ends with a prefix or cuts a loanword has none. Some have
    several: 建設された counts for 建設 and 建設する, and 静かに for 静か, 静かな and 静かに.
    """
    first, last = trimmed(start, end, words.role >= Role.PREFIX)
    span = np.flatnonzero(first <= last)
    span = span[_is_whole(first[span], last[span], end[span], words, following)]
    first = first[span]
    last = last[span]
    role = words.role[last]

    # A noun before する is also a verb, which ends at that する.
    ends_in_suru = (first < last) & (words.neighbour[last] == WordClass.SURU)
    noun = last - (ends_in_suru & (words.role[last - 1] == Role.NOUN))
    is_noun = words.role[noun] == Role.NOUN
    after = following[noun]
    verb = noun + (is_noun & (after == WordClass.SURU))
    is_verb = words.role[verb] == Role.VERB
    verb += is_verb & (following[verb] == WordClass.CAUSATIVE)
    is_inflected = words.takes_na[noun] & np.isin(after, (WordClass.NI, WordClass.COPULA))
    is_na = is_noun & ((after == WordClass.NA) | is_inflected)
    is_ku = words.is_adverbial[last] & (role == Role.ADJECTIVE) & (following[last] != WordClass.TE)

    forms = (
        (is_noun, noun, Role.NOUN),
        (is_verb, verb, Role.VERB),
        (is_na, noun, Role.ADJECTIVE),
        (is_na & (after == WordClass.NI), noun, Role.ADVERB),
        (is_ku | (role == Role.ADVERB), last, Role.ADVERB),
        (np.isin(role, (Role.ADJECTIVE, Role.ADNOMINAL)), last, Role.ADJECTIVE),
    )
    cited = np.concatenate(
        [np.c_[span, first, head, np.full_like(span, kind)][chosen] for chosen, head, kind in forms]
    )
    return np.concatenate([cited, _expressions(cited, words, following)])


def _expressions(cited: np.ndarray, words: Words, following: np.ndarray) -> np.ndarray:
    """Aligners link only the できる of ことができる, so that is also cited from its noun on."""
    span, first, last, role = cited.T
    noun = np.maximum(first - 2, 0)
    has_particle = (following[noun] >= WordClass.WO) & (following[noun] <= WordClass.DE)
    is_expression = (role >= Role.ADJECTIVE) & (first == last) & (first >= 2)
    is_expression &= words.is_formal_noun[noun] & has_particle & ~is_negated(words, last)
    is_expression &= following[noun + has_particle] != WordClass.EDGE
    return np.c_[span, noun, last, role][is_expression]


def endings(last: np.ndarray, role: np.ndarray, words: Words, lemmas: list[str]) -> pa.Array:
    """The text of each citation's `last` word, in the form that its `role` asks for."""
    forms = {
        (Role.NOUN, Role.ADJECTIVE): lambda lemma: lemma + "な",
        (Role.NOUN, Role.ADVERB): lambda lemma: lemma + "に",
        (Role.ADJECTIVE, Role.ADVERB): lambda lemma: lemma[:-1] + "く",
    }
    columns = words.lemma[last], words.role[last], role
    # A lemma's number also fixes the role that it had.
    _, firsts, kinds = np.unique(
        columns[0] * len(Role) + role, return_index=True, return_inverse=True
    )
    rows = np.column_stack(columns)[firsts].tolist()
    texts = [forms.get((was, cited), str)(lemmas[n]) for n, was, cited in rows]
    return pa.array(texts, pa.string()).take(kinds)
