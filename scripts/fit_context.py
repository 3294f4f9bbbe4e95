"""Fit the weights with which `paraphrase lookup --context` scores answers in a sentence.

`context_labels.tsv` has model-written sentences, each with those of the answers that fit there,
model-labelled.
"""

from pathlib import Path

import numpy as np
from jsonargparse import auto_cli
from sklearn.linear_model import LogisticRegression

from taiyaku import ParaphraseDictionary
from taiyaku.paraphrase.dictionary.context import context_features
from taiyaku.paraphrase.dictionary.lookup import CONTEXT_ENCODER
from taiyaku.paraphrase.dictionary.senses import is_own_spelling
from taiyaku.shipped.linear import LinearModel

LABELS = Path(__file__).with_name("context_labels.tsv")


def main(output: Path) -> None:
    dictionary = ParaphraseDictionary.open()
    rows = []
    right = []
    for line in LABELS.read_text(encoding="utf-8").splitlines()[1:]:
        query, sentence, fitting = line.split("\t")
        hits = [hit for hit in dictionary.lookup(query, top=100) if not is_own_spelling(hit)]
        features = context_features(query, hits, sentence, CONTEXT_ENCODER)
        rows.append(np.column_stack(np.broadcast_arrays(*features.values())))
        right += [hit.paraphrase in fitting.split() for hit in hits]
    model = LogisticRegression(C=10, solver="newton-cholesky", fit_intercept=False)
    model.fit(np.vstack(rows), right)
    LinearModel(dict(zip(features, model.coef_[0], strict=True))).save(output)


if __name__ == "__main__":
    auto_cli(main)
