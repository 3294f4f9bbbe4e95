"""Fit the weights of `score-pairs` on the first half of kyoto-wikipedia, Tanaka and AMI's `dev`."""

import argparse
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.bitext.pair_scores import sources, versions
from benchmarks.bitext.saved_grids import SavedGrids
from taiyaku.bitext.quality.scorer import MODELS
from taiyaku.bitext.quality.signals import signals
from taiyaku.corpora.parallel.tokenized import tokenize_pair
from taiyaku.shipped.linear import LinearModel


def fit(grids: SavedGrids, folder: Path) -> None:
    rows, labels = [], []
    for pairs, splitting in sources(fitting=True).values():
        for label, records in versions(pairs, mixed=True).items():
            words = [pair for pair in (tokenize_pair(record, splitting) for record in records) if not pair.problem]
            found = zip(words, grids([(pair.ja, pair.en) for pair in words]), strict=True)
            rows += [signals(pair, grid) for pair, grid in found if grid]
            labels += [label] * (len(rows) - len(labels))
    model = LogisticRegression(C=3, fit_intercept=False, max_iter=2000)
    model.fit([np.concatenate(list(row.values())) for row in rows], labels)
    weights = dict(zip(model.classes_, model.coef_, strict=True))
    for fault, name in MODELS.items():
        own = LinearModel(dict(zip(rows[0], weights[fault] - weights["clean"], strict=True)))
        own.save(folder / f"{Path(name).name}.json")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the folder for the two files")
    fit(SavedGrids(), parser.parse_args().output)


if __name__ == "__main__":
    main()
