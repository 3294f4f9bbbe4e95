"""KWDLC, the Kyoto Corpus and other KNP corpora, alone or mixed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from taiyaku.cohesion.batches import CohesionBatch, CohesionCollator, DocumentBlock
from taiyaku.cohesion.design import Design, design_of
from taiyaku.cohesion.questions import count_labels
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.corpora.knp.phrases import read_phrases
from taiyaku.corpora.knp.text import KnpDocument
from taiyaku.corpora.parallel.pairs import Skipped
from taiyaku.corpora.text import AUTO
from taiyaku.datamodules.sampler import Microbatch
from taiyaku.datamodules.stepped import Examples, SteppedDataModule
from taiyaku.encoders.families import max_length
from taiyaku.encoders.loading import load_config, load_subwords
from taiyaku.errors import TaiyakuError
from taiyaku.language.documents import Document
from taiyaku.workers import blocks_of_rank


class TrainingWindows:
    def __init__(self, documents: list[Document], collator: CohesionCollator) -> None:
        self.windows = [window for document in documents for window in collator.windows(document) if window.questions]
        self.targets, self.collator = np.array([count_labels(window) for window in self.windows]), collator

    def __getitem__(self, part: Microbatch) -> CohesionBatch:
        return self.collator.of_windows([self.windows[index] for index in part.indices], part.weight)


@dataclass
class HeldOutDocuments:
    """Each document comes with its corpus's index in `names`."""

    documents: list[tuple[int, Document]]
    names: list[str]
    collator: CohesionCollator
    batch_size: int

    def __post_init__(self) -> None:
        self.targets = np.ones(len(self.documents))

    def __getitem__(self, part: Microbatch) -> DocumentBlock:
        chosen = [self.documents[index] for index in part.indices if part.weight]
        windows = [self.collator.windows(document) for _, document in chosen]
        return DocumentBlock(windows, [corpus for corpus, _ in chosen], self.names, self.batch_size)


class CohesionDataModule(SteppedDataModule):
    """KNP corpora as they are released, with their official splits."""

    unit = "documents"
    block_size = 32

    def __init__(
        self,
        corpus: str | list[str],
        encoder: str,
        split: Literal["train", "val", "test"] | None = None,
        max_tokens: int = 170,
        effective_batch_size: int | None = None,
        batch_size: int = 8,
        num_workers: int | None = None,
        cache_dir: str | None = None,
        encoding: str = AUTO,
        design: Design | None = None,
        repeats: list[int] | None = None,
    ) -> None:
        """
        Args:
            corpus: A corpus folder or a KNP file, or a list of them to mix.
            encoder: The model whose tokeniser is used.
            split: The split that `predict` analyses; null is every document.
            max_tokens: The length of a window, special tokens included.
            effective_batch_size: Windows in one optimiser step; null is the optimiser's.
            batch_size: The most windows on one device at a time. It changes memory, not the result.
            num_workers: Processes that make batches for each device; null is none on a CPU and up to 4 for a GPU.
            cache_dir: Where parsed corpora are kept; null is $TAIYAKU_CACHE or ~/.cache/taiyaku.
            encoding: The files' encoding, such as euc-jp; auto tells it from each file.
            design: The model's.
            repeats: How often each corpus is read in an epoch; null is once.
        """
        super().__init__(effective_batch_size, batch_size, num_workers)
        self.corpora = [
            KnpCorpus(path, encoding) for path in (corpus if isinstance(corpus, list | tuple) else [corpus])
        ]
        self.names = [corpus.name for corpus in self.corpora]
        if not self.names or len(set(self.names)) < len(self.names):
            raise TaiyakuError(f"data.corpus needs one or more corpora with different names, not {self.names}.")
        self.repeats = [1] * len(self.names) if repeats is None else repeats
        if len(self.repeats) != len(self.names) or min(self.repeats) < 0:
            raise TaiyakuError(f"data.repeats needs a number, 0 or more, for each of the corpora {self.names}.")
        limit = max_length(load_config(encoder))
        self.collator = CohesionCollator(load_subwords(encoder), limit, max_tokens, design_of(encoder, design))
        self.split, self.max_tokens, self.cache_dir = split, max_tokens, cache_dir
        self.splits: list[dict[str, list[Document]]] = []

    @property
    def files(self) -> list[Path]:
        return [path for corpus in self.corpora for path in corpus.files]

    @property
    def identity(self) -> object:
        return [corpus.fingerprint for corpus in self.corpora], self.split, self.max_tokens

    def setup(self, stage: str) -> None:
        if stage == "predict":
            if not self.size:
                raise TaiyakuError(f"The corpus has no documents in its {self.split} split.")
        elif not self.splits:
            self.splits = [corpus.splits(self.cache_dir) for corpus in self.corpora]
            for corpus, splits in zip(self.corpora, self.splits, strict=True):
                if not any(document.relations for documents in splits.values() for document in documents):
                    raise TaiyakuError(f"{corpus.path} has no rel tags in its splits, so it cannot train or score.")

    def examples(self, split: str) -> Examples:
        documents = [(corpus, document) for corpus, splits in enumerate(self.splits) for document in splits[split]]
        if split == "train":
            return TrainingWindows(
                [one for corpus, one in documents for _ in range(self.repeats[corpus])], self.collator
            )
        return HeldOutDocuments(documents, self.names, self.collator, self.batch_size)

    @cached_property
    def _wanted(self) -> list[set[str]]:
        """The ids to analyse in each corpus. Finding them checks every line before any work."""
        wanted = []
        for corpus in self.corpora:
            present = [source.id for source in corpus]
            wanted.append(corpus.split_ids(present)[self.split].intersection(present) if self.split else set(present))
        return wanted

    @property
    def size(self) -> int:
        return sum(map(len, self._wanted))

    def no_skips(self) -> Skipped:
        return Skipped(self.names)

    def _sources(self) -> Iterator[KnpDocument]:
        for corpus, wanted in zip(self.corpora, self._wanted, strict=True):
            yield from (source for source in corpus if source.id in wanted)

    def predict_dataloader(self) -> Iterator[DocumentBlock]:
        for index, sources in blocks_of_rank(self._sources(), self.block_size, self.finished, *self.rank_and_count):
            windows = [self.collator.windows(read_phrases(source)) for source in sources]
            yield DocumentBlock(windows, [], self.names, self.batch_size, index, sources)
