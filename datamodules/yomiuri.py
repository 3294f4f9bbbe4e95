"""Chunks of a document-ordered parallel corpus, such as Yomiuri's, masked anew each epoch."""

import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow.compute as pc

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.corpora.parallel.reader import CorpusReader
from taiyaku.corpora.splits import split_by_document
from taiyaku.datamodules.chunk_table import ChunkTable
from taiyaku.datamodules.sampler import Microbatch
from taiyaku.datamodules.stepped import SteppedDataModule
from taiyaku.encoders.families import max_length
from taiyaku.encoders.loading import load_config, load_subwords
from taiyaku.errors import TaiyakuError
from taiyaku.storage.fingerprint import fingerprint, object_identity
from taiyaku.transfer.chunks import Chunk
from taiyaku.transfer.collators import without_english
from taiyaku.transfer.masking import (
    MaskedBatch,
    MaskedSequence,
    Masker,
    Masking,
    PronounsFirst,
    RandomMasking,
    mask_budget,
    reads_pairs,
)
from taiyaku.transfer.preparation import SKIPPED_FILE, Chunking, prepare_chunks
from taiyaku.workers import global_seed

log = logging.getLogger(__name__)


@dataclass
class MaskedChunks:
    """One split.

    A chunk's mask depends on the seed, the epoch and its row, not on the rank or worker.
    """

    table: ChunkTable
    rows: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None
    masker: Masker
    english: bool
    seed: int

    def chunk(self, index: int) -> Chunk:
        return self.table[int(self.rows[index])]

    def masked(self, chunk: Chunk, index: int, part: Microbatch) -> MaskedSequence:
        chunk = chunk if self.english else without_english(chunk)
        return self.masker(
            chunk, np.random.default_rng([self.seed, part.epoch, self.rows[index], *part.draw])
        )

    def __getitem__(self, part: Microbatch) -> MaskedBatch:
        sequences = [self.masked(self.chunk(index), index, part) for index in part.indices]
        return MaskedBatch.of(sequences, part.weight)


class YomiuriDataModule(SteppedDataModule):
    """Any document-ordered parallel corpus, for masked and translation language modelling."""

    def __init__(
        self,
        corpus: str | list[str],
        encoder: str,
        task: Literal["mlm", "tlm", "tlm_pr"] = "tlm_pr",
        ja_mask_ratio: float = 0.15,
        en_mask_ratio: float = 0.15,
        max_tokens: int = 170,
        held_out: tuple[float, float] = (0.05, 0.05),
        split_seed: int = 0,
        lines_per_document: int = 20,
        max_pairs: int | None = None,
        batch_size: int = 8,
        num_workers: int | None = None,
        cache_dir: str | None = None,
        masking: Masking | None = None,
        reader: CorpusReader | None = None,
        min_pair_score: float | None = None,
        **reading: Any,
    ) -> None:
        """
        Args:
            corpus: Files, a folder or a prefix in any format of docs/formats.md.
            encoder: The model whose tokeniser is used.
            task: `mlm` masks Japanese alone, `tlm` both sides, and `tlm_pr` English pronouns first.
            ja_mask_ratio: The share of Japanese subwords that is masked.
            en_mask_ratio: The share of English subwords that is masked.
            max_tokens: The most tokens a side, two special ones included. English starts after
                them.
            held_out: The shares of documents for validation and for test.
            split_seed: Chooses those documents, apart from the seed of training.
            lines_per_document: A document's length in a corpus without document ids.
            max_pairs: Use only the corpus's first pairs.
            batch_size: The most chunks on one device at a time. It changes memory, not the result.
            num_workers: Processes that mask for each device; null is none on a CPU and up to 4 for
                a GPU.
            cache_dir: Where chunks are kept; null is $TAIYAKU_CACHE or ~/.cache/taiyaku.
            masking: A rule of your own for which subwords are masked; null is the task's.
            reader: A reader of your own, for a format that docs/formats.md does not have.
            min_pair_score: Leave out the pairs that `score-pairs` rates lower, such as 0.5. The
                scores are cached.
        """
        super().__init__(batch_size, num_workers)
        self.english = task != "mlm"
        ratios = (ja_mask_ratio, en_mask_ratio if self.english else 0)
        if min(ratios) < 0 or not 0 < max(ratios) <= 1:
            raise TaiyakuError("Mask ratios are from 0 to 1, and something must be masked.")
        if min(held_out) < 0 or sum(held_out) >= 1:
            raise TaiyakuError("data.held_out is two shares that leave some documents to train on.")
        if min(lines_per_document, 1 if max_pairs is None else max_pairs) < 1:
            raise TaiyakuError("data.lines_per_document and data.max_pairs must be at least 1.")
        if not 0 <= (min_pair_score or 0) <= 1:
            raise TaiyakuError(f"data.min_pair_score is a score from 0 to 1, not {min_pair_score}.")
        room = max_length(load_config(encoder)) // (1 + self.english)
        if not 3 <= max_tokens <= room:
            raise TaiyakuError(f"data.max_tokens must be from 3 to {room} for {encoder}.")
        self.path = corpus
        self.encoder = encoder
        self.min_pair_score = min_pair_score
        self.options = ReadOptions(**reading)
        self.reader = reader
        self.subwords = load_subwords(encoder)
        rule = masking or (PronounsFirst() if task == "tlm_pr" else RandomMasking())
        self.masker = Masker(self.subwords, *ratios, rule, max_tokens)
        self.chunking = Chunking(
            max_tokens, lines_per_document, max_pairs, self.english, reads_pairs(rule)
        )
        self.record(masking=masking, reader=reader)
        self.held_out = held_out
        self.split_seed = split_seed
        self.cache_dir = cache_dir
        self.rows: dict[str, np.ndarray] = {}

    @cached_property
    def corpus(self) -> ParallelCorpus:
        corpus = ParallelCorpus(self.path, self.options, self.reader)
        corpus.refuse_swapped_sides()
        return corpus

    @property
    def files(self) -> list[Path]:
        return self.corpus.files

    @cached_property
    def _passing(self) -> bytes | None:
        if self.min_pair_score is None:
            return None
        from taiyaku.bitext.quality.threshold import passing_records

        return passing_records(
            self.corpus, self.min_pair_score, self.cache_dir, self.chunking.max_pairs, self.device
        )

    @property
    def identity(self) -> object:
        """Scores differ a little with the hardware, so a run is known by the very pairs that
        passed.
        """
        pairs = (
            fingerprint(self.corpus.fingerprint, self._passing)
            if self._passing
            else self.corpus.fingerprint
        )
        return (
            (pairs, object_identity(self.masker.rule)) if reads_pairs(self.masker.rule) else pairs
        )

    @cached_property
    def _folder(self) -> Path:
        return prepare_chunks(
            self.corpus, self.encoder, self.chunking, self.cache_dir, self._passing
        )

    @cached_property
    def table(self) -> ChunkTable:
        return ChunkTable.open(self._folder, self.masker.rule, self.cache_dir, self.device)

    def prepare_data(self) -> None:
        _ = self.table

    def _check_that_ranks_agree(self) -> None:
        weights = self.table.weights
        if (self._passing or weights is not None) and self.trainer and self.trainer.world_size > 1:
            strategy = self.trainer.strategy
            chosen = (
                self.identity if weights is None else fingerprint(self.identity, weights.tobytes())
            )
            if not strategy.reduce_boolean_decision(strategy.broadcast(chosen) == chosen):
                raise TaiyakuError(
                    "The machines kept different pairs for data.min_pair_score, or weighed them differently. Give "
                    "them one data.cache_dir."
                )

    def setup(self, stage: str) -> None:
        self._check_that_ranks_agree()
        if self.rows:
            return
        self.rows = split_by_document(
            self.table.column("document").to_pylist(), self.held_out, self.split_seed
        )
        sizes = ", ".join(f"{len(rows):,} {split}" for split, rows in self.rows.items())
        log.info(
            "Chunks: %s. Lines: %s.",
            sizes,
            (self._folder / SKIPPED_FILE).read_text(encoding="utf-8"),
        )
        if (weights := self.table.weights) is not None and not weights[self.rows["train"]].any():
            raise TaiyakuError(
                f"{type(self.masker.rule).__name__}.weight gave 0 to every training chunk."
            )

    def examples(self, split: str) -> MaskedChunks:
        ja, en = (pc.list_value_length(self.table.column(side)).to_numpy() for side in ("ja", "en"))
        targets = mask_budget(ja, self.masker.ja_ratio) + mask_budget(en, self.masker.en_ratio)
        rows = self.rows[split]
        weights = None if self.table.weights is None else self.table.weights[rows]
        # Held-out chunks keep one mask for every epoch and seed, so that their scores can be
        # compared.
        seed = global_seed() if split == "train" else self.split_seed
        return MaskedChunks(
            self.table, rows, targets[rows], weights, self.masker, self.english, seed
        )
