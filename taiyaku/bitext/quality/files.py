"""Scoring a whole corpus, and keeping its good rows."""

import io
import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from taiyaku.alignment.settings import DEFAULT_ENCODER, AlignerSettings
from taiyaku.bitext.grids import GridMaker
from taiyaku.bitext.jobs import Notes, finished_blocks
from taiyaku.bitext.quality.rows import RowCopier
from taiyaku.bitext.quality.scorer import FAULTS, WEIGHTS_FILES, PairScore, score_records
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.pairs import SentencePair, Skipped
from taiyaku.corpora.text import json_line
from taiyaku.storage.atomic import check_output, text_output
from taiyaku.storage.fingerprint import fingerprint
from taiyaku.storage.parts import BlockWriter

log = logging.getLogger(__name__)


def _stored(writer: BlockWriter) -> Iterator[tuple[int, PairScore]]:
    for index in range(writer.blocks):
        writer.parts.copy(index, part := io.BytesIO())
        for line, score, reason in map(json.loads, part.getvalue().splitlines()):
            yield line, PairScore(score, reason)


@contextmanager
def scored_corpus(
    corpus: ParallelCorpus, settings: AlignerSettings, output: Path | None, size: int | None = None
) -> Iterator[Iterator[tuple[int, PairScore]]]:
    """Each record's line and score. Until the block ends without an error, the work is kept beside `output`.

    With a `size`, the scores stop soon after that many records.
    """
    corpus.require_japanese()
    if settings.encoder != DEFAULT_ENCODER:
        log.warning("The scores were fitted for %s. With another encoder, check them first.", DEFAULT_ENCODER)

    def work(grids: GridMaker, records: list[SentencePair]) -> tuple[str, Notes]:
        results = zip(records, score_records(records, corpus.splitting, grids), strict=True)
        return "".join(json_line([record.line, result.score, result.reason]) for record, result in results), []

    key = fingerprint(corpus.fingerprint, files=WEIGHTS_FILES.values())
    with finished_blocks(size or corpus.size, corpus.blocks, work, settings, key, output) as writer:
        yield _stored(writer)


def write_scores(corpus: ParallelCorpus, settings: AlignerSettings, output: Path | None, as_json: bool) -> None:
    check_output(output, corpus.files)
    skipped = Skipped(corpus.name, corpus.options.strict)
    with scored_corpus(corpus, settings, output) as scores, text_output(output) as file:
        for line, result in scores:
            if result.reason not in FAULTS:
                skipped.add(line, result.reason)
            file.write(json_line({"line": line, **asdict(result)}) if as_json else f"{result.score:.6f}\n")
    log.info("Wrote %s scores to %s; %s.", f"{corpus.size:,}", output or "stdout", skipped)


def write_good_rows(corpus: ParallelCorpus, settings: AlignerSettings, threshold: float, output: Path | None) -> None:
    size, copier = corpus.size, RowCopier(corpus, output)
    dropped, unusable = Skipped(corpus.name), Skipped(corpus.name, corpus.options.strict)

    def stays(line: int, result: PairScore) -> bool:
        if result.reason not in FAULTS:
            unusable.add(line, result.reason)
        if not result.passes(threshold):
            dropped.add(line, result.reason)
        return result.passes(threshold)

    with scored_corpus(corpus, settings, copier.outputs[0]) as scores:
        copier.copy(stays(*score) for score in scores)
    log.info("Kept %s of %s pairs, as %s; %s.", f"{size - dropped.counts.total():,}", f"{size:,}", copier.kind, dropped)
