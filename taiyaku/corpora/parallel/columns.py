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


@dataclass(frozen=True)
class Columns:
    """Where a table keeps each field, from 0.

    Attributes:
        names: A name for each column, if there is a header or the fields have names.
        first_line: The line on which the records start.
        rivals: Columns that might as well have been taken for a side.
    """

    width: int
    ja: int
    en: int
    document: int | None
    score: int | None
    names: Cells
    first_line: int
    rivals: list[int]

    def _label(self, number: int) -> str:
        name = self.names and self.names[number]
        return f"column {number + 1} ({name})" if name else f"column {number + 1}"

    def describe(self, note: str) -> str:
        roles = {
            "Japanese": self.ja,
            "English": self.en,
            "document ids": self.document,
            "scores": self.score,
        }
        places = [
            f"{role} in {self._label(number)}"
            for role, number in roles.items()
            if number is not None
        ]
        if self.first_line > 1:
            places.append(f"from line {self.first_line}")
        if rivals := " or ".join(map(self._label, self.rivals)):
            note += f". A side might also be {rivals}: choose with {COLUMN_OPTIONS}"
        return ", ".join(places) + note


def _numbered(table: Table, choice: str, width: int) -> int:
    if not 1 <= int(choice) <= width:
        raise TaiyakuError(
            f"{table.name} has {width} columns, counted from 1: there is no column {choice}."
        )
    return int(choice) - 1


def _named(table: Table, choice: str, names: Cells) -> int:
    for spelling in (str, plain_name):
        for number, name in enumerate(names):
            if spelling(name) == spelling(choice):
                return number
    remedy = (
        f"Its columns are {names}" if names else "It has no header row, so give a number from 1"
    )
    raise TaiyakuError(f"{table.name} has no column called {choice!r}. {remedy}.")


def _frame(
    rows: list[Cells], width: int, numbers: dict[str, int], named: set[str]
) -> tuple[Cells, int]:
    """A row that has the `named` columns is the header, whatever else it looks like."""
    for count, cells in enumerate(rows[:HEADER_WITHIN], 1):
        if named and named <= set(map(plain_name, cells)):
            return cells, count
    ja, en = find_sides(columns_of([], rows, width), numbers)
    return find_frame(rows, ja[0] if ja else 0, en[0] if en else 1)


def _are_sides(ja: Column, en: Column, chosen: dict[str, int], framed: bool) -> bool:
    """Where a side is missing, the likeliest column holds ids, or a repeated speaker or title."""
    for column, other in ((ja, en), (en, ja)):
        is_label = column.role in ("document", "note") and column.variety <= other.variety / 2
        is_ids = framed and column is en and column.filled and not share(column.filled, is_prose)
        if (is_label or is_ids) and column.number not in chosen.values():
            return False
    return ja is not en


def _score_column(others: list[Column]) -> int | None:
    named = [column for column in others if column.role == "score"]
    fractions = [
        column
        for column in others
        if share(column.cells, NUMBER.fullmatch) > 0.5 and share(column.filled, str.isdecimal) < 1
    ]
    return next((column.number for column in named + fractions), None)


def _groups_rows(column: Column) -> bool:
    """Whether rows share its ids. An empty cell shares the id above it, and one row alone may."""
    # Row numbers come again in joined tables, but never one below the other.
    is_numbered = share(column.filled, str.isdecimal) > 0.5
    groups = list(groupby(column.filled)) if is_numbered else set(column.filled)
    return len(groups) < max(len(column.cells), 2)


def _document_column(others: list[Column], names: Cells, last_side: int) -> int | None:
    """A name that says `document` is believed. Any other column may hold the ids of single rows."""
    if names:
        named = {
            plain_name(column.name): column.number
            for column in others
            if plain_name(column.name) != "id" or _groups_rows(column)
        }
        return next((named[name] for name in DOCUMENT_NAMES if name in named), None)
    first_of_three = last_side == 2 and [column.number for column in others] == [0]
    ids = [
        column
        for column in others
        if first_of_three or share(column.cells, _DOCUMENT_ID.fullmatch) > 0.9
    ]
    return next((column.number for column in ids if _groups_rows(column)), None)


def decide_columns(table: Table, head: list[Row], options: ReadOptions) -> Columns:
    """The columns of a table that starts with `head`: by the options, else by the contents, with
    names as a hint.
    """
    rows = [cells for _, cells in head]
    names = table.fields or []
    start = 0
    width = len(names) or usual_width(rows)
    given = {"ja": options.ja_column, "en": options.en_column, "document": options.document_column}
    choices = {role: str(choice) for role, choice in given.items() if choice is not None}
    chosen = {
        role: _numbered(table, choice, width)
        for role, choice in choices.items()
        if choice.isdecimal()
    }
    named = {role: choice for role, choice in choices.items() if role not in chosen}
    if table.framed:
        names, start = _frame(rows, width, chosen, set(map(plain_name, named.values())))
        width = max(width, len(names))
    chosen |= {role: _named(table, choice, names) for role, choice in named.items()}
    columns = columns_of(names, rows[start:], width)
    ja, en = find_sides(columns, chosen)
    if not (ja and en and _are_sides(columns[ja[0]], columns[en[0]], chosen, table.framed)):
        which = f"the columns {names}" if names else f"its {width} column(s)"
        raise TaiyakuError(
            f"{table.name}: cannot tell which of {which} hold Japanese and English. Separate the sides with a tab or "
            f"with ` ||| `, or name them with {COLUMN_OPTIONS}."
        )
    # Spreadsheets pad every row to the widest that the sheet ever had.
    taken = ja[0], en[0], chosen.get("document")
    others = [column for column in columns if column.filled and column.number not in taken]
    score = _score_column(others)
    if options.min_score is not None and score is None:
        raise TaiyakuError(
            f"{table.name} has no score column, so a lowest score cannot be applied. Drop that option."
        )
    others = [column for column in others if column.number != score]
    document = chosen.get("document", _document_column(others, names, max(ja[0], en[0])))
    names = names and [column.name for column in columns]
    first_line = head[start][0] if start < len(head) else head[-1][0] + 1
    return Columns(width, ja[0], en[0], document, score, names, first_line, ja[1:] + en[1:])
