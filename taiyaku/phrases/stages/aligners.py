"""Where a build's word links come from: a file, the statistical aligner or the neural one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from taiyaku.alignment.statistical.checkpoint import Checkpoint
from taiyaku.alignment.statistical.expectation import Sides, StoredCorpus
from taiyaku.alignment.statistical.model import StatisticalAligner, default_symmetrization
from taiyaku.alignment.statistical.spelling import fold, folded, shared_numbers, twins
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.indexed import Ragged
from taiyaku.corpora.parallel.labelled import check_link_count
from taiyaku.phrases.engine import Counts
from taiyaku.phrases.links import import_links, write_links
from taiyaku.phrases.sentences import LANGUAGES, count_batches, read_side, read_words
from taiyaku.phrases.stages.workspace import Stage
from taiyaku.shipped.models import FAST_ALIGNER
from taiyaku.storage.fingerprint import fingerprint
from taiyaku.storage.work_folder import WorkFolder
from taiyaku.workers import Cluster

if TYPE_CHECKING:
    from taiyaku.alignment.neural.settings import AlignerSettings

# A task holds the links of its share in memory.
_BATCHES_IN_A_SHARE = 128


class Linking(NamedTuple):
    """What is to be linked, and what a source of links may use for it."""

    corpus: ParallelCorpus
    sentences: Stage
    memory: int
    cluster: Cluster


@dataclass(frozen=True)
class LinkFile:
    """Links that `predict` or another tool wrote."""

    path: Path

    def record(self) -> dict[str, Any]:
        return {"file": self.path.name, "fingerprint": fingerprint(files=[self.path])}

    def check(self, corpus: ParallelCorpus) -> None:
        check_link_count(self.path, corpus)

    def inputs(self, job: Linking) -> list[object]:
        return [job.corpus, self.record()]

    def write(self, folder: Path, job: Linking) -> Counts:
        return import_links(folder, self.path, job.sentences.folder)


@dataclass(frozen=True)
class StatisticalLinks:
    """A model that is trained on the cleaned corpus.

    Without a `symmetrization`, the model's own is used.
    """

    model: str
    symmetrization: str | None = None

    def record(self) -> dict[str, Any]:
        symmetrization = self.symmetrization or default_symmetrization(self.model)
        return {"model": self.model, "symmetrization": symmetrization}

    def check(self, corpus: ParallelCorpus) -> None:
        """Any corpus will do."""

    def inputs(self, job: Linking) -> list[object]:
        return [job.sentences, self.record()]

    def write(self, folder: Path, job: Linking) -> Counts:
        _, sentences, memory, cluster = job
        spell = fold if self.model == "hmm" else str
        sides = (folded(read_words(sentences.folder, language), spell) for language in LANGUAGES)
        numbers, words = zip(*sides, strict=True)
        batches = count_batches(sentences.folder)
        stored = StoredCorpus(partial(_renumbered, sentences.folder, numbers), range(batches))
        with WorkFolder(folder.with_name("statistical")) as work:
            saved = Checkpoint(work.folder_for(sentences.key, self.model))
            aligner = StatisticalAligner.train(self.model, stored, words, memory, cluster, saved)
            link = partial(_links, aligner, twins(*words), self.symmetrization, cluster.threads)
            shares = stored.shares(max(cluster.size, batches // _BATCHES_IN_A_SHARE))
            return write_links(folder, chain.from_iterable(cluster.stream(link, shares)))


def _renumbered(sentences: Path, numbers: Sequence[np.ndarray], batches: range) -> Iterator[Sides]:
    wanted = slice(batches.start, batches.stop)
    sides = (read_side(sentences, language, wanted) for language in LANGUAGES)
    for ja, en in zip(*sides, strict=True):
        yield Ragged(numbers[0][ja.values], ja.offsets), Ragged(numbers[1][en.values], en.offsets)


def _links(
    aligner: StatisticalAligner,
    twin: np.ndarray,
    symmetrization: str | None,
    threads: int,
    share: StoredCorpus,
) -> list[Ragged]:
    return [
        Ragged.of(
            aligner.links(sides, shared_numbers(*sides, twin).lists(), symmetrization, threads)
        )
        for sides in share.blocks()
    ]


@dataclass(frozen=True)
class NeuralLinks:
    """An encoder's links. Without a `method`, they are its learned decoder's."""

    encoder: str
    method: str | None = None
    device: str | None = None
    devices: int = 1

    def _settings(self) -> "AlignerSettings":
        from taiyaku.alignment.neural.settings import AlignerSettings

        return AlignerSettings(**self.record(), device=self.device)

    def record(self) -> dict[str, Any]:
        return {"encoder": self.encoder, "method": self.method}

    def check(self, corpus: ParallelCorpus) -> None:
        from taiyaku.encoders.hardware import choose_device

        _ = self._settings().identity, choose_device(self.device)

    def inputs(self, job: Linking) -> list[object]:
        """It reads the corpus itself, so its hours of work outlast a change of --max-words."""
        return [job.corpus, self._settings().identity]

    def write(self, folder: Path, job: Linking) -> Counts:
        """This takes hours on a CPU, so finished blocks are kept beside the stage meanwhile."""
        from taiyaku.alignment.neural.bulk import AlignmentJob
        from taiyaku.jobs.runner import finished_parts

        aligning = AlignmentJob(job.corpus, self._settings(), "pharaoh")
        with finished_parts(aligning, folder.with_name("neural"), self.devices) as parts:
            parts.join(parts.folder / "links")
            return import_links(folder, parts.folder / "links", job.sentences.folder)


LinkSource = LinkFile | StatisticalLinks | NeuralLinks
"""Each has four methods.

`record` gives the settings that a dictionary keeps, and `check` raises any fault that can be found
before the work. `inputs` are all that decides the links that `write` makes, but for the memory:
finished links outlast a change of it.
"""
HMM = StatisticalLinks("hmm")
BULK = NeuralLinks(FAST_ALIGNER)


def link_files(aligners: Mapping[str, LinkSource]) -> list[Path]:
    return [aligner.path for aligner in aligners.values() if isinstance(aligner, LinkFile)]
