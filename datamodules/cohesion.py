"""KWDLC, the Kyoto Corpus and other KNP corpora, alone or mixed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import numpy as np

from taiyaku.bitext.pronouns.projection import projected_documents
from taiyaku.cohesion.batches import CohesionBatch, CohesionCollator, DocumentBlock
from taiyaku.cohesion.design import Design, design_of
from taiyaku.cohesion.questions import count_labels
from taiyaku.cohesion.teaching import taught_documents
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.corpora.knp.phrases import read_phrases
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.pairs import Skipped
from taiyaku.corpora.text import AUTO
from taiyaku.datamodules.sampler import Microbatch
from taiyaku.datamodules.stepped import Examples, SteppedDataModule
from taiyaku.encoders.families import max_length
from taiyaku.encoders.loading import load_config, load_subwords, model_identity
from taiyaku.errors import TaiyakuError
from taiyaku.jobs.runner import chosen_blocks
from taiyaku.language.documents import Document
from taiyaku.storage.fingerprint import fingerprint

Splits = dict[str, list[Document]]
Numbered = list[tuple[int, Document]]
"""Documents, each with the index of its corpus."""


class TrainingWindows:
    def __init__(self, documents: list[Document], collator: CohesionCollator) -> None:
        windows = chain.from_iterable(map(collator.windows, documents))
        self.windows = [window for window in windows if window.questions]
        self.targets = np.array(list(map(count_labels, self.windows)))
        self.collator = collator

    def __getitem__(self, part: Microbatch) -> CohesionBatch:
        return self.collator.of_windows(map(self.windows.__getitem__, part.indices), part.weight)


@dataclass
class HeldOutDocuments:
    documents: Numbered
    targets: np.ndarray
    names: list[str]
    collator: CohesionCollator
    batch_size: int

    def __getitem__(self, part: Microbatch) -> DocumentBlock:
        chosen = [self.documents[index] for index in part.indices if part.weight]
        windows = [self.collator.windows(document) for _, document in chosen]
        return DocumentBlock(windows, [corpus for corpus, _ in chosen], self.names, self.batch_size)


class DocumentsDataModule(SteppedDataModule):
    """A subclass's `setup` reads the `splits` of each corpus in `names`, with their relations."""

    def __init__(
        self, names: list[str], encoder: str, max_tokens: int, design: Design | None, *steps: Any
    ) -> None:
        super().__init__(*steps)
        limit = max_length(load_config(encoder))
        self.collator = CohesionCollator(
            load_subwords(encoder), limit, max_tokens, design_of(encoder, design)
        )
        self.names = names
        self.splits: list[Splits] = []

    def prepare_data(self) -> None:
        self.setup(self.stage)

    def examples(self, split: str) -> Examples:
        documents = [
            (corpus, document)
            for corpus, splits in enumerate(self.splits)
            for document in splits[split]
        ]
        if split == "train":
            return TrainingWindows(self.to_learn(documents), self.collator)
        targets = np.ones(len(documents))
        return HeldOutDocuments(documents, targets, self.names, self.collator, self.batch_size)

    def to_learn(self, documents: Numbered) -> list[Document]:
        """An epoch's documents, given those of the training splits."""
        return [document for _, document in documents]


class CohesionDataModule(DocumentsDataModule):
    """KNP corpora as they are released, with their official splits."""

    unit = "documents"
    block_size = 32

    def __init__(
        self,
        corpus: str | list[str],
        encoder: str,
        split: Literal["train", "val", "test"] | None = None,
        max_tokens: int = 170,
        batch_size: int = 8,
        num_workers: int | None = None,
        cache_dir: str | None = None,
        encoding: str = AUTO,
        design: Design | None = None,
        repeats: list[float] | None = None,
        parallel_corpora: list[str] | None = None,
        max_pairs: int | None = None,
        texts: list[str] | None = None,
        teacher: str | list[str] | None = None,
    ) -> None:
        """
        Args:
            corpus: A corpus folder or a KNP file, or a list of them to mix.
            encoder: The model whose tokeniser is used.
            split: The split that `predict` analyses; null is every document.
            max_tokens: The length of a window, special tokens included.
            batch_size: The most windows on one device at a time. It changes memory, not the result.
            num_workers: Processes that make batches for each device; null is none on a CPU and up
                to 4 for a GPU.
            cache_dir: Where parsed corpora are kept; null is $TAIYAKU_CACHE or ~/.cache/taiyaku.
            encoding: The files' encoding, such as euc-jp; auto tells it from each file.
            design: The model's.
            repeats: How often each corpus is read in an epoch, where 0.5 is every second document;
                null is once.
            parallel_corpora: Their projected zero pronouns are learnt beside the corpora.
            max_pairs: The most pairs with a label that are taken from each of those; null is all.
            texts: Files of raw text, a document on each line, that are learnt beside the corpora.
            teacher: The trained analyser whose answers for `texts` are learnt, or a list of them
                for their mean.
        """
        paths = corpus if isinstance(corpus, list | tuple) else [corpus]
        self.corpora = [KnpCorpus(path, encoding) for path in paths]
        names = [corpus.name for corpus in self.corpora]
        if not names or len(set(names)) < len(names):
            raise TaiyakuError(
                f"data.corpus needs one or more corpora with different names, not {names}."
            )
        self.repeats = [1.0] * len(names) if repeats is None else repeats
        if len(self.repeats) != len(names) or min(self.repeats) < 0:
            raise TaiyakuError(
                f"data.repeats needs a number, 0 or more, for each of the corpora {names}."
            )
        if max_pairs is not None and max_pairs < 1:
            raise TaiyakuError("data.max_pairs must be at least 1.")
        if bool(texts) != bool(teacher):
            raise TaiyakuError(
                "data.texts and data.teacher go together: the teacher labels the texts."
            )
        super().__init__(names, encoder, max_tokens, design, batch_size, num_workers)
        self.parallel_corpora = list(map(ParallelCorpus, parallel_corpora or ()))
        self.split = split
        self.max_pairs = max_pairs
        self.cache_dir = cache_dir
        self.texts = [Path(path).expanduser() for path in texts or ()]
        self.encoding = encoding
        self.teachers = [teacher] if isinstance(teacher, str) else teacher or []
        self._labelled: list[KnpCorpus | ParallelCorpus] = [*self.corpora, *self.parallel_corpora]
        self.files = [path for corpus in self._labelled for path in corpus.files] + self.texts

    @property
    def identity(self) -> object:
        corpora = [corpus.fingerprint for corpus in self._labelled]
        labels = corpora, self.split, self.collator.max_tokens
        if self.texts:
            return labels, *map(model_identity, self.teachers), fingerprint(files=self.texts)
        return labels

    def _splits_of(self, corpus: KnpCorpus) -> Splits:
        splits = corpus.splits(self.cache_dir)
        if not any(document.relations for document in chain(*splits.values())):
            raise TaiyakuError(
                f"{corpus.path} has no rel tags in its splits, so it cannot train or score."
            )
        return splits

    def setup(self, stage: str) -> None:
        """It fills the caches that are missing, and reads each once."""
        if stage == "predict":
            if not self.size:
                raise TaiyakuError(f"The corpus has no documents in its {self.split} split.")
            return
        self.splits = self.splits or list(map(self._splits_of, self.corpora))
        if stage == "fit":
            _ = self.projected, self.taught

    @cached_property
    def projected(self) -> list[Document]:
        return [
            document
            for corpus in self.parallel_corpora
            for document in projected_documents(corpus, self.max_pairs, self.cache_dir, self.device)
        ]

    @cached_property
    def taught(self) -> list[Document]:
        return [
            document
            for path in self.texts
            for document in taught_documents(
                self.teachers, path, self.encoding, self.cache_dir, self.device
            )
        ]

    def to_learn(self, documents: Numbered) -> list[Document]:
        gold: list[Document] = []
        share = 0.5
        for corpus, document in documents:
            share += self.repeats[corpus]
            gold += [document] * (int(share) - len(gold))
        # Projected labels alone would teach that a sentence which stands by itself is about the
        # author or the reader.
        longer = [
            document
            for document in gold
            if document.phrases[0].sentence < document.phrases[-1].sentence
        ]
        chosen = np.linspace(0, len(longer) - 1, min(len(longer), len(self.projected)), dtype=int)
        return gold + self.projected + [longer[index].opening() for index in chosen] + self.taught

    @cached_property
    def _wanted(self) -> dict[KnpCorpus, set[str]]:
        """The ids to analyse in each corpus. Finding them checks every line before any work."""
        wanted = {}
        for corpus in self.corpora:
            present = [source.id for source in corpus]
            wanted[corpus] = set(present)
            if self.split:
                wanted[corpus] &= corpus.split_ids(present)[self.split]
        return wanted

    @property
    def size(self) -> int:
        return sum(map(len, self._wanted.values()))

    def no_skips(self) -> Skipped:
        return Skipped(self.names)

    def predict_dataloader(self) -> Iterator[DocumentBlock]:
        wanted = self._wanted.items()
        sources = (source for corpus, ids in wanted for source in corpus if source.id in ids)
        indices = self.blocks_of_this_rank(self.size, self.block_size)
        for index, block in chosen_blocks(sources, self.block_size, indices):
            windows = [self.collator.windows(read_phrases(source)) for source in block]
            yield DocumentBlock(windows, [], self.names, self.batch_size, index, block)
