"""How many good and spoilt pairs of each kind `filter` keeps, and how well `score-pairs` tells them
apart.

The weights learnt from the first half of each corpus, but for BSD, PUD and the rated pairs. These
are second halves.
"""

import argparse
import random
import re
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.bitext.saved_grids import SavedGrids
from benchmarks.measure import DATA
from taiyaku.bitext.quality.scorer import GOOD, score_records
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.pairs import SentencePair, Splitting
from taiyaku.shipped.models import ALIGNER, FAST_ALIGNER

Pair = tuple[str, str]
RAW = Splitting(False)


@cache
def corpus_half(name: str | Path, fitting: bool) -> list[Pair]:
    pairs = [
        (pair.ja, pair.en)
        for pair in ParallelCorpus(DATA / name)
        if not pair.problem and len(pair.en) < 300
    ]
    return pairs[: len(pairs) // 2] if fitting else pairs[len(pairs) // 2 :]


def runs_of(pairs: list[Pair], count: int, length: int, chance: random.Random) -> list[list[Pair]]:
    """Runs of consecutive pairs that all differ."""
    runs = (
        pairs[start : start + length]
        for start in chance.sample(range(len(pairs) - length), len(pairs) - length)
    )
    usable = (
        run for run in runs if all(len(set(side)) == length for side in zip(*run, strict=True))
    )
    return [run for _, run in zip(range(count), usable, strict=False)]


def joined(run: list[Pair], without: tuple[int, int] | None = None) -> Pair:
    """As one pair, `without` a sentence on one side."""
    ja, en = ([pair[side] for n, pair in enumerate(run) if (n, side) != without] for side in (0, 1))
    return "".join(ja), " ".join(en)


def halved(pair: Pair, way: int) -> Pair:
    """With the first half of the English words, the same with the final stop, or the second half."""
    words = pair[1].split()
    stop = re.search(r" ?[.!?]$", pair[1])
    first = " ".join(words[: len(words) // 2])
    return pair[0], (first, first + (stop[0] if stop else ""), " ".join(words[len(words) // 2 :]))[
        way % 3
    ]


def without_a_clause(pair: Pair, way: int) -> Pair | None:
    """With only the first or the second of two clauses that a conjunction joins in the English."""
    clauses = re.split(
        r",? (?:but|because|so|when|if|and(?= (?:I|he|she|we|they|then)\b)) |, and ", pair[1]
    )
    if len(clauses) != 2 or min(len(clause.split()) for clause in clauses) < 3:
        return None
    return pair[0], f"{clauses[0]}." if way % 2 else clauses[1][0].upper() + clauses[1][1:]


def negated(pair: Pair) -> Pair | None:
    """With the English's first "not" taken out, or else with one put in after its first auxiliary."""
    en = (
        re.sub(r"\b[Cc]an(?:['’]t|not)", "can not", pair[1])
        .replace("won't", "will not")
        .replace("n't", " not")
    )
    changed, count = re.subn(r"\b(?:[Dd]o|does|did) not | (?:not|never)\b", "", en, count=1)
    if not count:
        auxiliary = (
            r"\b(?:is|are|was|were|am|can|will|must|should|could|ha(?:s|ve)(?= \w+e[dn]\b))(?= )"
        )
        changed, count = re.subn(
            auxiliary, r"\g<0> not" if len(en) % 2 else _contracted, en, count=1
        )
    return (pair[0], changed[:1].upper() + changed[1:]) if count and "?" not in en else None


def _contracted(auxiliary: re.Match[str]) -> str:
    return {"am": "am not", "can": "can't", "will": "won't"}.get(auxiliary[0], f"{auxiliary[0]}n't")


def rated(fitting: bool) -> tuple[list[Pair], list[Pair]]:
    """Pairs that people rated 4.3 or more, and 2 or less.

    Those of one Japanese sentence are in one half.
    """
    rows = [
        line.split("\t")
        for line in (DATA / "rated-pairs.tsv").read_text(encoding="utf-8").split("\n")[1:-1]
    ]
    own = [(ja, en, float(rating)) for ja, en, rating in rows if len(ja) % 2 == fitting]
    return [row[:2] for row in own if row[2] >= 4.3][::2], [row[:2] for row in own if row[2] <= 2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", choices=(ALIGNER, FAST_ALIGNER), default=ALIGNER)
    parser.add_argument("--tuning", action="store_true", help="use the first halves")
    parser.add_argument("--news", type=Path, help="a further corpus")
    given = parser.parse_args()
    chance = random.Random(1)
    grids = SavedGrids(given.encoder)

    def report(name: str, good: list[Pair], **bad: list[Pair]) -> None:
        results = {
            kind: score_records(
                [SentencePair.of(0, *pair) for pair in pairs], RAW, grids, given.encoder
            )
            for kind, pairs in {"good": good, **bad}.items()
        }
        scores = {kind: np.array([result.score for result in own]) for kind, own in results.items()}
        print(f"{name}: {np.mean(scores['good'] >= GOOD):.1%} of {len(good)} kept", end="")
        for kind in bad:
            area = roc_auc_score(
                [1] * len(good) + [0] * len(bad[kind]), np.r_[scores["good"], scores[kind]]
            )
            print(
                f"; {kind} {np.mean(scores[kind] >= GOOD):.1%} of {len(bad[kind])} kept, AUC {area:.3f}",
                end="",
            )
        print(
            "\n ",
            dict(Counter(result.reason for result in results["good"] if result.reason)),
            flush=True,
        )

    good, bad = rated(given.tuning)
    report("Rated pairs", good, bad=bad)
    corpora = {"libreoffice-ui.tsv.xz": 400, "bsd/dev.json": 100, "kyoto-wikipedia.tsv.xz": 100}
    for name, count in (corpora | ({given.news: 150} if given.news else {})).items():
        runs = runs_of(corpus_half(name, given.tuning), count, 2, chance)
        halves = [
            halved(run[0], n) for n, run in enumerate(runs[:100]) if len(run[0][1].split()) >= 4
        ]
        good = [run[0] for run in runs]
        shifted = [(a[0], b[1]) for a, b in runs]
        report(
            name,
            good,
            shifted=shifted,
            halved=halves,
            negated=list(filter(None, map(negated, good))),
        )
    for name in ("bsd/dev.json", *filter(None, [given.news])):
        runs = runs_of(corpus_half(name, given.tuning), 50, 3, chance)
        lacking = [joined(run, (n % 3, n % 2)) for n, run in enumerate(runs)]
        report(f"{name}, three sentences", list(map(joined, runs)), lacking=lacking)
        report(
            f"{name}, twenty",
            list(map(joined, runs_of(corpus_half(name, given.tuning), 10, 20, chance))),
        )


if __name__ == "__main__":
    main()
