"""How often two words were linked in a large corpus, as a table that a decoder can read."""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import TypeVar

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from taiyaku.alignment.statistical.spelling import fold
from taiyaku.shipped import SHIPPED

VIEWS = 3
SHIPPED_TABLE = SHIPPED / "associations.safetensors"
_LEAST_COUNT = 2
_LEAST_SHARE = 0.02
Spelling = TypeVar("Spelling", int, Tensor)


@lru_cache(maxsize=200_000)
def spelling(word: str) -> int:
    """A number below 2³¹ for a word, whatever its case and width."""
    return zlib.crc32(fold(word).encode(errors="replace")) >> 1


def _keys(source: Spelling, target: Spelling) -> Spelling:
    """32 bits for two spellings. One unknown pair in ten thousand is taken for a known one."""
    return ((source * 2_654_435_761 ^ target) & 0xFFFFFFFF) - 2**31


class Associations(nn.Module):
    """N pairs of words: their `keys` `[N]` in rising order, and `strengths` `[N, 2]` in bytes.

    A strength is the square root of the share of a word's occurrences in which it was linked to the
    other word.
    """

    def __init__(self, size: int) -> None:
        super().__init__()
        self.keys = nn.Buffer(torch.zeros(size, dtype=torch.int32))
        self.strengths = nn.Buffer(torch.zeros(size, 2, dtype=torch.uint8))

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        """Spellings `[B, S]` and `[B, T]` to `[B, 3, S, T]`: both strengths, and being the same."""
        source = source[:, :, None]
        target = target[:, None]
        keys = _keys(source, target).int()
        places = torch.searchsorted(self.keys, keys).clamp(max=len(self.keys) - 1)
        strengths = self.strengths[places] * (self.keys[places] == keys)[..., None] / 255
        return torch.cat([strengths, (source == target)[..., None]], 3).permute(0, 3, 1, 2)


def count_associations(
    pairs: Iterable[tuple[Sequence[str], Sequence[str], Iterable[tuple[int, int]]]],
) -> dict[str, Tensor]:
    """The tensors of a table, from words and their links.

    Pairs of words that are linked once, or seldom for both, are left out.
    """
    sources = Counter[int]()
    targets = Counter[int]()
    linked = Counter[tuple[int, int]]()
    for *sides, links in pairs:
        source, target = (list(map(spelling, side)) for side in sides)
        sources.update(source)
        targets.update(target)
        linked.update((source[i], target[j]) for i, j in links)
    strengths: dict[int, list[int]] = {}
    for (left, right), count in sorted(linked.items()):
        shares = [min(count / (total + 1), 1) for total in (sources[left], targets[right])]
        if count >= _LEAST_COUNT and max(shares) >= _LEAST_SHARE:
            strengths.setdefault(_keys(left, right), [round(255 * share**0.5) for share in shares])
    keys = sorted(strengths)
    return {
        "keys": torch.tensor(keys).int(),
        "strengths": torch.tensor([strengths[key] for key in keys]).byte(),
    }


@cache
def shipped_associations() -> Associations:
    """The Japanese–English table that associations.md describes."""
    tensors = load_file(SHIPPED_TABLE)
    table = Associations(len(tensors["keys"]))
    table.load_state_dict(tensors)
    return table
