"""The job that turns documents and their translations into sentence pairs."""

import csv
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, TYPE_CHECKING, Literal, TextIO, cast

from taiyaku.api.options import Count, File, Score, checked, path_of
from taiyaku.corpora.delimited import ALIGNED_COLUMNS, without_formula
from taiyaku.corpora.text import AUTO, format_suffix, json_line
from taiyaku.errors import TaiyakuError
from taiyaku.storage.atomic import check_apart, check_output, text_output

if TYPE_CHECKING:
    from taiyaku.alignment.sentences.rows import Row

log = logging.getLogger(__name__)

_TABLES = "", ".tsv", ".txt", ".jsonl"
_SUMMARY = (
    "From {documents:,} of {named:,} pairs of documents: {pairs:,} pairs. "
    "{unpaired_ja:,} Japanese and {unpaired_en:,} English sentences are unpaired."
)


def _write(rows: Iterable["Row"], file: IO[str], suffix: str) -> None:
    if suffix == ".jsonl":
        file.writelines(json_line(dict(zip(ALIGNED_COLUMNS, row, strict=False))) for row in rows)
    elif suffix == ".tmx":
        from taiyaku.alignment.sentences.tmx import write_tmx

        write_tmx(rows, cast(TextIO, file).buffer)
    elif suffix == ".html":
        from taiyaku.reports.page import page, section

        file.write(page([section("documents", rows=rows)]))
    else:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(ALIGNED_COLUMNS)
        writer.writerows([*map(without_formula, row[:3]), row.score] for row in rows)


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
        ja: A Japanese document (plain text, Markdown, HTML, Word or subtitles), or a folder.
        en: Its translation, or a folder whose files have the same names.
        output: The pairs, as .tsv, .jsonl or .tmx, or an .html page of both sides. By default TSV
            goes to stdout.
        unpaired: A .tsv or .jsonl file for the sentences that are in no pair.
        threshold: The lowest score of a pair.
        markup: How the documents are written. By default each file's name decides.
    """
    from taiyaku.alignment.sentences.job import DocumentsJob
    from taiyaku.corpora.prose.partners import find_partners
    from taiyaku.corpora.prose.reading import CONVERT_PDF
    from taiyaku.jobs.runner import finished_parts

    ja = path_of(ja)
    en = path_of(en)
    output = path_of(output)
    unpaired = path_of(unpaired)
    suffix = format_suffix(output)
    if suffix not in (*_TABLES, ".tmx", ".html") or format_suffix(unpaired) not in _TABLES:
        raise TaiyakuError("Name a .tsv or .jsonl file, or for --output also a .tmx or .html one.")
    check_apart(output, unpaired, "--unpaired")
    partners, lone = find_partners(ja, en)
    for path in lone:
        log.warning("%s has no partner.", path)
    for path in sorted({*ja.rglob("*.pdf"), *en.rglob("*.pdf")}):
        log.warning("%s is passed over. %s", path, CONVERT_PDF)
    for written in (output, unpaired):
        check_output(written, list(chain(*partners.values(), lone)))
    job = DocumentsJob(partners, markup, encoding, device)
    counts = Counter(documents=0, pairs=0, unpaired_ja=0, unpaired_en=0)
    unpaired_rows: list[Row] = []

    def output_rows() -> Iterator["Row"]:
        for row in job.rows(parts, threshold, counts):
            if unpaired and not row.sides:
                unpaired_rows.append(row)
            if row.sides or suffix == ".html":
                yield row

    with finished_parts(job, output, devices) as parts, text_output(output) as file:
        _write(output_rows(), file, suffix)
        if unpaired:
            with text_output(unpaired) as unpaired_file:
                _write(unpaired_rows, unpaired_file, format_suffix(unpaired))
    log.info(_SUMMARY.format(named=len(partners), **counts))
    return dict(counts)
