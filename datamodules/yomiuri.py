"""Chunks of a document-ordered parallel corpus, such as Yomiuri's, masked anew each epoch."""

import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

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
from taiyaku.transfer.masking import (
    MaskedBatch,
    MaskedSequence,
    Masker,
    Masking,
    PronounsFirst,
    mask_budget,
)
from taiyaku.transfer.preparation import SKIPPED_FILE, Chunking
from taiyaku.workers import global_seed

log = logging.getLogger(__name__)


@dataclass
class MaskedChunks:
    """One split. A chunk's mask depends on the seed, the epoch and its row, not on the rank."""

    table: ChunkTable
    rows: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None
    masker: Masker
    seed: int

    def sequences(self, part: Microbatch) -> list[MaskedSequence]:
        sequences = []
        for row in self.rows[part.indices]:
            random = np.random.default_rng([self.seed, part.epoch, row, *part.draw])
            sequences.append(self.masker(self.table[row], random))
        return sequences

    def __getitem__(self, part: Microbatch) -> MaskedBatch:
        return MaskedBatch.of(self.sequences(part), part.weight)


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
        english = task != "mlm"
        ratios = ja_mask_ratio, en_mask_ratio * english
        if min(ratios) < 0 or not 0 < max(ratios) <= 1:
            raise TaiyakuError("Mask ratios are from 0 to 1, and something must be masked.")
        if min(held_out) < 0 or sum(held_out) >= 1:
            raise TaiyakuError("data.held_out is two shares that leave some documents to train on.")
        if min(lines_per_document, 1 if max_pairs is None else max_pairs) < 1:
            raise TaiyakuError("data.lines_per_document and data.max_pairs must be at least 1.")
        if not 0 <= (min_pair_score or 0) <= 1:
            raise TaiyakuError(f"data.min_pair_score is a score from 0 to 1, not {min_pair_score}.")
        self.limit = max_length(load_config(encoder))
        room = self.limit // (1 + english)
        if not 3 <= max_tokens <= room:
            raise TaiyakuError(f"data.max_tokens must be from 3 to {room} for {encoder}.")
        self.record(masking=masking, reader=reader)
        self.path = corpus
        self.options = ReadOptions(**reading)
        self.reader = reader
        self.min_pair_score = min_pair_score
        self.held_out = held_out
        self.split_seed = split_seed
        self.cache_dir = cache_dir
        self.subwords = load_subwords(encoder)
        rule = masking or (PronounsFirst() if task == "tlm_pr" else None)
        en_ratio = en_mask_ratio if english else None
        self.masker = Masker(self.subwords, ja_mask_ratio, en_ratio, rule, max_tokens)
        self.chunking = Chunking(
            max_tokens, lines_per_document, max_pairs, english, self.masker.reads_pairs
        )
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
        """Scores differ a little with the hardware, so a run is known by the pairs that passed."""
        pairs = self.corpus.fingerprint
        if self._passing:
            pairs = fingerprint(pairs, self._passing)
        return (pairs, object_identity(self.masker.rule)) if self.masker.reads_pairs else pairs

    @cached_property
    def _folder(self) -> Path:
        return self.chunking.prepare(self.corpus, self.subwords, self.cache_dir, self._passing)

    @cached_property
    def table(self) -> ChunkTable:
        table = ChunkTable(self._folder)
        if self.masker.needs_corpus:
            return table.answered_by(self.masker.rule, self.cache_dir, self.device)
        return table

    def prepare_data(self) -> None:
        _ = self.table

    def setup(self, stage: str) -> None:
        weights = self.table.weights
        if (self._passing or weights is not None) and self.trainer:
            strategy = self.trainer.strategy
            chosen = fingerprint(self.identity, weights is None or weights.tobytes())
            if not strategy.reduce_boolean_decision(strategy.broadcast(chosen) == chosen):
                raise TaiyakuError(
                    "The machines kept different pairs for data.min_pair_score, or weighed them "
                    "differently. Give them one data.cache_dir."
                )
        if self.rows:
            return
        documents = self.table.chunks.data["document"].to_pylist()
        self.rows = split_by_document(documents, self.held_out, self.split_seed)
        sizes = ", ".join(f"{len(rows):,} {split}" for split, rows in self.rows.items())
        log.info("Chunks: %s. Lines: %s.", sizes, (self._folder / SKIPPED_FILE).read_text("utf-8"))
        if weights is not None and not weights[self.rows["train"]].any():
            raise TaiyakuError(f"{self.masker.rule_name}.weight gave 0 to every training chunk.")

    def examples(self, split: str) -> MaskedChunks:
        table = self.table
        masker = self.masker
        rows = self.rows[split]
        targets = mask_budget(table.lengths("ja"), masker.ja_mask_ratio)
        targets += mask_budget(table.lengths("en"), masker.en_mask_ratio)
        weights = None if table.weights is None else table.weights[rows]
        # Held-out chunks keep one mask for every epoch and seed, so that scores can be compared.
        seed = global_seed() if split == "train" else self.split_seed
        return MaskedChunks(table, rows, targets[rows], weights, masker, seed)
