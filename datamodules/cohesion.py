"""KWDLC, the Kyoto Corpus and other KNP corpora, alone or mixed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

import numpy as np

from taiyaku.cohesion.batches import CohesionBatch, DocumentBlock, count_labels
from taiyaku.cohesion.windows import FRAME, Window, make_windows
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.corpora.knp.phrases import read_phrases
from taiyaku.corpora.knp.text import KnpDocument
from taiyaku.corpora.parallel.pairs import Skipped
from taiyaku.datamodules.sampler import Share
from taiyaku.datamodules.stepped import Examples, SteppedDataModule
from taiyaku.encoders.encoder import max_length
from taiyaku.encoders.loading import load_config, load_tokenizer
from taiyaku.encoders.subwords import Subwords
from taiyaku.errors import TaiyakuError
from taiyaku.language.documents import Document
from taiyaku.workers import dealt_blocks


class TrainingWindows:
    def __init__(self, windows: list[Window]) -> None:
        self.windows = [window for window in windows if window.questions]
        self.targets = np.array([count_labels(window) for window in self.windows])

    def __getitem__(self, share: Share) -> CohesionBatch:
        windows = sorted((self.windows[index] for index in share.indices), key=lambda window: len(window.ids))
        return CohesionBatch.of(windows, share.weight)


@dataclass
class HeldOutDocuments:
    documents: list[tuple[str, Document]]
    windows_of: Callable[[Document], list[Window]]

    def __post_init__(self) -> None:
        self.targets = np.ones(len(self.documents))

    def __getitem__(self, share: Share) -> DocumentBlock:
        chosen = [self.documents[index] for index in share.indices if share.weight]
        return DocumentBlock(0, [self.windows_of(document) for _, document in chosen], [name for name, _ in chosen], [])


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
        effective_batch_size: int = 8,
        batch_size: int = 8,
        num_workers: int = 0,
        cache_dir: str | None = None,
        encoding: str = "utf-8",
    ) -> None:
        """
        Args:
            corpus: A corpus folder or a KNP file, or a list of them to mix.
            encoder: The model whose tokeniser is used.
            split: The split that `predict` analyses; null is every document.
            max_tokens: The length of a window, special tokens included.
            effective_batch_size: Windows in one optimiser step.
            batch_size: The most windows on one device at a time. It changes memory, not the result.
            num_workers: Processes that make batches for each device.
            cache_dir: Where parsed corpora are kept; null is $TAIYAKU_CACHE or ~/.cache/taiyaku.
            encoding: The files' encoding, such as euc-jp.
        """
        super().__init__(effective_batch_size, batch_size, num_workers)
        self.corpora = [KnpCorpus(path, encoding) for path in ([corpus] if isinstance(corpus, str) else corpus)]
        self.names = [corpus.name for corpus in self.corpora]
        if not self.names or len(set(self.names)) < len(self.names):
            raise TaiyakuError(f"data.corpus needs one or more corpora with different names, not {self.names}.")
        if max_tokens <= FRAME:
            raise TaiyakuError(f"data.max_tokens must be above {FRAME}, the number of special tokens.")
        subwords, limit = Subwords(load_tokenizer(encoder)), max_length(load_config(encoder))
        self.windows_of = partial(make_windows, subwords=subwords, max_tokens=max_tokens, encoder_limit=limit)
        self.split, self.max_tokens, self.cache_dir = split, max_tokens, cache_dir
        self.splits: list[dict[str, list[Document]]] = []
        self.finished: frozenset[int] = frozenset()

    @property
    def files(self) -> list[Path]:
        return [path for corpus in self.corpora for path in corpus.files]

    @property
    def identity(self) -> object:
        return [corpus.fingerprint for corpus in self.corpora], self.split, self.max_tokens, self.batch_size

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
        named = zip(self.names, self.splits, strict=True)
        documents = [(name, document) for name, splits in named for document in splits[split]]
        if split == "train":
            return TrainingWindows([window for _, document in documents for window in self.windows_of(document)])
        return HeldOutDocuments(documents, self.windows_of)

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
        for index, sources in dealt_blocks(self._sources(), self.block_size, self.finished, *self.rank_and_count):
            yield DocumentBlock(index, [self.windows_of(read_phrases(source)) for source in sources], [], sources)
