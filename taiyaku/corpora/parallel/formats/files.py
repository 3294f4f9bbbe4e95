"""From the paths that a user names to a corpus's files and their formats."""

import glob
import re
import zipfile
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

from taiyaku.corpora.parallel.formats.arrow import ParquetTable, SavedDataset
from taiyaku.corpora.parallel.formats.plain import (
    JPARACRAWL_FILE,
    ArchivedText,
    TextTable,
    TwoFiles,
)
from taiyaku.corpora.parallel.formats.records import JsonDocument, JsonLines, json_record
from taiyaku.corpora.parallel.formats.table import Table
from taiyaku.corpora.parallel.formats.translations import FORMATS, TranslationFile, format_of
from taiyaku.corpora.parallel.formats.workbook import visible_sheets
from taiyaku.corpora.pipes import is_pipe, regular_file
from taiyaku.corpora.text import (
    COMPRESSIONS,
    MAX_LINE_CHARACTERS,
    TextFile,
    format_suffix,
    without_compression,
)
from taiyaku.errors import TaiyakuError

SIDES = {".ja": "ja", ".jpn": "ja", ".jp": "ja", ".en": "en", ".eng": "en"}
JSON_LINES = (".jsonl", ".ndjson")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
RECORD_SUFFIXES = {*JSON_LINES, *WORKBOOKS, ".tsv", ".tab", ".csv", ".json", ".parquet"}
_SHARDS = {*SIDES, *RECORD_SUFFIXES, *FORMATS, "", ".txt"}
_ZIP_START = b"PK\x03\x04"
_JSON_START = re.compile(r'(?:[\[{]\s*){1,2}"[^"]*"\s*[:,]')
_NOT_A_SHARD = re.compile(
    r"[._~]|readme|licen[cs]e|copying|notice|citation|changelog|dataset_info|metadata", re.I
)


def _is_dataset(folder: Path) -> bool:
    return (folder / "state.json").is_file() or (folder / "dataset_dict.json").is_file()


def _natural_order(path: object) -> str:
    """part-2 comes before part-10."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), str(path))


def _is_shard(path: Any) -> bool:
    suffix = format_suffix(Path(path.name))
    return path.is_file() and (suffix in _SHARDS or suffix[1:].isdecimal())


def _shards(folder: Any) -> list:
    """The data files in a `Path` or `zipfile.Path` or, if it has none, in the folders below it."""
    if _is_dataset(folder):
        return [folder]
    for crawl in (folder / JPARACRAWL_FILE, folder / "en-ja" / JPARACRAWL_FILE):
        if crawl.is_file():
            return [crawl]
    inside = [path for path in folder.iterdir() if not _NOT_A_SHARD.match(path.name)]
    inside.sort(key=_natural_order)
    files = list(filter(_is_shard, inside))
    return files or [shard for path in inside if path.is_dir() for shard in _shards(path)]


def _unzipped(path: Path) -> list[Path]:
    """The data files in `path` if it is a zip archive other than a workbook, and else itself."""
    with TextFile(path).open_bytes() as file:
        if file.read(4) != _ZIP_START or format_suffix(path) in WORKBOOKS:
            return [path]
        archive = zipfile.Path(regular_file(path))
    # Office's files have the first of these, and OpenDocument's the second.
    if (archive / "[Content_Types].xml").exists() or (archive / "mimetype").exists():
        return [path]
    return [path / member.at for member in _shards(archive)]


def _sides(prefix: Path) -> list[Path]:
    """PREFIX.ja and PREFIX.en in any of their spellings, or nothing unless both exist."""
    files: dict[str, Path] = {}
    for suffix, compression in product(SIDES, ("", *COMPRESSIONS)):
        if (file := Path(f"{prefix}{suffix}{compression}")).is_file():
            files.setdefault(SIDES[suffix], file)
    return list(files.values()) if len(files) == 2 else []


def _expand(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        cause = "holds no corpus files"
        if path.is_dir():
            files = _sides(path) or _shards(path)
        elif path.exists() or is_pipe(path):
            files = _unzipped(path)
        else:
            cause = "does not exist"
            matches = map(Path, sorted(glob.glob(str(path)), key=_natural_order))  # noqa: PTH207
            files = _sides(path) or list(_expand(filter(Path.exists, matches)))
        if not files:
            raise TaiyakuError(
                f"{path} {cause}, and is not the prefix of both {path}.ja and {path}.en."
            )
        yield from files


def open_tables(path: Path, encoding: str) -> list[Table]:
    """The suffix tells the format. A pipe has none, so its first bytes do."""
    suffix = format_suffix(path)
    text = TextFile(path, encoding)
    with text.open_bytes() as file:
        magic = file.read(262)
    if suffix == ".parquet" or magic.startswith(b"PAR1\x15"):
        return [ParquetTable(text)]
    if suffix in WORKBOOKS or magic.startswith(_ZIP_START):
        return visible_sheets(text)
    if suffix == ".tar" or magic[257:] == b"ustar":
        return [TextTable(ArchivedText(path, encoding))]
    return [_text_table(text, suffix)]


def _text_table(text: TextFile, suffix: str) -> Table:
    with text.open() as file:
        start = file.read(MAX_LINE_CHARACTERS).lstrip("\ufeff \t\r\n")
    if format := format_of(suffix, start):
        return TranslationFile(text, format)
    if suffix in JSON_LINES and not re.match(r"\[\s*\{", start):
        return JsonLines(text)
    starts_as_json = suffix not in (".tsv", ".csv") and _JSON_START.match(start)
    if starts_as_json or suffix in (".json", *JSON_LINES):
        # It is JSON Lines if its first line is a whole value that others follow.
        first, *rest = re.split("[\r\n]+", start.rstrip())
        return JsonLines(text) if rest and json_record(first) is not None else JsonDocument(text)
    table = TextTable(text)
    if suffix in SIDES and not table.bars:
        raise TaiyakuError(
            f"{text.path} is one side of a corpus. Name both files, or the prefix that they share."
        )
    return table


def _prefix_and_side(path: Path) -> tuple[Path, str | None]:
    return path.parent / without_compression(path).stem, SIDES.get(format_suffix(path))


def find_sources(paths: Iterable[Path], encoding: str) -> Iterator[tuple[list[Path], list[Table]]]:
    """The files that are read together, and their tables. Only a workbook has several.

    Each path is a file, a pipe, a prefix, a folder or a pattern.
    """
    files = list(_expand(paths))
    sides = {_prefix_and_side(file): file for file in files}
    for file in files:
        prefix, side = _prefix_and_side(file)
        ja = sides.get((prefix, "ja"))
        en = sides.get((prefix, "en"))
        if file.is_dir():
            yield sorted(file.rglob("*.arrow")), [SavedDataset(TextFile(file))]
        elif not (side and ja and en):
            yield [file], open_tables(file, encoding)
        elif file == ja:
            yield [ja, en], [TwoFiles(TextFile(ja, encoding), TextFile(en, encoding))]
