"""Sentence pairs with their links, for training an aligner."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.links import Link, SentenceLinks, read_links
from taiyaku.corpora.parallel.tokenized import tokenize_pair
from taiyaku.corpora.text import COMPRESSIONS, read_lines
from taiyaku.errors import TaiyakuError

POSSIBLE = -1.0
"""The label of a link that is neither right nor wrong."""


@dataclass(frozen=True, slots=True)
class LabelledPair:
    """`labels` has 1 for a sure link, `POSSIBLE`, or a teacher's probability. Other cells are 0."""

    line: int
    source: list[str]
    target: list[str]
    labels: dict[Link, float]
    problem: str | None = None


def links_beside(corpus: ParallelCorpus) -> Path:
    """PREFIX.align, for the corpus PREFIX or PREFIX.tsv."""
    prefix = corpus.path.with_suffix("") if corpus.path.is_file() else corpus.path
    names = [Path(f"{prefix}.align{compression}") for compression in ("", *COMPRESSIONS)]
    if found := next((name for name in names if name.is_file()), None):
        return found
    raise TaiyakuError(f"{names[0]} does not exist. Put the gold links there, or name their file with --data.links.")


def check_link_count(path: Path, corpus: ParallelCorpus, one_based: bool = False) -> None:
    """Refuse a file that has not one line for each record. Empty lines after the last do no harm."""
    count = last_filled = 0
    for count, links in enumerate(read_links(path, one_based), 1):
        last_filled = count if links.possible else last_filled
    if not last_filled <= corpus.size <= count:
        raise TaiyakuError(
            f"{path} has {count} lines but {corpus.path} has {corpus.size}. Line n of the links must belong to "
            "line n of the corpus."
        )


def check_link_range(links: SentenceLinks, sizes: tuple[int, int], path: Path, line: int, advice: str = "") -> None:
    for i, j in sorted(links.possible):
        if i >= sizes[0] or j >= sizes[1]:
            raise TaiyakuError(
                f"{path}, line {line}: the link {i}-{j} is outside a pair of {sizes[0]} and {sizes[1]} words. "
                f"Links count from 0, Japanese first, over the words that `tokenize` gives.{advice}"
            )


def read_gold(corpus: ParallelCorpus, path: Path, one_based: bool) -> Iterator[LabelledPair]:
    check_link_count(path, corpus, one_based)
    for number, (record, links) in enumerate(zip(corpus, read_links(path, one_based), strict=False), 1):
        pair = tokenize_pair(record, corpus.tokenized)
        if pair.problem:
            yield LabelledPair(pair.line, [], [], {}, pair.problem)
            continue
        advice = "" if one_based else " If they count from 1, add --data.one_based true."
        check_link_range(links, (len(pair.ja), len(pair.en)), path, number, advice)
        labels = {link: 1.0 if link in links.sure else POSSIBLE for link in links.possible}
        yield LabelledPair(pair.line, pair.ja, pair.en, labels)


def read_predicted(path: Path) -> Iterator[LabelledPair]:
    """The JSON Lines that `predict` writes."""
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            source, target = ([str(word) for word in record[side]] for side in ("source", "target"))
            links = zip(record["links"], record["probabilities"], strict=True)
            labels = {(int(i), int(j)): float(probability) for (i, j), probability in links}
            if not all(0 <= i < len(source) and 0 <= j < len(target) for i, j in labels):
                raise ValueError("a link is outside its sentence")
            pair = LabelledPair(int(record["line"]), source, target, labels, record.get("skipped"))
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
            raise TaiyakuError(
                f"{path}, line {number}: not a line that `predict --format jsonl` writes ({error!r})."
            ) from None
        yield pair
