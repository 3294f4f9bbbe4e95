"""Deciding from a table's first rows which column holds what, and where the records start."""

import re
from dataclasses import dataclass
from itertools import groupby

from taiyaku.corpora.delimited import Cells, Row, usual_width
from taiyaku.corpora.parallel.formats.table import Table
from taiyaku.corpora.parallel.frame import HEADER_WITHIN, find_frame
from taiyaku.corpora.parallel.headers import DOCUMENT_NAMES, plain_name
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.corpora.parallel.sides import NUMBER, Column, columns_of, find_sides, is_prose, share
from taiyaku.errors import TaiyakuError

COLUMN_OPTIONS = (
    "--ja-column and --en-column (--data.ja_column and --data.en_column for fit and predict)"
)

_DOCUMENT_ID = re.compile(r"[A-Za-z][A-Za-z_:#-]*[0-9][\w:#-]*", re.ASCII)
_ID_NAMES = ("key", "id", "tuid", "no", "番号")
"""In order of preference."""


@dataclass
class Columns:
    """Where a table keeps each field.

    Attributes:
        names: A name for each column, if there is a header or the fields have names.
        first_line: The line on which the records start.
        rivals: Columns that might as well have been taken for a side.
    """

    width: int
    ja: Column
    en: Column
    document: Column | None
    score: Column | None
    id: Column | None
    names: Cells
    first_line: int
    rivals: list[Column]

    def describe(self, note: str) -> str:
        text = f"Japanese in {self.ja}, English in {self.en}"
        if self.document:
            text += f", document ids in {self.document}"
        if self.score:
            text += f", scores in {self.score}"
        if self.first_line > 1:
            text += f", from line {self.first_line}"
        if rivals := " or ".join(map(str, self.rivals)):
            note += f". A side might also be {rivals}: choose with {COLUMN_OPTIONS}"
        return text + note


def _number_of(table: Table, choice: str, names: Cells, width: int) -> int:
    """The place from 0 of the column that an option names, or numbers from 1."""
    if choice.isdecimal():
        if 1 <= int(choice) <= width:
            return int(choice) - 1
        raise TaiyakuError(
            f"{table.name} has {width} columns, counted from 1: there is no column {choice}."
        )
    for spelling in (str, plain_name):
        for number, name in enumerate(names):
            if spelling(name) == spelling(choice):
                return number
    remedy = (
        f"Its columns are {names}" if names else "It has no header row, so give a number from 1"
    )
    raise TaiyakuError(f"{table.name} has no column called {choice!r}. {remedy}.")


def _frame(
    table: Table, rows: list[Cells], width: int, choices: dict[str, str]
) -> tuple[Cells, int]:
    """A row that has the names among the `choices` is the header, whatever else it looks like."""
    numbers = {}
    names = set()
    for role, choice in choices.items():
        if choice.isdecimal():
            numbers[role] = _number_of(table, choice, [], width)
        else:
            names.add(plain_name(choice))
    for count, cells in enumerate(rows[:HEADER_WITHIN], 1):
        if names and names <= set(map(plain_name, cells)):
            return cells, count
    ja, en = find_sides(columns_of([], rows, width), numbers)
    return find_frame(rows, ja[0].number if ja else 0, en[0].number if en else 1)


def _are_sides(ja: Column, en: Column, chosen: dict[str, int], framed: bool) -> bool:
    """Where a side is missing, the likeliest column holds ids, or a repeated speaker or title."""
    for column, other in ((ja, en), (en, ja)):
        is_label = column.role in ("document", "note") and column.variety <= other.variety / 2
        is_ids = framed and column is en and en.filled and not any(map(is_prose, en.filled))
        if (is_label or is_ids) and column.number not in chosen.values():
            return False
    return ja is not en


def _score_column(others: list[Column]) -> Column | None:
    named = [column for column in others if column.role == "score"]
    fractions = [
        column
        for column in others
        if share(column.cells, NUMBER.fullmatch) > 0.5 and share(column.filled, str.isdecimal) < 1
    ]
    return next(iter(named + fractions), None)


def _groups_rows(column: Column) -> bool:
    """Whether rows share its ids. An empty cell shares the id above it, and one row alone may."""
    # Row numbers come again in joined tables, but never one below the other.
    is_numbered = share(column.filled, str.isdecimal) > 0.5
    groups = list(groupby(column.filled)) if is_numbered else set(column.filled)
    return len(groups) < max(len(column.cells), 2)


def _called(names: tuple[str, ...], columns: list[Column]) -> Column | None:
    """The column with the earliest of the `names`."""
    matches = (column for name in names for column in columns if plain_name(column.name) == name)
    return next(matches, None)


def _document_column(others: list[Column], has_names: bool, last_side: int) -> Column | None:
    """A name that says `document` is believed. Any other column may hold the ids of single rows."""
    grouping = list(filter(_groups_rows, others))
    if has_names:
        return _called(DOCUMENT_NAMES, others) or _called(("id",), grouping)
    first_of_three = last_side == 2 and [column.number for column in others] == [0]
    for column in grouping:
        if first_of_three or share(column.cells, _DOCUMENT_ID.fullmatch) > 0.9:
            return column
    return None


def decide_columns(table: Table, head: list[Row], options: ReadOptions) -> Columns:
    """By the options, and else by the contents of the first rows, with names as a hint."""
    rows = [cells for _, cells in head]
    names = list(table.fields or ())
    start = 0
    width = len(names) or usual_width(rows)
    asked = {"ja": options.ja_column, "en": options.en_column, "document": options.document_column}
    choices = {role: str(choice) for role, choice in asked.items() if choice is not None}
    if table.framed:
        names, start = _frame(table, rows, width, choices)
        width = max(width, len(names))
    chosen = {role: _number_of(table, choice, names, width) for role, choice in choices.items()}
    columns = columns_of(names, rows[start:], width)
    ja_candidates, en_candidates = find_sides(columns, chosen)
    sides = ja_candidates[:1] + en_candidates[:1]
    if len(sides) < 2 or not _are_sides(sides[0], sides[1], chosen, table.framed):
        which = f"the columns {names}" if names else f"its {width} column(s)"
        raise TaiyakuError(
            f"{table.name}: cannot tell which of {which} hold Japanese and English. Separate the "
            f"sides with a tab or with ` ||| `, or name them with {COLUMN_OPTIONS}."
        )
    ja, en = sides
    document = columns[chosen["document"]] if "document" in chosen else None
    # Spreadsheets pad every row to the widest that the sheet ever had.
    others = [column for column in columns if column.filled and column not in (ja, en, document)]
    if score := _score_column(others):
        others.remove(score)
    elif options.min_score is not None:
        raise TaiyakuError(
            f"{table.name} has no score column, so a lowest score cannot be applied. Drop that "
            "option."
        )
    return Columns(
        width,
        ja,
        en,
        document or _document_column(others, bool(names), max(ja.number, en.number)),
        score,
        _called(_ID_NAMES, columns),
        names and [column.name for column in columns],
        head[start][0] if start < len(head) else head[-1][0] + 1,
        ja_candidates[1:] + en_candidates[1:],
    )
