"""Precision, recall, F and alignment error rate against gold links."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from taiyaku.corpora.parallel.links import SentenceLinks, read_links
from taiyaku.corpora.text import AUTO
from taiyaku.errors import TaiyakuError
from taiyaku.signature import signature
from taiyaku.storage.fingerprint import fingerprint

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Accuracy:
    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, precision: float, recall: float) -> "Accuracy":
        return cls(precision, recall, _ratio(2 * precision * recall, precision + recall))


@dataclass(frozen=True)
class LinkScores:
    """Scores with all links pooled, and `per_sentence` as in the paraphrase paper's Table 1."""

    sentences: int
    links: int
    precision: float
    recall: float
    f1: float
    aer: float
    per_sentence: Accuracy
    signature: str


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


class LinkCounts(NamedTuple):
    """The predicted `links`, the `right` ones, and how many of the `sure` gold ones were `found`.

    A possible link is right, but need not be found (Och and Ney).
    """

    links: int
    right: int
    found: int
    sure: int

    def accuracy(self) -> Accuracy:
        return Accuracy.of(_ratio(self.right, self.links), _ratio(self.found, self.sure))


def score_links(gold: Sequence[SentenceLinks], predicted: Sequence[SentenceLinks]) -> LinkScores:
    """Per sentence, F is that of the mean precision and recall of the lines with gold links."""
    counts = []
    precisions = []
    recalls = []
    for truth, line in zip(gold, predicted, strict=True):
        links = line.possible
        sets = links, links & truth.possible, links & truth.sure, truth.sure
        counts.append(LinkCounts(*map(len, sets)))
        accuracy = counts[-1].accuracy()
        if truth.possible:
            precisions.append(accuracy.precision)
        if truth.sure:
            recalls.append(accuracy.recall)
    total = LinkCounts(*map(sum, zip(*counts, strict=True)))
    digest = fingerprint([(sorted(line.sure), sorted(line.possible)) for line in gold])[:8]
    possible = sum(len(line.possible) for line in gold) - total.sure
    return LinkScores(
        len(gold),
        total.links,
        **vars(total.accuracy()),
        aer=1 - _ratio(total.right + total.found, total.links + total.sure),
        per_sentence=Accuracy.of(fmean(precisions or [0]), fmean(recalls or [0])),
        signature=signature(gold=digest, pairs=len(gold), sure=total.sure, possible=possible),
    )


def score_files(
    gold_path: Path, links_path: Path, one_based: bool = False, encoding: str = AUTO
) -> LinkScores:
    """`one_based` is about the gold file alone: aligners count from 0."""
    gold = list(read_links(gold_path, one_based, encoding))
    predicted = list(read_links(links_path, encoding=encoding))
    if not any(line.possible for line in gold):
        raise TaiyakuError(f"{gold_path} holds no links.")
    shared = min(len(gold), len(predicted))
    # Editors leave empty lines at the end, but links without a partner mean a shifted file.
    if any(line.possible for line in gold[shared:] + predicted[shared:]):
        raise TaiyakuError(
            f"{gold_path} has {len(gold)} lines but {links_path} has {len(predicted)}. "
            "Both need one line for each sentence pair."
        )
    has_word_0 = any(0 in link for line in gold for link in line.possible)
    if shared >= 20 and not (one_based or has_word_0):
        log.warning("%s never links a word 0. If it counts from 1, add --one-based.", gold_path)
    return score_links(gold[:shared], predicted[:shared])
