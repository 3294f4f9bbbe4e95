"""Documents made from corpora whose pairs are in document order, so that the true pairs are known."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from taiyaku.alignment.sentences.layout import Sentences
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.prose.reading import read_prose

Rows = list[tuple[str, str]]


@dataclass(frozen=True)
class MadeDocument:
    """`origins` has the true pairs that each sentence of each side comes from."""

    sides: list[Sentences]
    origins: list[list[frozenset[int]]]

    @classmethod
    def of(cls, rows: Rows) -> "MadeDocument":
        """Running text, in which only a row that ends without a full stop ends its line.

        A side may be empty.
        """
        sides = []
        origins = []
        for n, texts in enumerate(zip(*rows, strict=True)):
            plain = [" ".join(text.split()) for text in texts]
            ended = [
                text
                + (" " * n if text.rstrip("」\"”')）")[-1:] in "。.?？!！" else "\n\n") * bool(text)
                for text in plain
            ]
            prose = read_prose("".join(ended))
            owners = np.repeat(np.arange(len(rows)), list(map(len, ended)))
            sides.append(Sentences.of(prose, japanese=not n))
            places = (np.array(prose.starts[start:end]) for start, end in sides[-1].spans)
            origins.append([frozenset(owners[own].tolist()) for own in places])
        return cls(sides, origins)

    def sources(self, step: Sequence[range]) -> list[frozenset[int]]:
        return [
            frozenset().union(*(own[index] for index in span))
            for own, span in zip(self.origins, step, strict=False)
        ]

    def count(self, pairs: Sequence[Sequence[range]]) -> Counter[str]:
        """A row is right if both its sides come from the same true pairs.

        A true pair is found if all its sentences are in right rows that hold no other.
        """
        every = [frozenset().union(*own) for own in self.origins]
        lacking = Counter(number for own in self.origins for numbers in own for number in numbers)
        tally = Counter(rows=len(pairs), true=len(every[0] & every[1]))
        for pair in pairs:
            ja, en = self.sources(pair)
            tally["right"] += ja == en
            if ja == en and len(ja) == 1:
                lacking[min(ja)] -= len(pair[0]) + len(pair[1])
        tally["found"] = sum(not lacking[number] for number in every[0] & every[1])
        return tally


def f_score(tally: Counter[str]) -> float:
    precision = tally["right"] / max(tally["rows"], 1)
    recall = tally["found"] / tally["true"]
    return 2 * precision * recall / (precision + recall or 1)


def documents_of(*files: Path, most_rows: int = 60) -> Iterator[Rows]:
    """The opening of each document that has ten rows or more."""
    for _, pairs in groupby(
        (pair for pair in ParallelCorpus(list(files)) if not pair.problem),
        lambda pair: pair.document,
    ):
        if len(rows := [(pair.ja, pair.en) for pair in pairs][:most_rows]) >= 10:
            yield rows


def thinned(rows: Rows, chance: random.Random, share: float = 0.1) -> Rows:
    """Without a `share` of each side's sentences."""
    return [(ja * (chance.random() >= share), en * (chance.random() >= share)) for ja, en in rows]
