"""Analysing a text file, and writing the result in one of five formats."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from taiyaku.api.analyzer import CohesionAnalyzer, analyze_texts, describe
from taiyaku.cohesion.output import to_knp
from taiyaku.cohesion.restoration import restored
from taiyaku.corpora.knp.segmented import as_knp
from taiyaku.corpora.pipes import STDIN
from taiyaku.corpora.text import TextFile, json_line
from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import JAPANESE
from taiyaku.progress import progress
from taiyaku.reports.analyses import arcs_section
from taiyaku.reports.page import page
from taiyaku.storage.atomic import check_output, text_output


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


def analyze_file(
    model: str | Path,
    path: Path | None,
    output: Path | None,
    format: str,
    by_line: bool,
    encoding: str,
    device: str | None,
) -> None:
    """Without a `path` it reads stdin. The input is read through first, so that a fault in it shows at once."""
    check_output(output, [path] if path and path.exists() else [])
    text_file = TextFile(path or STDIN, encoding)

    def documents() -> Iterator[tuple[int, str]]:
        return _documents(text_file, by_line)

    japanese = [bool(JAPANESE.search(text)) for _, text in documents()]
    if not any(japanese):
        raise TaiyakuError(f"{text_file.name} holds no Japanese text. Check the file and its --encoding.")
    results = analyze_texts(CohesionAnalyzer.load(model, device), (text for _, text in documents()))
    numbered = progress("Analysing", "documents", zip(documents(), results, strict=True), len(japanese))
    with text_output(output) as file:
        if format == "html":
            file.write(page([arcs_section([describe(*result).to_dict() for _, result in numbered])]))
            return
        for (line, _), (segmented, analysis) in numbered:
            if format == "knp":
                file.write(to_knp(as_knp(segmented, f"line{line}"), analysis) if segmented.words else "")
            elif format == "restored":
                file.write(restored(segmented, analysis) + ("\n" if by_line else "\n\n"))
            elif format == "text":
                file.write(f"{describe(segmented, analysis)}\n\n")
            else:
                file.write(json_line({"line": line, **describe(segmented, analysis).to_dict()}))
