"""F over seeds, and intervals over both seeds and documents.

Counts are `[seeds, documents, 3]`: the right, predicted and gold answers of each seed's model.
"""

from dataclasses import dataclass

import numpy as np

RESAMPLES = 10_000


@dataclass(frozen=True)
class Estimate:
    """Zero-anaphora F in points.

    `spread` is the standard deviation over seeds; the rest is against the baseline.
    """

    corpus: str
    row: str
    kind: str
    seeds: int
    mean: float
    spread: float | None
    difference: float | None = None
    low: float | None = None
    high: float | None = None


def f_scores(totals: np.ndarray) -> np.ndarray:
    """`[..., 3]` to `[...]`."""
    return 2 * totals[..., 0] / np.maximum(totals[..., 1] + totals[..., 2], 1)


def _errors_from_seeds(
    system: np.ndarray, baseline: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Draws of the error in a difference of means, by Student's t with the two rows' pooled
    variance.

    Resampling three seeds would make their spread look far smaller than it is.
    """
    rows = [f_scores(counts.sum(1)) for counts in (system, baseline)]
    freedom = sum(len(scores) - 1 for scores in rows)
    if not freedom:
        return np.zeros(RESAMPLES)
    variance = sum(len(scores) * scores.var() for scores in rows) / freedom
    return np.sqrt(variance * sum(1 / len(scores) for scores in rows)) * random.standard_t(
        freedom, RESAMPLES
    )


def paired_interval(system: np.ndarray, baseline: np.ndarray) -> tuple[float, float]:
    """The 95% interval of the difference in mean F. Both get the same resampled documents.

    With one seed each, it reflects the choice of test documents alone.
    """
    random = np.random.default_rng(0)
    documents = system.shape[1]
    weights = random.multinomial(documents, np.full(documents, 1 / documents), RESAMPLES).astype(
        float
    )
    ours, theirs = (f_scores(weights @ counts).mean(0) for counts in (system, baseline))
    low, high = np.percentile(
        ours - theirs + _errors_from_seeds(system, baseline, random), [2.5, 97.5]
    )
    return float(low), float(high)
