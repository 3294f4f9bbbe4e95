"""Neural alignment of a whole corpus, without a Trainer."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import torch

from taiyaku.alignment.neural.corpus_block import AlignedBlock, CorpusBlock
from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.alignment.neural.stream import BlockStream, default_buffer_size, default_workers
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.jobs.runner import Job, finished_parts
from taiyaku.storage.cache import cached_folder, entry_path


class AlignmentJob(Job):
    """The lines that `predict` would write, in the `format` pharaoh or jsonl."""

    def __init__(self, corpus: ParallelCorpus, settings: AlignerSettings, format: str) -> None:
        self.corpus = corpus
        self.settings = settings
        self.format = format
        self.device = settings.device
        self.size = corpus.size
        self.identity = (corpus.fingerprint, settings.identity)

    def block_size(self, device_type: str) -> int:
        return default_buffer_size(device_type, self.settings.block_maker())

    def blocks(
        self, size: int, indices: Sequence[int], device: torch.device
    ) -> Iterable[CorpusBlock]:
        stream = BlockStream(
            self.corpus, self.settings.block_maker(), size, indices, self.format != "pharaoh"
        )
        return stream.loader(default_workers(device.type), device)

    def start(self, device: torch.device) -> Callable[[CorpusBlock], AlignedBlock]:
        aligner = self.settings.load(device)
        return lambda block: AlignedBlock.of(block, aligner.links(block.subwords))


def cached_links(
    corpus: ParallelCorpus,
    settings: AlignerSettings,
    cache_dir: str | None,
    format: str = "pharaoh",
) -> Path:
    """A file of links. Aligning that was stopped goes on from its finished blocks."""
    job = AlignmentJob(corpus, settings, format)
    entry = entry_path(cache_dir, "links", (job.identity, format))

    def build(folder: Path) -> None:
        with finished_parts(job, entry.with_suffix(".txt")) as parts:
            parts.join(folder / "links.txt")

    return cached_folder(entry, build) / "links.txt"
