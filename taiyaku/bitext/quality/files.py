"""Scoring a whole corpus, listing its doubtful pairs, and keeping its good rows."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple
from pathlib import Path
from typing import Any

from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.bitext.grids import GridMaker
from taiyaku.bitext.jobs import GridJob
from taiyaku.bitext.quality.rows import RowCopier, record_ids
from taiyaku.bitext.quality.scorer import PairScore, score_records
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.pairs import SentencePair, Skipped, Splitting
from taiyaku.corpora.text import json_line
from taiyaku.errors import TaiyakuError
from taiyaku.jobs.parts import Notes
from taiyaku.jobs.runner import finished_parts
from taiyaku.shipped.models import ALIGNER, FAST_ALIGNER
from taiyaku.storage.atomic import check_output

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
    """Each record's line and score. Until the block ends without an error, the work is kept beside
    `output`.

    With a `size`, the scores stop soon after that many records.
    """
    corpus.require_japanese("Scoring pairs")
    if settings.encoder not in (ALIGNER, FAST_ALIGNER):
        log.warning(
            "The scores were fitted for the shipped aligners. With another encoder, check them first."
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
    skipped = Skipped(corpus.name, corpus.options.strict)

    def reviewed(scores: Iterator[tuple[int, PairScore]]) -> Iterator[dict[str, Any]]:
        for (line, result), pair, name in zip(scores, corpus, record_ids(corpus), strict=True):
            if not result.is_scored:
                skipped.add(line, str(result.reason))
            row = {
                "line": line,
                "id": name,
                "score": result.score,
                "reason": result.reason,
                "faults": result.faults,
            }
            untranslated = dict(zip(("ja", "en"), result.untranslated, strict=True))
            yield row | (
                {"ja": pair.ja, "en": pair.en, "untranslated": untranslated}
                if result.faults
                else {}
            )

    with scored_corpus(corpus, settings, output, devices) as scores:
        yield reviewed(scores)
    log.info("Wrote %s scores to %s; %s.", f"{corpus.size:,}", output or "stdout", skipped)


def write_good_rows(
    corpus: ParallelCorpus,
    settings: AlignerSettings,
    threshold: float,
    output: Path | None,
    rejected: Path | None,
    devices: int,
) -> None:
    size = corpus.size
    copier = RowCopier(corpus, output)
    other = rejected and RowCopier(corpus, rejected, is_rejected=True)
    if (
        other
        and output
        and {path.resolve() for path in other.outputs if path}
        & {path.resolve() for path in copier.outputs if path}
    ):
        raise TaiyakuError("--output and --rejected name the same file. Give each its own.")
    dropped = Skipped(corpus.name)
    unusable = Skipped(corpus.name, corpus.options.strict)

    spared = Skipped(corpus.name)

    def stays(line: int, result: PairScore, is_removable: bool) -> bool:
        if result.passes(threshold):
            return True
        if copier.translations and not (result.is_scored and is_removable):
            spared.add(line, "unfinished or locked" if result.is_scored else str(result.reason))
            return True
        if not result.is_scored:
            unusable.add(line, str(result.reason))
        dropped.add(line, result.reason or "below the threshold")
        return False

    with scored_corpus(corpus, settings, copier.outputs[0], devices) as scores:
        verdicts = bytes(
            stays(*score, allowed)
            for score, allowed in zip(scores, copier.removable(), strict=False)
        )
        if other:
            other.copy(not verdict for verdict in verdicts)
        copier.copy(map(bool, verdicts))
    log.info(
        "Kept %s of %s pairs, as %s; %s.",
        f"{size - dropped.counts.total():,}",
        f"{size:,}",
        copier.kind,
        dropped,
    )
    if spared.counts:
        log.info("Of those kept, some did not pass but may not be removed: %s.", spared)
