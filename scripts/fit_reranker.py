"""Fit the weights of the learned score, from dictionaries that differ in size and sources.

Three kinds of label share the weights, and each has its own bias: the tuning half of the
references, which list only some of the right answers; the tuning half of the similarity ratings;
and `paraphrase_labels.tsv`, which is model-labelled. Only that last kind says of any candidate
whether it is right, so it sets the scale.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from sklearn.linear_model import LogisticRegression

from scripts.paraphrase_references import rating_half, reference_half
from taiyaku.language.lemmas import dictionary_forms
from taiyaku.paraphrase.pivoting.evidence import Evidence
from taiyaku.paraphrase.pivoting.ranking import candidates
from taiyaku.paraphrase.pivoting.recipe import WordMethod
from taiyaku.shipped.linear import LinearModel

LABELS = Path(__file__).with_name("paraphrase_labels.tsv")
LOWEST_SIMILAR = 6.5
KINDS = REFERENCES, RATINGS, MODEL = range(3)


def examples(
    folder: Path, labelled: dict[tuple[str, str], bool]
) -> Iterator[tuple[int, bool, dict]]:
    """The kind of label, the label and the features of a dictionary's labelled candidates."""
    spellings = pq.read_table(folder / "stages/headwords/rows", columns=["spelling", "ja"])
    headwords = dict(zip(*spellings.to_pydict().values(), strict=True))

    def headword(phrase: str) -> str | None:
        return next(filter(None, map(headwords.get, (phrase, *dictionary_forms(phrase)))), None)

    references = {(headword(a), headword(b)) for a, b, _ in reference_half(tuning=True)}
    ratings = {(headword(a), headword(b)): mean for a, b, mean in rating_half(tuning=True)}
    ratings |= {pair[::-1]: mean for pair, mean in ratings.items()}
    evidence = Evidence(folder / "stages/evidence")
    queries = pa.array(phrase for phrase, _ in (*references, *ratings, *labelled))
    phrases = np.flatnonzero(pc.is_in(evidence.ja, queries))
    pairs, _, features = candidates(evidence, phrases, WordMethod.candidates)
    has_references = dict(references)
    for numbers, *values in zip(pairs, *features.values(), strict=True):
        pair = tuple(evidence.ja.take(numbers).to_pylist())
        row = dict(zip(features, map(float, values), strict=True))
        if pair[0] in has_references:
            yield REFERENCES, pair in references, row
        if pair in ratings:
            yield RATINGS, ratings[pair] >= LOWEST_SIMILAR, row
        if pair in labelled:
            yield MODEL, labelled[pair], row


def fit(kinds: np.ndarray, right: np.ndarray, rows: np.ndarray) -> dict[str, float]:
    """One regression on all the labels gives the weights, and one on the model's scales them."""
    names = list(rows[0])
    values = np.array([list(row.values()) for row in rows])
    biases = 10.0 * np.equal.outer(kinds, KINDS)
    model = LogisticRegression(solver="newton-cholesky", fit_intercept=False)
    weights = model.fit(np.c_[values, biases], right).coef_[0, : len(names)]
    offsets = list(map(names.index, ("bias", "neural links", "word list")))
    inputs = np.c_[values @ weights, values[:, offsets]]
    model.set_params(C=1e6).fit(inputs[kinds == MODEL], right[kinds == MODEL])
    weights = model.coef_[0, 0] * weights
    weights[offsets] += model.coef_[0, 1:]
    return dict(zip(names, weights, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dictionaries", type=Path, nargs="+", help="with their stages")
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    labels = [line.split("\t") for line in LABELS.read_text(encoding="utf-8").splitlines()]
    labelled = {(a, b): right == "1" for a, b, kind, right in labels if kind == "candidate"}
    spellings = [right for _, _, kind, right in labels if kind == "spelling"]
    rows = [row for folder in options.dictionaries for row in examples(folder, labelled)]
    weights = fit(*map(np.array, zip(*rows, strict=True)))
    weights["spelling"] = (spellings.count("1") + 1) / (len(spellings) + 2)
    LinearModel(weights).save(options.output)


if __name__ == "__main__":
    main()
