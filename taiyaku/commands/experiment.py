"""Run a grid of intermediate task × setting × seed, going on from what is finished, and report on it."""

import logging
import shlex
from dataclasses import replace
from pathlib import Path

from taiyaku.commands.arguments import Parser, read_options
from taiyaku.configs import find_config
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.errors import TaiyakuError
from taiyaku.experiments.jobs import CellJob, plan_jobs, run_jobs
from taiyaku.experiments.plan import read_plan
from taiyaku.experiments.report import report_ledger, write_report
from taiyaku.sample import SAMPLE

log = logging.getLogger(__name__)


def run(command: str, arguments: list[str]) -> None:
    parser = Parser(command, __doc__)
    parser.add_argument("--config", required=True, help="an experiment's YAML file, or a packaged one's name")
    parser.add_argument("--output", type=Path, help="its folder (default: runs/CONFIG)")
    parser.add_argument("--parallel-corpus", metavar="PATH", help="the corpus of the intermediate tasks")
    parser.add_argument("--cohesion-corpus", metavar="PATH", nargs="+", help="the KNP corpora")
    parser.add_reading()
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--dry-run", action="store_true", help="print a command for each unfinished job, in order")
    mode.add_argument("--job", metavar="NAME", help="run only this job")
    mode.add_argument("--report-only", action="store_true", help="report on what has finished")
    given = parser.parse_args(arguments)
    path = find_config(given.config, "experiments")
    corpora = {key: getattr(given, key) for key in ("parallel_corpus", "cohesion_corpus") if getattr(given, key)}
    plan, folder = read_plan(path, corpora), given.output or Path("runs", path.stem)
    reading = {
        f"data.{key}": value for key, value in vars(read_options(given)).items() if value != getattr(ReadOptions, key)
    }
    plan = replace(plan, intermediate_options=plan.intermediate_options | reading)
    if SAMPLE in (plan.parallel_corpus, *plan.cohesion_corpus):
        log.info(
            "Using the bundled, model-written sample. Select real corpora with --parallel-corpus and --cohesion-corpus."
        )
    jobs = {job.name: job for job in plan_jobs(plan, folder)}
    if given.dry_run:
        shared = [word for word in arguments if word != "--dry-run"]
        for name in (name for name, job in jobs.items() if job.result is None):
            print(shlex.join(["taiyaku", command, *shared, "--job", name]))
    elif given.job:
        if given.job not in jobs:
            raise TaiyakuError(f"There is no job {given.job}. The jobs are {', '.join(jobs)}.")
        jobs[given.job].run()
    else:
        report_ledger(folder, len(plan.cohesion_corpus))
        failed = [] if given.report_only else run_jobs(list(jobs.values()))
        print(write_report(plan, [job for job in jobs.values() if isinstance(job, CellJob)], folder), end="")
        if failed:
            raise TaiyakuError(f"{', '.join(failed)} failed. Run the same command to try those again.")
