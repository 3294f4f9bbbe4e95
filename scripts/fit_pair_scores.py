"""Fit the weights of `score-pairs` for a shipped aligner, on good and spoilt pairs of many genres
and lengths.
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.bitext.pair_scores import (
    RAW,
    Pair,
    corpus_half,
    halved,
    joined,
    runs_of,
    without_a_clause,
)
from benchmarks.bitext.saved_grids import SavedGrids
from taiyaku.bitext.quality.checks import is_untranslated
from taiyaku.bitext.quality.scorer import PARTIAL, UNRELATED, as_running_text
from taiyaku.bitext.quality.signals import signals
from taiyaku.corpora.parallel.pairs import SentencePair
from taiyaku.corpora.parallel.tokenized import tokenize_pair
from taiyaku.shipped.linear import LinearModel
from taiyaku.shipped.models import ALIGNER

SINGLES = {
    "libreoffice-ui.tsv.xz": 500,
    "tatoeba.tsv.xz": 300,
    "ami/dev.json": 150,
    "kyoto-wikipedia.tsv.xz": 100,
}
SINGLES |= {"python-docs.tsv.xz": 50}
CLAUSES = {"tatoeba.tsv.xz": 250, "kyoto-wikipedia.tsv.xz": 40}
PARAGRAPHS = {"tatoeba.tsv.xz": 180, "ami/dev.json": 40, "kyoto-wikipedia.tsv.xz": 25}
# Most pairs of a real corpus are good. These were chosen on the tuning halves.
_WEIGHTS = {"good": 3.5, PARTIAL: 3.0}
# Taken off each fault's log-odds, so that over 95% of the tuning half's pairs that people rated
# good are kept.
_LENIENCE = {UNRELATED: 1.4, PARTIAL: 0.3}


def examples() -> Iterator[tuple[str, Pair]]:
    """Neighbours often share their topic or their words, as the lines of a corpus that has slipped
    do.
    """
    chance = random.Random(0)
    for name, count in SINGLES.items():
        for n, (pair, following) in enumerate(runs_of(corpus_half(name, True), count, 2, chance)):
            yield from (("good", pair), (UNRELATED, (pair[0], following[1])))
            if len(pair[1].split()) >= 6 and n % 2:
                yield PARTIAL, halved(pair, n)
    for name, count in PARAGRAPHS.items():
        for n in range(count):
            (run,) = runs_of(
                corpus_half(name, True), 1, (2, 3, 2, 3, 4, 3, 2, 3, 6, 12)[n % 10], chance
            )
            if n % 3 == 1:
                # Headlines and chat part their sentences with spaces.
                run = [(ja.replace("。", " "), en) for ja, en in run]
            yield "good", joined(run)
            if len(run) <= 4:
                yield PARTIAL, joined(run, (chance.randrange(len(run)), chance.randrange(2)))
    for name, count in CLAUSES.items():
        pairs = [
            pair
            for pair in corpus_half(name, True)
            if len(pair[1]) < 120 and without_a_clause(pair, 0)
        ]
        for n, pair in enumerate(chance.sample(pairs, count)):
            yield from (("good", pair), (PARTIAL, without_a_clause(pair, n)))


def table(grids: SavedGrids) -> tuple[list[dict[str, np.ndarray]], list[str]]:
    labelled = [(label, as_running_text(SentencePair.of(0, *pair))) for label, pair in examples()]
    words = [
        (label, tokenize_pair(own, RAW))
        for label, own in labelled
        if not is_untranslated(own.ja, own.en)
    ]
    found = zip(words, grids([(pair.ja, pair.en) for _, pair in words]), strict=True)
    kept = [
        (signals(pair, grid), label) for (label, pair), grid in found if grid and not pair.problem
    ]
    return [row for row, _ in kept], [label for _, label in kept]


def fit(rows: list[dict[str, np.ndarray]], labels: list[str]) -> LinearModel:
    model = LogisticRegression(C=0.2, fit_intercept=False, max_iter=2000, class_weight=_WEIGHTS)
    model.fit([np.concatenate(list(row.values())) for row in rows], labels)
    weights = dict(zip(model.classes_, model.coef_, strict=True))
    odds = {}
    for fault, lenience in _LENIENCE.items():
        differences = zip(rows[0], weights[fault] - weights["good"], strict=True)
        odds |= {f"{fault}: {name}": weight for name, weight in differences}
        odds[f"{fault}: bias"] -= lenience
    return LinearModel(odds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the file to write")
    parser.add_argument("--encoder", default=ALIGNER)
    given = parser.parse_args()
    fit(*table(SavedGrids(given.encoder))).save(given.output)


if __name__ == "__main__":
    main()
