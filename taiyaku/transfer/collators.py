"""Batches for the intermediate tasks from pairs of raw text, for a DataLoader of your own."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from taiyaku.encoders.subwords import Subwords
from taiyaku.errors import TaiyakuError
from taiyaku.transfer.chunks import Chunk, encode_pair
from taiyaku.transfer.masking import MaskedBatch, Masker, Masking, PronounsFirst, RandomMasking
from taiyaku.transfer.pronouns import find_pronouns
from taiyaku.transfer.translation import TranslationBatch


def _generator() -> np.random.Generator:
    """Follows torch's seed, which a DataLoader makes different in each worker."""
    return np.random.default_rng(int(torch.randint(2**62, ())))


def without_english(chunk: Chunk) -> Chunk:
    return replace(chunk, en=chunk.en[:0], pronouns=chunk.pronouns[:0])


class MaskingCollator:
    """Makes a `MaskedBatch` of (Japanese, English) strings. With an empty English string, a pair is plain MLM."""

    def __init__(
        self,
        subwords: Subwords,
        masking: Masking | None = None,
        ja_mask_ratio: float = 0.15,
        en_mask_ratio: float = 0.15,
        max_tokens: int = 170,
    ) -> None:
        self.subwords, self.max_tokens = subwords, max_tokens
        self.masker = Masker(subwords, ja_mask_ratio, en_mask_ratio, masking or RandomMasking(), max_tokens)

    def chunks(self, pairs: Sequence[tuple[str, str]]) -> list[Chunk]:
        """English is tagged only for `PronounsFirst`, since that takes longer than a step."""
        tagged = isinstance(self.masker.rule, PronounsFirst)
        pronouns = find_pronouns([en for _, en in pairs]) if tagged else [[] for _ in pairs]
        chunks = [encode_pair(self.subwords, ja, en, spans) for (ja, en), spans in zip(pairs, pronouns, strict=True)]
        for (ja, _), chunk in zip(pairs, chunks, strict=True):
            if max(len(chunk.ja), len(chunk.en)) + 2 > self.max_tokens:
                raise TaiyakuError(f"The pair {ja[:20]}… has over {self.max_tokens} tokens a side. Split it.")
        return chunks

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> MaskedBatch:
        random = _generator()
        return MaskedBatch.of([self.masker(chunk, random) for chunk in self.chunks(pairs)])


class TranslationCollator:
    """Makes a `TranslationBatch` of (Japanese, English) strings."""

    def __init__(
        self, subwords: Subwords, masking: Masking | None = None, ja_mask_ratio: float = 0.15, max_tokens: int = 170
    ) -> None:
        self.japanese = MaskingCollator(subwords, masking, ja_mask_ratio, 0.0, max_tokens)

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> TranslationBatch:
        random, chunks = _generator(), self.japanese.chunks(pairs)
        return TranslationBatch.of(
            [(self.japanese.masker(without_english(chunk), random), chunk.en) for chunk in chunks]
        )
