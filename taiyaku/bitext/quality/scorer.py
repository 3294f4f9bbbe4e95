"""One number for how good a sentence pair is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from scipy.special import expit, logsumexp

from taiyaku.bitext.grids import Grids, WordGrid
from taiyaku.bitext.quality.checks import is_untranslated, numbers_differ
from taiyaku.bitext.quality.signals import signals
from taiyaku.corpora.parallel.pairs import TOO_LONG, SentencePair, Splitting
from taiyaku.corpora.parallel.tokenized import TokenizedPair, tokenize_pair
from taiyaku.shipped.linear import LinearModel

UNRELATED, PARTIAL, NUMBERS, UNTRANSLATED = "not a translation", "partly translated", "numbers differ", "untranslated"
FAULTS = UNRELATED, PARTIAL, NUMBERS, UNTRANSLATED
MODELS = {UNRELATED: "bitext/unrelated", PARTIAL: "bitext/partial"}
"""For each fault, the shipped model of its log odds against a good pair."""
_FACTORS = {NUMBERS: 0.4, UNTRANSLATED: 0.02}


@dataclass(frozen=True)
class PairScore:
    """How good a pair is.

    Attributes:
        score: From 0 to 1. A pair that could not be scored has 0.
        reason: The likeliest fault, which matters only if the score is low, or why the pair could not be scored.
    """

    score: float
    reason: str

    def passes(self, threshold: float) -> bool:
        return self.reason in FAULTS and self.score >= threshold


def _scored(record: SentencePair, words: TokenizedPair, grid: WordGrid) -> PairScore:
    evidence = signals(words, grid)
    odds = {fault: LinearModel.shipped(name).logits(evidence)[0] for fault, name in MODELS.items()}
    factors = {max(odds, key=odds.__getitem__): float(expit(-logsumexp(list(odds.values()))))}
    for fault, check in ((NUMBERS, numbers_differ), (UNTRANSLATED, is_untranslated)):
        if check(record.ja, record.en):
            factors[fault] = _FACTORS[fault]
    reason = UNTRANSLATED if UNTRANSLATED in factors else min(factors, key=factors.__getitem__)
    return PairScore(round(math.prod(factors.values()), 6), reason)


def score_records(records: Sequence[SentencePair], splitting: Splitting, grids: Grids) -> list[PairScore]:
    pairs = [tokenize_pair(record, splitting) for record in records]
    return [
        _scored(record, pair, grid) if grid and not pair.problem else PairScore(0.0, pair.problem or TOO_LONG)
        for record, pair, grid in zip(records, pairs, grids([(pair.ja, pair.en) for pair in pairs]), strict=True)
    ]
