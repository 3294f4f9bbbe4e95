"""A statistical aligner: training it, aligning with it, and its folder."""

import json
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from taiyaku.alignment.statistical.candidates import Candidates
from taiyaku.alignment.statistical.checkpoint import Checkpoint
from taiyaku.alignment.statistical.expectation import (
    Parameters,
    Sides,
    StoredCorpus,
    pair_batches,
    posteriors,
)
from taiyaku.alignment.statistical.hmm import NEAR
from taiyaku.alignment.statistical.ibm import POSITIONS
from taiyaku.alignment.statistical.lexicon import entries, from_entries
from taiyaku.alignment.statistical.spelling import with_shared
from taiyaku.alignment.statistical.symmetrization import SYMMETRIZATIONS, decode
from taiyaku.alignment.statistical.training import SCHEDULES, train
from taiyaku.errors import TaiyakuError
from taiyaku.progress import progress
from taiyaku.storage.manifest import MANIFEST, read_manifest
from taiyaku.storage.owned import OwnedFolder
from taiyaku.workers import Cluster

KIND = "statistical_aligner"
_WORDS_FILE = "words.json"
_WEIGHTS_FILE = "model.safetensors"
_ENTRIES = "sources", "targets", "probabilities"


def default_symmetrization(model: str) -> str:
    """The paper's choice for the IBM models, and the one that suits the HMM best."""
    return "grow-diag-final-and" if model == "hmm" else "grow-diag-final"


def model_output(folder: Path) -> OwnedFolder:
    """The first manifests list no files."""
    return OwnedFolder(
        folder,
        "a statistical aligner",
        [KIND],
        lambda path: (
            path.name in (_WORDS_FILE, _WEIGHTS_FILE) and path.with_name(MANIFEST).is_file()
        ),
    )


@dataclass(frozen=True)
class StatisticalAligner:
    """Sentences are numbers into the two lists of `words`.

    The number after a list's last stands for unknown words.
    """

    model: str
    words: Sequence[list[str]]
    parameters: Parameters

    @classmethod
    def train(
        cls,
        model: str,
        corpus: StoredCorpus,
        words: Sequence[list[str]],
        memory: int,
        cluster: Cluster,
        checkpoint: Checkpoint,
    ) -> "StatisticalAligner":
        """`memory` is in bytes."""
        schedule = SCHEDULES[model]
        name = f"iteration-{memory}"
        candidates = Candidates([len(side) + 1 for side in words], memory, cluster.threads)
        saved = checkpoint.load_iteration(name)
        parameters, done = saved or (candidates.first_model(corpus, cluster), 0)
        checkpoint.save_iteration(name, parameters, done)
        iterations = train(parameters, corpus.shares(cluster.size), schedule, cluster, done)
        bar = progress(f"Training {model}", "iterations", iterations, len(schedule.steps), done)
        for parameters in bar:
            done += 1
            checkpoint.save_iteration(name, parameters, done)
        return cls(model, words, parameters)

    def links(
        self, sides: Sides, shared: Iterable[list[int]], symmetrization: str | None, threads: int
    ) -> Iterator[list[int]]:
        """Each pair's packed links.

        The HMM adds the `shared_words`. Models 1 and 2 stay as the paper has them.
        """
        method = SYMMETRIZATIONS.index(symmetrization or default_symmetrization(self.model))

        def align(batch: Sides) -> list[list[int]]:
            return decode(posteriors(self.parameters, batch)[0], method)

        with ThreadPoolExecutor(threads) as pool:
            links = chain.from_iterable(pool.map(align, pair_batches([sides])))
            yield from map(with_shared, links, shared) if self.model == "hmm" else links

    def save(self, folder: Path) -> None:
        tables = self.parameters._asdict()
        tables |= zip(_ENTRIES, entries(tables.pop("lexicon")), strict=True)
        text = json.dumps({"source": self.words[0], "target": self.words[1]}, ensure_ascii=False)

        def write(draft: Path) -> dict:
            save_file(tables, draft / _WEIGHTS_FILE)
            (draft / _WORDS_FILE).write_bytes(text.encode())
            return {}

        model_output(folder).rewrite(KIND, {"model": self.model}, write)

    @classmethod
    def load(cls, folder: Path) -> "StatisticalAligner":
        manifest = read_manifest(folder, KIND)
        try:
            sides = json.loads((folder / _WORDS_FILE).read_bytes())
            words = sides["source"], sides["target"]
            tables = load_file(folder / _WEIGHTS_FILE)
            return cls(manifest["settings"]["model"], words, _parameters(tables, words))
        except (SafetensorError, ValueError, KeyError, TypeError) as error:
            raise TaiyakuError(
                f"{folder} is damaged ({error}). Copy or train the model again."
            ) from None


def _parameters(tables: dict[str, np.ndarray], words: Sequence[list[str]]) -> Parameters:
    """Compiled code does not check its indices, so the tables must agree with each other."""
    source_words, target_words = (len(side) + 1 for side in words)
    sources, targets, probabilities = map(tables.pop, _ENTRIES)
    position_shapes = [(2, rows, POSITIONS, POSITIONS + 1) for rows in (0, POSITIONS + 1)]
    if not (
        probabilities.shape == (*sources.shape, 2) == (*targets.shape, 2)
        and np.all((sources >= 0) & (sources < source_words))
        and np.all((targets >= 0) & (targets < target_words))
        and tables["null_source"].shape == (source_words,)
        and tables["null_target"].shape == (target_words,)
        and tables["positions"].shape in position_shapes
        and tables["jumps"].shape in [(2, 0), (2, NEAR + 1)]
    ):
        raise ValueError("its tables do not match its words")
    return Parameters(from_entries(sources, targets, probabilities, source_words), **tables)
