"""How well `score-pairs` tells clean pairs from spoilt ones, on the second half of kyoto-wikipedia, PUD and BSD."""

import argparse
import lzma
import re
from itertools import pairwise

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.bitext.saved_grids import SavedGrids
from benchmarks.measure import DATA
from taiyaku.bitext.quality.scorer import MODELS, PARTIAL, UNRELATED, score_records
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.pairs import SentencePair, Splitting

Pair = tuple[str, str]


def spread(pairs: list[Pair], count: int) -> list[tuple[Pair, Pair]]:
    """Evenly spaced pairs of four English words or more, each with the pair that follows it."""
    usable = [(pair, after) for pair, after in pairwise(pairs) if len(pair[1].split()) >= 4 and after[1] != pair[1]]
    return usable[:: max(len(usable) // count, 1)][:count]


def sources(fitting: bool) -> dict[str, tuple[list[tuple[Pair, Pair]], Splitting]]:
    def read(name: str) -> list[Pair]:
        return [(pair.ja, pair.en) for pair in ParallelCorpus(DATA / name) if not pair.problem]

    with lzma.open(DATA / "kyoto-wikipedia.tsv.xz", "rt", encoding="utf-8", newline="\n") as file:
        kyoto = [(row[1], row[2]) for row in (line.rstrip("\n").split("\t") for line in file)]
    raw, split, half = Splitting(False), Splitting(True), len(kyoto) // 2
    if fitting:
        return {
            "kyoto-wikipedia": (spread(kyoto[:half], 200), raw),
            "Tanaka": (spread(read("tanaka/train"), 80), split),
            "AMI": (spread(read("ami/dev.json"), 80), raw),
        }
    return {
        "PUD": (spread(read("pud-gold/dev"), 249), split),
        "kyoto-wikipedia": (spread(kyoto[half:], 100), raw),
        "BSD": (spread(read("bsd/dev.json"), 100), raw),
    }


def halved(en: str, way: int) -> str:
    """The first half of the words; the same with the final stop; or the second half."""
    words, stop = en.split(), re.search(r" ?[.!?]$", en)
    first = " ".join(words[: len(words) // 2])
    return (first, first + (stop[0] if stop else ""), " ".join(words[len(words) // 2 :]))[way]


def versions(pairs: list[tuple[Pair, Pair]], mixed: bool) -> dict[str, list[SentencePair]]:
    """`mixed` halves take turns among the ways, so that a missing full stop is not all that is learnt."""
    return {
        "clean": [SentencePair.of(0, *pair) for pair, _ in pairs],
        UNRELATED: [SentencePair.of(0, ja, after[1]) for (ja, _), after in pairs],
        PARTIAL: [SentencePair.of(0, ja, halved(en, n % 3 * mixed)) for n, ((ja, en), _) in enumerate(pairs)],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="use the pairs that the weights learnt from")
    parser.add_argument("--mixed-halves", action="store_true", help="also keep the full stop, or the second half")
    given, grids = parser.parse_args(), SavedGrids()
    fitting = given.tuning
    for name, (pairs, splitting) in sources(fitting).items():
        scores = {
            label: np.array([result.score for result in score_records(records, splitting, grids)])
            for label, records in versions(pairs, mixed=fitting or given.mixed_halves).items()
        }
        truth = np.repeat([1, 0], len(pairs))
        shifted, half = (roc_auc_score(truth, np.r_[scores["clean"], scores[fault]]) for fault in MODELS)
        kept = ", ".join(f"{label} {np.mean(own >= 0.5):.3f}" for label, own in scores.items())
        print(
            f"{name}, {len(pairs)} pairs: AUC {shifted:.4f} shifted, {half:.4f} halved; kept at 0.5: {kept}", flush=True
        )


if __name__ == "__main__":
    main()
