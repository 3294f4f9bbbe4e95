"""Batches for the intermediate tasks from pairs of raw text, for a DataLoader of your own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from taiyaku.corpora.parallel.pairs import SentencePair, Splitting
from taiyaku.encoders.batch import Batch
from taiyaku.errors import TaiyakuError
from taiyaku.transfer.chunks import encode_pair
from taiyaku.transfer.masking import MaskedSequence, Masker, RandomMasking
from taiyaku.transfer.tagging import tag_pairs


@dataclass
class MaskingCollator:
    """Masks (Japanese, English) strings, and makes a `batch_of` them.

    With an empty English string, a pair is plain MLM.
    """

    masker: Masker
    batch_of: Callable[[list[MaskedSequence]], Batch]

    def __post_init__(self) -> None:
        if self.masker.needs_corpus:
            raise TaiyakuError(
                f"{self.masker.rule_name} asks for links or weighs chunks, which needs the whole "
                "corpus. Give it to YomiuriDataModule."
            )

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> Batch:
        masker = self.masker
        # It follows torch's seed, which a DataLoader makes different in each worker.
        random = np.random.default_rng(int(torch.randint(2**62, ())))
        # English is not tagged for `RandomMasking`, since that takes longer than a step.
        english = bool(masker.en_mask_ratio) and type(masker.rule) is not RandomMasking
        splitting = Splitting(tokenized=False) if masker.reads_pairs else None
        sequences = []
        for tagged in tag_pairs([SentencePair(0, *pair) for pair in pairs], english, splitting):
            chunk = encode_pair(masker.subwords, tagged)
            if not chunk.fits(masker.max_tokens):
                raise TaiyakuError(
                    f"The pair {tagged.record.ja[:20]}… has over {masker.max_tokens} tokens a "
                    "side. Split it."
                )
            sequences.append(masker(chunk, random))
        return self.batch_of(sequences)
