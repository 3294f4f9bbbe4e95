"""Writing a whole corpus's translations with their tags, and reporting the doubtful ones."""

import logging
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.bitext.grids import GridMaker
from taiyaku.bitext.jobs import GridJob
from taiyaku.bitext.tags.projector import Brackets, Projection, Projector
from taiyaku.bitext.tags.records import LOCKED, Record, TaggedCorpus, TranslatedFile
from taiyaku.corpora.parallel.pairs import Skipped
from taiyaku.jobs.parts import Notes
from taiyaku.jobs.runner import finished_parts
from taiyaku.storage.atomic import check_output

log = logging.getLogger(__name__)

# A block's notes are its skipped records, and these.
_DOUBT = "doubt: "
_MOVED = "moved"


def _remarks(record: Record, results: list[Projection]) -> Iterator[str]:
    yield from record.problems
    start = f"{_DOUBT}{record.id}: " if record.id else _DOUBT
    if record.fault:
        yield f"{start}left as it was, since {record.fault}"
        return
    for result in results:
        for span in result.spans:
            yield _MOVED
            if span.doubt:
                yield f"{start}check {span.label}: {span.doubt} ({span.confidence:.2f})"


def projected(grids: GridMaker, records: list[Record], brackets: Brackets) -> tuple[str, Notes]:
    """The output of some records, and what to tell the user of them."""
    projector = Projector(grids, grids.maker.subwords, brackets)
    placed = iter(projector([pair for record in records for pair in record.pairs]))
    pieces = []
    notes = []
    for record in records:
        results = list(islice(placed, len(record.pairs)))
        record.fault = next((result.fault for result in results if result.fault), record.fault)
        pieces.append(record.write(*results))
        notes += [(record.line, remark) for remark in _remarks(record, results)]
    return "".join(pieces), notes


def write_projections(
    corpus: TaggedCorpus | TranslatedFile,
    settings: AlignerSettings,
    brackets: Brackets,
    output: Path | None,
    strict: bool,
    devices: int,
) -> None:
    check_output(output, corpus.files)
    skipped = Skipped(corpus.name)
    moved = doubts = 0
    is_file = isinstance(corpus, TranslatedFile)
    place = "unit" if is_file else "line"

    def take_note(line: int, note: str) -> None:
        nonlocal moved, doubts
        if note == _MOVED:
            moved += 1
        elif note.startswith(_DOUBT):
            doubts += 1
            log.warning("%s, %s %d: %s", corpus.name, place, line, note.removeprefix(_DOUBT))
        else:
            skipped.strict = strict and note != LOCKED
            skipped.add(line, note)

    with finished_parts(GridJob(corpus, settings, projected, brackets), output, devices) as parts:
        parts.join(output, on_note=take_note)
    counts = (f"{count:,}" for count in (moved, corpus.size - is_file, doubts))
    log.info("Placed %s tags or spans in %s pairs, %s in doubt; %s.", *counts, skipped)
    if not moved:
        log.warning(
            "There was nothing to move. Check --from, or name a field of spans with --spans."
        )
