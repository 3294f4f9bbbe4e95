"""Chunks of parallel text for translation with masked Japanese, and sentences to translate."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc

from taiyaku.corpora.parallel.japanese import JapaneseSentences
from taiyaku.corpora.parallel.pairs import TOO_LONG, Skipped
from taiyaku.datamodules.sampler import Share
from taiyaku.datamodules.yomiuri import MaskedChunks, YomiuriDataModule
from taiyaku.encoders.encoder import max_length
from taiyaku.encoders.loading import load_config
from taiyaku.errors import TaiyakuError
from taiyaku.storage.fingerprint import fingerprint
from taiyaku.transfer.translation import SentenceBlock, TranslationBatch
from taiyaku.workers import dealt_blocks


@dataclass
class TranslationChunks:
    """`targets` counts each chunk's English subwords and its end."""

    masked: MaskedChunks
    targets: np.ndarray

    def __getitem__(self, share: Share) -> TranslationBatch:
        chunks = {index: self.masked.chunk(index) for index in share.indices}
        # The order that packing gives the Japanese.
        indices, step = sorted(chunks, key=lambda index: len(chunks[index].ja)), list(share.step)
        weight = share.weight * float(self.targets[step].sum() / self.masked.targets[step].sum())
        source = self.masked[replace(share, indices=indices, weight=weight)]
        return TranslationBatch.of(source, [chunks[index].en for index in indices], share.weight)


class TranslationDataModule(YomiuriDataModule):
    """The chunks of `mlm`, with their English as the target. `predict` also takes plain Japanese lines."""

    unit = "lines"
    block_size = 256

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(task="mlm", en_mask_ratio=0.0, **kwargs)
        self.sentences: JapaneseSentences | None = None
        self.finished: frozenset[int] = frozenset()

    def setup(self, stage: str) -> None:
        if stage != "predict":
            super().setup(stage)
        elif self.sentences is None:
            self.sentences = JapaneseSentences(self.path, self.options)
            if not self.size:
                raise TaiyakuError(f"{self.path} is empty: it holds no sentences.")

    def english_counts(self) -> np.ndarray:
        """How often each subword is in the English of the training split."""
        return np.bincount(pc.list_flatten(self.table.data["en"].take(self.rows["train"])).to_numpy())

    def examples(self, split: str) -> Any:
        lengths = pc.list_value_length(self.table.data["en"]).to_numpy()
        return TranslationChunks(super().examples(split), lengths[self.rows[split]] + 1)

    @property
    def files(self) -> list[Path]:
        return self.sentences.files if self.sentences else super().files

    @property
    def identity(self) -> object:
        return fingerprint(self.options, self.batch_size, files=self.files) if self.sentences else super().identity

    @cached_property
    def size(self) -> int:
        return sum(1 for _ in self.sentences or ())

    def no_skips(self) -> Skipped:
        return Skipped(self.path, self.options.strict)

    def predict_dataloader(self) -> Iterator[SentenceBlock]:
        limit = max_length(load_config(self.encoder)) - 2
        for index, pairs in dealt_blocks(self.sentences or (), self.block_size, self.finished, *self.rank_and_count):
            encoded = [self.subwords.with_offsets(pair.ja)[0] for pair in pairs]
            causes = [
                pair.problem or (TOO_LONG if len(ids) > limit else None)
                for pair, ids in zip(pairs, encoded, strict=True)
            ]
            skipped = [(pair.line, cause) for pair, cause in zip(pairs, causes, strict=True) if cause]
            yield SentenceBlock(
                index, [[] if cause else ids for ids, cause in zip(encoded, causes, strict=True)], skipped
            )
