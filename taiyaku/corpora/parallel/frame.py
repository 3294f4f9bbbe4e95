"""Finding the titles and the header that stand above a table's records."""

from collections.abc import Sequence

from taiyaku.corpora.delimited import Cells, is_blank
from taiyaku.corpora.parallel.headers import plain_name, role_of
from taiyaku.corpora.parallel.sides import NUMBER, SENTENCE_END, columns_of, is_prose, share
from taiyaku.language.characters import JAPANESE
from taiyaku.language.scripts import is_latin

HEADER_WITHIN = 10
_LANGUAGES = {"ja", "en"}


def _names_languages_alike(cells: Cells) -> bool:
    """Whether a row names both languages in one script, which no pair does."""
    names = [cell for cell in cells if role_of(cell) in _LANGUAGES]
    return set(map(role_of, names)) == _LANGUAGES and share(names, JAPANESE.search) in (0, 1)


def _is_header(cells: Cells, below: Sequence[Cells], ja: int, en: int) -> bool:
    """A row of a word list can spell two names, such as 原文 and source, but not two languages."""
    columns = columns_of(cells, below, len(cells))
    # A name that its column repeats is a value, as when each row gives its language.
    roles = {
        column.role
        for column in columns
        if 2 * column.cells.count(column.name) <= len(column.cells)
    }
    if roles >= _LANGUAGES:
        return True
    left = columns[ja]
    right = columns[en]
    for name in (left.name, right.name):
        if not name or SENTENCE_END.search(name) or len(name.split()) > 3:
            return False
    over_sentences = (
        share(left.cells, lambda cell: len(cell) > 12 or SENTENCE_END.search(cell)) > 0.5
    )
    if left.role and right.role:
        translated = left.role == right.role and not left.name.isascii() and right.name.isascii()
        return not translated or (left.role == "text" and over_sentences)
    for column in columns:
        if (
            is_prose(column.name)
            and len(column.cells) > 1
            and share(column.cells, NUMBER.fullmatch) == 1
        ):
            return True
    # Names are in one language, where a pair has two. A product's name on both sides is a pair.
    both_latin = not JAPANESE.search(left.name) and share(left.cells, JAPANESE.search) >= 0.9
    both_japanese = (
        JAPANESE.search(right.name)
        and not is_latin(right.name)
        and share(right.cells, is_latin) >= 0.9
    )
    one_language = (both_latin or both_japanese) and plain_name(left.name) not in plain_name(
        right.name
    )
    return bool(one_language and (over_sentences or left.role or right.role))


def _is_title(cells: Cells, below: Sequence[Cells], ja: int, en: int) -> bool:
    """A title padded to the table's width could be a pair with an empty side, so it must show more."""
    text, *rest = cells
    return is_blank(rest) and (
        any(map(is_blank, below[:1])) or bool(JAPANESE.search(text)) != (ja == 0)
    )


def find_frame(rows: Sequence[Cells], ja: int, en: int) -> tuple[Cells, int]:
    """The header, if there is one, and how many rows it and the titles above it take."""
    titles = 0
    seen_pair = False
    for count, cells in enumerate(rows[:HEADER_WITHIN], 1):
        sides = [cell.strip() for number, cell in enumerate(cells) if number in (ja, en)]
        may_be_header = len(sides) == 2 and (not seen_pair or _names_languages_alike(cells))
        if may_be_header and _is_header(cells, rows[count:], ja, en):
            return cells, count
        if any(cell.rstrip().endswith("。") for cell in cells):
            break
        seen_pair = seen_pair or (len(sides) == 2 and all(sides))
        if seen_pair or titles not in (0, count - 1):
            continue
        if is_blank(cells):
            titles += titles > 0
        elif len(sides) < 2 or not any(sides) or _is_title(cells, rows[count:], ja, en):
            titles = count
    return [], titles
