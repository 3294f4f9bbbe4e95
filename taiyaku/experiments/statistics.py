"""F over seeds, and intervals over both seeds and documents.

Counts are `[seeds, documents, 3]`: the right, predicted and gold answers of each seed's model.
"""

from typing import NamedTuple

import numpy as np

RESAMPLES = 10_000


class Estimate(NamedTuple):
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
    """Draws of the error in a difference of means, by Student's t with the rows' pooled variance.

    Resampling three seeds would make their spread look far smaller than it is.
    """
    rows = [f_scores(counts.sum(1)) for counts in (system, baseline)]
    freedom = len(system) + len(baseline) - 2
    if not freedom:
        return np.zeros(RESAMPLES)
    variance = sum(len(scores) * scores.var() for scores in rows) / freedom
    standard_error = np.sqrt(variance * (1 / len(system) + 1 / len(baseline)))
    return standard_error * random.standard_t(freedom, RESAMPLES)


def paired_interval(system: np.ndarray, baseline: np.ndarray) -> tuple[float, float]:
    """The 95% interval of the difference in mean F. Both get the same resampled documents.

    With one seed each, it reflects the choice of test documents alone.
    """
    random = np.random.default_rng(0)
    documents = system.shape[1]
    times_drawn = random.multinomial(documents, [1 / documents] * documents, RESAMPLES)
    weights = times_drawn.astype(float)
    ours, theirs = (f_scores(weights @ counts).mean(0) for counts in (system, baseline))
    differences = ours - theirs + _errors_from_seeds(system, baseline, random)
    low, high = np.percentile(differences, [2.5, 97.5]).tolist()
    return low, high
