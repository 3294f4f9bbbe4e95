"""A glossary of kyoto-wikipedia against the Kyoto lexicon's terms that are in 5 pairs or more."""

import os
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import accumulate, pairwise, takewhile

import pandas as pd

from benchmarks.measure import DATA, SCRATCH, Row, report, taiyaku
from scripts.fit_glossary import lexicon_half, plain
from taiyaku.corpora.parallel.corpus import ParallelCorpus

CORPUS = DATA / "kyoto-wikipedia.tsv.xz"
LEAST_PAIRS = 5


def frequent(terms: Collection[str]) -> list[str]:
    """A pair counts if it holds the term's characters, even inside another word."""
    prefixes = {prefix for term in terms for prefix in accumulate(term)}
    counts = Counter[str]()
    for pair in ParallelCorpus(CORPUS):
        texts = (accumulate(pair.ja[start:]) for start in range(len(pair.ja)))
        counts.update(
            {text for growing in texts for text in takewhile(prefixes.__contains__, growing)}
        )
    return [term for term in terms if counts[term] >= LEAST_PAIRS]


def main(tuning: bool = False) -> Iterator[Row]:
    path = SCRATCH / "glossary.tsv"
    taiyaku("glossary {} --no-neural --threads 1 --output {}", CORPUS, path)
    first = pd.read_table(path, na_filter=False).drop_duplicates("ja")
    lexicon = lexicon_half(tuning)
    terms = frequent(lexicon)
    listed = first[first.ja.isin(terms)]
    right = listed.apply(lambda row: plain(row.en) in lexicon[row.ja], axis=1)
    used = os.times()
    yield {
        "Terms": len(first),
        "The lexicon's": len(terms),
        "Listed": len(listed) / len(terms),
        "Right": right.mean(),
        "CPU seconds": used.children_user + used.children_system,
    }
    for low, high in pairwise((0, 0.25, 0.5, 0.75, 1.01)):
        band = right[listed.score.between(low, high, "left")]
        yield {"Scores from": low, "Terms": len(band), "Right": band.mean()}


if __name__ == "__main__":
    report(main)
