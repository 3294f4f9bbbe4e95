"""The small learned scorers: a weight for each named feature."""

import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cache, reduce
from pathlib import Path
from typing import Any

import numpy as np

from taiyaku.errors import TaiyakuError
from taiyaku.shipped import SHIPPED

Features = dict[str, np.ndarray]
"""Each feature's values `[N]`, for N candidates."""


def check_features(weighed: Collection[str], computed: Collection[str]) -> None:
    """A feature that was renamed would otherwise lose its weight without a word."""
    if odd := set(weighed).symmetric_difference(computed):
        raise TaiyakuError(
            f"The shipped weights and the code differ in their features, such as {min(odd)!r}. Install Taiyaku "
            "again, or fit the weights as their card says."
        )


@dataclass(frozen=True)
class LinearModel:
    weights: Mapping[str, float]

    @classmethod
    @cache
    def shipped(cls, name: str) -> "LinearModel":
        return cls(json.loads((SHIPPED / f"{name}.json").read_text(encoding="utf-8")))

    def save(self, path: Path) -> None:
        rounded = {name: round(float(weight), 3) for name, weight in sorted(self.weights.items())}
        path.write_text(json.dumps(rounded, indent=1) + "\n", encoding="utf-8")

    def part(self, holds: Callable[[str], bool]) -> "LinearModel":
        """The model of those features whose name it `holds` for."""
        return LinearModel({name: weight for name, weight in self.weights.items() if holds(name)})

    def logits(self, features: Mapping[str, Any]) -> np.ndarray:
        """The weighted sum of all the model's features, which are numbers or arrays of one shape."""
        check_features(self.weights, features)
        return reduce(np.add, (self.weights[name] * values for name, values in features.items()))

    def sql(self, columns: Collection[str]) -> str:
        """The same sum over a table that has a column for each feature."""
        check_features(self.weights, columns)
        return " + ".join(f'{weight!r}::DOUBLE * "{name}"' for name, weight in self.weights.items())
