"""How many words tie two sentences, by the shipped word associations and by their spelling."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch

from taiyaku.alignment.associations import shipped_associations

Spellings = Sequence[list[int]]
"""The spelling of each word of each sentence."""

_DOUBT = 0.05
_CELLS_AT_ONCE = 2**20


def _distinct(sentences: Spellings) -> tuple[torch.Tensor, list[np.ndarray]]:
    """The distinct spellings `[1, S]`, and the indices among them of each sentence's words."""
    spellings = np.unique([*chain(*sentences)])
    return torch.tensor(spellings)[None], list(map(spellings.searchsorted, sentences))


def _votes(strengths: np.ndarray, voters: list[np.ndarray], others: list[np.ndarray]) -> np.ndarray:
    """Each word shares up to one vote among the other side's sentences, by its best tie in each."""
    best = np.stack([strengths[:, words].max(1) for words in others], 1)
    shares = best / (best.sum(1, keepdims=True) + _DOUBT)
    return np.array([shares[words].sum(0) for words in voters])


def sentence_votes(source: Spellings, target: Spellings) -> np.ndarray:
    """`[M, N]` how many more words tie each two sentences than chance would."""
    source_spellings, rows = _distinct(source)
    target_spellings, columns = _distinct(target)
    parts = []
    for part in source_spellings.split(_CELLS_AT_ONCE // target_spellings.numel() + 1, 1):
        forward, backward, same = shipped_associations()(part, target_spellings)[0].numpy()
        parts.append(np.maximum(forward * backward, same))
    strengths = np.concatenate(parts)
    votes = _votes(strengths, rows, columns) + _votes(strengths.T, columns, rows).T
    return votes - np.outer(votes.sum(1), votes.sum(0)) / max(votes.sum(), 1e-9)
