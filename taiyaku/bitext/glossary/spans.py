"""The English spans that may translate each term, and the chance of each."""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from itertools import chain
from typing import NamedTuple

import numpy as np
from numba import njit

from taiyaku.bitext.glossary.terms import Terms
from taiyaku.corpora.parallel.indexed import Ragged
from taiyaku.language.characters import JAPANESE
from taiyaku.language.lemmas import english_lemma
from taiyaku.language.word_kinds import FUNCTION, HELPER, MARK, word_kinds
from taiyaku.phrases.links import link_places
from taiyaku.shipped.linear import Features, LinearModel, check_features

_LONGEST = 9
_MOST_UNLINKED_AT_AN_EDGE = 3
Kind = IntEnum(
    "Kind",
    "STOP OPENING CLOSING QUOTE JOINER ARTICLE OF GRAMMAR NUMBER CAPITAL UPPER FOREIGN PAST PLURAL ORDINARY",
    start=0,
)
"""No span holds a kind before `JOINER`, and none begins or ends with one before `NUMBER`."""
_GRAMMAR = {HELPER: Kind.ARTICLE, FUNCTION: Kind.GRAMMAR, MARK: Kind.STOP}
_MARKS = {"([": Kind.OPENING, ")]": Kind.CLOSING, "\"'“”‘’": Kind.QUOTE, "-&/": Kind.JOINER}
_NAMED = {"of": Kind.OF, "no": Kind.OF} | {
    mark: kind for marks, kind in _MARKS.items() for mark in marks
}


def _kind(written: str, grammar: str) -> Kind:
    if written.lower() in _NAMED:
        return _NAMED[written.lower()]
    if written[:1] in "<{%$&" or not written.isprintable() or JAPANESE.search(written):
        return Kind.STOP
    # US and IT are names.
    if written.isupper() and len(written) > 1:
        return Kind.UPPER
    if grammar in _GRAMMAR:
        return _GRAMMAR[grammar]
    if written[0].isdigit() or written[0].isupper():
        return Kind.NUMBER if written[0].isdigit() else Kind.CAPITAL
    lemma, is_ordinary = english_lemma(written)
    if lemma != written and written.endswith(("ed", "s")):
        return Kind.PAST if written.endswith("ed") else Kind.PLURAL
    return Kind.ORDINARY if is_ordinary else Kind.FOREIGN


def english_kinds(pieces: Sequence[str]) -> np.ndarray:
    words = [piece.strip(" ") for piece in pieces]
    return np.array(list(map(_kind, words, word_kinds(words, japanese=False))), np.int8)


class Spans(NamedTuple):
    """The English words from `first` to `last`, for the term with the number `term`. A term's spans
    stand together.

    Attributes:
        own: How many of its content words are linked to the term.
        taken: How many are linked only to other words.
        free: How many have no link.
        missed: How many content words outside it are linked to the term.
        covered: How many of the term's words have a link into it.
        states: `[N, 4]` for the word before it, its first, its last and the one after it: 2 if that
            is linked to the term, 1 if only to other words, and else 0.
    """

    term: np.ndarray
    first: np.ndarray
    last: np.ndarray
    own: np.ndarray
    taken: np.ndarray
    free: np.ndarray
    missed: np.ndarray
    covered: np.ndarray
    states: np.ndarray


def _linked_words(ja: Ragged, en: Ragged, links: Ragged) -> tuple[Ragged, np.ndarray]:
    """The English words that each Japanese word is linked to, and whether each English word has a
    link.
    """
    i, j = link_places(ja, en, links)
    targets = Ragged.with_lengths(
        j[np.argsort(i, kind="stable")], np.bincount(i, minlength=len(ja.values))
    )
    return targets, np.bincount(j, minlength=len(en.values)) > 0


@njit(cache=True, nogil=True)
def _spans(
    bounds: np.ndarray, targets: Ragged, has_link: np.ndarray, kinds: np.ndarray
) -> np.ndarray:
    """`[N, 12]`, the columns of `Spans`.

    `bounds` has each term's first and last word, and its English's range.
    """
    rows = np.empty((16 * len(bounds), 12), np.int32)
    count = 0
    # For each English word, a bit for each of the term's words that it is linked to.
    bits = np.zeros(len(kinds), np.int32)
    for term in range(len(bounds)):
        first, last, start, end = bounds[term]
        low = end
        high = start
        total = 0
        for word in range(first, last + 1):
            for j in targets.values[targets.offsets[word] : targets.offsets[word + 1]]:
                if kinds[j] >= Kind.NUMBER:
                    low = min(low, j)
                    high = max(high, j)
                    total = total + (bits[j] == 0)
                    bits[j] |= 1 << (word - first)
        for a in range(max(start, low - _MOST_UNLINKED_AT_AN_EDGE), high + 1 if total else 0):
            own = taken = free = seen = since = 0
            for b in range(a, min(end, a + _LONGEST) if kinds[a] >= Kind.NUMBER else a):
                since = 0 if bits[b] else since + 1
                if kinds[b] < Kind.JOINER or (not own and since > _MOST_UNLINKED_AT_AN_EDGE):
                    break
                if kinds[b] < Kind.NUMBER:
                    continue
                own = own + (bits[b] != 0)
                seen = seen | bits[b]
                taken = taken + (has_link[b] and not bits[b])
                free = free + (not has_link[b])
                if not own or since > _MOST_UNLINKED_AT_AN_EDGE or taken > 1 or 2 * own < total - 1:
                    continue
                if count == len(rows):
                    rows = np.concatenate((rows, rows))
                covered = 0
                for place in range(last + 1 - first):
                    covered += seen >> place & 1
                for column, value in enumerate(
                    (term, a, b, own, taken, free, total - own, covered)
                ):
                    rows[count, column] = value
                for column, j in enumerate((a - 1, a, b, b + 1), 8):
                    rows[count, column] = (2 if bits[j] else has_link[j]) if start <= j < end else 0
                count += 1
        bits[low : high + 1] = 0
    return rows[:count]


def find_spans(terms: Terms, ja: Ragged, en: Ragged, links: Ragged, kinds: np.ndarray) -> Spans:
    """Those that hold about half of the term's links or more, and at most one content word that is
    another's.
    """
    line = np.searchsorted(ja.offsets, terms.first, side="right") - 1
    bounds = np.stack([terms.first, terms.last, en.offsets[line], en.offsets[line + 1]], 1)
    rows = _spans(bounds, *_linked_words(ja, en, links), kinds)
    term, first, last, own, taken, free, missed, covered = np.ascontiguousarray(rows[:, :8].T)
    return Spans(term, first, last, own, taken, free, missed, covered, rows[:, 8:])


class Evidence(NamedTuple):
    """What is known of spans.

    Attributes:
        numbers: Features with a value for each span.
        choices: For each question, the names of its answers, and each span's answer. Every answer
            has a weight.
    """

    numbers: Features
    choices: Mapping[str, tuple[Sequence[str], np.ndarray]]

    @property
    def answers(self) -> dict[str, list[str]]:
        """The names of each question's features."""
        return {
            question: [f"{question}: {one}" for one in own]
            for question, (own, _) in self.choices.items()
        }

    def logits(self, model: LinearModel) -> np.ndarray:
        answers = self.answers
        check_features(model.weights, [*self.numbers, *chain(*answers.values())])
        total = model.part(self.numbers.__contains__).logits(self.numbers)
        for question, (_, given) in self.choices.items():
            total += np.array([model.weights[name] for name in answers[question]])[given]
        return total


_KIND_NAMES = [kind.name.lower() for kind in Kind]
_STATES = "unlinked", "another's", "the term's"


def _both(
    first: Sequence[str], a: np.ndarray, second: Sequence[str], b: np.ndarray
) -> tuple[list[str], np.ndarray]:
    return [f"{x}, {y}" for x in first for y in second], a.astype(np.int16) * len(second) + b


def weigh(
    spans: Spans,
    terms: Terms,
    en: Ragged,
    kinds: np.ndarray,
    ja_ends: np.ndarray,
    en_ends: np.ndarray,
) -> Evidence:
    """`ja_ends` and `en_ends` count the characters before each word of the batch, and before its
    end.
    """
    before = np.roll(kinds, 1)
    after = np.roll(kinds, -1)
    filled = en.lengths > 0
    before[en.offsets[:-1][filled]] = after[en.offsets[1:][filled] - 1] = Kind.STOP
    first = spans.first
    last = spans.last
    term = spans.term
    words = (terms.last - terms.first + 1 - terms.joined)[term]
    size = last - first + 1
    characters = np.log(ja_ends[terms.last + 1] - ja_ends[terms.first])[term]
    ratio = np.log(en_ends[last + 1] - en_ends[first]) - characters - 1.5
    numbers = {
        "any": np.ones(len(term), np.int8),
        "own words": spans.own,
        "another's words": spans.taken,
        "unlinked words": spans.free,
        "function words": size - spans.own - spans.taken - spans.free,
        "missed words": spans.missed,
        "misses any": spans.missed > 0,
        "share of the term covered": spans.covered / words,
        "covers the term": spans.covered >= words,
        "more words than the term": np.maximum(size - words, 0),
        "fewer words than the term": np.maximum(words - size, 0),
        "log ratio of characters": ratio,
        "its square": ratio**2,
        "term joined": terms.joined[term],
        "term is a verb": terms.is_verb[term],
        "term is one character": characters == 0,
        "term is a name": terms.is_name[term],
    }
    choices = {"first and last": _both(_KIND_NAMES, kinds[first], _KIND_NAMES, kinds[last])}
    edges = (
        ("first", "before", kinds[first], before[first], 1, 0),
        ("last", "after", kinds[last], after[last], 2, 3),
    )
    inside = (~terms.opens + 2 * ~terms.closes)[term]
    places = ["whole", "end of a compound", "start of a compound", "within a compound"]
    choices["term"] = places, inside
    choices["name and last"] = _both(
        ("no name", "name"), terms.is_name[term], _KIND_NAMES, kinds[last]
    )
    for edge, side, inner, outer, own, other in edges:
        choices[f"{edge} and {side}"] = _both(_KIND_NAMES, inner, _KIND_NAMES, outer)
        choices[edge] = _both(_KIND_NAMES, inner, _STATES, spans.states[:, own])
        choices[side] = _both(_KIND_NAMES, outer, _STATES, spans.states[:, other])
        choices[f"term and {side}"] = _both(places, inside, _KIND_NAMES, outer)
    return Evidence(numbers, choices)


def chances(spans: Spans, logits: np.ndarray) -> np.ndarray:
    """A softmax over each term's spans and the choice of none, whose logit is 0."""
    odds = np.exp(logits)
    return odds / (1 + np.bincount(spans.term, odds)[spans.term])
