"""Choosing which of a term's translations to list, and which of them compete."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from taiyaku.language.lemmas import english_lemma
from taiyaku.phrases.engine import ROWS, read_batches

_USUAL_THRESHOLD = 0.2
_MANY_USES = 5
_LEAST_LATER_SCORE = 0.1
_ONLY_PLURAL = re.compile(
    "(ics|ss|us|is|news|goods|ruins|remains|arts|means|series|clothes|affairs)$"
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


@dataclass(frozen=True)
class Translation(Term):
    """A `Term` with what the choice among translations needs.

    Attributes:
        key: The letters of its lemmas.
        clear: How many of its uses had good links and stood outside a compound.
        line: That of its best use.
    """

    key: str
    clear: int
    line: int

    def is_in_use(self, most: int) -> bool:
        """Beside a rival that has `most` uses."""
        return self.clear >= _LEAST_CLEAR_USES and self.count >= _LEAST_SHARE_OF_A_RIVAL * most


def _cited(en: str, has_lower: bool, is_verb: bool) -> str:
    """A plural becomes singular and a verb its base.

    Capitals go if the corpus also writes it without them.
    """
    en = en.lower() if has_lower and en.istitle() else en
    start, space, last = en.rpartition(" ")
    is_plural = last.endswith("s") and not _ONLY_PLURAL.search(last) and " of " not in en
    if last.islower() and (is_plural or (is_verb and not start and last.endswith(("ed", "ing")))):
        return start + space + english_lemma(last)[0]
    return en


def translations_by_term(stage: Path) -> Iterator[list[Translation]]:
    """From the last stage, in its order."""
    translations = (
        Translation(ja, _cited(en, has_lower, is_verb), round(score, 4), *counts)
        for batch in read_batches(stage / ROWS)
        for ja, en, has_lower, is_verb, score, *counts in zip(
            *batch.to_pydict().values(), strict=True
        )
    )
    return (list(group) for _, group in groupby(translations, attrgetter("ja")))


def _overlaps(text: str, others: Iterable[str]) -> bool:
    return any(text in other or other in text for other in others)


def japanese_rivals(terms: Iterable[list[Translation]]) -> Iterator[list[Translation]]:
    """For each English term, the Japanese terms that are each in real use for it, if several are.

    One that is a part of another is no rival. One that differs only in the long mark, as クエリ and
    クエリー do, is a rival however rare it is.
    """
    by_english = defaultdict(list)
    for best, *_ in terms:
        by_english[best.key].append(best)
    for candidates in by_english.values():
        kept: list[Translation] = []
        for term in sorted(candidates, key=lambda term: -term.count):
            others = [other.ja for other in kept]
            most = kept[0].count if kept else 0
            in_use = term.is_in_use(most) and term.score >= _LEAST_LATER_SCORE
            is_respelt = any(term.ja.replace("ー", "") == ja.replace("ー", "") for ja in others)
            if is_respelt or (in_use and not _overlaps(term.ja, others)):
                kept.append(term)
        if len(kept) > 1:
            yield kept


def rivals(translations: list[Translation]) -> list[Translation]:
    """The different translations that are each in real use, or none if there is only one.

    One that holds a better one, or is a part of it, is no rival: that is usually a matter of where
    the links ended.
    """
    most = max(translation.count for translation in translations)
    kept: dict[str, Translation] = {}
    for translation in translations:
        if translation.is_in_use(most) and not _overlaps(translation.key, kept):
            kept[translation.key] = translation
    return list(kept.values()) if len(kept) > 1 else []


def listed(translations: list[Translation], top: int, threshold: float | None) -> list[Translation]:
    """The best translation, if it passes the `threshold`, and those that are likely or its rivals.

    Without a threshold, a common noun that most of many uses agree on is kept too.
    """
    best, *others = translations
    if threshold is None:
        is_agreed = best.count >= max(_MANY_USES, sum(other.count for other in others))
        threshold = 0 if is_agreed and best.en.islower() else _USUAL_THRESHOLD
    if best.score < threshold:
        return []
    competing = rivals(translations)
    later = [other for other in others if other.score >= _LEAST_LATER_SCORE or other in competing]
    return [best, *later][:top]
