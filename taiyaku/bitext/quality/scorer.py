"""One number for how good a sentence pair is, and what is wrong with it."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np

from taiyaku.bitext.grids import Grids, WordGrid
from taiyaku.bitext.quality import checks
from taiyaku.bitext.quality.negation import is_denied
from taiyaku.bitext.quality.opposites import has_opposite
from taiyaku.bitext.quality.quantities import numbers_differ
from taiyaku.bitext.quality.signals import signals, unmatched_words
from taiyaku.corpora.parallel.pairs import TOO_LONG, SentencePair, Splitting
from taiyaku.corpora.parallel.tokenized import LocatedPair, locate_pair
from taiyaku.language.characters import MAX_SENTENCE_CHARACTERS
from taiyaku.shipped.linear import LinearModel
from taiyaku.shipped.models import FAST_ALIGNER

UNRELATED = "not a translation"
PARTIAL = "partly translated"
GOOD = 0.5


@dataclass(frozen=True)
class _Fit:
    """What was fitted to one aligner.

    Attributes:
        alike: The cosine at which 7% of the content words of good pairs count as unmatched.
        floor: The cosine from which a denied word's likeness to another is measured.
    """

    weights: str
    alike: float
    floor: float


_DEFAULT = _Fit("bitext/pairs", alike=0.55, floor=0.55)
_FAST = _Fit("bitext/pairs_fast", alike=0.35, floor=0.15)


@dataclass(frozen=True)
class PairScore:
    """How good a pair is.

    Attributes:
        score: From 0 to 1. A pair that could not be scored has 0.
        reason: Its chief fault, or why it could not be scored. None if it scores 0.5 or more.
        faults: All its faults, the chief one first.
        untranslated: For a pair with faults, the stretches of the Japanese and of the English that
            have no translation.
    """

    score: float
    reason: str | None
    faults: tuple[str, ...] = ()
    untranslated: tuple[tuple[str, ...], tuple[str, ...]] = (), ()

    @property
    def is_scored(self) -> bool:
        return self.reason is None or bool(self.faults)

    def passes(self, threshold: float) -> bool:
        return self.is_scored and self.score >= threshold


def _stretches(text: str, offsets: Sequence[tuple[int, int]], flags: np.ndarray) -> tuple[str, ...]:
    runs = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
    return tuple(text[offsets[first][0] : offsets[after - 1][1]] for first, after in runs)


def _odds(model: LinearModel, fault: str, evidence: dict[str, float]) -> float:
    """The odds of one fault against a good pair."""
    features = {f"{fault}: {name}": value for name, value in evidence.items()}
    return math.exp(model.part(features.__contains__).logits(features))


def _links_two_names(words: LocatedPair, grid: WordGrid) -> bool:
    """Whether one name in capitals stands for another.

    In PCをテレビに, each has a translation of its own.
    """
    linked = ((words.ja[i], words.en[j]) for i, j in enumerate(grid.links.argmax(1)))
    return any(
        ja.isupper() and en.isupper() and unicodedata.normalize("NFKC", ja) != en
        for ja, en in linked
    )


def as_running_text(record: SentencePair) -> SentencePair:
    if max(len(record.ja), len(record.en)) > MAX_SENTENCE_CHARACTERS:
        return record
    ja, en = checks.running_text(record.ja, record.en)
    return replace(record, ja=ja, en=en)


def _scored(
    record: SentencePair, text: SentencePair, words: LocatedPair, grid: WordGrid | None, fit: _Fit
) -> PairScore:
    """`text` is the `record` as running text, and `words` are those of that."""
    if words.problem or not grid:
        return PairScore(0.0, words.problem or TOO_LONG)
    codes_differ = checks.codes_differ(record.ja, record.en)
    sides = text.ja, text.en
    if checks.is_kept_as_it_is(*sides) and not codes_differ:
        return PairScore(1.0, None)
    # Each fault, the surest first, with the factor by which it lowers the score.
    checked = (
        ("untranslated", 0.02, checks.is_untranslated(*sides)),
        ("wrong language", 0.02, checks.is_wrong_language(*sides)),
        ("placeholders or tags differ", 0.1, codes_differ),
        ("addresses differ", 0.2, checks.addresses_differ(*sides)),
        ("repeated", 0.2, checks.is_repeated(*sides)),
        ("numbers differ", 0.3, numbers_differ(*sides)),
        ("names differ", 0.4, checks.names_differ(*sides) and _links_two_names(words, grid)),
        ("meaning reversed", 0.4, has_opposite(*sides) or is_denied(words, grid, fit.floor)),
    )
    factors = {fault: factor for fault, factor, holds in checked if holds}
    evidence = signals(words, grid)
    model = LinearModel.shipped(fit.weights)
    unrelated, partial = (_odds(model, fault, evidence) for fault in (UNRELATED, PARTIAL))
    whole = 1 / (1 + unrelated + partial)
    score = round(whole * math.prod(factors.values()), 6)
    if score >= GOOD:
        return PairScore(score, None)
    faults = list(factors)
    # Two sides that say different things have other numbers too.
    if unrelated >= partial and whole < 0.25 and min(factors.values(), default=1) > 0.2:
        faults.clear()
    if whole < GOOD:
        faults.append(UNRELATED if unrelated >= partial else PARTIAL)
    ja = _stretches(text.ja, words.ja_offsets, unmatched_words(words.ja, True, grid, fit.alike))
    en = _stretches(text.en, words.en_offsets, unmatched_words(words.en, False, grid, fit.alike))
    return PairScore(score, faults[0], tuple(faults), (ja, en))


def score_records(
    records: Sequence[SentencePair], splitting: Splitting, grids: Grids, encoder: str
) -> list[PairScore]:
    """The fast aligner has weights of its own, and any other gets the default's."""
    fit = _FAST if encoder == FAST_ALIGNER else _DEFAULT
    texts = list(map(as_running_text, records))
    words = [locate_pair(text, splitting) for text in texts]
    aligned = grids([(pair.ja, pair.en) for pair in words])
    return list(map(_scored, records, texts, words, aligned, repeat(fit)))
