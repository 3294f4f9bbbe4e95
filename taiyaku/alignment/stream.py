"""A corpus as a stream of numbered blocks to align, and the lines that each block gives."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from taiyaku.alignment.batching import BlockMaker
from taiyaku.alignment.neural import Links
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.links import pharaoh
from taiyaku.corpora.parallel.pairs import TOO_LONG
from taiyaku.corpora.parallel.tokenized import TokenizedPair, tokenize_pair
from taiyaku.corpora.text import json_line
from taiyaku.language.characters import split_words
from taiyaku.workers import available_cores, dealt_blocks, exit_with


def default_buffer_size(device_type: str) -> int:
    """Pairs in a block: some seconds of work on two CPU cores, and about one on a GPU."""
    return 128 if device_type == "cpu" else 8192


def default_workers(device_type: str, devices: int = 1) -> int:
    """Tokenising processes for each of a node's `devices`. One keeps up with a CPU; a GPU needs several."""
    return 1 if device_type == "cpu" else max(min(available_cores() // devices - 1, 8), 1)


class CorpusBlock:
    """Consecutive records, ready for the encoder.

    It is no dataclass, so that Lightning passes it through and does not visit every word.
    """

    def __init__(self, index: int, pairs: list[TokenizedPair], maker: BlockMaker) -> None:
        self.index = index
        self.subwords = maker([(pair.ja, pair.en) for pair in pairs])
        self.lines = [pair.line for pair in pairs]
        # One string a side crosses from a worker process much faster than a list of words.
        self.sides = [(" ".join(pair.ja), " ".join(pair.en)) for pair in pairs]
        self.problems = [pair.problem for pair in pairs]
        for position in self.subwords.too_long:
            self.problems[position] = TOO_LONG


@dataclass(frozen=True)
class AlignedBlock:
    block: CorpusBlock
    links: list[Links]

    @property
    def index(self) -> int:
        return self.block.index

    @property
    def size(self) -> int:
        return len(self.links)

    @property
    def skipped(self) -> list[tuple[int, str]]:
        return [(line, cause) for line, cause in zip(self.block.lines, self.block.problems, strict=True) if cause]

    def render(self, format: str) -> str:
        """One line for each record: `pharaoh`, or `jsonl` with the words that the indices refer to."""
        if format == "pharaoh":
            return "".join(f"{pharaoh(links)}\n" for links in self.links)
        block, lines = self.block, []
        for line, (ja, en), problem, links in zip(block.lines, block.sides, block.problems, self.links, strict=True):
            record = {"line": line, "source": split_words(ja), "target": split_words(en), "links": list(links)}
            record["probabilities"] = [round(probability, 3) for probability in links.values()]
            lines.append(json_line({**record, "skipped": problem} if problem else record))
        return "".join(lines)


@dataclass
class BlockStream(IterableDataset[CorpusBlock]):
    """The blocks that fall to this rank and worker.

    Block n always holds the same records, so links do not depend on the number of ranks or workers.
    """

    corpus: ParallelCorpus
    maker: BlockMaker
    buffer_size: int
    rank: int = 0
    ranks: int = 1
    finished: frozenset[int] = frozenset()

    def loader(self, workers: int) -> DataLoader:
        return DataLoader(self, batch_size=None, num_workers=workers)

    def __iter__(self) -> Iterator[CorpusBlock]:
        if info := get_worker_info():
            exit_with(os.getppid())
        worker, workers = (info.id, info.num_workers) if info else (0, 1)
        player, players = worker * self.ranks + self.rank, workers * self.ranks
        for index, pairs in dealt_blocks(self.corpus, self.buffer_size, self.finished, player, players):
            words = [tokenize_pair(pair, self.corpus.tokenized) for pair in pairs]
            yield CorpusBlock(index, words, self.maker)
