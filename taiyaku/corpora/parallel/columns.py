"""Deciding from a table's first rows which column holds what, and where the records start."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

from taiyaku.corpora.delimited import Row, is_blank
from taiyaku.corpora.parallel.formats.table import Table
from taiyaku.corpora.parallel.headers import DOCUMENT_NAMES, plain_name, role_of
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import JAPANESE
from taiyaku.language.scripts import KANJI, is_latin, language_of

COLUMN_OPTIONS = "--ja-column and --en-column (--data.ja_column and --data.en_column for fit and predict)"

_HEADER_WITHIN = 10
_NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:[.,][0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_IDENTIFIER = re.compile(r"(?=[^ ]*[0-9_])[\w:#-]+(?:\.[a-z]{2,4})?", re.ASCII)
_DOCUMENT_ID = re.compile(r"[A-Za-z][A-Za-z_:#-]*[0-9][\w:#-]*", re.ASCII)
_ADDRESS_OR_CREDIT = re.compile(r"(?:\w+://|www\.)\S+|(?:[\w-]+\.)+[a-z]{2,}(?:/\S*)?|(?:CC[- ]BY|CC0|©).*", re.ASCII)
_HIRAGANA = re.compile("[\u3041-\u3096]")
_SENTENCE_END = re.compile(r"[。．.!?！？][\"'”」』)）]*$")
_ENGLISH_WORD = re.compile(r"\b(?:the|of|and|to|is|are|was|it|you|he|she|we|this|that|for|with|not|have|my)\b", re.I)
_NAME_WEIGHTS = {"text": 1.25, "note": 0.2, "document": 0.2, "score": 0.2}
_NEARLY_AS_LIKELY = 0.9


@dataclass(frozen=True)
class Columns:
    """Where a table keeps each field, from 0.

    Attributes:
        names: The header or the fields' names, if there are any.
        first_line: The line on which the records start.
        rivals: Columns that might as well have been taken for a side.
    """

    width: int
    ja: int
    en: int
    document: int | None = None
    score: int | None = None
    names: tuple[str, ...] = ()
    first_line: int = 1
    rivals: tuple[int, ...] = ()

    def label(self, column: int) -> str:
        name = self.names[column].strip() if column < len(self.names) else ""
        return f"column {column + 1}" + f" ({name})" * bool(name)

    def __str__(self) -> str:
        roles = {"Japanese": self.ja, "English": self.en, "document ids": self.document, "scores": self.score}
        found = ", ".join(f"{role} in {self.label(column)}" for role, column in roles.items() if column is not None)
        return found + f", from line {self.first_line}" * (self.first_line > 1)


def _share(cells: Sequence[str], test: Callable[[str], object]) -> float:
    return sum(bool(test(cell)) for cell in cells) / max(len(cells), 1)


def _is_prose(cell: str) -> bool:
    """Words, and not a number, a date, links, an id, an address or a credit."""
    has_word = re.search(r"(?<![0-9])[^\W\d_]|[^\W\d_]{2}", cell)
    return bool(has_word) and not _IDENTIFIER.fullmatch(cell) and not _ADDRESS_OR_CREDIT.fullmatch(cell)


def _variety(cells: Sequence[str]) -> float:
    """Near 1 for sentences, and near 0 for a column that is mostly empty or repeats itself but for its numbers."""
    return len({re.sub(r"\d+", "", cell) for cell in cells if cell}) / max(len(cells), 1)


def _japanese_likeness(cells: Sequence[str]) -> float:
    """Sentences come before names, which lack hiragana, and before readings, which lack kanji."""
    filled = [cell for cell in cells if cell]
    signs = sum(_share(filled, pattern.search) for pattern in (_HIRAGANA, KANJI, _SENTENCE_END))
    chinese = language_of(filled) == "chinese"
    written = _share(filled, lambda cell: JAPANESE.search(cell) and (_HIRAGANA.search(cell) or not is_latin(cell)))
    return (written + _share(filled, JAPANESE.search)) * _variety(cells) * (0.1 if chinese else 1 + signs)


def _english_likeness(cells: Sequence[str]) -> float:
    """English comes before other languages in Latin letters, and those before other scripts."""
    filled = [cell for cell in cells if cell]
    prose = _share(filled, _is_prose) * (0.05 + _share(filled, is_latin))
    signs = _share(filled, _ENGLISH_WORD.search) + _share(filled, _SENTENCE_END.search) + _share(filled, str.isascii)
    return prose * _variety(cells) * (1 + signs)


def _likeliest(likeness: dict[int, float], beside: int | None) -> list[int]:
    """The columns that are about as likely as the best, nearest to `beside` first and then from the left."""
    best = max(likeness.values(), default=0)
    likely = [column for column, value in likeness.items() if value > 0 and value >= _NEARLY_AS_LIKELY * best]
    return likely if beside is None else sorted(likely, key=lambda column: abs(column - beside - 0.25))


def _sides(columns: list[list[str]], names: Sequence[str], given: dict[str, int]) -> tuple[list[int], list[int]]:
    """The candidates for each side, best first. An option settles a side, and a language's name narrows the choice."""
    roles = dict(enumerate(map(role_of, names)))

    def candidates(side: str, likeness: Callable[[Sequence[str]], float], other: int | None) -> list[int]:
        if side in given:
            return [given[side]]
        free = [column for column in range(len(columns)) if column != other and column not in given.values()]
        if side == "en":
            free = [column for column in free if roles.get(column) != "document"]
        named = [column for column in free if roles.get(column) == side]
        unnamed = [column for column in free if roles.get(column) not in ("ja", "en")]
        scores = {n: likeness(columns[n]) * _NAME_WEIGHTS.get(roles.get(n) or "", 1) for n in named or unnamed}
        if found := _likeliest(scores, other) or named:
            return found
        # With nothing that looks like the language, the first text stands in, and the corpus says what is wrong.
        prose = [column for column in unnamed if _share(columns[column], _is_prose) > 0.5]
        return prose[:1] if len(columns) > 2 else free[:1]

    ja = candidates("ja", _japanese_likeness, given.get("en"))
    en = candidates("en", _english_likeness, ja[0] if ja else None)
    return candidates("ja", _japanese_likeness, en[0]) if en and len(ja) > 1 else ja, en


def _by_column(rows: Sequence[list[str]], width: int) -> list[list[str]]:
    return [[cells[i].strip() if i < len(cells) else "" for cells in rows] for i in range(width)]


def _is_header(cells: list[str], below: list[list[str]], ja: int, en: int) -> bool:
    """A row of a word list can spell two names, such as 原文 and source. It then names no pair of languages."""
    cells = [cell.strip() for cell in cells]
    if max(ja, en) >= len(cells):
        return False
    columns = _by_column([row for row in below if not is_blank(row)], len(cells))
    roles = {
        role_of(cell) for cell, column in zip(cells, columns, strict=True) if column.count(cell) <= len(column) / 2
    }
    if roles >= {"ja", "en"}:
        return True
    left, right = cells[ja], cells[en]
    if not (left and right) or any(_SENTENCE_END.search(cell) or len(cell.split()) > 3 for cell in (left, right)):
        return False
    over_sentences = _share(columns[ja], lambda cell: len(cell) > 12 or _SENTENCE_END.search(cell)) > 0.5
    if role_of(left) and role_of(right):
        translated = role_of(left) == role_of(right) and not left.isascii() and right.isascii()
        return not translated or (role_of(left) == "text" and over_sentences)
    over_numbers = any(
        _is_prose(cell) and _share(column, _NUMBER.fullmatch) == 1 and len(column) > 1
        for cell, column in zip(cells, columns, strict=True)
    )
    # Names are in one language, where a pair has two. A product's name, which both sides share, is a pair.
    both_latin = not JAPANESE.search(left) and _share(columns[ja], JAPANESE.search) >= 0.9
    both_japanese = JAPANESE.search(right) and not is_latin(right) and _share(columns[en], is_latin) >= 0.9
    one_language = (both_latin or both_japanese) and plain_name(left) not in plain_name(right)
    return over_numbers or bool(one_language and (over_sentences or role_of(left) or role_of(right)))


def _is_title(cells: list[str], below: list[list[str]], ja: int, en: int) -> bool:
    """A title that is padded to the table's width could be a pair with an empty side, so it must show more."""
    if len(cells) <= max(ja, en) or is_blank([cells[ja], cells[en]]):
        return True
    text, *rest = cells
    return is_blank(rest) and (any(map(is_blank, below[:1])) or bool(JAPANESE.search(text)) != (ja == 0))


def _frame(rows: list[list[str]], width: int, given: dict[str, int], named: list[str]) -> tuple[list[str], int]:
    """The header, if there is one, and how many rows it and the titles above it take."""
    top = list(enumerate(rows[:_HEADER_WITHIN]))
    for index, cells in top if named else ():
        if set(map(plain_name, named)) <= set(map(plain_name, cells)):
            return cells, index + 1
    sides = _sides(_by_column([cells for cells in rows if len(cells) > 1], width), (), given)
    ja, en = (side[0] if side else default for default, side in enumerate(sides))
    titles, seen_pair = 0, False
    for index, cells in top:
        if is_blank(cells):
            titles += titles > 0 and not seen_pair
            continue
        filled = {column for column, cell in enumerate(cells) if cell.strip()}
        # Below what may be a pair, only names that could not be one make a header.
        certain = len({bool(JAPANESE.search(cell)) for cell in cells if role_of(cell) in ("ja", "en")}) == 1
        certain = certain and set(map(role_of, cells)) >= {"ja", "en"}
        if (certain or not seen_pair) and _is_header(cells, rows[index + 1 :], ja, en):
            return cells, index + 1
        if any(cell.rstrip().endswith("。") for cell in cells):
            break
        seen_pair = seen_pair or filled >= {ja, en}
        if not seen_pair and titles in (0, index) and _is_title(cells, rows[index + 1 :], ja, en):
            titles = index + 1
    return [], titles


def _given(table: Table, options: ReadOptions, names: Sequence[str] | None, width: int) -> dict[str, int]:
    """The columns that options choose. Without `names`, only those chosen by number."""
    given, plain = {}, list(map(plain_name, names or ()))
    for role, choice in _choices(options).items():
        if choice.isdecimal():
            if not 1 <= int(choice) <= width:
                raise TaiyakuError(f"{table.name} has {width} columns, counted from 1: there is no column {choice}.")
            given[role] = int(choice) - 1
        elif names is not None:
            if plain_name(choice) not in plain:
                found = f"Its columns are {list(names)}" if names else "It has no header row, so give a number from 1"
                raise TaiyakuError(f"{table.name} has no column called {choice!r}. {found}.")
            given[role] = names.index(choice) if choice in names else plain.index(plain_name(choice))
    return given


def _choices(options: ReadOptions) -> dict[str, str]:
    choices = {"ja": options.ja_column, "en": options.en_column, "document": options.document_column}
    return {role: str(choice) for role, choice in choices.items() if choice is not None}


def _score_column(others: dict[int, list[str]], names: Sequence[str]) -> int | None:
    named = (n for n, name in enumerate(names) if n in others and role_of(name) == "score")
    numbers = {n: cells for n, cells in others.items() if _share(cells, _NUMBER.fullmatch) > 0.5}
    fractions = (n for n, cells in numbers.items() if not all(map(str.isdecimal, filter(None, cells))))
    return next(named, next(fractions, None))


def _groups_rows(cells: list[str]) -> bool:
    """Whether rows share these ids. An empty cell shares the id above it."""
    ids = list(filter(None, cells))
    # Row numbers come again in joined tables, but never one below the other.
    groups = list(groupby(ids)) if _share(ids, str.isdecimal) > 0.5 else set(ids)
    return len(groups) < len(cells)


def _document_column(others: dict[int, list[str]], names: Sequence[str], sides: set[int]) -> int | None:
    """A name that says `document` is believed. Any other column may hold the ids of single rows."""
    grouping = {n: cells for n, cells in others.items() if _groups_rows(cells)}
    if names:
        plain = {plain_name(name): n for n, name in enumerate(names) if n in others}
        column = next((plain[name] for name in DOCUMENT_NAMES if name in plain), None)
        return None if column == plain.get("id") and column not in grouping else column
    if list(others) == list(grouping) == [0] and sides == {1, 2}:
        return 0
    return next((n for n, cells in grouping.items() if _share(cells, _DOCUMENT_ID.fullmatch) > 0.9), None)


def _is_label(columns: list[list[str]], names: Sequence[str], sides: set[int], given: dict[str, int]) -> bool:
    """Whether a side is named as no text is and repeats itself, as speakers and titles do."""
    varied = max(_variety(columns[side]) for side in sides)
    return any(
        role_of(name) in ("document", "note") and _variety(columns[n]) <= varied / 2
        for n, name in enumerate(names)
        if n in sides and n not in given.values()
    )


def decide_columns(table: Table, head: list[Row], options: ReadOptions) -> Columns:
    """The columns of a table that starts with `head`: by the options, else by the contents, with names as a hint."""
    rows, names, start = [cells for _, cells in head], table.fields or [], 0
    widths = Counter(len(cells) for cells in rows if len(cells) > 1 and not is_blank(cells))
    # A title can hold a separator too, so of two widths that are as common, the later counts.
    width = len(names) or max(reversed(widths), key=widths.__getitem__, default=1)
    if table.framed:
        named = [choice for choice in _choices(options).values() if not choice.isdecimal()]
        names, start = _frame(rows, width, _given(table, options, None, width), named)
        width = max(width, len(names))
    given = _given(table, options, names, width)
    columns = _by_column([cells for cells in rows[start:] if len(cells) > 1 and not is_blank(cells)], width)
    ja, en = _sides(columns, names, given)
    if en and table.framed and "en" not in given and any(columns[en[0]]) and not any(map(_is_prose, columns[en[0]])):
        # Ids or numbers stand where the English should.
        en = []
    if not ja or not en or ja[0] == en[0] or _is_label(columns, names, {ja[0], en[0]}, given):
        found = f"the columns {names}" if names else f"its {width} column(s)"
        raise TaiyakuError(
            f"{table.name}: cannot tell which of {found} hold Japanese and English. Separate the sides with a tab or "
            f"with ` ||| `, or name them with {COLUMN_OPTIONS}."
        )
    # Spreadsheets pad every row to the widest that the sheet ever had.
    others = {n: cells for n, cells in enumerate(columns) if n not in (ja[0], en[0]) and any(cells)}
    score = _score_column({n: cells for n, cells in others.items() if n != given.get("document")}, names)
    if options.min_score is not None and score is None:
        raise TaiyakuError(f"{table.name} has no score column, so a lowest score cannot be applied. Drop that option.")
    others = {n: cells for n, cells in others.items() if n != score}
    document = given.get("document", _document_column(others, names, {ja[0], en[0]}))
    first_line = head[start][0] if start < len(head) else head[-1][0] + 1
    return Columns(width, ja[0], en[0], document, score, tuple(names), first_line, (*ja[1:], *en[1:]))
