"""A parallel corpus of any size, such as JParaCrawl, streamed for alignment."""

from pathlib import Path
from typing import Any

from lightning.pytorch import LightningDataModule
from torch.utils.data import DataLoader

from taiyaku.alignment.stream import BlockStream, default_buffer_size, default_workers
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.corpora.parallel.pairs import Skipped
from taiyaku.errors import TaiyakuError


class JParaCrawlDataModule(LightningDataModule):
    """Streams sentence pairs in any format of docs/formats.md, tokenising raw text on the way."""

    unit = "pairs"

    def __init__(
        self,
        corpus: str,
        min_score: float | None = None,
        buffer_size: int | None = None,
        num_workers: int | None = None,
        encoding: str = "utf-8",
        ja_column: int | str | None = None,
        en_column: int | str | None = None,
        tokenized: bool | None = None,
        strict: bool = False,
    ) -> None:
        """
        Args:
            corpus: A file, folder or prefix.
            min_score: Give pairs with a lower Bicleaner score an empty line.
            buffer_size: Pairs that are sorted by length together; null is 128 on a CPU and 8,192 on a GPU.
            num_workers: Processes that tokenise for each device; null is 1 on a CPU and up to 8 for a GPU.
            encoding: The text's encoding, such as cp932.
            ja_column: The Japanese column's name, or its number from 1.
            en_column: The English column's name, or its number from 1.
            tokenized: Whether the words are separated by spaces; null tells it from the text.
            strict: Stop at a line that cannot be aligned, instead of giving it an empty line.
        """
        super().__init__()
        if (buffer_size is not None and buffer_size < 1) or (num_workers or 0) < 0:
            raise TaiyakuError("data.buffer_size must be at least 1, and data.num_workers at least 0.")
        options = ReadOptions(encoding, ja_column, en_column, None, min_score, tokenized, strict)
        self.corpus = ParallelCorpus(corpus, options)
        self.buffer_size, self.num_workers = buffer_size, num_workers
        self.finished: frozenset[int] = frozenset()

    @property
    def _device_type(self) -> str:
        return self.trainer.strategy.root_device.type if self.trainer else "cpu"

    @property
    def size(self) -> int:
        return self.corpus.size

    @property
    def block_size(self) -> int:
        return self.buffer_size or default_buffer_size(self._device_type)

    @property
    def files(self) -> list[Path]:
        return self.corpus.files

    @property
    def identity(self) -> object:
        """Everything here that the predictions depend on."""
        return self.corpus.fingerprint, self.size, self.block_size

    def no_skips(self) -> Skipped:
        return Skipped(self.corpus.path, self.corpus.options.strict)

    def predict_dataloader(self) -> DataLoader:
        trainer: Any = self.trainer
        workers = self.num_workers
        workers = default_workers(self._device_type, trainer.num_devices) if workers is None else workers
        maker, ranks = trainer.lightning_module.settings.block_maker(), (trainer.global_rank, trainer.world_size)
        return BlockStream(self.corpus, maker, self.block_size, *ranks, self.finished).loader(workers)
