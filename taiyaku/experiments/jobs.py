"""The jobs of a grid.

Each runs the ordinary commands in processes of its own, and ends in `result.json`.
"""

import json
import logging
import subprocess
import sys
from dataclasses import dataclass, fields, replace
from functools import cache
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
from taiyaku.storage.atomic import claim, text_output
from taiyaku.storage.fingerprint import fingerprint, folder_identity
from taiyaku.storage.revision import revisions_named_in
from taiyaku.storage.run_files import RunFiles

log = logging.getLogger(__name__)

_ATTEMPTS = 3
_NEW_SEED_STEP = 1000
# Where a job runs does not change its result.
_HARDWARE = (
    "trainer.accelerator",
    "trainer.devices",
    "trainer.num_nodes",
    "trainer.strategy",
    "data.num_workers",
)
_KNOWN_BY_CONTENTS = ("data.corpus", "model.encoder")
_READING = ("data.corpus", *(f"data.{option.name}" for option in fields(ReadOptions)))


def _flags(options: Options) -> list[str]:
    return [
        f"--{key}={value if isinstance(value, str) else json.dumps(value)}"
        for key, value in options.items()
    ]


@dataclass(frozen=True)
class Job:
    """`key` covers the configs, options, data and the user's classes, so a changed job never reuses
    a folder.
    """

    name: str
    root: Path
    key: str
    configs: list[Path]
    options: Options
    seed: int

    @property
    def folder(self) -> Path:
        return self.root / f"{self.name}-{self.key[:8]}"

    @property
    def result(self) -> dict[str, Any] | None:
        path = self.folder / "result.json"
        return json.loads(path.read_text(encoding="utf-8")) if path.is_file() else None

    def _call(self, command: str, options: Options) -> None:
        arguments = [
            command,
            *(f"--config={path}" for path in self.configs),
            *_flags(self.options | options),
        ]
        path = self.folder / "log.txt"
        with path.open("a", encoding="utf-8") as file:
            print(f"$ taiyaku {' '.join(arguments)}", file=file, flush=True)
            status = subprocess.run(
                [sys.executable, "-m", "taiyaku", *arguments], stdout=file, stderr=file, check=False
            ).returncode
        if status:
            last = (
                path.read_text(encoding="utf-8", errors="replace")
                .rstrip()
                .rpartition("\n")[2]
                .rpartition("error: ")[2]
            )
            raise (NeverLearned if status == NeverLearned.EXIT_STATUS else TaiyakuError)(
                f"{last} (see {path})"
            )

    def _fit(self, run: Path, seed: int) -> Path:
        """`fit` goes on from its own checkpoint.

        Checkpoints are deleted afterwards: a grid's would fill a disk.
        """
        if not (run / "model").is_dir():
            self._call("fit", {"seed_everything": seed, "output": str(run)})
        RunFiles(run).clear(keep_logs=True)
        return run / "model"

    def _work(self) -> dict[str, Any]:
        raise NotImplementedError

    def run(self) -> None:
        lock = claim(self.folder)
        try:
            if self.result is None:
                result = self._work()
                with text_output(self.folder / "result.json") as file:
                    json.dump(result, file, ensure_ascii=False, separators=(",", ":"))
        finally:
            lock.release()


class EncoderJob(Job):
    """Intermediate training, and its scores on the parallel corpus's test split."""

    @property
    def model(self) -> Path:
        return self.folder / "run" / "model"

    def _work(self) -> dict[str, Any]:
        scores = self.folder / "scores.json"
        self._call(
            "test",
            {"model.encoder": str(self._fit(self.model.parent, self.seed)), "output": str(scores)},
        )
        return {"scores": json.loads(scores.read_text(encoding="utf-8"))}


@dataclass(frozen=True)
class CellJob(Job):
    """CAModel on one encoder with one seed, and its counts on each test document of the `scored`
    corpora.
    """

    row: Row
    encoder: EncoderJob | None
    scored: list[KnpCorpus]

    def _train(self) -> tuple[Path, list[int]]:
        discarded: list[int] = []
        for seed in range(self.seed, self.seed + _ATTEMPTS * _NEW_SEED_STEP, _NEW_SEED_STEP):
            run = self.folder / f"seed-{seed}"
            mark = self.folder / f"seed-{seed}.never-learned"
            try:
                if not mark.exists():
                    return self._fit(run, seed), discarded
            except NeverLearned:
                log.info("%s: seed %d never started to learn.", self.name, seed)
                RunFiles(run).clear(keep_logs=True)
                mark.touch()
            discarded.append(seed)
        raise TaiyakuError(
            f"None of the seeds {discarded} started to learn (see {self.folder / 'log.txt'})."
        )

    def _work(self) -> dict[str, Any]:
        if self.encoder and self.encoder.result is None:
            raise TaiyakuError(f"It needs {self.encoder.name}, which has not finished.")
        model, discarded = self._train()
        counts = {}
        for gold in self.scored:
            predicted = self.folder / f"{gold.name}.knp"
            if not predicted.is_file():
                data = {"data.corpus": str(gold.path), "data.split": "test", "data.repeats": None}
                self._call(
                    "predict", {"model.encoder": str(model), **data, "output": str(predicted)}
                )
            counts[gold.name] = zero_counts_by_document(gold, KnpCorpus(predicted))
        validation = max(read_curves(model.parent)["val/zero_f1"].values(), default=None)
        return {"discarded_seeds": discarded, "validation": validation, "counts": counts}


def _weights(encoder: str) -> object:
    """A folder's files by size and time, so that a model that was trained again is noticed.

    A Hub name is itself.
    """
    return folder_identity(Path(encoder)) if Path(encoder).is_dir() else encoder


def _parallel_identity(options: str) -> str:
    """`options` are a job's reading options as JSON, so that each corpus is read once."""
    reading = {key.removeprefix("data."): value for key, value in json.loads(options).items()}
    return ParallelCorpus(reading.pop("corpus"), ReadOptions(**reading)).fingerprint


def plan_jobs(plan: Plan, root: Path) -> list[Job]:
    """Every job, each after the one that it needs. An encoder that cells share is listed once."""

    def described(
        name: str, config: str, options: Options, seed: int, start: object
    ) -> tuple[str, Path, str, list[Path], Options, int]:
        configs = [find_config(name) for name in (config, *plan.overlays)]
        settings = {
            key: value
            for key, value in options.items()
            if key not in (*_HARDWARE, *_KNOWN_BY_CONTENTS)
        }
        written = {str(path): yaml.safe_load(path.read_bytes()) for path in configs}
        code = revisions_named_in(written | settings)
        return (
            name,
            root,
            fingerprint(start, settings, seed, *code, files=configs),
            configs,
            options,
            seed,
        )

    encoding = plan.cohesion_options.get("data.encoding", AUTO)
    parallel = cache(_parallel_identity)
    scored = [KnpCorpus(path, encoding) for path in plan.scored_corpora]
    if len({corpus.name for corpus in scored}) < len(scored):
        raise TaiyakuError(
            f"The corpora need different names, and {', '.join(plan.scored_corpora)} have not."
        )
    annotated = [corpus.fingerprint for corpus in scored]
    if plan.test_corpus:
        annotated.insert(len(plan.cohesion_corpus), "only tested")
    jobs: dict[str, Job] = {}
    for row in plan.rows:
        for seed in plan.seeds:
            encoder = None
            if row.task != BASELINE:
                own_seed = seed if plan.encoder_per_seed else plan.seeds[0]
                options: Options = {
                    "model.encoder": plan.encoder,
                    "data.corpus": plan.parallel_corpus,
                }
                options |= (
                    plan.intermediate_options
                    | plan.task_options.get(row.task, {})
                    | dict(row.setting)
                )
                reading = {key: value for key, value in options.items() if key in _READING}
                inputs = _weights(options["model.encoder"]), parallel(json.dumps(reading))
                name = f"encoders/{replace(row, share=1.0).name}/{own_seed}"
                encoder = EncoderJob(*described(name, row.task, options, own_seed, inputs))
                jobs[encoder.name] = encoder
            start = {"model.encoder": str(encoder.model) if encoder else plan.encoder}
            options = plan.options_of_cells(row) | start
            data = annotated, encoder.key if encoder else _weights(plan.encoder)
            name = f"cells/{row.name}/{seed}"
            jobs[name] = CellJob(
                *described(name, "cohesion", options, seed, data), row, encoder, scored
            )
    return list(jobs.values())


def run_jobs(jobs: list[Job]) -> list[str]:
    """Run what is not finished, and give the names of the jobs that failed."""
    failed = []
    for number, job in enumerate(jobs, 1):
        log.info(
            "[%d/%d] %s: %s",
            number,
            len(jobs),
            job.name,
            "finished before" if job.result else job.folder / "log.txt",
        )
        try:
            job.run()
        except TaiyakuError as error:
            log.warning("%s failed: %s", job.name, error)
            failed.append(job.name)
    return failed
