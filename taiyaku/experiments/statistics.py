"""F over seeds, and the paired bootstrap over documents.

Counts are `[seeds, documents, 3]`: the right, predicted and gold answers of each seed's model.
"""

import numpy as np

RESAMPLES = 10_000


def f_scores(totals: np.ndarray) -> np.ndarray:
    """`[..., 3]` to `[...]`."""
    return 2 * totals[..., 0] / np.maximum(totals[..., 1] + totals[..., 2], 1)


def paired_interval(system: np.ndarray, baseline: np.ndarray) -> tuple[float, float]:
    """The 95% interval of the difference in mean F, with the same resampled documents for both.

    It reflects the choice of test documents. The seeds are taken as they are: their spread is reported apart.
    """
    documents = system.shape[1]
    weights = np.random.default_rng(0).multinomial(documents, np.full(documents, 1 / documents), RESAMPLES)
    ours, theirs = (f_scores(weights.astype(float) @ counts).mean(0) for counts in (system, baseline))
    low, high = np.percentile(ours - theirs, [2.5, 97.5])
    return float(low), float(high)
