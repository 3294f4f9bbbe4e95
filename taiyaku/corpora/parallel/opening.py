"""From the tables of a file to the parts of a corpus."""

import logging
from itertools import islice

from taiyaku.corpora.delimited import HEAD_ROWS, is_blank
from taiyaku.corpora.parallel.columns import decide_columns
from taiyaku.corpora.parallel.formats.table import UNREADABLE, Table
from taiyaku.corpora.parallel.languages import check_japanese, is_tokenized
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.corpora.parallel.parts import TablePart
from taiyaku.corpora.text import EVERY_LINE
from taiyaku.errors import TaiyakuError

log = logging.getLogger(__name__)


def _open(table: Table, options: ReadOptions) -> TablePart | None:
    rows = table.rows([EVERY_LINE])
    head = list(islice(rows, HEAD_ROWS))
    if all(is_blank(cells) for _, cells in head):
        head += islice((row for row in rows if not is_blank(row[1])), HEAD_ROWS)
    filled = {line: cells for line, cells in head if not is_blank(cells)}
    if not filled:
        return None
    if all(cells == UNREADABLE for cells in filled.values()):
        raise TaiyakuError(
            f'{table.name}, line {min(filled)}: not a record such as {{"ja": "猫", "en": "cat"}}.'
        )
    columns = decide_columns(table, head, options)
    part = TablePart(table, columns, options.min_score)
    may_turn = table.bars and options.ja_column is None and options.en_column is None
    is_turned = may_turn and columns.ja.number > columns.en.number
    # Links of tokenised lines count the left side first, whatever its language.
    if is_turned and is_tokenized([part], options.tokenized):
        columns.ja, columns.en = columns.en, columns.ja
        return TablePart(table, columns, options.min_score)
    return part


def open_parts(tables: list[Table], options: ReadOptions) -> list[TablePart]:
    """A part for each table that has rows. A workbook's sheets without pairs are passed over."""
    parts = []
    faults = []
    for table in tables:
        try:
            if part := _open(table, options):
                if len(tables) > 1:
                    check_japanese(part, only_order=options.tokenized is not None)
                parts.append(part)
        except TaiyakuError as fault:
            faults.append(fault)
    for reason in faults:
        if not parts:
            raise reason
        log.warning("A sheet is left out. %s", reason)
    return parts
