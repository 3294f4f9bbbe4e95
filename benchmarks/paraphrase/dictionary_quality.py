"""A dictionary against the held-out halves of people's labels, and the time of its lookups."""

import time
from collections.abc import Iterator
from statistics import fmean

import numpy as np
from scipy.stats import spearmanr

from benchmarks.measure import Row, report
from scripts.corpora import DATA
from scripts.paraphrase_references import rating_half, reference_half
from taiyaku import ParaphraseDictionary
from taiyaku.experiments.statistics import paired_interval
from taiyaku.language.lemmas import dictionary_forms, lexeme_of
from taiyaku.paraphrase.evaluation.recall import Reference, read_references, reciprocal_ranks


def words(phrase: str) -> set[str]:
    """Its spellings and inflections meet in one of these, and so do 選択 and 選択する."""
    forms = [phrase, *dictionary_forms(phrase)][:2]
    return {lexeme_of(form).normalised.removesuffix("する") for form in forms}


def recall(dictionary: ParaphraseDictionary, references: list[Reference]) -> str:
    """With its 95% interval over the queries. F is recall if as many are predicted as are gold."""
    hits = np.sign(reciprocal_ranks(dictionary, references))
    _, query = np.unique([row.query for row in references], return_inverse=True)
    counts = np.stack([np.bincount(query, weights) for weights in (hits, None, None)], -1)[None]
    low, high = paired_interval(counts, 0 * counts)
    return f"{hits.mean():.3f} ({low:.3f} to {high:.3f})"


def main(dictionary: str) -> Iterator[Row]:
    """Times are of the CPU, which other work on the machine disturbs less."""
    start = time.process_time()
    opened = ParaphraseDictionary.open(dictionary)
    opening = time.process_time() - start
    references = reference_half(tuning=False)
    answers = {}
    times = [time.process_time()]
    for query in {row.query for row in references}:
        answers[query] = opened.lookup(query)
        times.append(time.process_time())
    median, slow = 1000 * np.percentile(np.diff(times), [50, 99])
    yield {"Opening, s": opening, "Median lookup, ms": median, "99th percentile": slow}

    def score(a: str, b: str) -> float:
        return sum(hit.score for hit in opened.lookup(a, 1000) if hit.paraphrase == b)

    rated = [(max(score(a, b), score(b, a)), mean) for a, b, mean in rating_half(tuning=False)]
    yield {
        "Recall@10": recall(opened, references),
        "On tourism": recall(opened, read_references(DATA / "tourism-references.tsv")),
        "By word": fmean(
            any(words(hit.paraphrase) & words(paraphrase) for hit in answers[query])
            for query, paraphrase, _ in references
        ),
        "Spearman": spearmanr(rated).statistic,
    }


if __name__ == "__main__":
    report(main)
