"""Batches for the intermediate tasks from pairs of raw text, for a DataLoader of your own."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from taiyaku.corpora.parallel.pairs import SentencePair, Splitting
from taiyaku.encoders.subwords import Subwords
from taiyaku.errors import TaiyakuError
from taiyaku.transfer.chunks import Chunk, encode_pair
from taiyaku.transfer.masking import MaskedBatch, Masker, Masking, RandomMasking, reads_pairs
from taiyaku.transfer.tagging import tag_pairs
from taiyaku.transfer.translation import TranslationBatch


def _generator() -> np.random.Generator:
    """Follows torch's seed, which a DataLoader makes different in each worker."""
    return np.random.default_rng(int(torch.randint(2**62, ())))


def without_english(chunk: Chunk) -> Chunk:
    return replace(chunk, en=chunk.en[:0], pronouns=chunk.pronouns[:0])


class MaskingCollator:
    """Makes a `MaskedBatch` of (Japanese, English) strings.

    With an empty English string, a pair is plain MLM.
    """

    def __init__(
        self,
        subwords: Subwords,
        masking: Masking | None = None,
        ja_mask_ratio: float = 0.15,
        en_mask_ratio: float = 0.15,
        max_tokens: int = 170,
    ) -> None:
        if hasattr(masking, "wants_links") or hasattr(masking, "weight"):
            raise TaiyakuError(
                f"{type(masking).__name__} asks for links or weighs chunks, which needs the whole corpus. Give it to "
                "YomiuriDataModule."
            )
        self.subwords = subwords
        self.max_tokens = max_tokens
        self.masker = Masker(
            subwords, ja_mask_ratio, en_mask_ratio, masking or RandomMasking(), max_tokens
        )

    def chunks(self, pairs: Sequence[tuple[str, str]]) -> list[Chunk]:
        """English is not tagged for `RandomMasking`, since that takes longer than a step."""
        rule = self.masker.rule
        records = [SentencePair(0, ja, en) for ja, en in pairs]
        english = self.masker.en_ratio > 0 and type(rule) is not RandomMasking
        tagged = tag_pairs(
            records, english, Splitting(tokenized=False) if reads_pairs(rule) else None
        )
        chunks = [encode_pair(self.subwords, pair) for pair in tagged]
        for (ja, _), chunk in zip(pairs, chunks, strict=True):
            if max(len(chunk.ja), len(chunk.en)) + 2 > self.max_tokens:
                raise TaiyakuError(
                    f"The pair {ja[:20]}… has over {self.max_tokens} tokens a side. Split it."
                )
        return chunks

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> MaskedBatch:
        random = _generator()
        return MaskedBatch.of([self.masker(chunk, random) for chunk in self.chunks(pairs)])


class TranslationCollator:
    """Makes a `TranslationBatch` of (Japanese, English) strings."""

    def __init__(
        self,
        subwords: Subwords,
        masking: Masking | None = None,
        ja_mask_ratio: float = 0.15,
        max_tokens: int = 170,
    ) -> None:
        self.japanese = MaskingCollator(subwords, masking, ja_mask_ratio, 0.0, max_tokens)

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> TranslationBatch:
        random = _generator()
        chunks = self.japanese.chunks(pairs)
        return TranslationBatch.of(
            [(self.japanese.masker(without_english(chunk), random), chunk.en) for chunk in chunks]
        )
