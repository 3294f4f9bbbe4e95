"""Writing a whole corpus's translations with their tags, and reporting the doubtful ones."""

import logging
import re
from dataclasses import asdict
from pathlib import Path
from typing import Literal

from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.bitext.grids import GridMaker
from taiyaku.bitext.jobs import GridJob
from taiyaku.bitext.tags.labels import bio_words
from taiyaku.bitext.tags.projector import Brackets, Projection, Projector
from taiyaku.bitext.tags.records import Record, TaggedCorpus, XliffCorpus
from taiyaku.bitext.tags.words import word_places
from taiyaku.corpora.parallel.pairs import Skipped
from taiyaku.corpora.text import json_line
from taiyaku.jobs.parts import Notes
from taiyaku.jobs.runner import finished_parts
from taiyaku.storage.atomic import check_output

log = logging.getLogger(__name__)

Format = Literal["text", "jsonl", "xliff"]
# A block's notes are its skipped records, and these.
_DOUBT, _MOVED = "doubt: ", "moved: "


def _rendered(record: Record, result: Projection | None, format: Format) -> str:
    text = result.text if result else ""
    if format == "xliff":
        return record.before + text
    if format == "text":
        return re.sub("[\r\n]", " ", text) + "\n"
    if not (result and record.pair):
        return json_line({"line": record.line, "text": "", "spans": [], "skipped": record.problem})
    fields = {"line": record.line, **asdict(result)}
    if record.bio:
        words = word_places(text, record.pair.japanese[1], record.pair.tokenized[1])
        fields["words"], fields["labels"] = bio_words(text, words, result.spans)
    return json_line(fields)


def _projected(grids: GridMaker, records: list[Record], brackets: Brackets, format: Format) -> tuple[str, Notes]:
    projector = Projector(grids, grids.maker.subwords, brackets)
    results = iter(projector([record.pair for record in records if record.pair]))
    pieces, notes, moved = [], Notes(), 0
    for record in records:
        result = next(results) if record.pair else None
        pieces.append(_rendered(record, result, format))
        notes += [(record.line, record.problem)] if record.problem else []
        for span in result.spans if result else ():
            moved += 1
            if span.doubt:
                notes.append((record.line, f"{_DOUBT}check {span.label}: {span.doubt} ({span.confidence:.2f})"))
    return "".join(pieces), [*notes, (0, f"{_MOVED}{moved}")]


def write_projections(
    corpus: TaggedCorpus | XliffCorpus,
    settings: AlignerSettings,
    brackets: Brackets,
    format: Format,
    output: Path | None,
    strict: bool,
    devices: int,
) -> None:
    check_output(output, corpus.files)
    skipped, moved, doubts = Skipped(corpus.name, strict), 0, 0

    def take_note(line: int, note: str) -> None:
        nonlocal moved, doubts
        if note.startswith(_MOVED):
            moved += int(note.removeprefix(_MOVED))
        elif note.startswith(_DOUBT):
            doubts += 1
            log.warning("%s, line %d: %s", corpus.name, line, note.removeprefix(_DOUBT))
        else:
            skipped.add(line, note)

    with finished_parts(GridJob(corpus, settings, _projected, brackets, format), output, devices) as parts:
        parts.join(output, on_note=take_note, ending=corpus.document.ending if isinstance(corpus, XliffCorpus) else "")
    log.info(
        "Placed %s tags or spans in %s pairs, %s in doubt; %s.",
        *(f"{n:,}" for n in (moved, corpus.size, doubts)),
        skipped,
    )
    if not moved:
        log.warning("There was nothing to move. Check --from, or name a field of spans with --spans.")
