"""The jobs of a grid.

Each runs the ordinary commands in processes of its own, and ends in `result.json`.
"""

import json
import logging
import subprocess
import sys
from collections.abc import Collection
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import yaml

from taiyaku.cohesion.corpus_scores import zero_counts_by_document
from taiyaku.configs import find_config
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.corpora.text import AUTO
from taiyaku.errors import NeverLearned, TaiyakuError
from taiyaku.experiments.plan import BASELINE, Options, Plan, Row
from taiyaku.reports.runs import read_curves
from taiyaku.storage.atomic import holding, write_text
from taiyaku.storage.fingerprint import fingerprint, folder_identity
from taiyaku.storage.revision import revisions_named_in
from taiyaku.storage.run_files import RunFiles

log = logging.getLogger(__name__)

_ATTEMPTS = 3
_NEW_SEED_STEP = 1000
# Where a job runs does not change its result, and its corpus and encoder are known by their
# contents.
_NOT_IN_THE_KEY = (
    "trainer.accelerator",
    "trainer.devices",
    "trainer.num_nodes",
    "trainer.strategy",
    "data.num_workers",
    "data.corpus",
    "model.encoder",
)


@dataclass
class Job:
    """The commands of one config with its overlays, in a folder below `root`.

    `inputs` identifies the data and the weights that it starts from.
    """

    name: str
    root: Path
    configs: list[Path]
    options: Options
    seed: int
    inputs: object

    def __post_init__(self) -> None:
        """The key also covers the user's classes, so a changed job never reuses a folder."""
        settings = {key: value for key, value in self.options.items() if key not in _NOT_IN_THE_KEY}
        written = {str(path): yaml.safe_load(path.read_bytes()) for path in self.configs}
        code = revisions_named_in(written | settings)
        self.key = fingerprint(self.inputs, settings, self.seed, *code, files=self.configs)
        self.folder = self.root / f"{self.name}-{self.key[:8]}"
        self.log_file = self.folder / "log.txt"

    @property
    def result(self) -> dict[str, Any]:
        """It is empty until the job has finished."""
        path = self.folder / "result.json"
        return json.loads(path.read_bytes()) if path.is_file() else {}

    def run(self) -> None:
        with holding(self.folder):
            if not self.result:
                text = json.dumps(self._work(), ensure_ascii=False, separators=(",", ":"))
                write_text(self.folder / "result.json", text)

    def _work(self) -> dict[str, Any]:
        raise NotImplementedError

    def _call(self, command: str, options: Options) -> None:
        words = ["taiyaku", command, *(f"--config={path}" for path in self.configs)]
        for key, value in (self.options | options).items():
            words.append(f"--{key}={value if isinstance(value, str | Path) else json.dumps(value)}")
        with self.log_file.open("a", encoding="utf-8") as file:
            print("$", *words, file=file, flush=True)
            status = subprocess.call([sys.executable, "-m", *words], stdout=file, stderr=file)
        if status:
            lines = self.log_file.read_text("utf-8", "replace").rstrip().splitlines()
            kind = NeverLearned if status == NeverLearned.EXIT_STATUS else TaiyakuError
            raise kind(f"{lines[-1].split('error: ')[-1]} (see {self.log_file})")

    def _fit(self, run: RunFiles, seed: int) -> None:
        """`fit` goes on from its own checkpoint. A grid's would fill a disk, so none stays."""
        if not run.model.is_dir():
            self._call("fit", {"seed_everything": seed, "output": run.path})
        run.clear(keep_logs=True)


class EncoderJob(Job):
    """Intermediate training, and its scores on the parallel corpus's test split."""

    def _work(self) -> dict[str, Any]:
        run = RunFiles(self.folder / "run")
        scores = self.folder / "scores.json"
        self._fit(run, self.seed)
        self._call("test", {"model.encoder": run.model, "output": scores})
        return {"scores": json.loads(scores.read_bytes())}


@dataclass
class CellJob(Job):
    """CAModel on one encoder with one seed, and its counts on each `scored` test document."""

    row: Row
    encoder: EncoderJob | None
    scored: list[KnpCorpus]

    def _train(self) -> tuple[RunFiles, list[int]]:
        """The run of the first seed that learns, and the seeds before it."""
        discarded: list[int] = []
        for attempt in range(_ATTEMPTS):
            seed = self.seed + attempt * _NEW_SEED_STEP
            run = RunFiles(self.folder / f"seed-{seed}")
            mark = run.path.with_suffix(".never-learned")
            try:
                if not mark.exists():
                    self._fit(run, seed)
                    return run, discarded
            except NeverLearned:
                log.info("%s: seed %d never started to learn.", self.name, seed)
                run.clear(keep_logs=True)
                mark.touch()
            discarded.append(seed)
        raise TaiyakuError(f"None of the seeds {discarded} started to learn (see {self.log_file}).")

    def _work(self) -> dict[str, Any]:
        if self.encoder and not self.encoder.result:
            raise TaiyakuError(f"It needs {self.encoder.name}, which has not finished.")
        run, discarded = self._train()
        counts = {}
        for gold in self.scored:
            predicted = self.folder / f"{gold.name}.knp"
            if not predicted.is_file():
                data = {"data.corpus": gold.path, "data.split": "test", "data.repeats": None}
                self._call("predict", {"model.encoder": run.model, **data, "output": predicted})
            counts[gold.name] = zero_counts_by_document(gold, KnpCorpus(predicted))
        validation = max(read_curves(run.path)["val/zero_f1"].values(), default=None)
        return {"discarded_seeds": discarded, "validation": validation, "counts": counts}


def _weights(encoder: str) -> object:
    """A folder's files by size and time, so that new training is noticed. A Hub name is itself."""
    return folder_identity(Path(encoder)) if Path(encoder).is_dir() else encoder


def plan_jobs(plan: Plan, root: Path) -> dict[str, Job]:
    """Every job by its name, each after the one that it needs."""
    overlays = list(map(find_config, plan.overlays))
    encoding = plan.cohesion_options.get("data.encoding", AUTO)
    scored = [KnpCorpus(path, encoding) for path in plan.scored_corpora]
    if len({corpus.name for corpus in scored}) < len(scored):
        raise TaiyakuError(
            f"The corpora need different names, and {', '.join(plan.scored_corpora)} have not."
        )
    annotated = [corpus.fingerprint for corpus in scored]
    if plan.test_corpus:
        annotated.insert(len(plan.cohesion_corpus), "only tested")
    fingerprints: dict[str, str] = {}

    def encoder_job(row: Row, seed: int) -> EncoderJob:
        options: Options = {
            "model.encoder": plan.encoder,
            "data.corpus": plan.parallel_corpus,
            **plan.intermediate_options,
            **plan.task_options.get(row.task, {}),
            **dict(row.setting),
        }
        defaults = vars(ReadOptions()).items()
        reading = ReadOptions(**{key: options.get(f"data.{key}", usual) for key, usual in defaults})
        # Each corpus is read once.
        corpus = options["data.corpus"]
        source = repr((corpus, reading))
        if source not in fingerprints:
            fingerprints[source] = ParallelCorpus(corpus, reading).fingerprint
        inputs = _weights(options["model.encoder"]), fingerprints[source]
        name = f"encoders/{Row(row.task, row.setting).name}/{seed}"
        return EncoderJob(name, root, [find_config(row.task), *overlays], options, seed, inputs)

    jobs: dict[str, Job] = {}
    configs = [find_config("cohesion"), *overlays]
    for row, seed in product(plan.rows, plan.seeds):
        options = plan.options_of_cells(row)
        options["model.encoder"] = plan.encoder
        encoder = None
        if row.task != BASELINE:
            encoder = encoder_job(row, seed if plan.encoder_per_seed else plan.seeds[0])
            jobs[encoder.name] = encoder
            options["model.encoder"] = encoder.folder / "run/model"
        inputs = annotated, encoder.key if encoder else _weights(plan.encoder)
        name = f"cells/{row.name}/{seed}"
        jobs[name] = CellJob(name, root, configs, options, seed, inputs, row, encoder, scored)
    return jobs


def run_jobs(jobs: Collection[Job]) -> list[str]:
    """Run what is not finished, and give the names of the jobs that failed."""
    failed = []
    for number, job in enumerate(jobs, 1):
        state = "finished before" if job.result else job.log_file
        log.info("[%d/%d] %s: %s", number, len(jobs), job.name, state)
        try:
            job.run()
        except TaiyakuError as error:
            log.warning("%s failed: %s", job.name, error)
            failed.append(job.name)
    return failed
