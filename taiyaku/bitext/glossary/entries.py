"""Choosing which of a term's translations to list, and which of them compete."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from taiyaku.language.lemmas import english_lemma
from taiyaku.phrases.engine import ROWS, read_batches

_USUAL_THRESHOLD = 0.2
_MANY_USES = 5
_LEAST_LATER_SCORE = 0.1
_ONLY_PLURAL = (
    "ics",
    "ss",
    "us",
    "is",
    "news",
    "goods",
    "ruins",
    "remains",
    "arts",
    "means",
    "series",
    "clothes",
    "affairs",
)
_LEAST_CLEAR_USES = 2
_LEAST_SHARE_OF_A_RIVAL = 0.1


@dataclass(frozen=True)
class Term:
    """A Japanese term with one of its translations.

    Attributes:
        ja: As the corpus writes it.
        en: In its citation form, and otherwise as the corpus most often writes it.
        score: From 0 to 1, the probability that a glossary's editor would give this very
            translation.
        count: How many uses of the term had this as their likeliest translation.
    """

    ja: str
    en: str
    score: float
    count: int


class Translation(NamedTuple):
    """`key` is the letters of its lemmas. `clear` counts the uses that had good links and stood
    outside a compound, and `line` is that of the best use."""

    term: Term
    key: str
    clear: int
    line: int


def _cited(en: str, has_lower: bool, is_verb: bool) -> str:
    """A plural becomes singular and a verb its base.

    Capitals go if the corpus also writes it without them.
    """
    en = en.lower() if has_lower and en.istitle() else en
    start, space, last = en.rpartition(" ")
    is_plural = last.endswith("s") and not last.endswith(_ONLY_PLURAL) and " of " not in en
    if last.islower() and (is_plural or (is_verb and not start and last.endswith(("ed", "ing")))):
        return start + space + english_lemma(last)[0]
    return en


def translations_by_term(stage: Path) -> Iterator[list[Translation]]:
    """From the last stage, in its order."""
    names = "ja", "en", "has_lower", "is_verb", "score", "count", "key", "clear", "line"
    batches = ([batch[name].to_pylist() for name in names] for batch in read_batches(stage / ROWS))
    for ja, rows in groupby(
        (row for batch in batches for row in zip(*batch, strict=True)), itemgetter(0)
    ):
        yield [
            Translation(Term(ja, _cited(*row[1:4]), round(row[4], 4), row[5]), *row[6:])
            for row in rows
        ]


def japanese_rivals(terms: Iterable[list[Translation]]) -> Iterator[list[Translation]]:
    """For each English term, the Japanese terms that are each in real use for it, if there are
    several.

    One that is a part of another is no rival. One that differs only in the long mark, as クエリ and
    クエリー do, is a rival however rare it is.
    """
    by_english: dict[str, list[Translation]] = defaultdict(list)
    for best, *_ in terms:
        by_english[best.key].append(best)
    for candidates in by_english.values():
        found: list[Translation] = []
        for own in sorted(candidates, key=lambda own: -own.term.count):
            ja = own.term.ja
            others = [other.term.ja for other in found]
            least = _LEAST_SHARE_OF_A_RIVAL * found[0].term.count if found else 0
            in_use = (
                own.clear >= _LEAST_CLEAR_USES
                and own.term.score >= _LEAST_LATER_SCORE
                and own.term.count >= least
            )
            is_respelt = any(ja.replace("ー", "") == other.replace("ー", "") for other in others)
            if is_respelt or (in_use and not any(ja in other or other in ja for other in others)):
                found.append(own)
        yield from [found] * (len(found) > 1)


def rivals(translations: list[Translation]) -> list[Translation]:
    """The different translations that are each in real use, or none if there is only one.

    One that holds a better one, or is a part of it, is no rival: that is usually a matter of where
    the links ended.
    """
    least = _LEAST_SHARE_OF_A_RIVAL * max(own.term.count for own in translations)
    found: list[Translation] = []
    for own in translations:
        in_use = own.clear >= _LEAST_CLEAR_USES and own.term.count >= least
        if in_use and not any(own.key in other.key or other.key in own.key for other in found):
            found.append(own)
    return found if len(found) > 1 else []


def listed(translations: list[Translation], top: int, threshold: float | None) -> list[Translation]:
    """The best translation, and the others that are likely or are its rivals. None if the best is
    below `threshold`.

    Without a threshold, a common noun that most of many uses agree on is kept too.
    """
    best, *others = translations
    competing = rivals(translations)
    kept = [
        best,
        *(own for own in others if own.term.score >= _LEAST_LATER_SCORE or own in competing),
    ]
    is_agreed = (
        best.term.count >= max(_MANY_USES, sum(own.term.count for own in others))
        and best.term.en.islower()
    )
    passes = best.term.score >= (_USUAL_THRESHOLD if threshold is None else threshold)
    return kept[:top] if passes or (threshold is None and is_agreed) else []
