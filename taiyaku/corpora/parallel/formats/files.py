"""From the paths that a user names to a corpus's files and their formats."""

import glob
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from taiyaku.corpora.parallel.formats.arrow import ParquetTable, SavedDataset
from taiyaku.corpora.parallel.formats.plain import JPARACRAWL_FILE, ArchivedText, BarredLines, TwoFiles, text_table
from taiyaku.corpora.parallel.formats.records import JsonDocument, JsonLines, json_record
from taiyaku.corpora.parallel.formats.table import Table
from taiyaku.corpora.parallel.formats.translations import FORMATS, TranslationFile, format_of
from taiyaku.corpora.parallel.formats.workbook import visible_sheets
from taiyaku.corpora.pipes import is_pipe
from taiyaku.corpora.text import COMPRESSIONS, MAX_LINE_CHARACTERS, TextFile, format_suffix, open_bytes
from taiyaku.errors import TaiyakuError

SIDES = {".ja": "ja", ".jpn": "ja", ".jp": "ja", ".en": "en", ".eng": "en"}
_JSON_LINES = (".jsonl", ".ndjson")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
RECORD_SUFFIXES = {*_JSON_LINES, *_WORKBOOKS, ".tsv", ".tab", ".csv", ".json", ".parquet"}
_SHARDS = {*SIDES, *RECORD_SUFFIXES, "", ".txt", *(suffix for own in FORMATS for suffix in own.suffixes)}
_ZIP_START = b"PK\x03\x04"
_OFFICE_FILES = {"[Content_Types].xml", "xl/workbook.xml", "mimetype"}
_JSON_START = re.compile(r'(?:[\[{]\s*){1,2}"[^"]*"\s*[:,]')
_NOT_A_SHARD = re.compile(r"[._~]|readme|licen[cs]e|copying|notice|citation|changelog|dataset_info|metadata", re.I)


@dataclass(frozen=True)
class Source:
    """The files that are read together, and their tables. Only a workbook has several."""

    files: list[Path]
    tables: list[Table]


def _is_dataset(folder: Path) -> bool:
    return (folder / "state.json").is_file() or (folder / "dataset_dict.json").is_file()


def _in_natural_order(paths: Sequence[Path]) -> list[Path]:
    """part-2 comes before part-10."""
    return sorted(paths, key=lambda path: re.sub("[0-9]+", lambda digits: digits[0].zfill(20), str(path)))


def _is_shard(path: Path) -> bool:
    suffix = format_suffix(path)
    return suffix in _SHARDS or suffix[1:].isdecimal()


def _unzipped(path: Path) -> list[Path]:
    """The data files in `path` if it is a zip archive, and else itself. A workbook is zipped too."""
    if path.is_dir() or format_suffix(path) in _WORKBOOKS:
        return [path]
    with open_bytes(path) as file:
        if file.read(4) != _ZIP_START or _OFFICE_FILES & set(names := zipfile.ZipFile(file).namelist()):
            return [path]
    members = (Path(name) for name in names if not name.endswith("/"))
    shards = [
        path / member
        for member in members
        if _is_shard(member) and not member.anchor and not any(map(_NOT_A_SHARD.match, member.parts))
    ]
    if not shards:
        raise TaiyakuError(f"{path} is a zip archive that holds no corpus files.")
    return _in_natural_order(shards)


def _shards(folder: Path) -> list[Path]:
    """The data files in `folder` or, if it has none, in the folders below it."""
    for crawl in (folder / JPARACRAWL_FILE, folder / "en-ja" / JPARACRAWL_FILE):
        if crawl.is_file():
            return [crawl]
    inside = _in_natural_order([path for path in folder.iterdir() if not _NOT_A_SHARD.match(path.name)])
    return [path for path in inside if _is_shard(path) and path.is_file()] or [
        shard for path in inside if path.is_dir() for shard in ([path] if _is_dataset(path) else _shards(path))
    ]


def _sides(prefix: Path) -> list[Path]:
    """PREFIX.ja and PREFIX.en in any of their spellings, or nothing unless both exist."""
    found: dict[str, Path] = {}
    for suffix, side in SIDES.items():
        for name in (Path(f"{prefix}{suffix}{compression}") for compression in ("", *COMPRESSIONS)):
            if name.is_file():
                found.setdefault(side, name)
    return list(found.values()) if len(found) == 2 else []


def _expand(path: Path) -> list[Path]:
    if path.is_file() or is_pipe(path) or _is_dataset(path):
        return [path]
    found = _sides(path) or (_shards(path) if path.is_dir() else [])
    if not found and not path.exists():
        matches = map(Path, glob.glob(str(path)))  # noqa: PTH207
        found = [file for match in _in_natural_order(list(filter(Path.exists, matches))) for file in _expand(match)]
    if not found:
        cause = "holds no corpus files" if path.exists() else "does not exist"
        raise TaiyakuError(f"{path} {cause}, and is not the prefix of both {path}.ja and {path}.en.")
    return found


def _json_table(text: TextFile, start: str) -> Table:
    """JSON Lines if its first line is a whole value that others follow."""
    first, *rest = re.split("[\r\n]+", start.rstrip())
    return JsonLines(text) if rest and json_record(first) is not None else JsonDocument(text)


def open_tables(path: Path, encoding: str) -> list[Table]:
    """The suffix tells the format. A pipe has none, so its first bytes do."""
    suffix, text = format_suffix(path), TextFile(path, encoding)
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
    if suffix in (".json", *_JSON_LINES) or (suffix not in (".tsv", ".csv") and _JSON_START.match(start)):
        return [_json_table(text, start)]
    table = text_table(text)
    if suffix in SIDES and not isinstance(table, BarredLines):
        raise TaiyakuError(f"{path} is one side of a corpus. Name both files, or the prefix that they share.")
    return [table]


def _prefix(path: Path) -> Path:
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).with_suffix("")


def find_sources(paths: Sequence[Path], encoding: str) -> list[Source]:
    """Each path is a file, a pipe, a prefix, a folder or a pattern. The two sides of a prefix make one source."""
    files = [member for path in paths for file in _expand(path) for member in _unzipped(file)]
    sides = {(_prefix(file), SIDES[format_suffix(file)]): file for file in files if format_suffix(file) in SIDES}
    sources = []
    for file in files:
        ja, en = (sides.get((_prefix(file), side)) if format_suffix(file) in SIDES else None for side in ("ja", "en"))
        if file.is_dir():
            sources.append(Source(sorted(file.rglob("*.arrow")), [SavedDataset(TextFile(file))]))
        elif not (ja and en):
            sources.append(Source([file], open_tables(file, encoding)))
        elif file == ja:
            table = TwoFiles(TextFile(ja, encoding), TextFile(en, encoding))
            sources.append(Source([ja, en], [table]))
    return sources
