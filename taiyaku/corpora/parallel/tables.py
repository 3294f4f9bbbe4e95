"""Sentence pairs from the rows of a table, JParaCrawl's included."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from taiyaku.corpora.delimited import HEAD_ROWS, Row, is_blank
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.corpora.parallel.pairs import EMPTY_LINE, LOW_SCORE, MALFORMED, SentencePair
from taiyaku.errors import TaiyakuError

COLUMN_OPTIONS = "--ja-column and --en-column (--data.ja_column and --data.en_column for fit and predict)"

# Each role's header names, in order of preference, as `_plain` spells them.
_NAMES = {
    "ja": "ja jajp jp jpn japanese 日本語 和文 jasentence jatext textja source src 原文",
    "en": "en enus engb eng english 英語 英文 ensentence entext texten target tgt trg 訳文",
    "document": "document documentid doc docid article articleid 文書 文書id 記事 記事id id",
    "score": "score bicleaner bicleanerscore スコア",
}
_HEADER_WITHIN = 10


@dataclass(frozen=True)
class Columns:
    """Where a table keeps each field, from 0."""

    width: int
    ja: int
    en: int
    document: int | None
    score: int | None


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", name).casefold())


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return math.nan


def _chosen(options: ReadOptions) -> dict[str, int | str]:
    given = {"ja": options.ja_column, "en": options.en_column, "document": options.document_column}
    return {
        role: int(column) if str(column).isdecimal() else column for role, column in given.items() if column is not None
    }


def named_columns(header: list[str], options: ReadOptions) -> dict[str, int]:
    """The roles whose usual or chosen names stand in `header`."""
    cells = [_plain(cell) for cell in header]
    chosen = _chosen(options)
    found = {}
    for role, usual in _NAMES.items():
        choice = chosen.get(role)
        names = [_plain(choice)] if isinstance(choice, str) else usual.split()
        if name := next((name for name in names if name in cells), None):
            found[role] = cells.index(name)
    return found


def _usual_columns(rows: list[list[str]], width: int) -> dict[str, int]:
    """The layouts that need no header."""
    if width == 2:
        return {"ja": 0, "en": 1}
    if width == 3:
        first, last = (sum(cells[i].strip().count(" ") for cells in rows if len(cells) == 3) for i in (0, 2))
        # With sentences first and ids last, the usual layout would align Japanese with the ids.
        return {"document": 0, "ja": 1, "en": 2} if first <= last else {}
    scored = sum(len(cells) == width and not math.isnan(_number(cells[width - 3])) for cells in rows if width > 3)
    if width in (4, 5) and 2 * scored > len(rows):
        return {"score": width - 3, "en": width - 2, "ja": width - 1}
    return {}


def _columns(name: object, found: dict[str, int], width: int, options: ReadOptions) -> Columns:
    chosen = _chosen(options)
    for role, column in chosen.items():
        if isinstance(column, int):
            if not 1 <= column <= width:
                raise TaiyakuError(f"{name} has {width} columns, counted from 1: there is no column {column}.")
            found[role] = column - 1
    if "ja" not in found or "en" not in found or found["ja"] == found["en"]:
        raise TaiyakuError(
            f"{name}: cannot tell which of its {width} column(s) hold Japanese and English. Name them with "
            f"{COLUMN_OPTIONS}, or write tokenised lines as `ja ||| en`."
        )
    if "document" not in chosen and found.get("document") in (found["ja"], found["en"]):
        del found["document"]
    if options.min_score is not None and "score" not in found:
        raise TaiyakuError(f"{name} has no score column, so a lowest score cannot be applied. Drop that option.")
    return Columns(width, found["ja"], found["en"], found.get("document"), found.get("score"))


def _layout(name: object, head: list[Row], options: ReadOptions) -> tuple[Columns, int]:
    """The columns, and how many rows the header and what stands above it take."""
    names = {role: column for role, column in _chosen(options).items() if isinstance(column, str)}
    for index, (_, cells) in enumerate(head[:_HEADER_WITHIN]):
        found = named_columns(cells, options)
        if found.keys() >= {"ja", "en", *names} or (names and found.keys() >= names.keys()):
            return _columns(name, found, len(cells), options), index + 1
    if names:
        wanted = " and ".join(map(repr, names.values()))
        raise TaiyakuError(f"{name} has no header row with {wanted}. Its first row is {head[0][1]}.")
    rows = [cells for _, cells in head if not is_blank(cells)]
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    width = widths.most_common(1)[0][0] if widths else 1
    # Spreadsheets pad every row to the widest that the sheet ever had.
    used = max((i + 1 for cells in rows for i, cell in enumerate(cells[:width]) if cell.strip()), default=1)
    return _columns(name, _usual_columns([cells[:used] for cells in rows], used), width, options), 0


def _pair(line: int, cells: list[str], columns: Columns, min_score: float | None) -> SentencePair:
    if len(cells) < columns.width or not is_blank(cells[columns.width :]):
        return SentencePair(line, problem=MALFORMED)
    document = None if columns.document is None else cells[columns.document].strip()
    if min_score is not None and columns.score is not None:
        score = _number(cells[columns.score])
        if not score >= min_score:
            return SentencePair(line, document=document, problem=MALFORMED if math.isnan(score) else LOW_SCORE)
    return SentencePair.of(line, cells[columns.ja].strip(" "), cells[columns.en].strip(" "), document)


def table_pairs(rows: Iterable[Row], name: object, options: ReadOptions) -> Iterator[SentencePair]:
    """One pair for each data row. A header, what stands above it and trailing empty rows are not data."""
    rows = iter(rows)
    head = list(islice(rows, HEAD_ROWS))
    if all(is_blank(cells) for _, cells in head) and len(head) < HEAD_ROWS:
        return
    columns, start = _layout(name, head, options)
    blank_from = None
    for line, cells in chain(head[start:], rows):
        if is_blank(cells):
            blank_from = blank_from or line
            continue
        if blank_from:
            yield from (SentencePair(blank, problem=EMPTY_LINE) for blank in range(blank_from, line))
            blank_from = None
        yield _pair(line, cells, columns, options.min_score)
