"""Choosing which of a term's translations to list, and which of them compete."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from taiyaku.phrases.engine import ROWS, read_batches

_LEAST_LATER_SCORE = 0.1
_LEAST_CLEAR_USES, _LEAST_SHARE_OF_A_RIVAL = 2, 0.1


@dataclass(frozen=True)
class Term:
    """A Japanese term with one of its translations.

    Attributes:
        ja: As the corpus writes it.
        en: In the case, inflection and hyphenation that the corpus uses most.
        score: From 0 to 1, the chance that a glossary's editor would give this very translation.
        count: How many uses of the term had this as their likeliest translation.
    """

    ja: str
    en: str
    score: float
    count: int


class Translation(NamedTuple):
    """`key` is the letters of its lemmas. `clear` counts the uses that had good links and stood outside a compound, and
    `line` is that of the best use."""

    term: Term
    key: str
    clear: int
    line: int


def translations_by_term(stage: Path) -> Iterator[list[Translation]]:
    """From the last stage, in its order."""
    names = "ja", "en", "score", "count", "key", "clear", "line"
    batches = ([batch[name].to_pylist() for name in names] for batch in read_batches(stage / ROWS))
    for _, rows in groupby((row for batch in batches for row in zip(*batch, strict=True)), itemgetter(0)):
        yield [Translation(Term(ja, en, round(score, 4), count), *rest) for ja, en, score, count, *rest in rows]


def rivals(translations: list[Translation]) -> list[Translation]:
    """The different translations that are each in real use, or none if there is only one.

    One that holds a better one, or is a part of it, is no rival: that is usually a matter of where the links ended.
    """
    least = _LEAST_SHARE_OF_A_RIVAL * max(own.term.count for own in translations)
    found: list[Translation] = []
    for own in translations:
        in_use = own.clear >= _LEAST_CLEAR_USES and own.term.count >= least
        if in_use and not any(own.key in other.key or other.key in own.key for other in found):
            found.append(own)
    return found if len(found) > 1 else []


def listed(translations: list[Translation], top: int, threshold: float) -> list[Term]:
    """The best translation, and the others that are likely or are its rivals. None if the best is below `threshold`."""
    best, *others = translations
    competing = rivals(translations)
    kept = [best, *(own for own in others if own.term.score >= _LEAST_LATER_SCORE or own in competing)]
    return [own.term for own in kept[:top]] if best.term.score >= threshold else []
