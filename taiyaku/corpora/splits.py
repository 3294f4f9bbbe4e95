"""Holding documents out of a corpus that has no splits of its own."""

import hashlib
from collections.abc import Sequence

import numpy as np

SPLITS = ("train", "val", "test")


def split_by_document(
    documents: Sequence[str], held_out: tuple[float, float], seed: int
) -> dict[str, np.ndarray]:
    """The rows of each split, given each row's document and the shares of `val` and `test`.

    A share above zero gets at least one document, as long as one is left for training.
    """
    names = sorted(
        set(documents), key=lambda name: hashlib.sha256(f"{seed} {name}".encode()).digest()
    )
    total = len(names)
    split_of = {}
    for split, share in zip(SPLITS[1:], held_out, strict=True):
        wanted = max(round(share * total), share > 0)
        for _ in range(min(wanted, len(names) - 1)):
            split_of[names.pop()] = split
    splits = np.array([split_of.get(name, "train") for name in documents])
    return {split: np.flatnonzero(splits == split) for split in SPLITS}
