"""A corpus as a stream of numbered blocks to align."""

import os
import signal
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import torch
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from taiyaku.alignment.neural.batching import BlockMaker
from taiyaku.alignment.neural.corpus_block import CorpusBlock
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.tokenized import locate_pair, tokenize_pair
from taiyaku.corpora.text import MAX_LINE_CHARACTERS
from taiyaku.workers import available_cores, exit_with

_MOST_WORKERS = 16


def default_buffer_size(device_type: str, maker: BlockMaker | None = None) -> int:
    """Pairs in a block: a second or a few of work, on two CPU cores or on a GPU.

    An aligner of whole words is so fast that, in small blocks, a quarter of its time would go on
    starting small operations.
    """
    if device_type != "cpu":
        return 8192
    return 1024 if maker and maker.whole_words else 128


def default_workers(device_type: str, cores: int | None = None) -> int:
    """Tokenising processes for a device with so many `cores`. One keeps up with a CPU."""
    if device_type == "cpu":
        return 1
    return max(min((cores or available_cores()) - 1, _MOST_WORKERS), 1)


@dataclass
class BlockStream(IterableDataset[CorpusBlock]):
    """The blocks with these rising `indices`, of which each worker reads only its own.

    Block n always holds the same records, so links do not depend on the number of ranks or workers.
    Without `with_words`, a block can be written only as Pharaoh lines, and is lighter.
    """

    corpus: ParallelCorpus
    maker: BlockMaker
    buffer_size: int
    indices: Sequence[int]
    with_words: bool = True

    def loader(self, workers: int, device: torch.device) -> DataLoader:
        """One block needs no worker, since there is nothing to prepare while it is aligned."""
        blocks = len(self.indices)
        workers = min(workers, blocks) if blocks > 1 else 0
        return DataLoader(
            self, batch_size=None, num_workers=workers, pin_memory=device.type == "cuda"
        )

    def __iter__(self) -> Iterator[CorpusBlock]:
        indices = self.indices
        maker = replace(self.maker, among_chinese=self.corpus.chinese)
        if info := get_worker_info():
            exit_with(os.getppid())
            # A scheduler's warning goes to every process, and the main one answers it.
            if hasattr(signal, "SIGUSR1"):
                signal.signal(signal.SIGUSR1, signal.SIG_IGN)
            indices = indices[info.id :: info.num_workers]
        split = locate_pair if self.with_words else tokenize_pair
        for index, pairs in self.corpus.blocks(self.buffer_size, indices):
            records = [split(pair, self.corpus.splitting, MAX_LINE_CHARACTERS) for pair in pairs]
            yield CorpusBlock.of(index, records, maker)
