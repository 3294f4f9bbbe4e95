"""Consecutive records of a corpus on their way through the aligner, and the lines they give."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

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
        template: A line of JSON for each record, with `%b` for its links and for their
            probabilities. Records without offsets have none, and can only become Pharaoh lines.
    """

    index: int
    subwords: SubwordBlock
    skipped: list[tuple[int, str]]
    template: bytes

    @classmethod
    def of(cls, index: int, records: Sequence[TokenizedPair], maker: BlockMaker) -> "CorpusBlock":
        subwords = maker([(record.ja, record.en) for record in records])
        skipped = []
        lines = []
        too_long = set(subwords.too_long)
        for position, record in enumerate(records):
            problem = TOO_LONG if position in too_long else record.problem
            if problem:
                skipped.append((record.line, problem))
            if isinstance(record, LocatedPair):
                lines.append(_template(record, problem))
        return cls(index, subwords, skipped, "".join(lines).encode())


def _template(record: LocatedPair, problem: str | None) -> str:
    words = json_line({"line": record.line, "source": record.ja, "target": record.en})
    offsets = {"source_offsets": record.ja_offsets, "target_offsets": record.en_offsets}
    rest = json_line({**offsets, "skipped": problem} if problem else offsets)
    parts = (part.replace("%", "%%") for part in (words[:-2], rest[1:]))
    return ', "links": [%b], "probabilities": [%b], '.join(parts)


@dataclass
class AlignedBlock(Batch):
    """What `AlignerModule.predict_step` gives."""

    index: int
    skipped: list[tuple[int, str]]
    template: bytes
    arrays: BlockLinks

    @classmethod
    def of(cls, block: CorpusBlock, links: BlockLinks) -> "AlignedBlock":
        return cls(block.index, block.skipped, block.template, links)

    @property
    def links(self) -> list[Links]:
        return self.arrays.by_pair()

    def render(self, format: str) -> bytes:
        """A line for each record: `pharaoh`, or `jsonl` with the words that the links count."""
        if format == "pharaoh":
            return self.arrays.pharaoh()
        return self.template % tuple(chain(*zip(*self.arrays.json_items(), strict=True)))
