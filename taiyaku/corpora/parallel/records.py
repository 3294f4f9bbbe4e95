"""Sentence pairs from formats with named fields: JSON Lines, Parquet, Hugging Face data sets, BSD and TMX."""

import io
import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from taiyaku.corpora.delimited import HEAD_ROWS, Row
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.corpora.parallel.pairs import SentencePair
from taiyaku.corpora.parallel.tables import COLUMN_OPTIONS, named_columns, table_pairs
from taiyaku.corpora.text import decode_lines, open_bytes, read_lines
from taiyaku.errors import TaiyakuError

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
# These TMX elements hold the source file's formatting codes, not its text.
_TMX_CODES = {"bpt", "ept", "it", "ph", "ut"}
_UNREADABLE = object()
_DEEPEST_XML = 100
# An array is parsed whole, at several times its size in memory.
_LARGEST_JSON = 500_000_000


def _fields(record: object) -> dict[str, Any] | None:
    if not isinstance(record, dict):
        return None
    translation = record.get("translation")
    return {**record, **translation} if isinstance(translation, dict) else record


def _record_pairs(records: Iterable[object], path: Path, options: ReadOptions) -> Iterator[SentencePair]:
    """Records become a table, so that their fields are chosen as a table's columns are."""
    records = iter(records)
    head = list(islice(records, HEAD_ROWS))
    if not any(head):
        return iter(())
    keys = list(dict.fromkeys(key for record in head for key in _fields(record) or ()))
    unnamed = options.ja_column is None or options.en_column is None
    if unnamed and not named_columns(keys, options).keys() >= {"ja", "en"}:
        raise TaiyakuError(f"{path} has no fields called ja and en, only {keys}. Name them with {COLUMN_OPTIONS}.")
    numbered = {"ja": options.ja_column, "en": options.en_column}
    header = list(keys)
    for role, column in numbered.items():
        if str(column).isdecimal() and 1 <= int(str(column)) <= len(keys):
            header[int(str(column)) - 1] = role

    def rows() -> Iterator[Row]:
        yield 0, header
        for number, record in enumerate(chain(head, records), 1):
            if (fields := _fields(record)) is None:
                yield number, ["not a record"]
            else:
                yield number, ["" if fields.get(key) is None else str(fields[key]) for key in keys]

    return table_pairs(rows(), path, options)


def _json_record(line: str) -> object:
    try:
        record = json.loads(line) if line.strip() else {}
        if "\\ud" in line.lower():
            # Half a surrogate pair is valid JSON, but no tokeniser takes it.
            json.dumps(record, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        return _UNREADABLE
    return record


def jsonl_pairs(path: Path, options: ReadOptions) -> Iterator[SentencePair]:
    return _record_pairs(map(_json_record, read_lines(path, options.encoding)), path, options)


def json_pairs(path: Path, options: ReadOptions) -> Iterator[SentencePair]:
    """A JSON array of BSD dialogues or of records. A `.json` file that is not an array is JSON Lines."""
    with open_bytes(path) as file:
        if file.read(64).translate(None, b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"{"):
            return jsonl_pairs(path, options)
    with open_bytes(path) as file:
        data = file.read(_LARGEST_JSON + 1)
        if len(data) > _LARGEST_JSON:
            raise TaiyakuError(f"{path} is a JSON array of over {_LARGEST_JSON // 10**6} MB. Save it as JSON Lines.")
        lines = decode_lines(io.BytesIO(data), path, options.encoding, max_characters=_LARGEST_JSON)
        try:
            items = json.loads("\n".join(lines))
        except (ValueError, RecursionError) as error:
            raise TaiyakuError(f"{path} is not valid JSON: {error}.") from None

    def records() -> Iterator[object]:
        for item in items if isinstance(items, list) else ():
            if isinstance(item, dict) and isinstance(item.get("conversation"), list):
                for turn in item["conversation"]:
                    yield {"document": item.get("id"), **turn} if isinstance(turn, dict) else turn
            else:
                yield item

    return _record_pairs(records(), path, options)


def parquet_pairs(path: Path, options: ReadOptions) -> Iterator[SentencePair]:
    import pyarrow.parquet as pq

    try:
        batches = pq.ParquetFile(path).iter_batches(4096)
        yield from _record_pairs((row for batch in batches for row in batch.to_pylist()), path, options)
    except (ValueError, OSError) as error:
        raise TaiyakuError(f"{path} is not a whole Parquet file ({error}). Copy it again.") from None


def dataset_pairs(path: Path, options: ReadOptions) -> Iterator[SentencePair]:
    """A data set saved by `datasets`. Of several splits, the user must name one."""
    import datasets

    dataset = datasets.load_from_disk(str(path))
    if isinstance(dataset, datasets.DatasetDict):
        if len(dataset) > 1:
            raise TaiyakuError(f"{path} has the splits {list(dataset)}. Name one: {path / next(iter(dataset))}")
        (dataset,) = dataset.values()
    batches = dataset.with_format("arrow").iter(4096)
    return _record_pairs((row for batch in batches for row in batch.to_pylist()), path, options)


def _segment_text(element: ElementTree.Element) -> str:
    for inner in list(element.iter()):
        if inner.tag.rpartition("}")[2] in _TMX_CODES:
            tail = inner.tail
            inner.clear()
            inner.tail = tail
    return "".join(element.itertext()).strip(" \t\r\n")


def tmx_pairs(path: Path, _: ReadOptions) -> Iterator[SentencePair]:
    """One pair for each translation unit. XML names its own encoding."""
    number = 0
    parents: list[ElementTree.Element] = []
    with open_bytes(path) as file:
        try:
            for event, element in ElementTree.iterparse(file, events=("start", "end")):
                if event == "start":
                    parents.append(element)
                    if len(parents) > _DEEPEST_XML:
                        raise TaiyakuError(f"{path} nests elements more than {_DEEPEST_XML} deep. Is it TMX?")
                    continue
                parents.pop()
                if element.tag.rpartition("}")[2] != "tu" or not parents:
                    continue
                sides = {
                    (variant.get(_XML_LANG) or variant.get("lang", ""))[:2].lower(): _segment_text(segment)
                    for variant in element.iterfind("{*}tuv")
                    for segment in variant.iterfind("{*}seg")
                }
                number += 1
                yield SentencePair.of(number, sides.get("ja") or sides.get("jp", ""), sides.get("en", ""))
                parents[-1].remove(element)
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            raise TaiyakuError(f"{path} is not well-formed XML in UTF-8 or UTF-16: {error}.") from None
