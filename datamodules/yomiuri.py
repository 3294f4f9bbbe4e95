"""Chunks of a document-ordered parallel corpus, such as Yomiuri's, masked anew each epoch."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import datasets
import numpy as np
import pyarrow.compute as pc

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.corpora.splits import split_by_document
from taiyaku.datamodules.sampler import Share
from taiyaku.datamodules.stepped import SteppedDataModule
from taiyaku.encoders.encoder import max_length
from taiyaku.encoders.loading import load_config, load_tokenizer
from taiyaku.encoders.subwords import Subwords
from taiyaku.errors import TaiyakuError
from taiyaku.transfer.chunks import Chunk
from taiyaku.transfer.masking import MaskedBatch, Masker, mask_budget
from taiyaku.transfer.preparation import CHUNKS_FILE, SKIPPED_FILE, Chunking, prepare_chunks

log = logging.getLogger(__name__)


@dataclass
class MaskedChunks:
    """One split. A chunk's mask depends on the seed, the epoch and its row, not on the rank or worker."""

    table: datasets.Dataset
    rows: np.ndarray
    targets: np.ndarray
    masker: Masker
    english: bool
    seed: int

    def chunk(self, index: int) -> Chunk:
        stored = self.table[int(self.rows[index])]
        ja, en, pronouns = (np.array(stored[name], np.int64) for name in ("ja", "en", "pronouns"))
        return Chunk(stored["line"], stored["document"], ja, en, pronouns)

    def __getitem__(self, share: Share) -> MaskedBatch:
        sequences = []
        for index in share.indices:
            chunk = self.chunk(index)
            if not self.english:
                chunk = replace(chunk, en=chunk.en[:0], pronouns=chunk.pronouns[:0])
            sequences.append(self.masker(chunk, np.random.default_rng([self.seed, share.epoch, self.rows[index]])))
        return MaskedBatch.of(sequences, share.weight)


class YomiuriDataModule(SteppedDataModule):
    """Any document-ordered parallel corpus, for masked and translation language modelling."""

    def __init__(
        self,
        corpus: str,
        encoder: str,
        task: Literal["mlm", "tlm", "tlm_pr"] = "tlm_pr",
        ja_mask_ratio: float = 0.15,
        en_mask_ratio: float = 0.15,
        max_tokens: int = 170,
        held_out: tuple[float, float] = (0.05, 0.05),
        split_seed: int = 0,
        lines_per_document: int = 20,
        max_pairs: int | None = None,
        effective_batch_size: int = 128,
        batch_size: int = 8,
        num_workers: int = 0,
        cache_dir: str | None = None,
        encoding: str = "utf-8",
        ja_column: int | str | None = None,
        en_column: int | str | None = None,
        document_column: int | str | None = None,
        tokenized: bool | None = None,
        strict: bool = False,
    ) -> None:
        """
        Args:
            corpus: A file, folder or prefix in any format of docs/formats.md.
            encoder: The model whose tokeniser is used.
            task: `mlm` masks Japanese alone, `tlm` both sides, and `tlm_pr` English pronouns first.
            ja_mask_ratio: The share of Japanese subwords that is masked.
            en_mask_ratio: The share of English subwords that is masked.
            max_tokens: The most tokens a side, two special ones included. English starts after them.
            held_out: The shares of documents for validation and for test.
            split_seed: Chooses those documents, apart from the seed of training.
            lines_per_document: A document's length in a corpus without document ids.
            max_pairs: Use only the corpus's first pairs.
            effective_batch_size: Chunks in one optimiser step.
            batch_size: The most chunks on one device at a time. It changes memory, not the result.
            num_workers: Processes that mask for each device.
            cache_dir: Where chunks are kept; null is $TAIYAKU_CACHE or ~/.cache/taiyaku.
            encoding: The text's encoding, such as cp932.
            ja_column: The Japanese column's name, or its number from 1.
            en_column: The English column's name, or its number from 1.
            document_column: The name or number of the column of document ids.
            tokenized: Whether the words are separated by spaces; null tells it from the text.
            strict: Stop at a line that cannot be used, instead of skipping and counting it.
        """
        super().__init__(effective_batch_size, batch_size, num_workers)
        self.english = task != "mlm"
        ratios = (ja_mask_ratio, en_mask_ratio if self.english else 0)
        if min(ratios) < 0 or not 0 < max(ratios) <= 1:
            raise TaiyakuError("Mask ratios are from 0 to 1, and something must be masked.")
        if min(held_out) < 0 or sum(held_out) >= 1:
            raise TaiyakuError("data.held_out is two shares that leave some documents to train on.")
        if min(lines_per_document, 1 if max_pairs is None else max_pairs) < 1:
            raise TaiyakuError("data.lines_per_document and data.max_pairs must be at least 1.")
        room = max_length(load_config(encoder)) // (1 + self.english)
        if not 3 <= max_tokens <= room:
            raise TaiyakuError(f"data.max_tokens must be from 3 to {room} for {encoder}.")
        self.path, self.encoder = corpus, encoder
        self.options = ReadOptions(encoding, ja_column, en_column, document_column, None, tokenized, strict)
        self.subwords = Subwords(load_tokenizer(encoder))
        self.masker = Masker(self.subwords, *ratios, task == "tlm_pr", max_tokens)
        self.chunking = Chunking(max_tokens, lines_per_document, max_pairs, tag_pronouns=self.english)
        self.held_out, self.split_seed, self.cache_dir = held_out, split_seed, cache_dir
        self.rows: dict[str, np.ndarray] = {}

    @cached_property
    def corpus(self) -> ParallelCorpus:
        corpus = ParallelCorpus(self.path, self.options)
        corpus.require_japanese()
        return corpus

    @property
    def files(self) -> list[Path]:
        return self.corpus.files

    @property
    def identity(self) -> object:
        return self.corpus.fingerprint

    def setup(self, stage: str) -> None:
        if self.rows:
            return
        folder = prepare_chunks(self.corpus, self.encoder, self.chunking, self.cache_dir)
        self.table = datasets.Dataset.from_file(str(folder / CHUNKS_FILE))
        self.rows = split_by_document(self.table.data["document"].to_pylist(), self.held_out, self.split_seed)
        sizes = ", ".join(f"{len(rows):,} {split}" for split, rows in self.rows.items())
        log.info("Chunks: %s. Lines: %s.", sizes, (folder / SKIPPED_FILE).read_text(encoding="utf-8"))

    def examples(self, split: str) -> MaskedChunks:
        ja, en = (pc.list_value_length(self.table.data[side]).to_numpy() for side in ("ja", "en"))
        targets = mask_budget(ja, self.masker.ja_ratio) + mask_budget(en, self.masker.en_ratio)
        rows = self.rows[split]
        # Held-out chunks keep one mask for every epoch and seed, so that their scores can be compared.
        seed = self.seed if split == "train" else self.split_seed
        return MaskedChunks(self.table, rows, targets[rows], self.masker, self.english, seed)
