"""Fit the confidence of `zero-pronouns` on the model-labelled rows of pronoun_labels.tsv.

A row is right if the pronoun's referent is an argument of that predicate, and the Japanese leaves
it out there.
"""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from jsonargparse import auto_cli
from sklearn.linear_model import LogisticRegression

from scripts.corpora import DATA
from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.bitext.pronouns.finding import ZeroPronoun
from taiyaku.bitext.pronouns.search import PronounSearch
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.pairs import Skipped
from taiyaku.shipped.linear import LinearModel


def labelled(use: str) -> Iterator[tuple[ZeroPronoun, int]]:
    """The pronouns that are there to `fit` or to `check`, each with 1 if it is right."""
    labels = pd.read_table(Path(__file__).with_name("pronoun_labels.tsv"))
    for name, rows in labels[labels.use == use].groupby("corpus"):
        right = rows.set_index(["line", "pronoun_index"]).right.to_dict()
        lines = set(rows.line)
        corpus = ParallelCorpus(DATA / name)
        search = PronounSearch(corpus, AlignerSettings(), lambda pair: pair.line in lines)  # noqa: B023
        for zero in search.in_order(Skipped(name)):
            if (key := (zero.line, zero.pronoun_index)) in right:
                yield zero, right[key]


def main(output: Path) -> None:
    zeros, right = zip(*labelled("fit"), strict=True)
    cues = pd.DataFrame(zero.cues for zero in zeros)
    (weights,) = LogisticRegression(fit_intercept=False).fit(cues, right).coef_
    LinearModel(dict(zip(cues, weights, strict=True))).save(output)


if __name__ == "__main__":
    auto_cli(main)
