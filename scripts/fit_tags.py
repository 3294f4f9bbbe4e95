"""Fit the weights of `project` on the tuning half of the tagged text."""

from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from jsonargparse import auto_cli

from scripts.softmax import fit_softmax
from scripts.tagged_pairs import examples
from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.bitext.grids import GridMaker
from taiyaku.bitext.tags.brackets import without_brackets
from taiyaku.bitext.tags.features import candidates
from taiyaku.bitext.tags.projector import Projector
from taiyaku.bitext.tags.words import Words
from taiyaku.corpora.segments.marked import Span
from taiyaku.shipped.linear import LinearModel

PENALTY = 0.3


def are_right(ranges: np.ndarray, span: Span, gold: list[Span], target: Words) -> np.ndarray:
    """Tags of one name are not matched across the sides, so a range may be that of any of them."""
    right = np.zeros(ranges.shape[1], bool)
    for answer in gold:
        pieces = target.within(answer.start, answer.end)
        is_whole = not pieces or (answer.start in target.starts and answer.end in target.ends)
        if answer.opening == span.opening and is_whole:
            pieces = without_brackets(target.texts, pieces)
            right |= ((pieces.start, pieces.stop) == ranges.T).all(1)
    return right


def main(output: Path) -> None:
    grids = GridMaker.load(AlignerSettings())
    pairs, answers = zip(*chain(*examples(tuning=True).values()), strict=True)
    aligned = Projector(grids, grids.maker.subwords).aligned(pairs)
    choices = []
    for (source, target, grid), gold in zip(aligned, answers, strict=True):
        for span in source.side.spans if grid else ():
            ranges, features = candidates(span, source, target, grid)
            right = are_right(ranges, span, gold, target)
            if right.any():
                # Long ranges are most of the work.
                sizes = ranges[1] - ranges[0]
                is_short = sizes <= 8 + sizes[right].max()
                choices.append(pd.DataFrame(features | {"right": right})[is_short])
    table = pd.concat(choices).fillna(0)
    right = table.pop("right").to_numpy()
    weights = fit_softmax(table.to_numpy(np.float32), right, list(map(len, choices)), PENALTY)
    LinearModel(dict(zip(table, weights, strict=True))).save(output)


if __name__ == "__main__":
    auto_cli(main)
