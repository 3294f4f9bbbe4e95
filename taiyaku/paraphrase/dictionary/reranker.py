"""The learned score: the chance that a candidate can replace its phrase. `reranker.md` is the weights' card."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

WEIGHTS = Path(__file__).with_suffix(".json")


@dataclass(frozen=True)
class Reranker:
    """Logistic regression.

    Attributes:
        weights: By the name of the feature.
        spelling: The score of a headword's other spellings, which have no evidence of their own.
    """

    weights: dict[str, float]
    bias: float
    spelling: float

    @classmethod
    @cache
    def shipped(cls) -> "Reranker":
        return cls(**json.loads(WEIGHTS.read_text(encoding="utf-8")))

    def chances(self, features: Mapping[str, np.ndarray]) -> np.ndarray:
        logits = self.bias + sum(weight * features[name].astype(float) for name, weight in self.weights.items())
        return np.asarray(1 / (1 + np.exp(-logits)), np.float32)
