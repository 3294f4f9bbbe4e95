"""From the paths that a user names to a corpus's files and their formats."""

import glob
import re
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from taiyaku.corpora.parallel.formats.arrow import ParquetTable, SavedDataset
from taiyaku.corpora.parallel.formats.plain import (
    JPARACRAWL_FILE,
    ArchivedText,
    BarredLines,
    TwoFiles,
    text_table,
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
    open_bytes,
    without_compression,
)
from taiyaku.errors import TaiyakuError

SIDES = {".ja": "ja", ".jpn": "ja", ".jp": "ja", ".en": "en", ".eng": "en"}
_JSON_LINES = (".jsonl", ".ndjson")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
RECORD_SUFFIXES = {*_JSON_LINES, *_WORKBOOKS, ".tsv", ".tab", ".csv", ".json", ".parquet"}
_SHARDS = {
    *SIDES,
    *RECORD_SUFFIXES,
    "",
    ".txt",
    *(suffix for format in FORMATS for suffix in format.suffixes),
}
_ZIP_START = b"PK\x03\x04"
_OFFICE_FILES = ("[Content_Types].xml", "mimetype")
_JSON_START = re.compile(r'(?:[\[{]\s*){1,2}"[^"]*"\s*[:,]')
_NOT_A_SHARD = re.compile(
    r"[._~]|readme|licen[cs]e|copying|notice|citation|changelog|dataset_info|metadata", re.I
)


@dataclass(frozen=True)
class Source:
    """The files that are read together, and their tables. Only a workbook has several."""

    files: list[Path]
    tables: list[Table]


def _is_dataset(folder: Path) -> bool:
    return (folder / "state.json").is_file() or (folder / "dataset_dict.json").is_file()


def _natural_order(path: object) -> str:
    """part-2 comes before part-10."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), str(path))


def _shards(folder: Any) -> list:
    """The data files in a `Path` or `zipfile.Path` or, if it has none, in the folders below it."""
    for crawl in (folder / JPARACRAWL_FILE, folder / "en-ja" / JPARACRAWL_FILE):
        if crawl.is_file():
            return [crawl]
    inside = [path for path in folder.iterdir() if not _NOT_A_SHARD.match(path.name)]
    inside.sort(key=_natural_order)
    if files := [path for path in inside if path.is_file() and _is_shard(Path(path.name))]:
        return files
    return [
        shard
        for path in inside
        if path.is_dir()
        for shard in ([path] if _is_dataset(path) else _shards(path))
    ]


def _is_shard(path: Path) -> bool:
    suffix = format_suffix(path)
    return suffix in _SHARDS or suffix[1:].isdecimal()


def _unzipped(path: Path) -> list[Path]:
    """The data files in `path` if it is a zip archive other than a workbook, and else itself."""
    with open_bytes(path) as file:
        if file.read(4) != _ZIP_START or format_suffix(path) in _WORKBOOKS:
            return [path]
        archive = zipfile.Path(regular_file(path))
    if any((archive / name).exists() for name in _OFFICE_FILES):
        return [path]
    return [path / member.at for member in _shards(archive)]


def _sides(prefix: Path) -> list[Path]:
    """PREFIX.ja and PREFIX.en in any of their spellings, or nothing unless both exist."""
    files: dict[str, Path] = {}
    for suffix, compression in product(SIDES, ("", *COMPRESSIONS)):
        if (file := Path(f"{prefix}{suffix}{compression}")).is_file():
            files.setdefault(SIDES[suffix], file)
    return list(files.values()) if len(files) == 2 else []


def _expand(path: Path) -> list[Path]:
    if _is_dataset(path):
        return [path]
    if path.is_file() or is_pipe(path):
        files = _unzipped(path)
    elif path.is_dir():
        files = _sides(path) or _shards(path)
    else:
        matches = [] if path.exists() else sorted(glob.glob(str(path)), key=_natural_order)  # noqa: PTH207
        files = _sides(path) or _expand_all(filter(Path.exists, map(Path, matches)))
    if not files:
        cause = "holds no corpus files" if path.exists() or is_pipe(path) else "does not exist"
        raise TaiyakuError(
            f"{path} {cause}, and is not the prefix of both {path}.ja and {path}.en."
        )
    return files


def _expand_all(paths: Iterable[Path]) -> list[Path]:
    return [file for path in paths for file in _expand(path)]


def open_tables(path: Path, encoding: str) -> list[Table]:
    """The suffix tells the format. A pipe has none, so its first bytes do."""
    suffix = format_suffix(path)
    text = TextFile(path, encoding)
    with open_bytes(path) as file:
        magic = file.read(262)
    if suffix == ".parquet" or magic.startswith(b"PAR1\x15"):
        return [ParquetTable(text)]
    if suffix in _WORKBOOKS or magic.startswith(_ZIP_START):
        return visible_sheets(path)
    if suffix == ".tar" or magic[257:] == b"ustar":
        return [text_table(ArchivedText(path, encoding))]
    with text.open() as file:
        start = file.read(MAX_LINE_CHARACTERS).lstrip("\ufeff \t\r\n")
    if format := format_of(suffix, start):
        return [TranslationFile(text, format)]
    if suffix in _JSON_LINES and not re.match(r"\[\s*\{", start):
        return [JsonLines(text)]
    if suffix in (".json", *_JSON_LINES) or (
        suffix not in (".tsv", ".csv") and _JSON_START.match(start)
    ):
        # It is JSON Lines if its first line is a whole value that others follow.
        first, *rest = re.split("[\r\n]+", start.rstrip())
        return [JsonLines(text) if rest and json_record(first) is not None else JsonDocument(text)]
    table = text_table(text)
    if suffix in SIDES and not isinstance(table, BarredLines):
        raise TaiyakuError(
            f"{path} is one side of a corpus. Name both files, or the prefix that they share."
        )
    return [table]


def _prefix(path: Path) -> Path:
    return path.parent / without_compression(path).stem


def find_sources(paths: Iterable[Path], encoding: str) -> list[Source]:
    """Each path is a file, a pipe, a prefix, a folder or a pattern.

    The two sides of a prefix make one source.
    """
    files = _expand_all(paths)
    sides = {(_prefix(file), SIDES.get(format_suffix(file))): file for file in files}
    sources = []
    for file in files:
        ja = sides.get((_prefix(file), "ja"))
        en = sides.get((_prefix(file), "en"))
        if file.is_dir():
            sources.append(Source(sorted(file.rglob("*.arrow")), [SavedDataset(TextFile(file))]))
        elif not (ja and en and format_suffix(file) in SIDES):
            sources.append(Source([file], open_tables(file, encoding)))
        elif file == ja:
            sources.append(
                Source([ja, en], [TwoFiles(TextFile(ja, encoding), TextFile(en, encoding))])
            )
    return sources
