"""Chunks of parallel text for translation with masked Japanese, and sentences to translate."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc

from taiyaku.corpora.parallel.japanese import JapaneseSentences
from taiyaku.corpora.parallel.pairs import TOO_LONG, Skipped
from taiyaku.datamodules.sampler import Microbatch
from taiyaku.datamodules.yomiuri import MaskedChunks, YomiuriDataModule
from taiyaku.encoders.families import max_length
from taiyaku.encoders.loading import load_config
from taiyaku.errors import TaiyakuError
from taiyaku.storage.fingerprint import fingerprint
from taiyaku.transfer.translation import SentenceBlock, TranslationBatch
from taiyaku.workers import blocks_of_rank


@dataclass
class TranslationChunks:
    """`targets` counts each chunk's English subwords and its end."""

    masked: MaskedChunks
    targets: np.ndarray
    weights: np.ndarray | None

    def __getitem__(self, part: Microbatch) -> TranslationBatch:
        chunks = [(index, self.masked.chunk(index)) for index in part.indices]
        pairs = [(self.masked.masked(chunk, index, part), chunk.en) for index, chunk in chunks]
        step = list(part.step)
        masked_weight = part.weight * float(
            self.targets[step].sum() / self.masked.targets[step].sum()
        )
        return TranslationBatch.of(pairs, (masked_weight, part.weight))


class TranslationDataModule(YomiuriDataModule):
    """The chunks of `mlm`, with their English as the target.

    `predict` also takes plain Japanese lines.
    """

    unit = "lines"
    block_size = 256

    def __init__(self, corpus: str | list[str], encoder: str, **kwargs: Any) -> None:
        super().__init__(corpus, encoder, task="mlm", en_mask_ratio=0.0, **kwargs)
        self.sentences: JapaneseSentences | None = None

    def prepare_data(self) -> None:
        if self.stage != "predict":
            super().prepare_data()

    def setup(self, stage: str) -> None:
        if stage != "predict":
            super().setup(stage)
        elif self.sentences is None:
            self.sentences = JapaneseSentences(self.path, self.options, self.reader)
            if not self.size:
                raise TaiyakuError(f"{self.path} is empty: it holds no sentences.")

    def english_vocabulary(self) -> list[int]:
        """The English subwords of the training split, the most frequent first, for
        `MTMLMModule.set_vocabulary`.
        """
        self.setup("fit")
        counts = np.bincount(
            pc.list_flatten(self.table.column("en").take(self.rows["train"])).to_numpy()
        )
        return np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()

    def examples(self, split: str) -> Any:
        lengths = pc.list_value_length(self.table.column("en")).to_numpy()
        masked = super().examples(split)
        return TranslationChunks(masked, lengths[self.rows[split]] + 1, masked.weights)

    @property
    def files(self) -> list[Path]:
        return self.sentences.files if self.sentences else super().files

    @property
    def identity(self) -> object:
        if self.sentences is None:
            return super().identity
        corpus = self.sentences.corpus
        return corpus.fingerprint if corpus else fingerprint(self.options, files=self.files)

    @cached_property
    def size(self) -> int:
        return sum(1 for _ in self.sentences or ())

    def no_skips(self) -> Skipped:
        return Skipped(self.path, self.options.strict)

    def predict_dataloader(self) -> Iterator[SentenceBlock]:
        limit = max_length(load_config(self.encoder)) - 2
        for index, pairs in blocks_of_rank(
            self.sentences or (), self.block_size, self.finished, *self.rank_and_count
        ):
            encoded = [self.subwords.of_japanese(pair.ja) for pair in pairs]
            causes = [
                pair.problem or (TOO_LONG if len(ids) > limit else None)
                for pair, ids in zip(pairs, encoded, strict=True)
            ]
            skipped = [
                (pair.line, cause) for pair, cause in zip(pairs, causes, strict=True) if cause
            ]
            sentences = [[] if cause else ids for ids, cause in zip(encoded, causes, strict=True)]
            yield SentenceBlock(index, sentences, skipped, self.batch_size)
