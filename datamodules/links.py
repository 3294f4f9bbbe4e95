"""Sentence pairs with word links to learn from: a person's gold links, or a teacher model's."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from taiyaku.alignment.batching import BlockMaker
from taiyaku.alignment.languages import Scope, japanese_side
from taiyaku.alignment.settings import DEFAULT_ENCODER
from taiyaku.alignment.supervised import LinkBatch
from taiyaku.alignment.teacher import teacher_links
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.labelled import LabelledPair, links_beside, read_gold, read_predicted
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.corpora.parallel.pairs import TOO_LONG, Skipped
from taiyaku.corpora.splits import split_by_document
from taiyaku.datamodules.sampler import Share
from taiyaku.datamodules.stepped import SteppedDataModule
from taiyaku.encoders.encoder import max_length
from taiyaku.encoders.loading import load_config, load_tokenizer
from taiyaku.encoders.subwords import Subwords
from taiyaku.errors import TaiyakuError
from taiyaku.storage.fingerprint import fingerprint

log = logging.getLogger(__name__)

# A pair counts as its words and this many more, so that a step of short pairs does not weigh too much.
_PAIR_WEIGHT = 10


@dataclass
class LabelledPairs:
    pairs: list[LabelledPair]
    maker: BlockMaker

    def __post_init__(self) -> None:
        self.targets = np.array([len(pair.source) + _PAIR_WEIGHT for pair in self.pairs])

    def __getitem__(self, share: Share) -> LinkBatch:
        return LinkBatch.of([self.pairs[index] for index in share.indices], self.maker, share.weight)


class LinksDataModule(SteppedDataModule):
    """Subclasses give the labelled pairs, of which a share is kept back for validation."""

    def __init__(
        self,
        encoder: str,
        held_out: float = 0.1,
        split_seed: int = 0,
        effective_batch_size: int = 4,
        batch_size: int = 8,
        num_workers: int = 0,
        encoding: str = "utf-8",
        ja_column: int | str | None = None,
        en_column: int | str | None = None,
        tokenized: bool | None = None,
        strict: bool = False,
    ) -> None:
        """
        Args:
            encoder: The model whose tokeniser is used.
            held_out: The share of pairs for validation.
            split_seed: Chooses those pairs, apart from the seed of training.
            effective_batch_size: Pairs in one optimiser step.
            batch_size: The most pairs on one device at a time. It changes memory, not the result.
            num_workers: Processes that make batches for each device.
            encoding: The text's encoding, such as cp932.
            ja_column: The Japanese column's name, or its number from 1.
            en_column: The English column's name, or its number from 1.
            tokenized: Whether the words are separated by spaces; null tells it from the text.
            strict: Stop at a line that cannot be used, instead of skipping and counting it.
        """
        super().__init__(effective_batch_size, batch_size, num_workers)
        if not 0 <= held_out < 1:
            raise TaiyakuError("data.held_out is a share from 0 to below 1.")
        self.options = ReadOptions(encoding, ja_column, en_column, None, None, tokenized, strict)
        self.maker = BlockMaker(Subwords(load_tokenizer(encoder)), max_length(load_config(encoder)), "all")
        self.held_out, self.split_seed = held_out, split_seed
        self.files: list[Path] = []
        self.splits: dict[str, list[LabelledPair]] = {}
        self.scope: Scope = "all"

    def labelled(self) -> Iterable[LabelledPair]:
        raise NotImplementedError

    @property
    def identity(self) -> object:
        return fingerprint(files=self.files)

    def setup(self, stage: str) -> None:
        if self.splits:
            return
        labelled, pairs = self.labelled(), []
        skipped = Skipped(self.files[0], self.options.strict)
        for pair in labelled:
            if problem := pair.problem or (None if len(self.maker([(pair.source, pair.target)]).pairs) else TOO_LONG):
                skipped.add(pair.line, problem)
            else:
                pairs.append(pair)
        if not any(pair.labels for pair in pairs):
            raise TaiyakuError(f"{self.files[-1]} holds no links to learn from.")
        # Repeats of a pair stay on one side of the split.
        rows = split_by_document([" ".join(pair.source) for pair in pairs], (self.held_out, 0), self.split_seed)
        self.splits = {split: [pairs[row] for row in members] for split, members in rows.items()}
        if sum(japanese_side(pair.source, pair.target) == 0 for pair in pairs) > 0.8 * len(pairs):
            self.scope = "japanese"
        log.info("Pairs: %d train, %d val; %s.", len(rows["train"]), len(rows["val"]), skipped)

    def examples(self, split: str) -> LabelledPairs:
        return LabelledPairs(self.splits[split], self.maker)


class GoldLinksDataModule(LinksDataModule):
    """A parallel corpus and its gold links: PREFIX.ja, PREFIX.en and PREFIX.align."""

    def __init__(self, corpus: str, links: str | None = None, one_based: bool = False, **kwargs: Any) -> None:
        """
        Args:
            corpus: The prefix, or a corpus in any format of docs/formats.md.
            links: The file of gold links; null is the corpus's name with `.align`.
            one_based: Whether the links count words from 1.
        """
        super().__init__(**kwargs)
        self.path, self.links, self.one_based = corpus, links, one_based

    def labelled(self) -> Iterable[LabelledPair]:
        corpus = ParallelCorpus(self.path, self.options)
        links = Path(self.links).expanduser() if self.links else links_beside(corpus)
        self.files = [*corpus.files, links]
        return read_gold(corpus, links, self.one_based)


class TeacherLinksDataModule(LinksDataModule):
    """Unlabelled pairs, with the probabilities that a teacher gives their links."""

    def __init__(
        self,
        corpus: str,
        teacher: str = DEFAULT_ENCODER,
        links: str | None = None,
        max_pairs: int = 100_000,
        cache_dir: str | None = None,
        **kwargs: Any,
    ) -> None:
        """
        Args:
            corpus: A file, folder or prefix in any format of docs/formats.md.
            teacher: What `predict --config align` would take as its encoder, such as a fine-tuned RUN/model.
            links: JSON Lines from `predict`, to use instead of the corpus and the teacher.
            max_pairs: The most pairs that the teacher labels, spread evenly over the corpus.
            cache_dir: Where its links are kept; null is $TAIYAKU_CACHE or ~/.cache/taiyaku.
        """
        super().__init__(**kwargs)
        if max_pairs < 1:
            raise TaiyakuError("data.max_pairs must be at least 1.")
        self.path, self.teacher, self.links, self.max_pairs, self.cache_dir = (
            corpus,
            teacher,
            links,
            max_pairs,
            cache_dir,
        )

    def labelled(self) -> Iterable[LabelledPair]:
        if self.links:
            self.files = [Path(self.links).expanduser()]
        else:
            corpus = ParallelCorpus(self.path, self.options)
            self.files = [*corpus.files, teacher_links(corpus, self.teacher, self.max_pairs, self.cache_dir)]
        return read_predicted(self.files[-1])
