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

from taiyaku.alignment.statistical.candidates import candidate_pairs
from taiyaku.alignment.statistical.checkpoint import Checkpoint
from taiyaku.alignment.statistical.expectation import (
    PairBatch,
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
from taiyaku.alignment.statistical.training import SCHEDULES, initial_parameters, train
from taiyaku.corpora.parallel.indexed import Ragged
from taiyaku.errors import TaiyakuError
from taiyaku.progress import progress
from taiyaku.storage.manifest import MANIFEST, read_manifest
from taiyaku.storage.owned import OwnedFolder
from taiyaku.workers import Cluster

KIND = "statistical_aligner"
_WORDS_FILE = "words.json"
_WEIGHTS_FILE = "model.safetensors"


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
    """Sentences are numbers into the word lists.

    The number after a list's last stands for unknown words.
    """

    model: str
    source_words: list[str]
    target_words: list[str]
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
        """`words` has the two word lists, and `memory` is in bytes."""
        schedule = SCHEDULES[model]
        sizes = (len(words[0]) + 1, len(words[1]) + 1)
        name = f"iteration-{memory}"
        parameters, done = checkpoint.load_iteration(name) or (
            initial_parameters(candidate_pairs(corpus.blocks(), sizes, memory, cluster), sizes[1]),
            0,
        )
        checkpoint.save_iteration(name, parameters, done)
        iterations = train(parameters, corpus.shares(cluster.size), schedule, cluster, done)
        for parameters, _ in progress(
            f"Training {model}", "iterations", iterations, len(schedule.steps), done
        ):
            done += 1
            checkpoint.save_iteration(name, parameters, done)
        return cls(model, words[0], words[1], parameters)

    def links(
        self, sides: Sides, shared: Iterable[list[int]], symmetrization: str | None, threads: int
    ) -> Iterator[list[int]]:
        """Each pair's packed links.

        The HMM adds its `shared_words`; Models 1 and 2 stay as the paper has them.
        """
        method = SYMMETRIZATIONS.index(symmetrization or default_symmetrization(self.model))

        def align(batch: PairBatch) -> Ragged:
            return Ragged.with_lengths(*decode(batch, posteriors(batch, self.parameters), method))

        with ThreadPoolExecutor(threads) as pool:
            found = chain.from_iterable(
                batch.lists() for batch in pool.map(align, pair_batches(*sides))
            )
            yield from map(with_shared, found, shared) if self.model == "hmm" else found

    def save(self, folder: Path) -> None:
        tables = dict(
            zip(
                ("sources", "targets", "probabilities"),
                entries(self.parameters.lexicon),
                strict=True,
            )
        )
        tables |= {name: getattr(self.parameters, name) for name in Parameters._fields[1:]}

        def write(draft: Path) -> dict[str, object]:
            save_file(tables, draft / _WEIGHTS_FILE)
            words = {"source": self.source_words, "target": self.target_words}
            (draft / _WORDS_FILE).write_text(
                json.dumps(words, ensure_ascii=False), encoding="utf-8"
            )
            return {}

        model_output(folder).rewrite(KIND, {"model": self.model}, write)

    @classmethod
    def load(cls, folder: Path) -> "StatisticalAligner":
        manifest = read_manifest(folder, KIND)
        try:
            words = json.loads((folder / _WORDS_FILE).read_text(encoding="utf-8"))
            tables = load_file(folder / _WEIGHTS_FILE)
            _check_tables(tables, len(words["source"]) + 1, len(words["target"]) + 1)
            lexicon = from_entries(
                tables["sources"],
                tables["targets"],
                tables["probabilities"],
                len(words["source"]) + 1,
            )
            parameters = Parameters(lexicon, *(tables[name] for name in Parameters._fields[1:]))
            return cls(manifest["settings"]["model"], words["source"], words["target"], parameters)
        except (SafetensorError, ValueError, KeyError, TypeError) as error:
            raise TaiyakuError(
                f"{folder} is damaged ({error}). Copy or train the model again."
            ) from None


def _check_tables(tables: dict[str, np.ndarray], source_words: int, target_words: int) -> None:
    """Compiled code does not check its indices, so the tables must agree with each other."""
    size = len(tables["sources"])
    shapes: dict[str, list[tuple[int, ...]]] = {
        "targets": [(size,)],
        "probabilities": [(size, 2)],
        "null_source": [(source_words,)],
        "null_target": [(target_words,)],
        "positions": [(2, rows, POSITIONS, POSITIONS + 1) for rows in (0, POSITIONS + 1)],
        "jumps": [(2, 0), (2, NEAR + 1)],
    }
    in_range = all(
        np.all((tables[name] >= 0) & (tables[name] < words))
        for name, words in (("sources", source_words), ("targets", target_words))
    )
    if not in_range or any(tables[name].shape not in allowed for name, allowed in shapes.items()):
        raise ValueError("its tables do not match its words")
