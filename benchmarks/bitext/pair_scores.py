"""How many good and spoilt pairs `filter` keeps, and how well `score-pairs` tells them apart.

The weights learnt from the first half of each corpus, but for BSD and the rated pairs. These are
second halves.
"""

import random
import re
from collections.abc import Iterator
from statistics import fmean

from sklearn.metrics import roc_auc_score

from benchmarks.measure import DATA, Row, report
from scripts.pair_samples import Pair, corpus_half, halved, joined, runs_of
from taiyaku import Aligner
from taiyaku.bitext.quality.scorer import GOOD
from taiyaku.shipped.models import ALIGNER

CORPORA = {"libreoffice-ui.tsv.xz": 400, "bsd/dev.json": 100, "kyoto-wikipedia.tsv.xz": 100}
_NEGATION = re.compile(r"\b([Dd]o|does|did) not | (not|never)\b")
_AUXILIARY = re.compile(
    r"\b(is|are|was|were|am|can|will|must|should|could|(has|have)(?= \w+e[dn]\b))(?= )"
)
_IRREGULAR = {"am": "am not", "can": "can't", "will": "won't"}


def negated(pairs: list[Pair]) -> Iterator[Pair]:
    """With the English's first "not" taken out, or else with one after its first auxiliary."""
    for ja, en in pairs:
        en = re.sub(r"\b[Cc]an(['’]t|not)", "can not", en)
        en = en.replace("won't", "will not").replace("n't", " not")
        changed = _NEGATION.sub("", en, 1)
        if changed == en and (verb := _AUXILIARY.search(en)):
            contracted = _IRREGULAR.get(verb[0], f"{verb[0]}n't")
            changed = _AUXILIARY.sub(f"{verb[0]} not" if len(en) % 2 else contracted, en, 1)
        if changed != en and "?" not in en:
            yield ja, changed[:1].upper() + changed[1:]


def samples(tuning: bool) -> Iterator[tuple[str, list[Pair], dict[str, list[Pair]]]]:
    """Each set's name, its good pairs, and its spoilt ones of each kind."""
    lines = (DATA / "rated-pairs.tsv").read_text("utf-8").split("\n")[1:-1]
    # The pairs of one Japanese sentence are in one half.
    rated = [line.split("\t") for line in lines if line.index("\t") % 2 == tuning]
    good = [(ja, en) for ja, en, rating in rated if float(rating) >= 4.3]
    yield "Rated", good[::2], {"bad": [(ja, en) for ja, en, rating in rated if float(rating) <= 2]}
    chance = random.Random(1)
    for name, count in CORPORA.items():
        runs = runs_of(corpus_half(name, tuning), count, 2, chance)
        good = [pair for pair, _ in runs]
        spoilt = {
            "shifted": [(ja, en) for (ja, _), (_, en) in runs],
            "halved": [
                halved(pair, n) for n, pair in enumerate(good[:100]) if len(pair[1].split()) >= 4
            ],
            "negated": list(negated(good)),
        }
        yield name, good, spoilt
    dialogue = corpus_half("bsd/dev.json", tuning)
    runs = runs_of(dialogue, 50, 3, chance)
    lacking = [joined(run, (n % 3, n % 2)) for n, run in enumerate(runs)]
    yield "Three sentences", list(map(joined, runs)), {"one left out": lacking}
    yield "Twenty sentences", list(map(joined, runs_of(dialogue, 10, 20, chance))), {}


def main(encoder: str = ALIGNER, tuning: bool = False) -> Iterator[Row]:
    """The AUC is that of each kind against the good pairs, so theirs is 0.5."""
    aligner = Aligner.load(encoder)
    for name, good, spoilt in samples(tuning):
        for kind, pairs in {"good": good, **spoilt}.items():
            scores = [result.score for result in aligner.score_pairs(pairs)]
            if kind == "good":
                good_scores = scores
            area = roc_auc_score([1] * len(good) + [0] * len(pairs), good_scores + scores)
            kept = fmean(score >= GOOD for score in scores)
            yield {"Data": name, "Pairs": kind, "Number": len(pairs), "Kept": kept, "AUC": area}


if __name__ == "__main__":
    report(main)
