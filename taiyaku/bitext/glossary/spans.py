"""The English spans that may translate each term, and the evidence for each."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import product
from typing import NamedTuple

import numpy as np
from numba import njit

from taiyaku.bitext.glossary.terms import Terms
from taiyaku.corpora.parallel.indexed import Ragged
from taiyaku.language.characters import JAPANESE
from taiyaku.language.lemmas import english_lemma
from taiyaku.language.word_kinds import FUNCTION, HELPER, MARK, word_kinds
from taiyaku.phrases.links import link_places
from taiyaku.shipped.linear import Features, LinearModel, OneOf

_LONGEST = 9
_MOST_UNLINKED_AT_AN_EDGE = 3
Kind = IntEnum(
    "Kind",
    "STOP OPENING CLOSING QUOTE JOINER ARTICLE OF GRAMMAR "
    "NUMBER CAPITAL UPPER FOREIGN PAST PLURAL ORDINARY",
    start=0,
)
"""No span holds a kind before `JOINER`, and none begins or ends with one before `NUMBER`."""
_KIND_NAMES = [kind.name.lower() for kind in Kind]
_STATE_NAMES = "unlinked", "another's", "the term's"
_PLACE_NAMES = "whole", "end of a compound", "start of a compound", "within a compound"
_GRAMMAR = {HELPER: Kind.ARTICLE, FUNCTION: Kind.GRAMMAR, MARK: Kind.STOP}
_NAMED = {
    **dict.fromkeys(("of", "no"), Kind.OF),
    **dict.fromkeys("([", Kind.OPENING),
    **dict.fromkeys(")]", Kind.CLOSING),
    **dict.fromkeys("\"'“”‘’", Kind.QUOTE),
    **dict.fromkeys("-&/", Kind.JOINER),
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
    if written[0].isdigit():
        return Kind.NUMBER
    if written[0].isupper():
        return Kind.CAPITAL
    lemma, is_ordinary = english_lemma(written)
    if lemma != written and written.endswith(("ed", "s")):
        return Kind.PAST if written.endswith("ed") else Kind.PLURAL
    return Kind.ORDINARY if is_ordinary else Kind.FOREIGN


def english_kinds(pieces: Sequence[str]) -> np.ndarray:
    words = [piece.strip(" ") for piece in pieces]
    return np.array(list(map(_kind, words, word_kinds(words, japanese=False))), np.int8)


class Spans(NamedTuple):
    """N spans of English words. Those of one term stand together.

    Attributes:
        places: `[3, N]` the number of each one's term, its first word and its last.
    """

    places: np.ndarray
    numbers: Features
    choices: list[OneOf]

    def probabilities(self, model: LinearModel) -> np.ndarray:
        """`[N]` a softmax over each term's spans and the choice of none, whose logit is 0."""
        term = self.places[0]
        odds = np.exp(model.logits(self.numbers, *self.choices))
        return odds / (1 + np.bincount(term, odds)[term])


@njit(cache=True, nogil=True)
def _spans(
    bounds: np.ndarray, targets: Ragged, has_link: np.ndarray, kinds: np.ndarray
) -> np.ndarray:
    """`[N, 12]`, with the columns that `find_spans` names.

    `bounds` has each term's first and last word, and the range of its English sentence. `targets`
    has the English words that each Japanese word is linked to.
    """
    cells: list[int] = []
    # For each English word, a bit for each of the term's words that it is linked to.
    bits = np.zeros(len(kinds), np.int64)
    # And its place in `_STATE_NAMES`.
    state = has_link.astype(np.int64)
    for term, (first, last, start, end) in enumerate(bounds):
        low = end
        high = start
        total = 0
        for word in range(first, last + 1):
            for j in targets.values[targets.offsets[word] : targets.offsets[word + 1]]:
                if kinds[j] >= Kind.NUMBER:
                    low = min(low, j)
                    high = max(high, j)
                    total += bits[j] == 0
                    bits[j] |= 1 << (word - first)
                    state[j] = 2
        if not total:
            continue
        for a in range(max(start, low - _MOST_UNLINKED_AT_AN_EDGE), high + 1):
            if kinds[a] < Kind.NUMBER:
                continue
            linked = taken = free = seen = since = 0
            for b in range(a, min(end, a + _LONGEST)):
                since = 0 if bits[b] else since + 1
                is_far = since > _MOST_UNLINKED_AT_AN_EDGE
                if kinds[b] < Kind.JOINER or (is_far and not linked):
                    break
                if kinds[b] < Kind.NUMBER:
                    continue
                seen |= bits[b]
                if bits[b]:
                    linked += 1
                elif has_link[b]:
                    taken += 1
                else:
                    free += 1
                if is_far or taken > 1 or 2 * linked < max(total - 1, 1):
                    continue
                covered = 0
                for place in range(last + 1 - first):
                    covered += seen >> place & 1
                before = state[a - 1] if a > start else 0
                after = state[b + 1] if b + 1 < end else 0
                cells.extend((term, a, b, linked, taken, free, total - linked, covered))
                cells.extend((before, state[a], state[b], after))
        bits[low : high + 1] = 0
        state[low : high + 1] = has_link[low : high + 1]
    return np.array(cells, np.int32).reshape(-1, 12)


def _crossed(question: str, first: OneOf, second: OneOf) -> OneOf:
    """A feature for each way of answering both."""
    names = [f"{question}: {a}, {b}" for a, b in product(first.names, second.names)]
    return OneOf(names, first.chosen.astype(np.int16) * len(second.names) + second.chosen)


def find_spans(
    terms: Terms, ja: Ragged, en: Ragged, links: Ragged, kinds: np.ndarray, ends: list[np.ndarray]
) -> Spans:
    """Those with about half of a term's links or more, and at most one content word of another's.

    For each side, `ends` counts the characters before each word of the batch, and before its end.
    """
    i, j = link_places(ja, en, links)
    targets = Ragged.with_lengths(j[np.argsort(i)], np.bincount(i, minlength=len(ja.values)))
    has_link = np.bincount(j, minlength=len(kinds)) > 0
    line = ja.offsets.searchsorted(terms.first, "right")
    bounds = np.stack([terms.first, terms.last, en.offsets[line - 1], en.offsets[line]], 1)
    columns = _spans(bounds, targets, has_link, kinds).T.copy()
    # The content words that are linked to the term, only to others, or to none; those outside the
    # span that are linked to the term; and the term's words that have a link into the span.
    term, first, last, linked, taken, free, missed, covered, *states = columns
    words = (terms.last - terms.first + 1 - terms.joined)[term]
    characters = np.log(ends[0][terms.last + 1] - ends[0][terms.first])[term]
    ratio = np.log(ends[1][last + 1] - ends[1][first]) - characters - 1.5
    numbers = {
        "any": np.ones(len(term)),
        "the term's words": linked,
        "another's words": taken,
        "unlinked words": free,
        "function words": last + 1 - first - linked - taken - free,
        "missed words": missed,
        "misses any": missed > 0,
        "share of the term covered": covered / words,
        "covers the term": covered >= words,
        "log ratio of characters": ratio,
        "its square": ratio**2,
        "term joined": terms.joined[term],
        "term is a verb": terms.is_verb[term],
        "term is one character": characters == 0,
    }
    # A stop stands before each sentence, and after it.
    is_edge = np.isin(np.arange(len(kinds) + 1), en.offsets)
    before = OneOf(_KIND_NAMES, np.where(is_edge, Kind.STOP, np.append(0, kinds))[first])
    after = OneOf(_KIND_NAMES, np.where(is_edge, Kind.STOP, np.append(kinds, 0))[last + 1])
    opening = OneOf(_KIND_NAMES, kinds[first])
    closing = OneOf(_KIND_NAMES, kinds[last])
    place = OneOf(_PLACE_NAMES, (~terms.opens + 2 * ~terms.closes)[term])
    choices = [
        _crossed("first and last", opening, closing),
        _crossed("first and before", opening, before),
        _crossed("last and after", closing, after),
        _crossed("term and before", place, before),
        _crossed("term and after", place, after),
        _crossed("name and last", OneOf(("no name", "name"), terms.is_name[term]), closing),
    ]
    around = {"before": before, "first": opening, "last": closing, "after": after}
    for (word, kind), state in zip(around.items(), states, strict=True):
        choices.append(_crossed(word, kind, OneOf(_STATE_NAMES, state)))
    return Spans(columns[:3], numbers, choices)
