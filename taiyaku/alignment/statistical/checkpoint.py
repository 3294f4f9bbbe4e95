"""What a statistical run keeps to go on after a kill: its numbered corpus and last iteration."""

import json
import logging
import time
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file

from taiyaku.alignment.statistical.expectation import Parameters
from taiyaku.alignment.statistical.lexicon import Lexicon
from taiyaku.storage.atomic import remove_drafts, replacing
from taiyaku.storage.permissions import open_like_folder

log = logging.getLogger(__name__)

# Work of a few seconds is quicker to repeat than to store.
SECONDS_BETWEEN = 5.0


class Checkpoint:
    """`folder` belongs to one corpus and model."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.saved_at = time.monotonic()
        remove_drafts(folder)

    def save(self, name: str, arrays: dict[str, np.ndarray], record: object = None) -> None:
        text = np.frombuffer(json.dumps(record).encode(), np.uint8)
        with replacing(self.folder / name) as draft:
            save_file(arrays | {"record": text}, draft)
            open_like_folder([draft])
        self.saved_at = time.monotonic()

    def load(self, name: str) -> tuple[dict[str, np.ndarray], Any]:
        """What was saved, or else no arrays and no record."""
        if not (self.folder / name).is_file():
            return {}, None
        arrays = load_file(self.folder / name)
        return arrays, json.loads(arrays.pop("record").tobytes())

    def save_iteration(self, name: str, parameters: Parameters, number: int) -> None:
        if time.monotonic() - self.saved_at >= SECONDS_BETWEEN:
            arrays = parameters._asdict()
            self.save(name, arrays.pop("lexicon")._asdict() | arrays, number)

    def load_iteration(self, name: str) -> tuple[Parameters, int] | None:
        arrays, number = self.load(name)
        if not arrays:
            return None
        log.info(
            "Going on with the pairs of words and the %d iterations of an earlier run.", number
        )
        return Parameters(Lexicon(*map(arrays.pop, Lexicon._fields)), **arrays), number
