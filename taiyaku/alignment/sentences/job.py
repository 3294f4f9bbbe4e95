"""Aligning the documents of two folders.

Devices share the sentences' vectors, which are nearly all of the work.
"""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import torch

from taiyaku.alignment.sentences.documents import align_sentences
from taiyaku.alignment.sentences.rows import Row, rows_of
from taiyaku.alignment.sentences.splitting import Sentences
from taiyaku.alignment.sentences.vectors import WIDTH, SentenceEncoder
from taiyaku.corpora.pipes import regular_file
from taiyaku.corpora.prose.partners import Partners
from taiyaku.corpora.prose.reading import Markup, read_prose_file
from taiyaku.corpora.text import TextFile
from taiyaku.encoders.loading import base_encoder, model_identity
from taiyaku.errors import TaiyakuError
from taiyaku.jobs.parts import Notes, Parts
from taiyaku.jobs.runner import Job, chosen_blocks
from taiyaku.language.characters import JAPANESE
from taiyaku.shipped.models import FAST_ALIGNER
from taiyaku.storage.fingerprint import fingerprint
from taiyaku.storage.watch import Watch

log = logging.getLogger(__name__)

Block = tuple[int, list[str]]


@dataclass(frozen=True)
class _Vectors:
    index: int
    skipped: Notes
    vectors: np.ndarray

    def render(self, format: str) -> bytes:
        return self.vectors.tobytes()


def _japanese_sentences(side: Sentences) -> int:
    return len(list(filter(JAPANESE.search, side.texts)))


class DocumentsJob(Job):
    """Every file is read through first, so that a fault in one shows at once."""

    unit = "sentences"

    def __init__(
        self, partners: Partners, markup: Markup | None, encoding: str, device: str | None
    ) -> None:
        self.partners = partners
        self.markup = markup
        self.encoding = encoding
        self.device = device
        self._watches = {name: Watch(map(regular_file, paths)) for name, paths in partners.items()}
        self.size = surplus = 0
        for ja, en in map(self._read, partners):
            self.size += len(ja.texts + en.texts)
            surplus += _japanese_sentences(ja) - _japanese_sentences(en)
        paths = list(chain(*partners.values()))
        if surplus <= 0:
            cause = "Name the Japanese first" if surplus else "Check the files and their --encoding"
            raise TaiyakuError(f"{paths[0]} is not the Japanese of {paths[1]}. {cause}.")
        encoder = model_identity(base_encoder(FAST_ALIGNER))
        self.identity = encoder, fingerprint(markup, encoding, files=map(regular_file, paths))

    def _read(self, name: str) -> list[Sentences]:
        files = (TextFile(path, self.encoding) for path in self.partners[name])
        with self._watches[name]:
            ja, en = (read_prose_file(file, self.markup) for file in files)
        return [Sentences.of(ja, japanese=True), Sentences.of(en, japanese=False)]

    def block_size(self, device_type: str) -> int:
        return 1024 if device_type == "cpu" else 16_384

    def blocks(self, size: int, indices: Sequence[int], device: torch.device) -> Iterator[Block]:
        texts = (text for ja, en in map(self._read, self.partners) for text in ja.texts + en.texts)
        # Each pair of files is watched as it is read. To check all for each block is quadratic.
        return chosen_blocks(texts, size, indices)

    def start(self, device: torch.device) -> Callable[[Block], _Vectors]:
        encode = SentenceEncoder(device)
        return lambda block: _Vectors(block[0], [], encode(block[1]))

    def rows(self, parts: Parts, threshold: float, counts: Counter[str]) -> Iterator[Row]:
        """Aligns each two documents by the vectors in the finished `parts`."""
        stored = chain.from_iterable(
            np.frombuffer(part, np.dtype((np.float16, WIDTH))) for part in parts.read()
        )
        for name, paths in self.partners.items():
            sides = self._read(name)
            vectors = [np.array(list(islice(stored, len(side.texts)))) for side in sides]
            # A page that nobody has translated yet is often a copy of the English.
            steps = align_sentences(sides, vectors) if _japanese_sentences(sides[0]) else None
            if steps:
                counts["documents"] += 1
            else:
                log.warning(
                    "%s and %s are not translations of each other, and give no pairs.", *paths
                )
            yield from rows_of(name, sides, steps, threshold, counts)
