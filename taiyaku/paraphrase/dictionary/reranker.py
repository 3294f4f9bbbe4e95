"""The learned score: the probability that a candidate can replace its phrase."""

import numpy as np

from taiyaku.shipped.linear import Features, LinearModel


def spelling_score() -> float:
    """That of a headword's other spellings, which have no evidence of their own."""
    return LinearModel.shipped("reranker").weights["spelling"]


def candidate_scores(features: Features) -> np.ndarray:
    logits = LinearModel.shipped("reranker").logits(features | {"spelling": 0})
    return np.asarray(1 / (1 + np.exp(-logits)), np.float32)
