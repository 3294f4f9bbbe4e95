"""Jobs around the others: fetching a corpus, running experiments, and making a page of results."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from taiyaku.api.options import (
    Count,
    File,
    Files,
    Reading,
    checked,
    path_of,
    paths_of,
    refuse_unused,
)
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.errors import TaiyakuError
from taiyaku.sample import SAMPLE
from taiyaku.shipped.models import manifest_if

log = logging.getLogger(__name__)


@checked
def download(name: str, output: File | None = None, *, mirror: str | None = None) -> Path:
    """Fetch and unpack a public corpus, show its licence, and give the path for other commands.

    Args:
        name: kwdlc, wikipedia, kftt, kftt-gold or jparacrawl. For yomiuri and kc, it says how to
            obtain them.
        output: The corpus's folder. By default it is data/NAME.
        mirror: A URL, from which URL/NAME.tar.gz is fetched instead.
    """
    from taiyaku.corpora.download import download_corpus

    return download_corpus(name.lower(), path_of(output or Path("data", name.lower())), mirror)


@checked
def run_experiment(
    *,
    config: File,
    output: File | None = None,
    parallel_corpus: File | None = None,
    cohesion_corpus: Sequence[File] | None = None,
    test_corpus: Sequence[File] | None = None,
    label_share: float | None = None,
    dry_run: bool = False,
    job: str | None = None,
    report_only: bool = False,
    **reading: Unpack[Reading],
) -> list[str]:
    """Run what is unfinished of a grid of intermediate task × setting × seed, and report on it.

    Args:
        config: An experiment's YAML file, or a packaged one's name.
        output: Its folder. By default it is runs/CONFIG.
        parallel_corpus: The corpus of the intermediate tasks.
        cohesion_corpus: The KNP corpora that CAModel learns from and is scored on.
        test_corpus: KNP corpora on which it is only scored.
        label_share: The share of the training documents that it learns from, in place of the
            config's.
        dry_run: Only list the unfinished jobs, in order.
        job: Run only the job of this name.
        report_only: Report on what has finished.
    """
    from taiyaku.configs import find_config
    from taiyaku.experiments.jobs import plan_jobs, run_jobs
    from taiyaku.experiments.plan import read_plan

    if dry_run + bool(job) + report_only > 1:
        raise TaiyakuError("Give at most one of --dry-run, --job and --report-only.")
    path = find_config(str(config), "experiments")
    overrides = {
        "parallel_corpus": parallel_corpus and str(parallel_corpus),
        "cohesion_corpus": list(map(str, cohesion_corpus or ())),
        "test_corpus": list(map(str, test_corpus or ())),
        "label_shares": label_share is not None and [{"share": label_share}],
    }
    plan = read_plan(path, {key: value for key, value in overrides.items() if value})
    for key, value in reading.items():
        if value != getattr(ReadOptions, key):
            plan.intermediate_options[f"data.{key}"] = value
    if SAMPLE in (plan.parallel_corpus, *plan.cohesion_corpus):
        log.info(
            "Using the bundled, model-written sample. Select real corpora with --parallel-corpus "
            "and --cohesion-corpus."
        )
    folder = path_of(output or Path("runs", path.stem))
    jobs = plan_jobs(plan, folder)
    if job:
        if job not in jobs:
            raise TaiyakuError(f"There is no job {job}. The jobs are {', '.join(jobs)}.")
        jobs[job].run()
    elif not dry_run:
        from taiyaku.experiments.report import Report

        report = Report(plan, folder)
        failed = [] if report_only else run_jobs(jobs.values())
        print(report.write(jobs.values()), end="")
        if failed:
            raise TaiyakuError(
                f"{', '.join(failed)} failed. Run the same command to try those again."
            )
    return [name for name in jobs if not jobs[name].result]


@checked
def write_report(
    paths: Files,
    output: File | None = None,
    *,
    gold: File | None = None,
    one_based: bool = False,
    limit: Count = 50,
    corpus: Files | None = None,
    examples: bool = False,
    **reading: Unpack[Reading],
) -> Path:
    """Make a self-contained HTML page of runs, links, analyses or dictionaries, and give its path.

    Args:
        paths: Folders of fit, experiment or paraphrase build, and files of predict or analyze.
        output: The page. By default it is report.html in the first folder, or FILE.html.
        gold: Gold links for a file of links, or gold KNP for predicted KNP.
        limit: How many pairs, documents or errors of a kind are shown.
        corpus: The text of Pharaoh links. Repeat the option for each file.
        examples: Show sentences of a dictionary's corpus.
    """
    from taiyaku.corpora.parallel.corpus import ParallelCorpus
    from taiyaku.reports.sources import PageMaker

    sources = paths_of(paths)
    if not gold:
        refuse_unused("without --gold", one_based=one_based)
    if not corpus:
        # The encoding is also that of gold KNP.
        refuse_unused("without --corpus", **{**reading, "encoding": None})
    if all(map(Path.is_dir, sources)):
        refuse_unused("on a folder", gold=gold, corpus=corpus)
    if not any(manifest_if(str(path), "dictionary") for path in sources):
        refuse_unused("without a dictionary", examples=examples)
    options = ReadOptions(**reading)
    pairs = ParallelCorpus(paths_of(corpus), options) if corpus else None
    maker = PageMaker(path_of(gold), one_based, options.encoding, pairs, limit, examples)
    return maker.write(sources, path_of(output))
