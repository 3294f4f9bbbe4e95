"""One number for how good a sentence pair is, and what is wrong with it."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logsumexp

from taiyaku.bitext.grids import Grids, WordGrid
from taiyaku.bitext.quality import checks
from taiyaku.bitext.quality.negation import is_denied
from taiyaku.bitext.quality.opposites import has_opposite
from taiyaku.bitext.quality.quantities import numbers_differ
from taiyaku.bitext.quality.signals import signals, unmatched_words
from taiyaku.corpora.parallel.pairs import TOO_LONG, SentencePair, Splitting
from taiyaku.corpora.parallel.tokenized import LocatedPair, locate_pair
from taiyaku.language.characters import MAX_SENTENCE_CHARACTERS
from taiyaku.shipped.linear import Features, LinearModel
from taiyaku.shipped.models import FAST_ALIGNER

UNRELATED = "not a translation"
PARTIAL = "partly translated"
UNTRANSLATED = "untranslated"
CODES = "placeholders or tags differ"
NAMES = "names differ"
REVERSED = "meaning reversed"
_CHECKS = {
    UNTRANSLATED: (checks.is_untranslated, 0.02),
    "wrong language": (checks.is_wrong_language, 0.02),
    CODES: (checks.codes_differ, 0.1),
    "addresses differ": (checks.addresses_differ, 0.2),
    "repeated": (checks.is_repeated, 0.2),
    "numbers differ": (numbers_differ, 0.3),
    NAMES: (checks.names_differ, 0.4),
    REVERSED: (has_opposite, 0.4),
}
"""What each finds, the surest first, and the factor by which that lowers the score."""
FAULTS = UNRELATED, PARTIAL, *_CHECKS
GOOD = 0.5


class _Fit(NamedTuple):
    """What was fitted to one aligner.

    Attributes:
        alike: The cosine at which 7% of the content words of good pairs count as unmatched.
        floor: The cosine from which a denied word's likeness to another is measured.
    """

    weights: str
    alike: float
    floor: float


_DEFAULT = _Fit("bitext/pairs", 0.55, 0.55)
_FAST = _Fit("bitext/pairs_fast", 0.35, 0.15)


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
        return self.reason is None or self.reason in FAULTS

    def passes(self, threshold: float) -> bool:
        return self.is_scored and self.score >= threshold


def _stretches(text: str, offsets: Sequence[tuple[int, int]], flags: np.ndarray) -> tuple[str, ...]:
    runs = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
    return tuple(text[offsets[first][0] : offsets[after - 1][1]] for first, after in runs)


def _odds(model: LinearModel, prefix: str, evidence: Features) -> float:
    """The log-odds of one fault against a good pair."""
    own = model.part(lambda name: name.startswith(prefix))
    return own.logits({prefix + name: values for name, values in evidence.items()})[0]


def _links_two_names(words: LocatedPair, grid: WordGrid) -> bool:
    """Whether one name in capitals stands for another.

    In PCをテレビに, each has a translation of its own.
    """
    linked = ((words.ja[i], words.en[j]) for i, j in enumerate(grid.links.argmax(1)))
    return any(
        ja.isupper() and en.isupper() and unicodedata.normalize("NFKC", ja) != en
        for ja, en in linked
    )


def _scored(
    given: SentencePair,
    record: SentencePair,
    words: LocatedPair,
    grid: WordGrid,
    fit: _Fit,
) -> PairScore:
    if checks.is_kept_as_it_is(record.ja, record.en) and not checks.codes_differ(
        given.ja, given.en
    ):
        return PairScore(1.0, None)
    evidence = signals(words, grid)
    model = LinearModel.shipped(fit.weights)
    odds = {fault: _odds(model, f"{fault}: ", evidence) for fault in (UNRELATED, PARTIAL)}
    sides = {
        fault: (given.ja, given.en) if fault == CODES else (record.ja, record.en)
        for fault in _CHECKS
    }
    factors = {fault: factor for fault, (check, factor) in _CHECKS.items() if check(*sides[fault])}
    if NAMES in factors and not _links_two_names(words, grid):
        del factors[NAMES]
    if is_denied(words, grid, fit.floor):
        factors[REVERSED] = _CHECKS[REVERSED][1]
    whole = float(expit(-logsumexp(list(odds.values()))))
    score = round(whole * math.prod(factors.values()), 6)
    likeliest = max(odds, key=odds.__getitem__)
    if score >= GOOD:
        return PairScore(score, None)
    faults = [*factors, *[likeliest] * (whole < GOOD)]
    # Two sides that say different things have other numbers too.
    if likeliest == UNRELATED and whole < 0.25 and min(factors.values(), default=1) > 0.2:
        faults = [UNRELATED]
    ja = _stretches(record.ja, words.ja_offsets, unmatched_words(words.ja, True, grid, fit.alike))
    en = _stretches(record.en, words.en_offsets, unmatched_words(words.en, False, grid, fit.alike))
    return PairScore(score, faults[0], tuple(faults), (ja, en))


def as_running_text(record: SentencePair) -> SentencePair:
    ja, en = checks.running_text(record.ja, record.en)
    return replace(record, ja=ja, en=en)


def score_records(
    records: Sequence[SentencePair], splitting: Splitting, grids: Grids, encoder: str
) -> list[PairScore]:
    """The fast aligner has weights of its own, and any other gets the default's."""
    fit = _FAST if encoder == FAST_ALIGNER else _DEFAULT
    plain = [
        own if max(len(own.ja), len(own.en)) > MAX_SENTENCE_CHARACTERS else as_running_text(own)
        for own in records
    ]
    pairs = [locate_pair(record, splitting) for record in plain]
    return [
        _scored(given, record, pair, grid, fit)
        if grid and not pair.problem
        else PairScore(0.0, pair.problem or TOO_LONG)
        for given, record, pair, grid in zip(
            records, plain, pairs, grids([(own.ja, own.en) for own in pairs]), strict=True
        )
    ]
