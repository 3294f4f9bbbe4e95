"""The small learned scorers: a weight for each named feature."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from taiyaku.errors import TaiyakuError
from taiyaku.shipped import SHIPPED

Features = dict[str, np.ndarray]
"""Each feature's values `[N]`, for N candidates."""


class OneOf(NamedTuple):
    """Features of which each candidate has just one: the `chosen` `[N]` of the `names`."""

    names: Sequence[str]
    chosen: np.ndarray


def check_features(weighed: Iterable[str], computed: Iterable[str]) -> None:
    """A feature that was renamed would otherwise lose its weight without a word."""
    if odd := set(weighed).symmetric_difference(computed):
        raise TaiyakuError(
            f"The shipped weights and the code differ in their features, such as {min(odd)!r}. "
            "Install Taiyaku again, or fit the weights as their card says."
        )


@dataclass(frozen=True)
class LinearModel:
    weights: Mapping[str, float]

    @classmethod
    @cache
    def shipped(cls, name: str) -> "LinearModel":
        return cls(json.loads((SHIPPED / f"{name}.json").read_bytes()))

    def save(self, path: Path) -> None:
        rounded = {name: round(float(weight), 3) for name, weight in sorted(self.weights.items())}
        path.write_text(json.dumps(rounded, indent=1) + "\n")

    def part(self, holds: Callable[[str], bool]) -> "LinearModel":
        """The model of those features whose name it `holds` for."""
        return LinearModel({name: weight for name, weight in self.weights.items() if holds(name)})

    def logits(self, features: Mapping[str, Any], *choices: OneOf) -> np.ndarray:
        """The weighted sum of all the model's features: numbers, or arrays of one shape."""
        check_features(self.weights, chain(features, *(choice.names for choice in choices)))
        total = reduce(np.add, (self.weights[name] * values for name, values in features.items()))
        for names, chosen in choices:
            total += np.array([self.weights[name] for name in names])[chosen]
        return total

    def sql(self, columns: Collection[str]) -> str:
        """The same sum over a table that has a column for each feature."""
        check_features(self.weights, columns)
        return " + ".join(f'{weight!r}::DOUBLE * "{name}"' for name, weight in self.weights.items())
