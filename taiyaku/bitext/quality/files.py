"""Scoring a whole corpus, and keeping its good rows."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from taiyaku.alignment.neural.settings import DEFAULT_ENCODER, AlignerSettings
from taiyaku.bitext.grids import GridMaker
from taiyaku.bitext.jobs import GridJob
from taiyaku.bitext.quality.rows import RowCopier
from taiyaku.bitext.quality.scorer import FAULTS, PairScore, score_records
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.pairs import SentencePair, Skipped, Splitting
from taiyaku.corpora.text import json_line
from taiyaku.jobs.parts import Notes
from taiyaku.jobs.runner import finished_parts
from taiyaku.storage.atomic import check_output, text_output

log = logging.getLogger(__name__)


def _scores(grids: GridMaker, records: list[SentencePair], splitting: Splitting) -> tuple[str, Notes]:
    results = zip(records, score_records(records, splitting, grids), strict=True)
    return "".join(json_line([record.line, result.score, result.reason]) for record, result in results), []


@contextmanager
def scored_corpus(
    corpus: ParallelCorpus, settings: AlignerSettings, output: Path | None, devices: int, size: int | None = None
) -> Iterator[Iterator[tuple[int, PairScore]]]:
    """Each record's line and score. Until the block ends without an error, the work is kept beside `output`.

    With a `size`, the scores stop soon after that many records.
    """
    corpus.require_japanese()
    if settings.encoder != DEFAULT_ENCODER:
        log.warning("The scores were fitted for %s. With another encoder, check them first.", DEFAULT_ENCODER)
    job = GridJob(corpus, settings, _scores, corpus.splitting)
    job.size = size or job.size
    with finished_parts(job, output, devices) as parts:
        rows = (json.loads(line) for part in parts.read() for line in part.splitlines())
        yield ((line, PairScore(score, reason)) for line, score, reason in rows)


def write_scores(
    corpus: ParallelCorpus, settings: AlignerSettings, output: Path | None, as_json: bool, devices: int
) -> None:
    check_output(output, corpus.files)
    skipped = Skipped(corpus.name, corpus.options.strict)
    with scored_corpus(corpus, settings, output, devices) as scores, text_output(output) as file:
        for line, result in scores:
            if result.reason not in FAULTS:
                skipped.add(line, result.reason)
            file.write(json_line({"line": line, **asdict(result)}) if as_json else f"{result.score:.6f}\n")
    log.info("Wrote %s scores to %s; %s.", f"{corpus.size:,}", output or "stdout", skipped)


def write_good_rows(
    corpus: ParallelCorpus, settings: AlignerSettings, threshold: float, output: Path | None, devices: int
) -> None:
    size, copier = corpus.size, RowCopier(corpus, output)
    dropped, unusable = Skipped(corpus.name), Skipped(corpus.name, corpus.options.strict)

    def stays(line: int, result: PairScore) -> bool:
        if result.reason not in FAULTS:
            unusable.add(line, result.reason)
        if not result.passes(threshold):
            dropped.add(line, result.reason)
        return result.passes(threshold)

    with scored_corpus(corpus, settings, copier.outputs[0], devices) as scores:
        copier.copy(stays(*score) for score in scores)
    log.info("Kept %s of %s pairs, as %s; %s.", f"{size - dropped.counts.total():,}", f"{size:,}", copier.kind, dropped)
