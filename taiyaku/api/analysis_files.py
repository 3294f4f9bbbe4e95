"""Analysing a text file, and writing the result in one of five formats."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import torch

from taiyaku.api.analyzer import DOCUMENTS_IN_A_BLOCK, CohesionAnalyzer, analyze_texts, check_analyzer, describe
from taiyaku.cohesion.analysis import Analysis
from taiyaku.cohesion.output import to_knp
from taiyaku.cohesion.restoration import restored
from taiyaku.corpora.knp.segmented import as_knp
from taiyaku.corpora.pipes import regular_file
from taiyaku.corpora.text import TextFile, json_line
from taiyaku.encoders.loading import model_identity
from taiyaku.errors import TaiyakuError
from taiyaku.jobs.parts import TextResult
from taiyaku.jobs.runner import Job, chosen_blocks, finished_parts
from taiyaku.language.characters import JAPANESE
from taiyaku.language.segmentation import SegmentedText
from taiyaku.reports.analyses import arcs_section
from taiyaku.reports.page import page
from taiyaku.storage.atomic import check_output, text_output
from taiyaku.storage.fingerprint import fingerprint
from taiyaku.storage.watch import Watch


def _documents(lines: Iterable[str], by_line: bool) -> Iterator[tuple[int, str]]:
    """Each document's first line number and its text."""
    numbered = enumerate(lines, 1)
    if by_line:
        yield from numbered
        return
    for filled, group in groupby(numbered, lambda item: bool(item[1].strip())):
        if filled:
            numbers, texts = zip(*group, strict=True)
            yield numbers[0], "\n".join(texts)


Block = tuple[int, list[tuple[int, str]]]


class AnalysisJob(Job):
    """The input is read through first, so that a fault in it shows at once. A page is made of JSON Lines."""

    unit = "documents"

    def __init__(self, model: str, text: TextFile, format: str, by_line: bool, device: str | None) -> None:
        self.model, self.text, self.format, self.by_line, self.device = model, text, format, by_line, device
        self._watch = Watch([stored := regular_file(text.path)])
        japanese = [bool(JAPANESE.search(document)) for _, document in _documents(text, by_line)]
        if not any(japanese):
            raise TaiyakuError(f"{text.name} holds no Japanese text. Check the file and its --encoding.")
        check_analyzer(model)
        self.size, self.identity = (
            len(japanese),
            (model_identity(model), by_line, fingerprint(text.codec, files=[stored])),
        )

    def block_size(self, device_type: str) -> int:
        return DOCUMENTS_IN_A_BLOCK

    def blocks(self, size: int, indices: Sequence[int], device: torch.device) -> Iterator[Block]:
        return chosen_blocks(_documents(self.text, self.by_line), size, indices, self._watch)

    def _rendered(self, line: int, segmented: SegmentedText, analysis: Analysis) -> str:
        if self.format == "knp":
            return to_knp(as_knp(segmented, f"line{line}"), analysis) if segmented.words else ""
        if self.format == "restored":
            return restored(segmented, analysis) + ("\n" if self.by_line else "\n\n")
        described = describe(segmented, analysis)
        return f"{described}\n\n" if self.format == "text" else json_line({"line": line, **described.to_dict()})

    def start(self, device: torch.device) -> Callable[[Block], TextResult]:
        analyzer = CohesionAnalyzer.load(self.model, str(device))

        def work(block: Block) -> TextResult:
            lines, texts = zip(*block[1], strict=True)
            results = zip(lines, analyze_texts(analyzer, texts), strict=True)
            return TextResult(block[0], len(lines), "".join(self._rendered(line, *own) for line, own in results), [])

        return work


def write_analyses(
    model: str,
    path: Path,
    output: Path | None,
    format: str,
    by_line: bool,
    encoding: str,
    device: str | None,
    devices: int,
) -> None:
    job = AnalysisJob(model, TextFile(path, encoding), format, by_line, device)
    check_output(output, [regular_file(path)])
    with finished_parts(job, output, devices) as parts:
        if format == "html":
            with text_output(output) as file:
                file.write(
                    page([arcs_section([json.loads(line) for part in parts.read() for line in part.splitlines()])])
                )
        else:
            parts.join(output)
