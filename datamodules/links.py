"""Sentence pairs with word links to learn from: a person's gold links, or a teacher model's."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from taiyaku.alignment.neural.batching import BlockMaker, padded_width
from taiyaku.alignment.neural.languages import Scope, japanese_side
from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.alignment.neural.supervised import LinkBatch, LinkCollator, pair_weight
from taiyaku.alignment.neural.teacher import mean_of_teachers, teacher_links
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.labelled import LabelledPair, links_beside, read_gold, read_predicted
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.corpora.parallel.pairs import TOO_LONG, Skipped
from taiyaku.corpora.parallel.reader import CorpusReader
from taiyaku.corpora.splits import split_by_document
from taiyaku.datamodules.sampler import Microbatch
from taiyaku.datamodules.stepped import SteppedDataModule
from taiyaku.encoders.families import max_length
from taiyaku.encoders.loading import load_config, load_subwords
from taiyaku.errors import TaiyakuError
from taiyaku.shipped.models import ALIGNER
from taiyaku.storage.fingerprint import fingerprint
from taiyaku.workers import blocks_of

log = logging.getLogger(__name__)

_LARGE_STEP = 32


@dataclass
class LabelledPairs:
    pairs: list[LabelledPair]
    collator: LinkCollator
    kinds: np.ndarray | None = None

    def __post_init__(self) -> None:
        self.targets = np.array(list(map(pair_weight, self.pairs)))

    def __getitem__(self, part: Microbatch) -> LinkBatch:
        return self.collator([self.pairs[index] for index in part.indices], part.weight)


class LinksDataModule(SteppedDataModule):
    """Subclasses give the labelled pairs, of which a share is kept back for validation."""

    one_based = False

    def __init__(
        self,
        corpus: str | list[str],
        encoder: str,
        links: str | None,
        held_out: float = 0.1,
        split_seed: int = 0,
        batch_size: int = 8,
        num_workers: int | None = None,
        reader: CorpusReader | None = None,
        test_corpus: str | None = None,
        **reading: Any,
    ) -> None:
        """
        Args:
            encoder: The model whose tokeniser is used.
            held_out: The share of pairs for validation.
            split_seed: Chooses those pairs, apart from the seed of training.
            batch_size: The most pairs on one device at a time. It changes memory, not the result.
            num_workers: Processes that make batches for each device; null is none on a CPU and up
                to 4 for a GPU.
            reader: A reader of your own, for a format that docs/formats.md does not have.
            test_corpus: The pairs that `test` scores, with gold links in PREFIX.align; null is the
                validation pairs.
        """
        super().__init__(batch_size, num_workers)
        if not 0 <= held_out < 1:
            raise TaiyakuError("data.held_out is a share from 0 to below 1.")
        self.path = corpus
        self.links = Path(links).expanduser() if links else None
        self.options = ReadOptions(**reading)
        self.reader = reader
        self.maker = BlockMaker(load_subwords(encoder), max_length(load_config(encoder)), "all")
        self.held_out = held_out
        self.split_seed = split_seed
        self.test_corpus = test_corpus
        self.record(reader=reader)
        self.splits: dict[str, list[LabelledPair]] = {}
        self.scope: Scope = "all"
        self._collator: Callable[[Scope], LinkCollator] = partial(LinkCollator, self.maker)

    def labelled(self) -> Iterable[LabelledPair]:
        raise NotImplementedError

    @property
    def files(self) -> list[Path]:
        raise NotImplementedError

    @cached_property
    def corpus(self) -> ParallelCorpus:
        return ParallelCorpus(self.path, self.options, self.reader)

    @property
    def identity(self) -> object:
        return fingerprint(files=self.files)

    def _usable(self, labelled: Iterable[LabelledPair], skipped: Skipped) -> list[LabelledPair]:
        pairs = []
        for block in blocks_of(labelled, 1024):
            fitting = set(self.maker([(pair.source, pair.target) for pair in block]).pairs)
            for number, pair in enumerate(block):
                if pair.problem or number not in fitting:
                    skipped.add(pair.line, pair.problem or TOO_LONG)
                else:
                    pairs.append(pair)
        return pairs

    def _test_pairs(self) -> list[LabelledPair]:
        if self.test_corpus is None:
            log.info(
                "These are the validation pairs, which chose the best epoch. Name others with "
                "--data.test_corpus."
            )
            return self.splits["val"]
        corpus = ParallelCorpus(self.test_corpus, self.options, self.reader)
        skipped = corpus.new_skipped()
        pairs = self._usable(read_gold(corpus, links_beside(corpus), self.one_based), skipped)
        log.info("Pairs: %d test; %s.", len(pairs), skipped)
        return pairs

    def setup(self, stage: str) -> None:
        if self.splits:
            return
        labelled = self.labelled()
        skipped = Skipped(self.files[0], self.options.strict)
        pairs = self._usable(labelled, skipped)
        if not any(pair.labels for pair in pairs):
            raise TaiyakuError(f"{self.files[-1]} holds no links to learn from.")
        # Repeats of a pair stay on one side of the split.
        texts = [" ".join(pair.source) for pair in pairs]
        rows = split_by_document(texts, (self.held_out, 0), self.split_seed)
        self.splits = {split: [pairs[row] for row in members] for split, members in rows.items()}
        if sum(japanese_side(pair.source, pair.target) == 0 for pair in pairs) > 0.8 * len(pairs):
            self.scope = "japanese"
        log.info("Pairs: %d train, %d val; %s.", len(rows["train"]), len(rows["val"]), skipped)

    def serve(self, collator: Callable[..., Any], step_size: int | None) -> None:
        """The module's collator knows how its decoder reads a pair."""
        super().serve(collator, step_size)
        self._collator = collator

    def examples(self, split: str) -> LabelledPairs:
        pairs = self._test_pairs() if split == "test" else self.splits[split]
        return LabelledPairs(pairs, self._collator(self.scope))


class GoldLinksDataModule(LinksDataModule):
    """A parallel corpus and its gold links: PREFIX.ja, PREFIX.en and PREFIX.align."""

    def __init__(
        self,
        corpus: str | list[str],
        encoder: str,
        links: str | None = None,
        one_based: bool = False,
        **kwargs: Any,
    ) -> None:
        """
        Args:
            corpus: The prefix, or a corpus in any format of docs/formats.md.
            links: The file of gold links; null is the corpus's name with `.align`.
            one_based: Whether the links count words from 1.
        """
        super().__init__(corpus, encoder, links, **kwargs)
        self.one_based = one_based

    @property
    def files(self) -> list[Path]:
        return [*self.corpus.files, self.links or links_beside(self.corpus)]

    def labelled(self) -> Iterable[LabelledPair]:
        return read_gold(self.corpus, self.files[-1], self.one_based)


class TeacherLinksDataModule(LinksDataModule):
    """Unlabelled pairs, with the probabilities that a teacher gives their links."""

    def __init__(
        self,
        corpus: str | list[str],
        encoder: str,
        teacher: str | list[str] = ALIGNER,
        links: str | None = None,
        max_pairs: int = 100_000,
        cache_dir: str | None = None,
        **kwargs: Any,
    ) -> None:
        """
        Args:
            corpus: Files, a folder or a prefix in any format of docs/formats.md.
            teacher: What `predict --config align` would take as its encoder, such as a fine-tuned
                RUN/model, or a list of them for the mean of their probabilities.
            links: JSON Lines from `predict`, to use instead of the corpus and the teacher.
            max_pairs: The most pairs that the teacher labels, spread evenly over the corpus.
            cache_dir: Where its links are kept; null is $TAIYAKU_CACHE or ~/.cache/taiyaku.
        """
        super().__init__(corpus, encoder, links, **kwargs)
        if max_pairs < 1:
            raise TaiyakuError("data.max_pairs must be at least 1.")
        self.teachers = list(map(str, teacher if isinstance(teacher, list) else [teacher]))
        self.max_pairs = max_pairs
        self.cache_dir = cache_dir

    @property
    def files(self) -> list[Path]:
        return [self.links] if self.links else self.corpus.files

    @property
    def identity(self) -> object:
        if self.links:
            return super().identity, None
        return super().identity, *(AlignerSettings(name).identity for name in self.teachers)

    @cached_property
    def _predicted(self) -> list[Path]:
        if self.links:
            return self.files
        return [
            teacher_links(self.corpus, name, self.max_pairs, self.cache_dir, self.device)
            for name in self.teachers
        ]

    def prepare_data(self) -> None:
        _ = self._predicted

    def labelled(self) -> Iterable[LabelledPair]:
        return map(mean_of_teachers, zip(*map(read_predicted, self._predicted), strict=True))

    def examples(self, split: str) -> LabelledPairs:
        """A GPU pads a step's pairs to the longest, so a large step takes pairs of like length."""
        examples = super().examples(split)
        if self.step_size >= _LARGE_STEP:
            lengths = [max(len(pair.source), len(pair.target)) for pair in examples.pairs]
            examples.kinds = padded_width(np.array(lengths))
        return examples
