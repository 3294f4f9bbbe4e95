"""Precision, recall, F and alignment error rate against gold links."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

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
    """Scores with all links pooled, and `per_sentence` as the paraphrase paper's Table 1 has them."""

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


def score_links(gold: Sequence[SentenceLinks], predicted: Sequence[SentenceLinks]) -> LinkScores:
    """Precision counts possible links as right; recall asks for the sure ones (Och and Ney).

    Per sentence, precision and recall are averaged over the sentences that have gold links, and F
    is that of the two averages.
    """
    counts = [
        (
            len(ours.possible),
            len(ours.possible & theirs.possible),
            len(theirs.sure),
            len(ours.possible & theirs.sure),
        )
        for theirs, ours in zip(gold, predicted, strict=True)
    ]
    links, right, sure, found = (sum(column) for column in zip(*counts, strict=True))
    pooled = Accuracy.of(_ratio(right, links), _ratio(found, sure))
    per_sentence = Accuracy.of(
        fmean(
            [
                _ratio(row[1], row[0])
                for row, theirs in zip(counts, gold, strict=True)
                if theirs.possible
            ]
            or [0]
        ),
        fmean([row[3] / row[2] for row in counts if row[2]] or [0]),
    )
    aer = 1 - _ratio(right + found, links + sure)
    digest = fingerprint([(sorted(line.sure), sorted(line.possible)) for line in gold])[:8]
    made = signature(
        gold=digest,
        pairs=len(gold),
        sure=sure,
        possible=sum(len(line.possible) for line in gold) - sure,
    )
    return LinkScores(
        len(counts), links, pooled.precision, pooled.recall, pooled.f1, aer, per_sentence, made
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
    # Editors leave empty lines at the end, but a line with links and no partner means a shifted
    # file.
    if any(line.possible for line in gold[shared:] + predicted[shared:]):
        raise TaiyakuError(
            f"{gold_path} has {len(gold)} lines but {links_path} has {len(predicted)}. "
            "Both need one line for each sentence pair."
        )
    if (
        not one_based
        and shared >= 20
        and not any(0 in link for line in gold for link in line.possible)
    ):
        log.warning("%s never links a word 0. If it counts from 1, add --one-based.", gold_path)
    return score_links(gold[:shared], predicted[:shared])
