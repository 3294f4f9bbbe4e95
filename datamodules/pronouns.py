"""Projected zero pronouns: a parallel corpus as labels for CAModel."""

from typing import Any

from taiyaku.bitext.pronouns.projection import projected_documents
from taiyaku.cohesion.design import Design
from taiyaku.cohesion.windows import MAX_TOKENS
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.corpora.splits import split_by_document
from taiyaku.datamodules.cohesion import DocumentsDataModule
from taiyaku.errors import TaiyakuError


class ProjectedPronounsDataModule(DocumentsDataModule):
    """Japanese sentences whose English has an I, we or you that they drop.

    Only those arguments are learnt.
    """

    def __init__(
        self,
        corpus: str | list[str],
        encoder: str,
        max_pairs: int | None = None,
        held_out: tuple[float, float] = (0.02, 0.02),
        max_tokens: int = MAX_TOKENS,
        batch_size: int = 32,
        num_workers: int | None = None,
        cache_dir: str | None = None,
        design: Design | None = None,
        **reading: Any,
    ) -> None:
        """
        Args:
            corpus: A parallel corpus in any format of docs/formats.md, or a list of them.
            encoder: The model whose tokeniser is used.
            max_pairs: Stop when this many pairs have a label; null reads them all.
            held_out: The shares of those pairs for validation and for test.
            max_tokens: The length of a window, special tokens included.
            batch_size: The most windows on one device at a time. It changes memory, not the result.
            num_workers: Processes that make batches for each device; null is none on a CPU and up
                to 4 for a GPU.
            cache_dir: Where the labels are kept; null is $TAIYAKU_CACHE or ~/.cache/taiyaku.
            design: The model's.
        """
        super().__init__(["pronouns"], encoder, max_tokens, design, batch_size, num_workers)
        if min(held_out) < 0 or sum(held_out) >= 1 or (max_pairs is not None and max_pairs < 1):
            raise TaiyakuError(
                "data.held_out is two shares that add up to below 1, and data.max_pairs at least 1."
            )
        self.corpus = ParallelCorpus(corpus, ReadOptions(**reading))
        self.files = self.corpus.files
        self.max_pairs = max_pairs
        self.held_out = held_out
        self.cache_dir = cache_dir

    @property
    def identity(self) -> object:
        return self.corpus.fingerprint

    def setup(self, stage: str) -> None:
        if self.splits:
            return
        documents = projected_documents(self.corpus, self.max_pairs, self.cache_dir, self.device)
        # Repeats of a sentence stay on one side of the split.
        texts = ["".join(phrase.text for phrase in document.phrases) for document in documents]
        members = split_by_document(texts, self.held_out, 0).items()
        self.splits = [{split: [documents[row] for row in rows] for split, rows in members}]
