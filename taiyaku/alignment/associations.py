"""How often two words were linked in a large corpus, as a table that a decoder reads beside the
encoder's vectors.
"""

import zlib
from array import array
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from taiyaku.alignment.statistical.spelling import fold
from taiyaku.shipped import SHIPPED

VIEWS = 3
SHIPPED_TABLE = SHIPPED / "associations.safetensors"
_LEAST_COUNT = 2
_LEAST_SHARE = 0.02


@lru_cache(maxsize=200_000)
def spelling(word: str) -> int:
    """A number below 2³¹ for a word, whatever its case and width."""
    return zlib.crc32(fold(word).encode(errors="replace")) >> 1


def _keys(source: Tensor, target: Tensor) -> Tensor:
    """32 bits for two spellings. One unknown pair in ten thousand is taken for a known one."""
    return (((source * 2_654_435_761 ^ target) & 0xFFFFFFFF) - 2**31).int()


class Associations(nn.Module):
    """N pairs of words: their `keys` `[N]` in rising order, and their `strengths` `[N, 2]` in
    bytes.

    A strength is the square root of the share of a word's occurrences in which it was linked to the
    other word.
    """

    keys: Tensor
    strengths: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("keys", torch.zeros(size, dtype=torch.int32))
        self.register_buffer("strengths", torch.zeros(size, 2, dtype=torch.uint8))

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        """Spellings `[B, S]` and `[B, T]` to `[B, 3, S, T]`: the two strengths, and whether the
        words are the same.
        """
        source = source[:, :, None]
        target = target[:, None]
        keys = _keys(source, target)
        places = torch.searchsorted(self.keys, keys).clamp(max=len(self.keys) - 1)
        strengths = self.strengths[places] * (self.keys[places] == keys)[..., None] / 255
        return torch.cat([strengths, (source == target)[..., None]], 3).permute(0, 3, 1, 2)

    @classmethod
    def count(
        cls, pairs: Iterable[tuple[Sequence[str], Sequence[str], Iterable[tuple[int, int]]]]
    ) -> "Associations":
        """From words and their links.

        Pairs of words that are linked once, or seldom for both, are left out.
        """
        words = (array("q"), array("q"))
        linked = array("q")
        for *sides, links in pairs:
            source, target = ([spelling(word) for word in side] for side in sides)
            words[0].extend(source)
            words[1].extend(target)
            linked.extend(source[i] << 31 | target[j] for i, j in links)
        both, counts = np.unique(linked, return_counts=True)
        spellings = np.stack([both >> 31, both & 2**31 - 1])
        shares = []
        for side, own in zip(words, spellings, strict=True):
            known, totals = np.unique(side, return_counts=True)
            shares.append(np.minimum(counts / (totals[np.searchsorted(known, own)] + 1), 1))
        kept = (counts >= _LEAST_COUNT) & (np.maximum(*shares) >= _LEAST_SHARE)
        keys, firsts = np.unique(
            _keys(*torch.from_numpy(spellings[:, kept])).numpy(), return_index=True
        )
        table = cls(len(keys))
        table.keys = torch.from_numpy(keys)
        table.strengths = torch.from_numpy(
            np.rint(255 * np.stack(shares, 1)[kept][firsts] ** 0.5).astype(np.uint8)
        )
        return table


@cache
def shipped_associations() -> Associations:
    """The Japanese–English table that associations.md describes."""
    tensors = load_file(SHIPPED_TABLE)
    table = Associations(len(tensors["keys"]))
    table.load_state_dict(tensors)
    return table
