"""Fit the weights of `project` on the tuning half of the tagged text, and report on it by
cross-validation.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.bitext.projection import Example, examples, report
from benchmarks.bitext.saved_grids import SavedGrids
from scripts.softmax import fit_softmax
from taiyaku.bitext.tags.brackets import without_brackets
from taiyaku.bitext.tags.features import candidates
from taiyaku.bitext.tags.projector import Projector
from taiyaku.shipped.linear import LinearModel

PENALTY = 0.3
FOLDS = 3


def choices(
    data: Sequence[Example], projector: Projector
) -> list[tuple[int, dict[str, np.ndarray], np.ndarray]]:
    """For each span its example's number, its candidates' features, and which of them are right.

    Tags of one name are not matched across the sides, so a candidate is right if it is any of them.
    """
    words = [projector.split(example.pair) for example in data]
    found = []
    grids = projector.grids([(source.texts, target.texts) for source, target in words])
    for example, (source, target), grid in zip(data, words, grids, strict=True):
        for span in example.pair.source.spans if grid else ():
            own = candidates(span, source, target, grid)
            right = np.zeros(len(own.first), bool)
            for gold in (gold for gold in example.gold if gold.opening == span.opening):
                pieces = target.within(gold.start, gold.end)
                if not pieces or (target.starts[pieces[0]], target.ends[pieces[-1]]) == (
                    gold.start,
                    gold.end,
                ):
                    pieces = without_brackets(target.texts, pieces)
                    right |= (own.first == pieces.start) & (own.after == pieces.stop)
            if right.any():
                # Long ranges are most of the work. A tag whose own words have no links is a slip of
                # the data.
                share = own.features.get("links: share of the span", np.ones(len(right)))
                sizes = own.after - own.first
                near = (
                    right
                    | (sizes <= 3)
                    | ((share >= 0.15 * share.max()) & (sizes <= 8 + sizes[right].max()))
                )
                if share[right].max() < 0.15 * share.max():
                    continue
                found.append(
                    (
                        example.number,
                        {name: v[near] for name, v in own.features.items()},
                        right[near],
                    )
                )
    return found


def fit(found: Sequence[tuple[int, dict[str, np.ndarray], np.ndarray]]) -> LinearModel:
    """Maximises the probability of the right candidates under a softmax over each span's own."""
    names = sorted({name for _, features, _ in found for name in features})
    rows = np.concatenate(
        [
            np.stack([own.get(name, np.zeros(len(right), np.float32)) for name in names], 1)
            for _, own, right in found
        ]
    )
    right, sizes = (
        np.concatenate([right for *_, right in found]),
        [len(right) for *_, right in found],
    )
    return LinearModel(dict(zip(names, fit_softmax(rows, right, sizes, PENALTY), strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the file to write")
    output = parser.parse_args().output
    grids = SavedGrids()
    data = list(examples(tuning=True))
    projector = Projector(grids, grids.subwords)
    found = choices(data, projector)
    results = []
    fit(found).save(output)
    data.sort(key=lambda example: example.number % FOLDS)
    for fold in range(FOLDS):
        trained = replace(projector, model=fit([own for own in found if own[0] % FOLDS != fold]))
        results += trained([example.pair for example in data if example.number % FOLDS == fold])
    report(data, results, projector)


if __name__ == "__main__":
    main()
