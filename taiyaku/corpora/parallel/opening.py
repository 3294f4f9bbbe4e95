"""What is settled from a corpus's first lines: its columns, its languages and whether it is tokenised."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from taiyaku.corpora.delimited import HEAD_ROWS, is_blank
from taiyaku.corpora.parallel.columns import COLUMN_OPTIONS, decide_columns
from taiyaku.corpora.parallel.formats.plain import BarredLines
from taiyaku.corpora.parallel.formats.table import UNREADABLE, Table
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.corpora.parallel.parts import Part, TablePart
from taiyaku.corpora.text import EVERY_LINE
from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import JAPANESE
from taiyaku.language.scripts import language_of
from taiyaku.language.spacing import has_many_spaces, is_split

log = logging.getLogger(__name__)

_TOKENIZE_FIRST = (
    "Split it into words with a tool for its language, and add --tokenized (--data.tokenized true for fit and predict)."
)


def _sides(part: Part) -> tuple[list[str], list[str]]:
    return [pair.ja for pair in part.head], [pair.en for pair in part.head]


def _looks_tokenized(part: Part) -> bool:
    """In a table, words without spaces between them are raw text. Between bars they can be a word each."""
    ja, en = _sides(part)
    if part.holds_words or not (part.in_any_languages or has_many_spaces(ja)):
        return part.holds_words
    if language_of(ja) == "japanese":
        return is_split(ja, "japanese")
    return is_split(ja, language_of(ja)) and is_split(en, language_of(en))


def is_tokenized(parts: Sequence[Part], options: ReadOptions) -> bool:
    if options.tokenized is not None:
        return options.tokenized
    # A shard of a few lines says too little.
    kinds = {_looks_tokenized(part): part for part in parts if len(part.head) >= 20}
    if len(kinds) == 2:
        raise TaiyakuError(
            f"{kinds[True].name} is tokenised but {kinds[False].name} is not. Run `tokenize` on the raw one first, or "
            "choose one reading for all with --tokenized or --no-tokenized."
        )
    return next(iter(kinds)) if kinds else bool(parts) and _looks_tokenized(max(parts, key=lambda p: len(p.head)))


def _open(table: Table, options: ReadOptions) -> TablePart | None:
    rows = table.rows([EVERY_LINE])
    head = list(islice(rows, HEAD_ROWS))
    if all(is_blank(cells) for _, cells in head):
        head += islice((row for row in rows if not is_blank(row[1])), HEAD_ROWS)
    filled = [(line, cells) for line, cells in head if not is_blank(cells)]
    if not filled:
        return None
    if all(cells == UNREADABLE for _, cells in filled):
        raise TaiyakuError(f'{table.name}, line {filled[0][0]}: not a record such as {{"ja": "猫", "en": "cat"}}.')
    columns = decide_columns(table, head, options)
    part = TablePart(table, columns, options.min_score)
    unchosen = options.ja_column is None and options.en_column is None
    # Links of tokenised lines count the left side first, whatever its language.
    if isinstance(table, BarredLines) and unchosen and columns.ja > columns.en and is_tokenized([part], options):
        return TablePart(table, replace(columns, ja=columns.en, en=columns.ja), options.min_score)
    return part


def open_parts(tables: Sequence[Table], options: ReadOptions) -> list[TablePart]:
    """A part for each table that has rows. Of a workbook's sheets, those with no pairs are passed over."""
    parts, faults = [], []
    for table in tables:
        try:
            if part := _open(table, options):
                if len(tables) > 1:
                    check_japanese(part, only_order=options.tokenized is not None)
                parts.append(part)
        except TaiyakuError as fault:
            faults.append(fault)
    if faults and not parts:
        raise faults[0]
    for reason in faults:
        log.warning("A sheet is left out. %s", reason)
    return parts


def check_japanese(part: Part, only_order: bool = False) -> None:
    """Refuse a part whose first side is not Japanese, or with `only_order` one whose second side is instead."""
    counts = [(len(JAPANESE.findall(pair.ja)), len(JAPANESE.findall(pair.en))) for pair in part.head]
    if not counts:
        return
    example = f"line {part.head[0].line} has {part.head[0].ja[:40]!r}"
    swapped = sum(right > left for left, right in counts) > sum(left > right for left, right in counts)
    if swapped and language_of(_sides(part)[1]) == "japanese":
        raise TaiyakuError(
            f"{part.name}: the sides seem swapped, with English where Japanese belongs: {example}. Swap them, or "
            f"name the columns with {COLUMN_OPTIONS}."
        )
    language = language_of(_sides(part)[0])
    if language == "chinese" and not only_order:
        raise TaiyakuError(f"{part.name}: the Japanese side seems to be Chinese: {example}. {_TOKENIZE_FIRST}")
    if language != "japanese" and not only_order:
        raise TaiyakuError(
            f"{part.name}: the Japanese side holds no Japanese: {example}. Check the encoding, or name the columns "
            f"with {COLUMN_OPTIONS}. For other languages, add --tokenized if spaces separate all words and "
            "punctuation, or --no-tokenized to have them split."
        )


def check_raw_text(part: Part, options: ReadOptions) -> None:
    """Refuse raw text that no tokeniser of ours can split. Two languages with spaces must be asked for."""
    ja, en = _sides(part)
    for side in (ja, en):
        language = language_of(side)
        mostly = 2 * sum(bool(JAPANESE.search(text)) for text in side) > len(side)
        if language == "unspaced" or (language == "chinese" and mostly):
            kind = "seems to be Chinese" if language == "chinese" else "is in a script without spaces"
            raise TaiyakuError(
                f"{part.name}: a side {kind}, which Taiyaku cannot tokenise: line {part.head[0].line} has "
                f"{side[0][:40]!r}. {_TOKENIZE_FIRST}"
            )
    check_japanese(part, only_order=options.tokenized is False)
