"""Aligning the documents of two folders.

Devices share the sentences' vectors, which are nearly all of the work.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch

from taiyaku.alignment.sentences.documents import Step, align_sentences
from taiyaku.alignment.sentences.layout import Sentences
from taiyaku.alignment.sentences.vectors import WIDTH, SentenceEncoder, encoder_name
from taiyaku.corpora.pipes import regular_file
from taiyaku.corpora.prose.partners import Partners
from taiyaku.corpora.prose.reading import Markup, read_prose_file
from taiyaku.corpora.text import TextFile
from taiyaku.encoders.loading import model_identity
from taiyaku.errors import TaiyakuError
from taiyaku.jobs.parts import Notes, Parts
from taiyaku.jobs.runner import Job, chosen_blocks
from taiyaku.language.characters import JAPANESE
from taiyaku.storage.fingerprint import fingerprint
from taiyaku.storage.watch import Watch

log = logging.getLogger(__name__)

Block = tuple[int, list[str]]


@dataclass(frozen=True)
class AlignedDocument:
    """Without `steps`, the two are not translations of each other."""

    name: str
    sides: list[Sentences]
    steps: list[Step] | None

    def every_step(self) -> list[Step]:
        """Each sentence without a partner is a step of its own."""
        found = []
        for step in self.steps or [
            Step(range(len(self.sides[0].texts)), range(len(self.sides[1].texts)), 0)
        ]:
            lone = [Step(range(n, n + 1), range(0), 0) for n in step.ja]
            lone += [Step(range(0), range(n, n + 1), 0) for n in step.en]
            found += [step] if step.is_pair and self.steps else lone
        return found


@dataclass(frozen=True)
class _Vectors:
    index: int
    size: int
    skipped: Notes
    vectors: np.ndarray

    def render(self, format: str) -> bytes:
        return self.vectors.tobytes()


class DocumentsJob(Job):
    """Every file is read through first, so that a fault in one shows at once."""

    unit = "sentences"

    def __init__(
        self, partners: Sequence[Partners], markup: Markup | None, encoding: str, device: str | None
    ) -> None:
        self.partners = partners
        self.markup = markup
        self.encoding = encoding
        self.device = device
        self.files = [regular_file(path) for own in partners for path in (own.ja, own.en)]
        self._watches = {pair: Watch(map(regular_file, (pair.ja, pair.en))) for pair in partners}
        self.size = 0
        japanese = np.zeros(2)
        for sides in map(self._read, partners):
            self.size += sum(len(side.texts) for side in sides)
            japanese += [sum(bool(JAPANESE.search(text)) for text in side.texts) for side in sides]
        if not japanese[0] > japanese[1]:
            cause = (
                "Name the Japanese first"
                if japanese[1] > japanese[0]
                else "Check the files and their --encoding"
            )
            raise TaiyakuError(
                f"{partners[0].ja} is not the Japanese of {partners[0].en}. {cause}."
            )
        self.identity = (
            model_identity(encoder_name()),
            fingerprint(markup, encoding, files=self.files),
        )

    def _read(self, partners: Partners) -> list[Sentences]:
        files = (TextFile(path, self.encoding) for path in (partners.ja, partners.en))
        with self._watches[partners]:
            proses = [read_prose_file(file, self.markup) for file in files]
        return [Sentences.of(prose, japanese=not n) for n, prose in enumerate(proses)]

    def block_size(self, device_type: str) -> int:
        return 1024 if device_type == "cpu" else 16_384

    def blocks(self, size: int, indices: Sequence[int], device: torch.device) -> Iterator[Block]:
        texts = (
            text
            for partners in self.partners
            for side in self._read(partners)
            for text in side.texts
        )
        # Each pair of files is watched as it is read. To check all for each block would take
        # quadratic time.
        return chosen_blocks(texts, size, indices, Watch([]))

    def start(self, device: torch.device) -> Callable[[Block], _Vectors]:
        encode = SentenceEncoder(device)
        return lambda block: _Vectors(block[0], len(block[1]), [], encode(block[1]))

    def aligned(self, parts: Parts) -> Iterator[AlignedDocument]:
        rows = (
            row
            for part in parts.read()
            for row in np.frombuffer(part, np.float16).reshape(-1, WIDTH)
        )
        for partners in self.partners:
            sides = self._read(partners)
            vectors = [np.array(list(islice(rows, len(side.texts)))) for side in sides]
            # A page that nobody has translated yet is often a copy of the English.
            is_copy = not any(JAPANESE.search(text) for text in sides[0].texts)
            steps = None if is_copy else align_sentences(sides, vectors)
            if steps is None:
                log.warning(
                    "%s and %s are not translations of each other, and give no pairs.",
                    partners.ja,
                    partners.en,
                )
            yield AlignedDocument(partners.name, sides, steps)
