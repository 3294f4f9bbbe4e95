"""A parallel corpus of any size, such as JParaCrawl, streamed for alignment."""

from collections.abc import Callable
from typing import Any

from torch.utils.data import DataLoader

from taiyaku.alignment.neural.batching import BlockMaker
from taiyaku.alignment.neural.stream import BlockStream, default_buffer_size, default_workers
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.corpora.parallel.pairs import Skipped
from taiyaku.corpora.parallel.reader import CorpusReader
from taiyaku.datamodules.cores import cores_of_this_rank
from taiyaku.datamodules.recorded import RecordedDataModule
from taiyaku.errors import TaiyakuError


class JParaCrawlDataModule(RecordedDataModule):
    """Streams sentence pairs in any format of docs/formats.md, tokenising raw text on the way."""

    unit = "pairs"

    def __init__(
        self,
        corpus: str | list[str],
        buffer_size: int | None = None,
        num_workers: int | None = None,
        reader: CorpusReader | None = None,
        **reading: Any,
    ) -> None:
        """
        Args:
            corpus: Files, a folder or a prefix.
            buffer_size: Pairs that are sorted by length together; null is 8,192 on a GPU, and on a
                CPU 128, or 1,024 for the fast aligner.
            num_workers: Processes that tokenise for each device; null is 1 on a CPU and up to 16
                for a GPU.
            reader: A reader of your own, for a format that docs/formats.md does not have.
        """
        super().__init__()
        if (buffer_size is not None and buffer_size < 1) or (num_workers or 0) < 0:
            raise TaiyakuError(
                "data.buffer_size must be at least 1, and data.num_workers at least 0."
            )
        self.corpus = ParallelCorpus(corpus, ReadOptions(**reading), reader)
        self.files = self.corpus.files
        self.buffer_size = buffer_size
        self.num_workers = num_workers
        self.record(reader=reader)

    def serve(self, collator: Callable[[], BlockMaker], step_size: int | None) -> None:
        self._maker = collator()

    @property
    def _device_type(self) -> str:
        return self.trainer.strategy.root_device.type if self.trainer else "cpu"

    @property
    def size(self) -> int:
        return self.corpus.size

    @property
    def block_size(self) -> int:
        return self.buffer_size or default_buffer_size(self._device_type, self._maker)

    @property
    def identity(self) -> object:
        """Everything here that the predictions depend on."""
        return self.corpus.fingerprint, self.size, self.block_size

    def no_skips(self) -> Skipped:
        return self.corpus.new_skipped()

    def predict_dataloader(self) -> DataLoader:
        trainer: Any = self.trainer
        workers = self.num_workers
        if workers is None:
            workers = default_workers(self._device_type, cores_of_this_rank())
        indices = self.blocks_of_this_rank(self.size, self.block_size)
        with_words = self.format != "pharaoh"
        stream = BlockStream(self.corpus, self._maker, self.block_size, indices, with_words)
        return stream.loader(workers, trainer.strategy.root_device)
