"""An aligner's word grids, computed once and kept in Taiyaku's cache."""

import shelve
from collections.abc import Sequence
from functools import cached_property

from taiyaku.alignment.neural.batching import WordPair
from taiyaku.alignment.neural.settings import DEFAULT_ENCODER, AlignerSettings
from taiyaku.bitext.grids import GridMaker, WordGrid
from taiyaku.storage.cache import cached_folder, entry_path
from taiyaku.storage.fingerprint import fingerprint
from taiyaku.workers import blocks_of


class SavedGrids:
    def __init__(self, encoder: str = DEFAULT_ENCODER) -> None:
        self.settings = AlignerSettings(encoder)
        self.subwords = self.settings.block_maker().subwords
        self._path = (
            cached_folder(entry_path(None, "grids", self.settings.identity), lambda _: None)
            / "grids"
        )

    @cached_property
    def _maker(self) -> GridMaker:
        return GridMaker.load(self.settings)

    def __call__(self, pairs: Sequence[WordPair]) -> list[WordGrid | None]:
        keys = [fingerprint(pair) for pair in pairs]
        with shelve.open(str(self._path)) as saved:
            new = {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in saved}
            for block in blocks_of(new, 128):
                saved.update(zip(block, self._maker([new[key] for key in block]), strict=True))
            return [saved[key] for key in keys]
