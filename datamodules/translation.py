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
from taiyaku.errors import TaiyakuError
from taiyaku.jobs.runner import chosen_blocks
from taiyaku.storage.fingerprint import fingerprint
from taiyaku.transfer.translation import SentenceBlock, TranslationBatch


@dataclass
class TranslationChunks:
    """`targets` counts each chunk's English subwords and its end."""

    masked: MaskedChunks
    targets: np.ndarray
    weights: np.ndarray | None

    def __getitem__(self, part: Microbatch) -> TranslationBatch:
        step = list(part.step)
        ratio = float(self.targets[step].sum() / self.masked.targets[step].sum())
        return TranslationBatch.of(self.masked.sequences(part), (part.weight * ratio, part.weight))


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
        """The training split's English subwords, the most frequent first, for a new decoder."""
        self.setup("fit")
        counts = np.bincount(pc.list_flatten(self.table.chunks.data["en"].take(self.rows["train"])))
        return np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()

    def examples(self, split: str) -> Any:
        masked = super().examples(split)
        return TranslationChunks(masked, self.table.lengths("en")[masked.rows] + 1, masked.weights)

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
        indices = self.blocks_of_this_rank(self.size, self.block_size)
        for index, pairs in chosen_blocks(self.sentences or (), self.block_size, indices):
            block = SentenceBlock(index, self.batch_size, {}, [], [""] * len(pairs))
            for place, pair in enumerate(pairs):
                ids = self.subwords.of_japanese(pair.ja)
                if pair.problem or len(ids) + 2 > self.limit:
                    block.skipped.append((pair.line, pair.problem or TOO_LONG))
                elif ids:
                    block.sentences[place] = ids
            yield block
