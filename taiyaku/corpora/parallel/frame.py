"""The one judge of which rows of a table are titles and headers, and so no records."""

import re
from collections.abc import Sequence

from taiyaku.corpora.delimited import Cells, is_blank
from taiyaku.corpora.parallel.headers import plain_name, role_of
from taiyaku.corpora.parallel.sides import NUMBER, columns_of, is_prose, share
from taiyaku.language.characters import JAPANESE
from taiyaku.language.scripts import is_latin
from taiyaku.language.sentences import ends_sentence

HEADER_WITHIN = 10
_LANGUAGES = {"ja", "en"}
# An ASCII stop is no sign, since a name such as "No." has one.
_RECORD_TEXT = re.compile("[。！？!?]$|.{40}")


def _names_languages_alike(cells: Cells) -> bool:
    """Whether a row names both languages in one script, which no pair does."""
    names = [cell for cell in cells if role_of(cell) in _LANGUAGES]
    return set(map(role_of, names)) == _LANGUAGES and share(names, JAPANESE.search) in (0, 1)


def _could_be_name(cell: str) -> bool:
    return 0 < len(cell.split()) <= 3 and not ends_sentence(cell)


def _is_sentence(cell: str) -> object:
    return len(cell) > 12 or ends_sentence(cell)


def _is_header(cells: Cells, below: Sequence[Cells], ja: int, en: int) -> object:
    """Whether `cells` name the columns of the rows `below`, whose texts are in `ja` and `en`."""
    columns = columns_of(cells, below, len(cells))
    # A name that its column repeats is a value, as when each row gives its language.
    roles = {
        column.role
        for column in columns
        if 2 * column.cells.count(column.name) <= len(column.cells)
    }
    # A row of a word list can spell two names, such as 原文 and source, but not two languages.
    if roles >= _LANGUAGES:
        return True
    left = columns[ja]
    right = columns[en]
    if not (_could_be_name(left.name) and _could_be_name(right.name)):
        return False
    over_sentences = share(left.cells, _is_sentence) > 0.5
    if left.role and right.role:
        translated = left.role == right.role and not left.name.isascii() and right.name.isascii()
        return not translated or (left.role == "text" and over_sentences)
    for column in columns:
        is_numeric = len(column.cells) > 1 and all(map(NUMBER.fullmatch, column.cells))
        if is_numeric and is_prose(column.name):
            return True
    # Names are in one language, where a pair has two. A product's name on both sides is a pair.
    both_latin = not JAPANESE.search(left.name) and share(left.cells, JAPANESE.search) >= 0.9
    both_japanese = (
        JAPANESE.search(right.name)
        and not is_latin(right.name)
        and share(right.cells, is_latin) >= 0.9
    )
    return (
        (both_latin or both_japanese)
        and plain_name(left.name) not in plain_name(right.name)
        and (over_sentences or left.role or right.role)
    )


def is_header_of_records(cells: Cells, below: Cells) -> bool:
    """Of a table in one language. A row of data may have a usual name too, such as No."""
    named = {
        plain_name(cell): value for cell, value in zip(cells, below, strict=False) if role_of(cell)
    }
    if any(value[-1:].isdecimal() for value in named.values()):
        return True
    return bool(named.keys() - {"no"}) and not any(map(_RECORD_TEXT.search, cells))


def is_later_header(ja: str, en: str, has_header: bool) -> bool:
    """Whether two cells are the header of another table, which was joined with `cat`."""
    # In a table without a header, 日本語 beside English is a row of a word list.
    if not (has_header or ja.isascii() == en.isascii()) or not role_of(ja):
        return False
    roles = {role_of(ja), role_of(en)}
    if roles == {"text"}:
        return (ja + en).isascii() and plain_name(ja) != plain_name(en)
    return roles == _LANGUAGES


def _is_padded_title(cells: Cells, below: Sequence[Cells], ja: int) -> bool:
    """To differ from a pair with an empty side, it needs a margin or the other language."""
    text, *rest = cells
    has_margin = any(map(is_blank, below[:1]))
    return is_blank(rest) and (has_margin or bool(JAPANESE.search(text)) != (ja == 0))


def find_frame(rows: Sequence[Cells], ja: int, en: int) -> tuple[Cells, int]:
    """The header, if there is one, and how many rows it and the titles above it take."""
    titles = 0
    seen_pair = False
    for count, cells in enumerate(rows[:HEADER_WITHIN], 1):
        below = rows[count:]
        sides = [cell.strip() for number, cell in enumerate(cells) if number in (ja, en)]
        has_sides = len(sides) == 2
        may_be_header = has_sides and (not seen_pair or _names_languages_alike(cells))
        if may_be_header and _is_header(cells, below, ja, en):
            return cells, count
        if any(cell.rstrip().endswith("。") for cell in cells):
            break
        seen_pair |= has_sides and all(sides)
        if seen_pair or titles not in (0, count - 1):
            continue
        if is_blank(cells):
            titles += titles > 0
        elif not (has_sides and any(sides)) or _is_padded_title(cells, below, ja):
            titles = count
    return [], titles
