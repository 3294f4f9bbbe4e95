"""The job that turns documents and their translations into sentence pairs."""

import csv
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING, Literal, TextIO, cast

from taiyaku.api.options import Count, File, Score, checked, path_of
from taiyaku.corpora.delimited import without_formula
from taiyaku.corpora.text import AUTO, format_suffix, json_line
from taiyaku.errors import TaiyakuError
from taiyaku.storage.atomic import check_output, text_output

if TYPE_CHECKING:
    from taiyaku.alignment.sentences.rows import Row

log = logging.getLogger(__name__)

_COLUMNS = "document", "ja", "en", "score"
_SUFFIXES = "", ".tsv", ".txt", ".jsonl", ".tmx", ".html"


def _write(rows: Iterable["Row"], file: IO[str], suffix: str) -> None:
    records = (row.fields() for row in rows)
    if suffix == ".jsonl":
        file.writelines(map(json_line, records))
    elif suffix == ".tmx":
        from taiyaku.alignment.sentences.tmx import write_tmx

        write_tmx(rows, cast(TextIO, file).buffer)
    elif suffix == ".html":
        from taiyaku.reports.page import page, section

        file.write(page([section("documents", rows=records)]))
    else:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(_COLUMNS)
        for record in records:
            writer.writerow(
                without_formula(cell) if isinstance(cell, str) else cell for cell in record.values()
            )


def _pairs_among(
    rows: Iterable["Row"], unpaired: list["Row"] | None, with_others: bool
) -> Iterator["Row"]:
    for row in rows:
        if row.score is None and unpaired is not None:
            unpaired.append(row)
        if with_others or row.score is not None:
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
        ja: A Japanese document in plain text, Markdown, HTML, Word or subtitles, or a folder of
            them.
        en: Its translation, or a folder whose files have the same names.
        output: The pairs, as .tsv, .jsonl or .tmx, or an .html page of both sides. By default TSV
            goes to stdout.
        unpaired: A .tsv or .jsonl file for the sentences that are in no pair.
        threshold: The lowest score of a pair.
        markup: How the documents are written. By default each file's name decides.
    """
    from taiyaku.alignment.sentences.job import DocumentsJob
    from taiyaku.alignment.sentences.rows import rows_of
    from taiyaku.corpora.prose.partners import find_partners
    from taiyaku.corpora.prose.reading import CONVERT_PDF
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
    for path in sorted({*path_of(ja).glob("**/*.pdf"), *path_of(en).glob("**/*.pdf")}):
        log.warning("%s is passed over. %s", path, CONVERT_PDF)
    for written in paths:
        check_output(written, [*(path for pair in partners for path in (pair.ja, pair.en)), *lone])
    job = DocumentsJob(partners, markup, encoding, device)
    counts = Counter[str]()
    left: list[Row] | None = [] if unpaired else None
    with finished_parts(job, paths[0], devices) as parts, text_output(paths[0]) as file:
        _write(
            _pairs_among(rows_of(job.aligned(parts), threshold, counts), left, suffix == ".html"),
            file,
            suffix,
        )
        if left is not None:
            with text_output(paths[1]) as other:
                _write(left, other, other_suffix)
    result = {name: counts[name] for name in ("documents", "pairs", "unpaired_ja", "unpaired_en")}
    log.info(
        "From %s of %s pairs of documents: %s pairs. %s Japanese and %s English sentences are unpaired.",
        *(
            f"{count:,}"
            for count in (counts["documents"], len(partners), *list(result.values())[1:])
        ),
    )
    return result
