"""Analysing a file of prose or of records, and writing the result in one of five formats."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from pathlib import Path

import torch

from taiyaku.api.analyzer import (
    DOCUMENTS_IN_A_BLOCK,
    CohesionAnalyzer,
    check_analyzer,
    read_passages,
)
from taiyaku.api.description import Description
from taiyaku.cohesion.output import to_knp
from taiyaku.cohesion.reading import Reading, turn_phrases
from taiyaku.cohesion.restoration import Restoring, edits, restored
from taiyaku.corpora.knp.segmented import as_knp
from taiyaku.corpora.pipes import regular_file
from taiyaku.corpora.prose.passages import Passage
from taiyaku.corpora.prose.reading import Markup, is_word, read_prose, read_prose_file
from taiyaku.corpora.prose.records import TextRecord, TextRecords
from taiyaku.corpora.text import TextFile, json_line
from taiyaku.encoders.loading import model_identity
from taiyaku.errors import TaiyakuError
from taiyaku.jobs.parts import TextResult
from taiyaku.jobs.runner import Job, chosen_blocks, finished_parts
from taiyaku.language.characters import JAPANESE
from taiyaku.storage.atomic import check_output, text_output
from taiyaku.storage.fingerprint import fingerprint
from taiyaku.storage.watch import Watch

log = logging.getLogger(__name__)

_NO_TEXT = "no text"
_LINES_LISTED = 5

Document = list[TextRecord]
"""One record, or the turns of a dialogue. A document of a text file is a record without fields."""
Block = tuple[int, list[Document]]


@dataclass(frozen=True)
class Documents:
    """The `records` if there are any, and else a file with markup whole, or the paragraphs or lines
    of a plain one.
    """

    text: TextFile
    markup: Markup
    by_line: bool
    records: TextRecords | None

    def __iter__(self) -> Iterator[Document]:
        if self.records:
            yield from self.records
        elif is_word(self.text):
            # Its text is that of its paragraphs, with an empty line between each two.
            prose = read_prose_file(self.text)
            texts = [prose.shown(block.start, block.end) for block in prose.blocks]
            for line, text in enumerate(texts if self.by_line else ["\n\n".join(texts)], 1):
                yield [TextRecord(line, {}, text)]
        elif self.by_line:
            yield from ([TextRecord(line, {}, text)] for line, text in enumerate(self.text, 1))
        elif self.markup != "plain":
            yield [TextRecord(1, {}, read_prose_file(self.text, self.markup).source)]
        else:
            numbered = enumerate(self.text, 1)
            for group in (
                own
                for filled, own in groupby(numbered, lambda item: bool(item[1].strip()))
                if filled
            ):
                lines, paragraph = zip(*group, strict=True)
                yield [TextRecord(lines[0], {}, "\n".join(paragraph))]

    def passage(self, document: Document) -> Passage:
        if len(document) > 1 or document[0].speaker:
            return Passage.of_turns(
                [turn.text for turn in document], [turn.speaker for turn in document]
            )
        return Passage.of(read_prose(document[0].text, self.markup))


def _with_fields(record: TextRecord, result: dict[str, object]) -> str:
    """A field that has the name of a part of the result, and another value, is kept as
    `input_NAME`.
    """
    fields = {}
    for name, value in record.fields.items():
        if name in result and repr(result[name]) != repr(value):
            while name in record.fields or name in fields:
                name = f"input_{name}"
        fields[name] = value
    return json_line(fields | result)


class AnalysisJob(Job):
    """The input is read through first, so that a fault in it shows at once.

    A page is made of JSON Lines.
    """

    unit = "documents"

    def __init__(
        self,
        model: str,
        documents: Documents,
        format: str,
        restoring: Restoring,
        device: str | None,
    ) -> None:
        self.model = model
        self.documents = documents
        self.format = format
        self.restoring = restoring
        self.device = device
        self._watch = Watch([stored := regular_file(documents.text.path)])
        japanese = [
            any(JAPANESE.search(record.text) for record in document) for document in documents
        ]
        if not any(japanese):
            raise TaiyakuError(
                f"{documents.text.name} holds no Japanese text. Check the file and its --encoding."
            )
        check_analyzer(model)
        fields = documents.records and (documents.records.field, documents.records.speaker)
        layout = documents.text.encoding, documents.markup, documents.by_line, fields
        self.size = len(japanese)
        self.identity = (
            model_identity(model),
            layout,
            repr(restoring),
            fingerprint(documents.text.encoding, files=[stored]),
        )

    def block_size(self, device_type: str) -> int:
        return DOCUMENTS_IN_A_BLOCK

    def blocks(self, size: int, indices: Sequence[int], device: torch.device) -> Iterator[Block]:
        return chosen_blocks(self.documents, size, indices, self._watch)

    def _rendered(self, document: Document, reading: Reading) -> Iterator[str]:
        if self.format == "knp":
            if reading.segmented.words:
                yield to_knp(as_knp(reading.segmented, f"line{document[0].line}"), reading.analysis)
            return
        starts = accumulate((len(record.text) + 1 for record in document), initial=0)
        turns = turn_phrases(reading.passage, reading.segmented)
        turns = turns if len(document) > 1 else [range(len(reading.segmented.words))]
        description = Description(reading)
        changes = edits(reading, self.restoring) if self.format == "restored" else []
        for record, phrases, start in zip(document, turns, starts, strict=False):
            stretch = start, start + len(record.text)
            if record.skipped and self.format != "text":
                yield _with_fields(record, {"line": record.line, "skipped": _NO_TEXT})
            elif self.format == "restored":
                text = restored(reading, changes, *stretch)
                ending = (
                    "\n" if self.documents.by_line else "\n\n" * (self.documents.markup == "plain")
                )
                yield _with_fields(record, {"restored": text}) if record.fields else text + ending
            elif self.format == "text":
                others = (
                    f"{name}: {value}"
                    for name, value in record.fields.items()
                    if value != record.text
                )
                yield f"# {' '.join('; '.join(others).split())}\n" * (len(record.fields) > 1)
                yield f"{description.part(phrases, *stretch)}\n\n"
            else:
                yield _with_fields(
                    record, {"line": record.line, **description.part(phrases, *stretch).to_dict()}
                )

    def start(self, device: torch.device) -> Callable[[Block], TextResult]:
        analyzer = CohesionAnalyzer.load(self.model, str(device))

        def work(block: Block) -> TextResult:
            index, documents = block
            results = zip(
                documents,
                read_passages(analyzer, map(self.documents.passage, documents)),
                strict=True,
            )
            text = "".join(part for result in results for part in self._rendered(*result))
            skipped = [
                (record.line, _NO_TEXT)
                for document in documents
                for record in document
                if record.skipped
            ]
            return TextResult(index, len(documents), text, skipped)

        return work


def _write_page(lines: Iterable[bytes], output: Path | None) -> None:
    from taiyaku.reports.analyses import arcs_section
    from taiyaku.reports.page import page

    analyses = [record for record in map(json.loads, lines) if record.get("skipped") != _NO_TEXT]
    with text_output(output) as file:
        file.write(page([arcs_section(analyses)]))


def write_analyses(job: AnalysisJob, output: Path | None, devices: int) -> None:
    check_output(output, [regular_file(job.documents.text.path)])
    skipped: dict[int, str] = {}
    with finished_parts(job, output, devices) as parts:
        if job.format == "html":
            _write_page(
                (line for part in parts.read(skipped.__setitem__) for line in part.splitlines()),
                output,
            )
        else:
            parts.join(output, on_note=skipped.__setitem__)
    if skipped:
        lines = ", ".join(map(str, list(skipped)[:_LINES_LISTED]))
        log.warning(
            "Skipped %s records whose field holds no text (first: %s).", f"{len(skipped):,}", lines
        )
