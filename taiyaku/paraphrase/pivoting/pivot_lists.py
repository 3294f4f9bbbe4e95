"""Phrase tables as numbered lists in files, which every thread or executor maps into memory."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from taiyaku.paraphrase.pivoting.pivot import PivotTables, shared_entries
from taiyaku.phrases.arrays import running_totals
from taiyaku.phrases.engine import Queries, parts, read_batches, write_part

_PHRASES_IN_A_TASK = 8192
_PIVOTS_SHOWN = 3
_NUMBERED = """
SELECT source, ja_id, CAST(source * {pivots} + en_id AS INT) AS pivot_id, en_given_ja, ja_given_en
FROM ({rows}) JOIN ja_ids USING (ja) JOIN en_ids USING (en)
"""
_BY_PHRASE = """
SELECT ja_id, pivot_id AS pivots, CAST(source AS TINYINT) AS tables, en_given_ja AS forward,
       ja_given_en AS backward
FROM numbered ORDER BY 1, 2
"""
_BY_PIVOT = """
SELECT pivot_id, ja_id AS ranked, ja_given_en AS ranked_backward FROM numbered ORDER BY 1, 3 DESC, 2
"""


def store(folder: Path, **arrays: np.ndarray) -> None:
    """Append each array to the file of its name, whose suffix is its type."""
    folder.mkdir(exist_ok=True)
    for name, array in arrays.items():
        with (folder / f"{name}.{array.dtype}").open("ab") as file:
            file.write(array.tobytes())


def mapped(folder: Path) -> dict[str, np.ndarray]:
    """The arrays that `store` left in a folder."""
    return {
        path.stem: np.frombuffer(pa.memory_map(str(path)).read_buffer(), path.suffix[1:])
        for path in folder.glob("[!.]*.*")
    }


def _batches(table: Path) -> Iterator[pa.Table]:
    """The first is empty, so that even a table without rows shows its columns."""
    yield next(parts(table)).schema_arrow.empty_table()
    yield from read_batches(table)


def store_lists(folder: Path, table: Path, count: int, starts: str = "starts") -> None:
    """A table that is sorted by its first column, as `count` lists in its other columns."""
    lengths = np.zeros(count, np.int64)
    for batch in _batches(table):
        np.add.at(lengths, batch[0].to_numpy(), 1)
        store(folder, **{name: batch[name].to_numpy() for name in batch.column_names[1:]})
    store(folder, **{starts: running_totals(lengths)})


def _number(folder: Path, side: str, rows: str, queries: Queries) -> int:
    """Number one side's phrases in the order of their text, as the table `SIDE_ids`."""
    texts = queries.run(f"{side}_sorted", f"SELECT DISTINCT {side} FROM ({rows}) ORDER BY 1")
    count = size = 0
    store(folder / side, offsets=np.zeros(1, np.int64))
    for number, batch in enumerate(_batches(texts)):
        ids = np.arange(count, count + len(batch), dtype=np.int32)
        # A new table, since Spark would believe the metadata that it left in the batch.
        numbered = pa.table({side: batch[0], f"{side}_id": ids})
        write_part(numbered, queries.table(f"{side}_ids"), number)
        encoded = batch[0].cast(pa.binary()).to_pylist()
        text = np.frombuffer(b"".join(encoded), np.uint8)
        store(folder / side, text=text, offsets=np.cumsum([size, *map(len, encoded)])[1:])
        count += len(batch)
        size += len(text)
    return count


def write_pivot_lists(folder: Path, queries: Queries, *tables: str) -> int:
    """Store the phrase `tables` that `queries` has, and give their number of phrases."""
    rows = " UNION ALL ".join(
        f"SELECT {n} AS source, * FROM {name}" for n, name in enumerate(tables)
    )
    phrases = _number(folder, "ja", rows, queries)
    pivots = _number(folder, "en", rows, queries)
    queries.run("numbered", _NUMBERED.format(rows=rows, pivots=pivots))
    lists = folder / "lists"
    store_lists(lists, queries.run("by_phrase", _BY_PHRASE), phrases)
    store_lists(lists, queries.run("by_pivot", _BY_PIVOT), len(tables) * pivots, "rank_starts")
    return phrases


def ranks(keys: np.ndarray) -> np.ndarray:
    """Each of the sorted `keys`' place among those that equal it."""
    return np.arange(len(keys)) - np.searchsorted(keys, keys)


def _texts(folder: Path) -> pa.Array:
    arrays = mapped(folder)
    buffers = pa.py_buffer(arrays["offsets"]), pa.py_buffer(arrays["text"])
    return pa.LargeStringArray.from_buffers(len(arrays["offsets"]) - 1, *buffers)


class PivotLists:
    """What `write_pivot_lists` left in a folder, for one thread."""

    def __init__(self, folder: Path) -> None:
        self.ja = _texts(folder / "ja")
        self.en = _texts(folder / "en")
        self.tasks = -(-len(self.ja) // _PHRASES_IN_A_TASK)
        lists = mapped(folder / "lists")
        tables = len(lists["rank_starts"][1:]) // max(len(self.en), 1)
        sums = np.zeros((tables, len(self.ja)))
        self.data = PivotTables(**lists, sums=sums, is_seen=np.zeros(len(self.ja), bool))

    def phrases_of(self, task: int) -> np.ndarray:
        first = task * _PHRASES_IN_A_TASK
        return np.arange(first, min(first + _PHRASES_IN_A_TASK, len(self.ja)))

    def main_pivots(self, pairs: np.ndarray) -> pa.Array:
        """For each pair, the pivots whose shares of its score in the tables add up to the most."""
        data = self.data
        row, a, b = shared_entries(pairs, data.starts, data.pivots).T
        terms = data.forward[a] * data.backward[b]
        score = row * len(data.sums) + data.tables[a]
        shares = terms / np.bincount(score, terms)[score]
        english = data.pivots[a] % len(self.en)
        _, first, same = np.unique(row << 32 | english, return_index=True, return_inverse=True)
        best = first[np.lexsort([first, -np.bincount(same, shares), row[first]])]
        best = best[ranks(row[best]) < _PIVOTS_SHOWN]
        offsets = running_totals(np.bincount(row[best]))
        return pa.LargeListArray.from_arrays(offsets, self.en.take(english[best]))
