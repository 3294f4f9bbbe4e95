"""Consecutive records of a corpus on their way through the aligner, and the lines that they give."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, repeat

from taiyaku.alignment.block_links import BlockLinks, Links
from taiyaku.alignment.neural.batching import BlockMaker, SubwordBlock
from taiyaku.corpora.parallel.pairs import TOO_LONG
from taiyaku.corpora.parallel.tokenized import LocatedPair, TokenizedPair
from taiyaku.corpora.text import json_line
from taiyaku.encoders.batch import Batch


@dataclass
class CorpusBlock(Batch):
    """The batch of `AlignerModule.predict_step`.

    A worker writes all of the JSON but the links, so that the process that feeds the device has
    little left to do.

    Attributes:
        index: The block's number in the corpus.
        subwords: The encoder's input.
        skipped: The line and the cause of each record that cannot be aligned.
        json_parts: For each record a line of JSON up to its links, and a line of what follows their
            probabilities. Records without offsets have none, and can be written only as Pharaoh
            lines.
    """

    index: int
    subwords: SubwordBlock
    skipped: list[tuple[int, str]]
    json_parts: bytes

    @classmethod
    def of(cls, index: int, records: Sequence[TokenizedPair], maker: BlockMaker) -> "CorpusBlock":
        subwords = maker([(record.ja, record.en) for record in records])
        problems = [record.problem for record in records]
        for position in subwords.too_long:
            problems[position] = TOO_LONG
        noted = list(zip(records, problems, strict=True))
        parts = "".join(
            _json_parts(record, problem)
            for record, problem in noted
            if isinstance(record, LocatedPair)
        )
        return cls(
            index,
            subwords,
            [(record.line, problem) for record, problem in noted if problem],
            parts.encode(),
        )


def _json_parts(record: LocatedPair, problem: str | None) -> str:
    before = json_line({"line": record.line, "source": record.ja, "target": record.en})
    offsets = {"source_offsets": record.ja_offsets, "target_offsets": record.en_offsets}
    after = json_line({**offsets, "skipped": problem} if problem else offsets)
    return f'{before[:-2]}, "links": [\n], {after[1:]}'


@dataclass
class AlignedBlock(Batch):
    """What `AlignerModule.predict_step` gives."""

    index: int
    skipped: list[tuple[int, str]]
    json_parts: bytes
    arrays: BlockLinks

    @classmethod
    def of(cls, block: CorpusBlock, links: BlockLinks) -> "AlignedBlock":
        return cls(block.index, block.skipped, block.json_parts, links)

    @property
    def size(self) -> int:
        return self.arrays.size

    @property
    def links(self) -> list[Links]:
        return self.arrays.by_pair()

    def render(self, format: str) -> bytes:
        """One line for each record: `pharaoh`, or `jsonl` with the words that the indices refer to."""
        if format == "pharaoh":
            return self.arrays.pharaoh()
        lines = self.json_parts.split(b"\n")
        (links, probabilities) = self.arrays.json_items()
        between, ends = (repeat(text, self.size) for text in (b'], "probabilities": [', b"\n"))
        parts = zip(lines[:-1:2], links, between, probabilities, lines[1::2], ends, strict=True)
        return b"".join(chain.from_iterable(parts))
