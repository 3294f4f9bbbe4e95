"""The learned score: the probability that a candidate can replace its phrase."""

from collections.abc import Mapping

import numpy as np

from taiyaku.shipped.linear import LinearModel


def spelling_score() -> float:
    """That of a headword's other spellings, which have no evidence of their own."""
    return LinearModel.shipped("reranker").weights["spelling"]


def candidate_scores(features: Mapping[str, np.ndarray]) -> np.ndarray:
    model = LinearModel.shipped("reranker").part(lambda name: name != "spelling")
    logits = model.logits(
        {"bias": 1.0} | {name: values.astype(float) for name, values in features.items()}
    )
    return np.asarray(1 / (1 + np.exp(-logits)), np.float32)
