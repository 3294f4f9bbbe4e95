"""Fit the weights of the learned score, from dictionaries that have their stages and differ in size
and sources.

Three kinds of label share the weights, and each has its own bias: the tuning half of the
references, which list only some of the right answers; the tuning half of the similarity ratings;
and `paraphrase_labels.tsv`, which is model-labelled. Only that last kind says of any candidate
whether it is right, so it sets the scale.
"""

import argparse
from bisect import bisect_left
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from sklearn.linear_model import LogisticRegression

from benchmarks.paraphrase.references import rating_half, reference_half
from taiyaku.language.lemmas import dictionary_forms
from taiyaku.paraphrase.pivoting.evidence import Evidence
from taiyaku.paraphrase.pivoting.pivot import Scratch
from taiyaku.paraphrase.pivoting.ranking import candidates
from taiyaku.paraphrase.pivoting.recipe import WordMethod
from taiyaku.shipped.linear import LinearModel

LABELS = Path(__file__).with_name("paraphrase_labels.tsv")
LOWEST_SIMILAR = 6.5
# How much a label of each kind counts.
SHARES = {"references": 1.0, "ratings": 1.0, "model": 1.0}
Pair = tuple[str, str]


def candidate_features(
    folder: Path, headwords: Iterable[str]
) -> tuple[list[str], dict[Pair, np.ndarray]]:
    """The features' names, and their values for each candidate of these headwords."""
    evidence = Evidence.of(folder / "stages/evidence")
    texts = evidence.lists.text("ja").to_pylist()
    scratch = Scratch.of(evidence.lists.open())
    rows = {}
    for headword in sorted(headwords):
        number = bisect_left(texts, headword)
        if texts[number : number + 1] != [headword]:
            continue
        found = candidates(evidence, number, number + 1, WordMethod().candidates, scratch)
        values = np.array(list(found.features.values()), float).T
        rows |= {(texts[a], texts[b]): row for (a, b), row in zip(found.pairs, values, strict=True)}
    return list(found.features), rows


def peoples_labels(folder: Path) -> tuple[set[Pair], dict[Pair, bool]]:
    """The references, and whether each rated pair is similar, both by headword."""

    spellings = pq.read_table(
        folder / "stages/headwords/rows", columns=["spelling", "ja"]
    ).to_pydict()
    headwords = dict(zip(*spellings.values(), strict=True))

    def headword(phrase: str) -> str:
        return next(filter(None, map(headwords.get, (phrase, *dictionary_forms(phrase)))), "")

    references = {
        (headword(row.query), headword(row.paraphrase)) for row in reference_half(tuning=True)
    }
    ratings = {
        (headword(a), headword(b)): mean >= LOWEST_SIMILAR
        for a, b, mean in rating_half(tuning=True)
    }
    return references, ratings | {(b, a): similar for (a, b), similar in ratings.items()}


def examples(
    folder: Path, labelled: dict[Pair, bool]
) -> tuple[list[str], list[tuple[str, np.ndarray, bool]]]:
    """The features' names, and the kind, values and label of each labelled candidate of one
    dictionary.
    """
    references, ratings = peoples_labels(folder)
    names, features = candidate_features(
        folder, {a for a, _ in (*references, *ratings, *labelled) if a}
    )
    queries = {a for a, _ in references}
    listed = {pair: pair in references for pair in features if pair[0] in queries}
    labels = zip(SHARES, (listed, ratings, labelled), strict=True)
    return names, [
        (kind, features[pair], own[pair])
        for kind, own in labels
        for pair in own
        if pair in features
    ]


def fit(names: list[str], rows: list[tuple[str, np.ndarray, bool]]) -> tuple[np.ndarray, float]:
    kinds, values, right = map(np.array, zip(*rows, strict=True))
    print({kind: int((kinds == kind).sum()) for kind in SHARES})
    biases = 10.0 * (kinds[:, None] == np.array(list(SHARES)))
    model = LogisticRegression(solver="newton-cholesky", fit_intercept=False)
    model.fit(np.hstack([values, biases]), right, [SHARES[kind] for kind in kinds])
    weights = model.coef_[0, : len(names)]
    own = kinds == "model"
    sources = [names.index(name) for name in ("neural links", "word list")]
    scale = LogisticRegression(C=1e6).fit(
        np.c_[values[own] @ weights, values[own][:, sources]], right[own]
    )
    weights = scale.coef_[0, 0] * weights
    weights[sources] += scale.coef_[0, 1:]
    return weights, scale.intercept_.item()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dictionaries", type=Path, nargs="+")
    parser.add_argument("output", type=Path, help="the file to write")
    given = parser.parse_args()
    rows = [line.split("\t") for line in LABELS.read_text(encoding="utf-8").splitlines()[1:]]
    labelled = {(a, b): right == "1" for a, b, kind, right in rows if kind == "candidate"}
    spellings = [right == "1" for _, _, kind, right in rows if kind == "spelling"]
    (names, *_), found = zip(
        *(examples(folder, labelled) for folder in given.dictionaries), strict=True
    )
    weights, bias = fit(names, [row for own in found for row in own])
    others = {"bias": bias, "spelling": (sum(spellings) + 1) / (len(spellings) + 2)}
    LinearModel(dict(zip(names, weights, strict=True)) | others).save(given.output)


if __name__ == "__main__":
    main()
