"""Writing a whole corpus's translations with their tags, and reporting the doubtful ones."""

import logging
import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Literal

from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.bitext.grids import GridMaker
from taiyaku.bitext.jobs import GridJob
from taiyaku.bitext.tags.labels import bio_words
from taiyaku.bitext.tags.projector import Brackets, Projection, Projector
from taiyaku.bitext.tags.records import LOCKED, Record, TaggedCorpus, TranslatedFile, UnitRecord
from taiyaku.bitext.tags.words import word_places
from taiyaku.corpora.parallel.pairs import Skipped
from taiyaku.corpora.segments.units import edited
from taiyaku.corpora.text import json_line
from taiyaku.jobs.parts import Notes
from taiyaku.jobs.runner import finished_parts
from taiyaku.storage.atomic import check_output

log = logging.getLogger(__name__)

Format = Literal["text", "jsonl"]
# A block's notes are its skipped records, and these.
_DOUBT = "doubt: "
_MOVED = "moved: "


def _rendered(record: Record, result: Projection | None, format: Format) -> str:
    text = result.text if result else ""
    if format == "text":
        return re.sub("[\r\n]", " ", text) + "\n"
    if not (result and record.pair):
        return json_line({"line": record.line, "text": "", "spans": [], "skipped": record.problem})
    fields = {
        "line": record.line,
        **{name: value for name, value in asdict(result).items() if value is not None},
    }
    if record.bio:
        words = word_places(text, record.pair.japanese[1], record.pair.tokenized[1])
        fields["words"], fields["labels"] = bio_words(text, words, result.spans)
    return json_line(fields)


def _remarks(line: int, name: str, results: Sequence[Projection], fault: str | None) -> Notes:
    spans = [span for result in results for span in result.spans]
    where = f"{name}: " * bool(name)
    if fault:
        return [(line, f"{_DOUBT}{where}left as it was, since {fault}")]
    doubts = (
        f"{_DOUBT}{where}check {span.label}: {span.doubt} ({span.confidence:.2f})"
        for span in spans
        if span.doubt
    )
    return [*((line, doubt) for doubt in doubts), *[(0, f"{_MOVED}{len(spans)}")] * bool(spans)]


def _projected(
    grids: GridMaker, records: list[Record], brackets: Brackets, format: Format
) -> tuple[str, Notes]:
    results = iter(
        Projector(grids, grids.maker.subwords, brackets)(
            [record.pair for record in records if record.pair]
        )
    )
    pieces = []
    notes = Notes()
    for record in records:
        result = next(results) if record.pair else None
        pieces.append(_rendered(record, result, format))
        notes += (
            _remarks(record.line, "", [result], result.fault)
            if result
            else [(record.line, str(record.problem))]
        )
    return "".join(pieces), notes


def written_back(
    grids: GridMaker, records: list[UnitRecord], brackets: Brackets, _: Format
) -> tuple[str, Notes]:
    """A unit changes whole or not at all."""
    results = iter(
        Projector(grids, grids.maker.subwords, brackets)(
            [pair for own in records for _, pair in own.pairs]
        )
    )
    pieces = []
    notes = Notes()
    for record in records:
        placed = [next(results) for _ in record.pairs]
        fault = next((result.fault for result in placed if result.fault), record.fault)
        changed = zip(record.pairs, placed, strict=True)
        edits = [
            content.replaced_by(result.text) for (content, _), result in changed if result.spans
        ]
        if edits:
            edits += record.new_targets
        pieces.append(
            record.unit.text if fault else edited(record.unit.text, [*record.outer_codes, *edits])
        )
        notes += [(record.line, problem) for problem in record.problems]
        notes += _remarks(record.line, record.unit.id, placed, fault)
    return "".join(pieces), notes


def write_projections(
    corpus: TaggedCorpus | TranslatedFile,
    settings: AlignerSettings,
    brackets: Brackets,
    format: Format,
    output: Path | None,
    strict: bool,
    devices: int,
) -> None:
    check_output(output, corpus.files)
    skipped = Skipped(corpus.name, strict)
    moved = 0
    doubts = 0
    is_file = isinstance(corpus, TranslatedFile)

    def take_note(line: int, note: str) -> None:
        nonlocal moved, doubts
        if note.startswith(_MOVED):
            moved += int(note.removeprefix(_MOVED))
        elif note.startswith(_DOUBT):
            doubts += 1
            log.warning(
                "%s, %s %d: %s",
                corpus.name,
                "unit" if is_file else "line",
                line,
                note.removeprefix(_DOUBT),
            )
        else:
            skipped.strict = strict and note != LOCKED
            skipped.add(line, note)

    job = GridJob(corpus, settings, written_back if is_file else _projected, brackets, format)
    with finished_parts(job, output, devices) as parts:
        parts.join(output, on_note=take_note)
    log.info(
        "Placed %s tags or spans in %s pairs, %s in doubt; %s.",
        *(f"{n:,}" for n in (moved, corpus.size - is_file, doubts)),
        skipped,
    )
    if not moved:
        log.warning(
            "There was nothing to move. Check --from, or name a field of spans with --spans."
        )
