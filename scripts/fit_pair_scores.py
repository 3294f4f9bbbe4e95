"""Fit the weights of `score-pairs` for a shipped aligner, on good and spoilt pairs."""

import random
import re
from collections.abc import Iterator
from pathlib import Path

from jsonargparse import auto_cli
from sklearn.linear_model import LogisticRegression

from scripts.pair_samples import Pair, corpus_half, halved, joined, runs_of
from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.bitext.grids import GridMaker
from taiyaku.bitext.quality.checks import is_untranslated
from taiyaku.bitext.quality.scorer import PARTIAL, UNRELATED, as_running_text
from taiyaku.bitext.quality.signals import signals
from taiyaku.corpora.parallel.pairs import SentencePair, Splitting
from taiyaku.corpora.parallel.tokenized import tokenize_pair
from taiyaku.shipped.linear import LinearModel
from taiyaku.shipped.models import ALIGNER

SINGLES = {
    "libreoffice-ui.tsv.xz": 500,
    "tatoeba.tsv.xz": 300,
    "ami/dev.json": 150,
    "kyoto-wikipedia.tsv.xz": 100,
    "python-docs.tsv.xz": 50,
}
PARAGRAPHS = {"tatoeba.tsv.xz": 180, "ami/dev.json": 40, "kyoto-wikipedia.tsv.xz": 25}
CLAUSES = {"tatoeba.tsv.xz": 250, "kyoto-wikipedia.tsv.xz": 40}
_PARAGRAPH_LENGTHS = 2, 3, 2, 3, 4, 3, 2, 3, 6, 12
_CONJUNCTION = re.compile(
    r",? (?:but|because|so|when|if|and(?= (?:I|he|she|we|they|then)\b)) |, and "
)
# Most pairs of a real corpus are good. These were chosen on the tuning halves.
_WEIGHTS = {"good": 3.5, PARTIAL: 3.0}
# Taken off each fault's log-odds, so that over 95% of the tuning half's pairs that people rated
# good are kept.
_LENIENCE = {UNRELATED: 1.4, PARTIAL: 0.3}


def has_two_clauses(pair: Pair) -> bool:
    lengths = [len(clause.split()) for clause in _CONJUNCTION.split(pair[1])]
    return len(pair[1]) < 120 and len(lengths) == 2 and min(lengths) >= 3


def examples() -> Iterator[tuple[str, Pair]]:
    """An unrelated pair has its neighbour's English, as in a corpus whose lines have slipped."""
    chance = random.Random(0)
    for name, count in SINGLES.items():
        for n, (pair, following) in enumerate(runs_of(corpus_half(name, True), count, 2, chance)):
            yield "good", pair
            yield UNRELATED, (pair[0], following[1])
            if len(pair[1].split()) >= 6 and n % 2:
                yield PARTIAL, halved(pair, n)
    for name, count in PARAGRAPHS.items():
        for n in range(count):
            (run,) = runs_of(corpus_half(name, True), 1, _PARAGRAPH_LENGTHS[n % 10], chance)
            if n % 3 == 1:
                # Headlines and chat part their sentences with spaces.
                run = [(ja.replace("。", " "), en) for ja, en in run]
            yield "good", joined(run)
            if len(run) <= 4:
                yield PARTIAL, joined(run, (chance.randrange(len(run)), chance.randrange(2)))
    for name, count in CLAUSES.items():
        pairs = list(filter(has_two_clauses, corpus_half(name, True)))
        for n, (ja, en) in enumerate(chance.sample(pairs, count)):
            first, second = _CONJUNCTION.split(en)
            yield "good", (ja, en)
            yield PARTIAL, (ja, f"{first}." if n % 2 else second[0].upper() + second[1:])


def main(output: Path, encoder: str = ALIGNER) -> None:
    grids = GridMaker.load(AlignerSettings(encoder))
    labelled = []
    for label, pair in examples():
        text = as_running_text(SentencePair.of(0, *pair))
        words = tokenize_pair(text, Splitting(tokenized=False))
        if not (words.problem or is_untranslated(text.ja, text.en)):
            labelled.append((label, words))
    aligned = zip(labelled, grids([(words.ja, words.en) for _, words in labelled]), strict=True)
    evidence = ((label, signals(words, grid)) for (label, words), grid in aligned if grid)
    labels, rows = zip(*evidence, strict=True)
    model = LogisticRegression(C=0.2, fit_intercept=False, max_iter=2000, class_weight=_WEIGHTS)
    model.fit([list(row.values()) for row in rows], labels)
    weights = dict(zip(model.classes_, model.coef_, strict=True))
    odds = {}
    for fault, lenience in _LENIENCE.items():
        for name, weight in zip(rows[0], weights[fault] - weights["good"], strict=True):
            odds[f"{fault}: {name}"] = weight
        odds[f"{fault}: bias"] -= lenience
    LinearModel(odds).save(output)


if __name__ == "__main__":
    auto_cli(main)
