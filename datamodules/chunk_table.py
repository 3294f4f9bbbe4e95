"""A corpus's prepared chunks, with the links and the weights that a masking rule asks for."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import datasets
import numpy as np
import pyarrow.compute as pc

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.lines import barred_line
from taiyaku.corpora.parallel.links import read_links
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.encoders.loading import model_identity
from taiyaku.errors import TaiyakuError
from taiyaku.shipped.models import FAST_ALIGNER
from taiyaku.storage.cache import cached_folder, entry_path
from taiyaku.storage.fingerprint import object_identity
from taiyaku.transfer.chunks import Chunk
from taiyaku.transfer.preparation import CHUNKS_FILE, PAIRS, write_chunks


def _chunk(stored: dict[str, Any]) -> Chunk:
    stored |= {name: np.array(stored[name]) for name in ("ja", "en", "pronouns")}
    stored["pairs"] = PAIRS.validate_json(stored["pairs"])
    return Chunk(**stored)


class ChunkTable:
    """The memory-mapped chunks in a `folder`. Its `weights` are None if they are all the same."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.chunks = datasets.Dataset.from_file(str(folder / CHUNKS_FILE))
        weights = self.chunks.data["weight"].to_numpy()
        self.weights = weights if np.ptp(weights) or not weights.any() else None

    def __getitem__(self, row: int) -> Chunk:
        return _chunk(self.chunks[int(row)])

    def lengths(self, language: str) -> np.ndarray:
        return pc.list_value_length(self.chunks.data[language]).to_numpy()

    def answered_by(self, rule: Any, cache_dir: str | None, device: str | None) -> "ChunkTable":
        """The chunks with a rule's links and weights. It is asked again only after a change."""
        from taiyaku.alignment.neural.bulk import cached_links
        from taiyaku.alignment.neural.settings import AlignerSettings

        wants_links = getattr(rule, "wants_links", None)

        def answered(scratch: Path) -> Iterator[Chunk]:
            # The aligner's cache is keyed by the wanted pairs alone, so it outlives most changes to
            # the rule.
            wanted = bytearray()
            with scratch.open("w", encoding="utf-8") as file:
                for pair in (pair for stored in self.chunks for pair in _chunk(stored).pairs):
                    ja = [word.text for word in pair.ja_words]
                    en = [word.text for word in pair.en_words]
                    wanted.append(bool(ja and en and wants_links and wants_links(pair)))
                    if wanted[-1]:
                        print(barred_line(ja, en), file=file)
            if any(wanted):
                corpus = ParallelCorpus(scratch, ReadOptions("utf-8", tokenized=True))
                settings = AlignerSettings(FAST_ALIGNER, device=device)
                lines = read_links(cached_links(corpus, settings, cache_dir))
            scratch.unlink()
            links = (sorted(next(lines).possible) if is_wanted else None for is_wanted in wanted)
            for chunk in map(_chunk, self.chunks):
                chunk.pairs = tuple(pair._replace(links=next(links)) for pair in chunk.pairs)
                if hasattr(rule, "weight"):
                    chunk.weight = float(rule.weight(chunk.pairs))
                if not 0 <= chunk.weight < np.inf:
                    raise TaiyakuError(
                        f"{type(rule).__name__}.weight gave {chunk.weight}. "
                        "A weight is a finite number, 0 or more."
                    )
                yield chunk

        aligner = wants_links and model_identity(FAST_ALIGNER)
        entry = entry_path(cache_dir, "masking", (self.folder.name, object_identity(rule), aligner))
        cached_folder(entry, lambda draft: write_chunks(draft, answered(draft / "to-align.txt")))
        return ChunkTable(entry)
