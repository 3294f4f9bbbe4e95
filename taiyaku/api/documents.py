"""The job that turns documents and their translations into sentence pairs."""

import csv
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, Literal
from xml.sax.saxutils import escape

from taiyaku.api.options import Count, File, Score, checked, path_of
from taiyaku.corpora.text import AUTO, format_suffix, json_line
from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import JAPANESE
from taiyaku.storage.atomic import check_output, text_output
from taiyaku.version import __version__

log = logging.getLogger(__name__)

Row = dict[str, Any]
_COLUMNS = "document", "ja", "en", "score"
_SUFFIXES = "", ".tsv", ".txt", ".jsonl", ".tmx", ".html"
_TMX_HEADER = (
    f'<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">\n<header creationtool="Taiyaku" '
    f'creationtoolversion="{__version__}" segtype="sentence" o-tmf="Taiyaku" adminlang="en" srclang="*all*" '
    'datatype="plaintext"/>\n<body>\n'
)


def _write_tmx(rows: Iterable[Row], file: IO[str]) -> None:
    file.write(_TMX_HEADER)
    for row in rows:
        text = {name: escape(str(value), dict.fromkeys("\ufffe\uffff", " ")) for name, value in row.items()}
        notes = (f'<prop type="x-{name}">{text[name]}</prop>' for name in ("document", "score"))
        sides = (f'<tuv xml:lang="{name}"><seg>{text[name]}</seg></tuv>' for name in ("ja", "en"))
        file.write(f"<tu>{''.join(notes)}{''.join(sides)}</tu>\n")
    file.write("</body>\n</tmx>\n")


def _write(rows: Iterable[Row], file: IO[str], suffix: str) -> None:
    if suffix == ".jsonl":
        file.writelines(map(json_line, rows))
    elif suffix == ".tmx":
        _write_tmx(rows, file)
    elif suffix == ".html":
        from taiyaku.reports.page import page, section

        file.write(page([section("documents", rows=rows)]))
    else:
        writer = csv.DictWriter(file, _COLUMNS, delimiter="\t", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def _rows(documents: Iterable[Any], threshold: float, counts: Counter[str]) -> Iterator[Row]:
    """What is not kept as a pair has one side empty and no score."""
    for document in documents:
        counts["documents"] += document.steps is not None
        name = " ".join(document.name.encode(errors="replace").decode().split())
        for step in document.every_step():
            ja, en = (side.joined(span) for side, span in zip(document.sides, step, strict=False))
            # A sentence that was left in English is no translation of itself.
            if step.is_pair and step.score >= threshold and (JAPANESE.search(ja) or ja != en):
                counts["pairs"] += 1
                yield {"document": name, "ja": ja, "en": en, "score": round(step.score, 3)}
                continue
            counts.update(unpaired_ja=len(step.ja), unpaired_en=len(step.en))
            halves = (half for half in ((ja, ""), ("", en)) if any(half))
            yield from ({"document": name, "ja": half[0], "en": half[1], "score": None} for half in halves)


def _pairs_among(rows: Iterable[Row], unpaired: list[Row] | None, with_others: bool) -> Iterator[Row]:
    for row in rows:
        if row["score"] is None and unpaired is not None:
            unpaired.append(row)
        if with_others or row["score"] is not None:
            yield row


@checked
def align_documents(
    ja: File,
    en: File,
    output: File | None = None,
    *,
    unpaired: File | None = None,
    threshold: Score = 0.0,
    markup: Literal["plain", "markdown", "html", "subtitles"] | None = None,
    encoding: str = AUTO,
    device: str | None = None,
    devices: Count = 1,
) -> dict[str, int]:
    """Find the sentence pairs of documents and their translations.

    Args:
        ja: A Japanese document in plain text, Markdown, HTML or subtitles, or a folder of them.
        en: Its translation, or a folder whose files have the same names.
        output: The pairs, as .tsv, .jsonl or .tmx, or an .html page of both sides. By default TSV goes to stdout.
        unpaired: A .tsv or .jsonl file for the sentences that are in no pair.
        threshold: The lowest score of a pair.
        markup: How the documents are written. By default each file's name decides.
    """
    from taiyaku.alignment.sentences.job import DocumentsJob
    from taiyaku.corpora.prose.partners import find_partners
    from taiyaku.jobs.runner import finished_parts

    paths = path_of(output), path_of(unpaired)
    suffix, other_suffix = (format_suffix(path or Path()) for path in paths)
    if suffix not in _SUFFIXES or other_suffix not in _SUFFIXES[:4]:
        raise TaiyakuError("Name a .tsv or .jsonl file, or for --output also a .tmx or .html one.")
    if paths[0] and paths[1] and paths[0].resolve() == paths[1].resolve():
        raise TaiyakuError("--output and --unpaired name the same file. Give each its own.")
    partners, lone = find_partners(path_of(ja), path_of(en))
    for path in lone:
        log.warning("%s has no partner.", path)
    for own in paths:
        check_output(own, [*(path for pair in partners for path in (pair.ja, pair.en)), *lone])
    job, counts = DocumentsJob(partners, markup, encoding, device), Counter[str]()
    left: list[Row] | None = [] if unpaired else None
    with finished_parts(job, paths[0], devices) as parts, text_output(paths[0]) as file:
        _write(_pairs_among(_rows(job.aligned(parts), threshold, counts), left, suffix == ".html"), file, suffix)
        if left is not None:
            with text_output(paths[1]) as other:
                _write(left, other, other_suffix)
    result = {name: counts[name] for name in ("documents", "pairs", "unpaired_ja", "unpaired_en")}
    log.info(
        "From %s of %s pairs of documents: %s pairs. %s Japanese and %s English sentences are unpaired.",
        *(f"{count:,}" for count in (counts["documents"], len(partners), *list(result.values())[1:])),
    )
    return result
