"""The named weights of a small linear model."""

import json
from collections.abc import Mapping
from functools import cache, reduce
from pathlib import Path

import numpy as np

Weights = Mapping[str, float]
Features = dict[str, np.ndarray]
"""Each feature's values `[N]`, for N candidates."""


@cache
def read_weights(path: Path) -> Weights:
    return json.loads(path.read_text(encoding="utf-8"))


def write_weights(path: Path, weights: Weights) -> None:
    rounded = {name: round(float(weight), 3) for name, weight in sorted(weights.items())}
    path.write_text(json.dumps(rounded, indent=1) + "\n", encoding="utf-8")


def weighted_sum(features: Features, weights: Weights) -> np.ndarray:
    """`[N]`. A feature that the fitting never met has no weight."""
    return reduce(np.add, (weights.get(name, 0.0) * values for name, values in features.items()))
