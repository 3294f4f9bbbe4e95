"""Analysing a file of prose or of records, and writing the result in one of five formats."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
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
from taiyaku.cohesion.reading import Reading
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


def _with_fields(record: TextRecord, result: dict[str, object]) -> str:
    """A field that is named as a part of the result, with another value, becomes `input_NAME`."""
    fields = {}
    for name, value in record.fields.items():
        if repr(result.get(name, value)) != repr(value):
            while name in record.fields or name in fields:
                name = f"input_{name}"
        fields[name] = value
    return json_line(fields | result)


def _paragraphs(text: TextFile) -> Iterator[tuple[int, str]]:
    for is_filled, group in groupby(enumerate(text, 1), lambda item: bool(item[1].strip())):
        if is_filled:
            numbers, lines = zip(*group, strict=True)
            yield numbers[0], "\n".join(lines)


@dataclass
class AnalysisJob(Job):
    """Its documents are the `records`, if there are any.

    Otherwise they are the file's lines, a file with markup whole, or the paragraphs of a plain one.
    """

    model: str
    text: TextFile
    markup: Markup
    by_line: bool
    records: TextRecords | None
    restoring: Restoring
    device: str | None
    format: str
    unit = "documents"

    def __post_init__(self) -> None:
        """The input is read through first, so that a fault in it shows at once."""
        text = self.text
        self.files = [regular_file(text.path)]
        self._watch = Watch(self.files)
        japanese = [
            any(JAPANESE.search(record.text) for record in document)
            for document in self._documents()
        ]
        if not any(japanese):
            raise TaiyakuError(
                f"{text.name} holds no Japanese text. Check the file and its --encoding."
            )
        check_analyzer(self.model)
        self.size = len(japanese)
        fields = self.records and (self.records.field, self.records.speaker)
        settings = text.encoding, self.markup, self.by_line, fields, self.restoring
        self.identity = fingerprint(model_identity(self.model), settings, files=self.files)

    def _texts(self) -> Iterable[tuple[int, str]]:
        """Each document's line and text."""
        if is_word(self.text):
            # Its text is that of its paragraphs, with an empty line between each two.
            prose = read_prose_file(self.text)
            texts = [prose.shown(block.start, block.end) for block in prose.blocks]
            return enumerate(texts if self.by_line else ["\n\n".join(texts)], 1)
        if self.by_line:
            return enumerate(self.text, 1)
        if self.markup == "plain":
            return _paragraphs(self.text)
        return [(1, read_prose_file(self.text, self.markup).source)]

    def _documents(self) -> Iterable[Document]:
        return self.records or ([TextRecord(line, {}, text)] for line, text in self._texts())

    def _passage(self, document: Document) -> Passage:
        texts = [record.text for record in document]
        if len(document) > 1 or document[0].speaker:
            return Passage.of_turns(texts, [record.speaker for record in document])
        return Passage.of(read_prose(texts[0], self.markup))

    def block_size(self, device_type: str) -> int:
        return DOCUMENTS_IN_A_BLOCK

    def blocks(self, size: int, indices: Sequence[int], device: torch.device) -> Iterator[Block]:
        return chosen_blocks(self._documents(), size, indices, self._watch)

    def _rendered(self, document: Document, reading: Reading) -> Iterator[str]:
        segmented = reading.segmented
        if self.format == "knp":
            yield to_knp(as_knp(segmented, f"line{document[0].line}"), reading.analysis)
            return
        turns = reading.turns if len(document) > 1 else [range(len(segmented.words))]
        description = Description(reading)
        changes = edits(reading, self.restoring) if self.format == "restored" else []
        start = 0
        for record, phrases in zip(document, turns, strict=True):
            end = start + len(record.text)
            if self.format == "text":
                if len(record.fields) > 1:
                    fields = record.fields.items()
                    others = (f"{name}: {value}" for name, value in fields if value != record.text)
                    yield f"# {' '.join('; '.join(others).split())}\n"
                yield f"{description.part(phrases, start, end)}\n\n"
            elif record.skipped:
                yield _with_fields(record, {"line": record.line, "skipped": _NO_TEXT})
            elif self.format == "restored":
                text = restored(reading.passage.prose.source, changes, start, end)
                ending = "\n" if self.by_line else "\n\n" * (self.markup == "plain")
                yield _with_fields(record, {"restored": text}) if record.fields else text + ending
            else:
                result = description.part(phrases, start, end).to_dict()
                yield _with_fields(record, {"line": record.line} | result)
            start = end + 1

    def start(self, device: torch.device) -> Callable[[Block], TextResult]:
        analyzer = CohesionAnalyzer.load(self.model, str(device))

        def work(block: Block) -> TextResult:
            index, documents = block
            readings = read_passages(analyzer, map(self._passage, documents))
            text = "".join(chain(*map(self._rendered, documents, readings)))
            skipped = [(record.line, _NO_TEXT) for record in chain(*documents) if record.skipped]
            return TextResult(index, text, skipped)

        return work

    def write(self, output: Path | None, devices: int) -> None:
        check_output(output, self.files)
        skipped: dict[int, str] = {}
        with finished_parts(self, output, devices) as parts:
            if self.format == "html":
                _write_page(b"".join(parts.read(skipped.__setitem__)), output)
            else:
                parts.join(output, on_note=skipped.__setitem__)
        if skipped:
            lines = ", ".join(map(str, list(skipped)[:_LINES_LISTED]))
            log.warning(
                f"Skipped {len(skipped):,} records whose field holds no text (first: {lines})."
            )


def _write_page(json_lines: bytes, output: Path | None) -> None:
    from taiyaku.reports.analyses import arcs_section
    from taiyaku.reports.page import page

    records = map(json.loads, json_lines.splitlines())
    analyses = [record for record in records if record.get("skipped") != _NO_TEXT]
    with text_output(output) as file:
        file.write(page([arcs_section(analyses)]))
