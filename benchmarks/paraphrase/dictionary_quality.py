"""Dictionaries against people's labels: recall of the references, and rank correlation with the
similarity ratings.
"""

import argparse
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.stats import spearmanr

from benchmarks.measure import DATA
from benchmarks.paraphrase.dictionary_scale import time_lookups
from benchmarks.paraphrase.references import rating_half, reference_half
from taiyaku import ParaphraseDictionary
from taiyaku.experiments.statistics import paired_interval
from taiyaku.language.lemmas import dictionary_forms, lexeme_of
from taiyaku.paraphrase.evaluation.recall import TOP, Reference, read_references, score_dictionary


def _words(phrase: str) -> set[str]:
    """Its spellings and inflections meet in one of these, and so do 選択 and 選択する."""
    return {
        lexeme_of(form).normalised.removesuffix("する")
        for form in (phrase, *list(dictionary_forms(phrase))[:1])
    }


def recall_by_word(dictionary: ParaphraseDictionary, references: list[Reference]) -> float:
    """A reference is found if an answer is the same word, however it is written or inflected."""

    def is_found(row: Reference) -> bool:
        return any(
            _words(hit.paraphrase) & _words(row.paraphrase)
            for hit in dictionary.lookup(row.query, TOP)
        )

    return fmean(map(is_found, references))


def found_by_query(dictionary: ParaphraseDictionary, references: list[Reference]) -> np.ndarray:
    """`[2, queries]`: how many of each query's references are in its top ten, and how many it has."""
    counts: dict[str, np.ndarray] = {}
    for row in references:
        is_found = row.paraphrase in (hit.paraphrase for hit in dictionary.lookup(row.query, TOP))
        counts[row.query] = counts.get(row.query, 0) + np.array([is_found, 1])
    return np.array(list(counts.values())).T


def with_interval(found: np.ndarray, totals: np.ndarray) -> str:
    """Recall, and its 95% interval over the queries.

    F is recall when as many are predicted as are gold.
    """
    counts = np.stack([found, totals, totals], -1)[None]
    low, high = paired_interval(counts, np.zeros_like(counts))
    return f"{found.sum() / totals.sum():.3f} ({low:.3f} to {high:.3f})"


def similarity(dictionary: ParaphraseDictionary, first: str, second: str) -> float:
    """The higher of the two directions' scores, and 0 for a pair that the dictionary lacks."""
    pairs = ((first, second), (second, first))
    return max(
        (hit.score for a, b in pairs for hit in dictionary.lookup(a, 1000) if hit.paraphrase == b),
        default=0.0,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dictionaries", type=Path, nargs="+")
    parser.add_argument(
        "--tuning", action="store_true", help="use the tuning halves, and not the held-out ones"
    )
    given = parser.parse_args()
    references = reference_half(given.tuning)
    ratings = rating_half(given.tuning)
    before = None
    for folder in given.dictionaries:
        print(folder)
        time_lookups(folder)
        dictionary = ParaphraseDictionary.open(folder)
        found = score_dictionary(dictionary, references)
        by_word = recall_by_word(dictionary, references)
        print(
            f"{len(references)} references: recall@10 {found['recall_at_10']:.3f}, MRR {found['mrr']:.3f}"
        )
        hits, totals = found_by_query(dictionary, references)
        print(f"recall@10 {with_interval(hits, totals)}")
        if before is not None:
            print(f"gain over the one before {with_interval(hits - before, totals)}")
        before = hits
        if not given.tuning:
            tourism = read_references(DATA / "tourism-references.tsv")
            print(
                f"{len(tourism)} of tourism: recall@10 {with_interval(*found_by_query(dictionary, tourism))}"
            )
        print(f"recall@10 by word {by_word:.3f}")
        scored = [(similarity(dictionary, a, b), mean) for a, b, mean in ratings]
        for name, rows in (
            ("rated pairs", scored),
            ("of them in the dictionary", [row for row in scored if row[0]]),
        ):
            print(f"{len(rows)} {name}: Spearman {spearmanr(rows).statistic:.3f}")


if __name__ == "__main__":
    main()
