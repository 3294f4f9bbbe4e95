"""Sentence pairs from plain text: `a ||| b` lines, two files, tables and JParaCrawl's archive."""

import re
import tarfile
from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path

from taiyaku.corpora.delimited import HEAD_ROWS, read_rows
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.corpora.parallel.pairs import EMPTY_LINE, MALFORMED, SentencePair
from taiyaku.corpora.parallel.tables import table_pairs
from taiyaku.corpora.text import decode_lines, format_suffix, open_bytes, read_lines
from taiyaku.errors import TaiyakuError

JPARACRAWL_FILE = "en-ja.bicleaner05.txt"
_BARS = re.compile(r"\|\|\|(?<![^ \t]\|\|\|)(?![^ \t])")


def has_bars(path: Path, encoding: str) -> bool:
    """Whether the file is in `a ||| b` lines, and not a table that merely mentions the bars."""
    head = list(islice(read_lines(path, encoding), HEAD_ROWS))
    barred = sum(bool(_BARS.search(line)) for line in head)
    table_like = sum(not _BARS.search(line) and ("\t" in line or format_suffix(path) == ".csv") for line in head)
    return barred > table_like


def barred_pairs(path: Path, options: ReadOptions) -> Iterator[SentencePair]:
    for number, line in enumerate(read_lines(path, options.encoding), 1):
        sides = _BARS.split(line)
        if len(sides) == 2:
            yield SentencePair.of(number, sides[0].strip(" \t"), sides[1].strip(" \t"))
        else:
            yield SentencePair(number, problem=MALFORMED if line.strip() else EMPTY_LINE)


def barred_line(ja: list[str], en: list[str]) -> str:
    """`ja ||| en`. A word that is the separator itself is escaped as Moses does, so indices hold."""
    return " ||| ".join(_BARS.sub("&#124;" * 3, " ".join(words)) for words in (ja, en))


def two_file_pairs(ja: Path, en: Path, options: ReadOptions) -> Iterator[SentencePair]:
    lines = zip_longest(read_lines(ja, options.encoding), read_lines(en, options.encoding))
    for number, (left, right) in enumerate(lines, 1):
        if left is None or right is None:
            shorter, longer = number - 1, number + sum(1 for _ in lines)
            ja_count, en_count = (shorter, longer) if left is None else (longer, shorter)
            raise TaiyakuError(
                f"{ja} has {ja_count} lines but {en} has {en_count}. Line n of one must translate line n of the other."
            )
        yield SentencePair.of(number, left, right)


def delimited_pairs(path: Path, options: ReadOptions) -> Iterator[SentencePair]:
    return table_pairs(read_rows(read_lines(path, options.encoding), path, format_suffix(path)), path, options)


def archive_pairs(path: Path, options: ReadOptions) -> Iterator[SentencePair]:
    """JParaCrawl, read from its archive without unpacking anything."""
    with open_bytes(path) as file, tarfile.open(fileobj=file, mode="r:") as archive:
        for member in archive:
            if Path(member.name).name == JPARACRAWL_FILE and (text := archive.extractfile(member)):
                lines = decode_lines(text, path, options.encoding)
                yield from table_pairs(read_rows(lines, path, ".txt"), path, options)
                return
    raise TaiyakuError(f"{path} does not hold {JPARACRAWL_FILE}. Unpack it and name the corpus file.")
