"""KWDLC, the Kyoto Corpus and other KNP corpora, alone or mixed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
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
from taiyaku.corpora.knp.text import KnpDocument
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.pairs import Skipped
from taiyaku.corpora.text import AUTO
from taiyaku.datamodules.sampler import Microbatch
from taiyaku.datamodules.stepped import Examples, SteppedDataModule
from taiyaku.encoders.families import max_length
from taiyaku.encoders.loading import load_config, load_subwords, model_identity
from taiyaku.errors import TaiyakuError
from taiyaku.language.documents import Document
from taiyaku.storage.fingerprint import fingerprint
from taiyaku.workers import blocks_of_rank


class TrainingWindows:
    def __init__(self, documents: list[Document], collator: CohesionCollator) -> None:
        self.windows = [
            window
            for document in documents
            for window in collator.windows(document)
            if window.questions
        ]
        self.targets = np.array([count_labels(window) for window in self.windows])
        self.collator = collator

    def __getitem__(self, part: Microbatch) -> CohesionBatch:
        return self.collator.of_windows(
            [self.windows[index] for index in part.indices], part.weight
        )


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


class DocumentsDataModule(SteppedDataModule):
    """Subclasses give the splits of each corpus in `names`, as documents with relations."""

    def __init__(
        self, names: list[str], encoder: str, max_tokens: int, design: Design | None, *steps: Any
    ) -> None:
        super().__init__(*steps)
        limit = max_length(load_config(encoder))
        self.collator = CohesionCollator(
            load_subwords(encoder), limit, max_tokens, design_of(encoder, design)
        )
        self.names = names

    def read_splits(self) -> list[dict[str, list[Document]]]:
        raise NotImplementedError

    @cached_property
    def splits(self) -> list[dict[str, list[Document]]]:
        return self.read_splits()

    def prepare_data(self) -> None:
        self.setup(self.stage)

    def setup(self, stage: str) -> None:
        """It fills the caches that are missing, and reads each once."""
        _ = self.splits

    def examples(self, split: str) -> Examples:
        documents = [
            (corpus, document)
            for corpus, splits in enumerate(self.splits)
            for document in splits[split]
        ]
        if split == "train":
            return TrainingWindows(self.to_learn(documents), self.collator)
        return HeldOutDocuments(documents, self.names, self.collator, self.batch_size)

    def to_learn(self, documents: list[tuple[int, Document]]) -> list[Document]:
        """An epoch's documents, given the training splits' with their corpora's indices."""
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
        self.corpora = [
            KnpCorpus(path, encoding)
            for path in (corpus if isinstance(corpus, list | tuple) else [corpus])
        ]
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
        self.parallel_corpora = [ParallelCorpus(path) for path in parallel_corpora or ()]
        self.split = split
        self.max_tokens = max_tokens
        self.max_pairs = max_pairs
        self.cache_dir = cache_dir
        self.texts = [Path(path).expanduser() for path in texts or ()]
        self.encoding = encoding
        self.teachers = [teacher] if isinstance(teacher, str) else list(teacher or ())

    @property
    def _sources_of_labels(self) -> list[KnpCorpus | ParallelCorpus]:
        return [*self.corpora, *self.parallel_corpora]

    @property
    def files(self) -> list[Path]:
        return [path for corpus in self._sources_of_labels for path in corpus.files] + self.texts

    @property
    def identity(self) -> object:
        own = (
            [corpus.fingerprint for corpus in self._sources_of_labels],
            self.split,
            self.max_tokens,
        )
        return (
            (own, *map(model_identity, self.teachers), fingerprint(files=self.texts))
            if self.texts
            else own
        )

    def read_splits(self) -> list[dict[str, list[Document]]]:
        found = [corpus.splits(self.cache_dir) for corpus in self.corpora]
        for corpus, splits in zip(self.corpora, found, strict=True):
            if not any(
                document.relations for documents in splits.values() for document in documents
            ):
                raise TaiyakuError(
                    f"{corpus.path} has no rel tags in its splits, so it cannot train or score."
                )
        return found

    def setup(self, stage: str) -> None:
        if stage != "predict":
            super().setup(stage)
        elif not self.size:
            raise TaiyakuError(f"The corpus has no documents in its {self.split} split.")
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

    def to_learn(self, documents: list[tuple[int, Document]]) -> list[Document]:
        rates = [self.repeats[corpus] for corpus, _ in documents]
        counts = np.diff(np.cumsum([0.5, *rates]).astype(int))
        gold = [
            one for (_, one), count in zip(documents, counts, strict=True) for _ in range(count)
        ]
        # Projected labels alone would teach that a sentence which stands by itself is about the
        # author or the reader.
        longer = [
            one
            for one in gold
            if one.phrases and one.phrases[0].sentence < one.phrases[-1].sentence
        ]
        chosen = np.linspace(0, len(longer) - 1, min(len(longer), len(self.projected))).astype(int)
        return gold + self.projected + [longer[index].opening() for index in chosen] + self.taught

    @cached_property
    def _wanted(self) -> list[set[str]]:
        """The ids to analyse in each corpus. Finding them checks every line before any work."""
        wanted = []
        for corpus in self.corpora:
            present = [source.id for source in corpus]
            wanted.append(
                corpus.split_ids(present)[self.split].intersection(present)
                if self.split
                else set(present)
            )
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
        for index, sources in blocks_of_rank(
            self._sources(), self.block_size, self.finished, *self.rank_and_count
        ):
            windows = [self.collator.windows(read_phrases(source)) for source in sources]
            yield DocumentBlock(windows, [], self.names, self.batch_size, index, sources)
