"""Scoring a whole corpus, listing its doubtful pairs, and keeping its good rows."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple
from operator import not_
from pathlib import Path
from typing import Any

from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.bitext.grids import GridMaker
from taiyaku.bitext.jobs import GridJob
from taiyaku.bitext.quality.rows import RowCopier
from taiyaku.bitext.quality.scorer import PairScore, score_records
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.pairs import SentencePair, Skipped, Splitting
from taiyaku.corpora.text import json_line
from taiyaku.jobs.parts import Notes
from taiyaku.jobs.runner import finished_parts
from taiyaku.shipped.models import ALIGNER, FAST_ALIGNER
from taiyaku.storage.atomic import check_apart, check_output

log = logging.getLogger(__name__)


def _scores(
    grids: GridMaker, records: list[SentencePair], splitting: Splitting, encoder: str
) -> tuple[str, Notes]:
    results = zip(records, score_records(records, splitting, grids, encoder), strict=True)
    return "".join(json_line([record.line, *astuple(result)]) for record, result in results), []


@contextmanager
def scored_corpus(
    corpus: ParallelCorpus,
    settings: AlignerSettings,
    output: Path | None,
    devices: int,
    size: int | None = None,
) -> Iterator[Iterator[tuple[int, PairScore]]]:
    """Each record's line and score. With a `size`, they stop soon after that many records.

    Until the block ends without an error, the work is kept beside `output`.
    """
    corpus.require_japanese("Scoring pairs")
    if settings.encoder not in (ALIGNER, FAST_ALIGNER):
        log.warning(
            "The scores were fitted for the shipped aligners. With another encoder, check them "
            "first."
        )
    job = GridJob(corpus, settings, _scores, corpus.splitting, settings.encoder)
    job.size = size or job.size
    with finished_parts(job, output, devices) as parts:
        rows = (json.loads(line) for part in parts.read() for line in part.splitlines())
        yield ((line, PairScore(*result)) for line, *result in rows)


@contextmanager
def reviewed_records(
    corpus: ParallelCorpus, settings: AlignerSettings, output: Path | None, devices: int
) -> Iterator[Iterator[dict[str, Any]]]:
    """What `score-pairs` says of each record. One with a fault also has its texts."""
    check_output(output, corpus.files)
    skipped = corpus.new_skipped()

    def review(pair: SentencePair, result: PairScore) -> dict[str, Any]:
        if not result.is_scored:
            skipped.add(pair.line, str(result.reason))
        row = {"line": pair.line, "id": pair.id, **vars(result)}
        ja, en = row.pop("untranslated")
        if result.faults:
            row |= {"ja": pair.ja, "en": pair.en, "untranslated": {"ja": ja, "en": en}}
        return row

    with scored_corpus(corpus, settings, output, devices) as scores:
        yield (review(pair, result) for pair, (_, result) in zip(corpus, scores, strict=True))
    log.info("Wrote %s scores to %s; %s.", f"{corpus.size:,}", output or "stdout", skipped)


def write_good_rows(
    corpus: ParallelCorpus,
    settings: AlignerSettings,
    threshold: float,
    output: Path | None,
    rejected: Path | None,
    devices: int,
) -> None:
    copier = RowCopier(corpus, output)
    rejected_copier = rejected and RowCopier(corpus, rejected)
    check_apart(output, rejected, "--rejected")
    dropped = Skipped(corpus.name)
    spared = Skipped(corpus.name)
    verdicts = bytearray()
    with scored_corpus(corpus, settings, copier.outputs[0], devices) as scores:
        for (line, result), is_removable in zip(scores, copier.removable(), strict=False):
            stays = result.passes(threshold)
            if not stays and copier.translations and not (result.is_scored and is_removable):
                stays = True
                spared.add(line, "unfinished or locked" if result.is_scored else str(result.reason))
            if not stays:
                dropped.strict = corpus.options.strict and not result.is_scored
                dropped.add(line, result.reason or "below the threshold")
            verdicts.append(stays)
        if rejected_copier:
            rejected_copier.copy(map(not_, verdicts), whole_units=True)
        copier.copy(map(bool, verdicts))
    counts = f"{sum(verdicts):,} of {copier.size:,}"
    log.info("Kept %s pairs, as %s; %s.", counts, copier.kind, dropped)
    if spared.counts:
        log.info("Of those kept, some did not pass but may not be removed: %s.", spared)
