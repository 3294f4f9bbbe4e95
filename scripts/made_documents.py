"""Documents made from corpora in document order, so that their true pairs are known."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path

from taiyaku.alignment.sentences.splitting import Sentences
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.prose.reading import read_prose
from taiyaku.language.sentences import ends_sentence

Rows = list[tuple[str, str]]


@dataclass(frozen=True)
class MadeDocument:
    """`origins` has the true pairs that each sentence of each side comes from."""

    sides: list[Sentences]
    origins: list[list[frozenset[int]]]

    @classmethod
    def of(cls, rows: Rows) -> "MadeDocument":
        """Running text, in which only a row without a full stop ends its line."""
        sides = []
        origins = []
        for texts, japanese in zip(zip(*rows, strict=True), (True, False), strict=True):
            source = ""
            owners = []
            space = "" if japanese else " "
            for number, text in enumerate(texts):
                if text := " ".join(text.split()):
                    text += space if ends_sentence(text) else "\n\n"
                source += text
                owners += [number] * len(text)
            side = Sentences.of(read_prose(source), japanese)
            sides.append(side)
            places = (side.prose.starts[start:end] for start, end in side.spans)
            origins.append([frozenset(owners[place] for place in one) for one in places])
        return cls(sides, origins)

    def true_pairs(self) -> set[int]:
        """Those of which both sides are in the document."""
        ja, en = self.origins
        return set(chain(*ja)).intersection(chain(*en))

    def origins_of(self, side: int, span: range) -> frozenset[int]:
        return frozenset(chain(*self.origins[side][span.start : span.stop]))

    def sources(self, step: Sequence[range]) -> list[frozenset[int]]:
        return list(map(self.origins_of, (0, 1), step))

    def count(self, pairs: Sequence[Sequence[range]]) -> Counter[str]:
        """A row is right if both its sides come from the same true pairs.

        A true pair is found if all its sentences are in right rows that hold no other.
        """
        lacking = Counter(chain(*chain(*self.origins)))
        right = 0
        for pair in pairs:
            ja, en = self.sources(pair)
            right += ja == en
            if ja == en and len(ja) == 1:
                lacking[min(ja)] -= sum(map(len, pair))
        true = self.true_pairs()
        found = sum(not lacking[number] for number in true)
        return Counter(rows=len(pairs), true=len(true), right=right, found=found)


def f_score(tally: Counter[str]) -> float:
    precision = tally["right"] / max(tally["rows"], 1)
    recall = tally["found"] / tally["true"]
    return 2 * precision * recall / (precision + recall or 1)


def documents_of(*files: Path, most_rows: int = 60) -> Iterator[Rows]:
    """The opening of each document that has ten rows or more."""
    pairs = (pair for pair in ParallelCorpus(list(files)) if not pair.problem)
    for _, document in groupby(pairs, lambda pair: pair.document):
        rows = [(pair.ja, pair.en) for pair in document][:most_rows]
        if len(rows) >= 10:
            yield rows


def thinned(rows: Rows, chance: random.Random, share: float = 0.1) -> Rows:
    """Without a `share` of each side's sentences."""
    return [(ja * (chance.random() >= share), en * (chance.random() >= share)) for ja, en in rows]
