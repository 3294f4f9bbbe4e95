"""Phrase tables as numbered lists in files, which every thread or executor maps into memory."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike

from taiyaku.corpora.parallel.indexed import Ragged
from taiyaku.paraphrase.pivoting.pivot import Lists, PivotTables
from taiyaku.phrases.engine import ROWS, Engine, read_batches, write_part

_PHRASES_IN_A_TASK = 8192
_NUMBERED = "SELECT source, ja_id, en_id, en_given_ja, ja_given_en FROM ({rows}) JOIN ja_ids USING (ja) JOIN en_ids USING (en)"
_BY_PHRASE = "SELECT source * {size} + ja_id AS list, en_id, en_given_ja, ja_given_en FROM numbered ORDER BY 1, 2"
_BY_PIVOT = (
    "SELECT source * {size} + en_id AS list, ja_id, ja_given_en FROM numbered ORDER BY 1, 3 DESC, 2"
)


def store_arrays(folder: Path, names: list[str], batches: Iterable[Iterable[np.ndarray]]) -> None:
    with ExitStack() as stack:
        files = [stack.enter_context((folder / name).open("wb")) for name in names]
        for arrays in batches:
            for file, array in zip(files, arrays, strict=True):
                file.write(array.tobytes())


def _number(side: str, rows: str, tables: dict[str, Path], folder: Path, engine: Engine) -> int:
    """Number one side's phrases in the order of their text, as the table `SIDE_ids`, and store the
    text.
    """
    engine.query(
        f"SELECT DISTINCT {side} FROM ({rows}) ORDER BY 1", tables, folder / f"{side}_sorted"
    )
    ends = [0, 0]

    def texts() -> Iterable[list[np.ndarray]]:
        yield [np.zeros(0, np.uint8), np.zeros(1, np.int64)]
        for number, batch in enumerate(read_batches(folder / f"{side}_sorted")):
            ids = np.arange(ends[0], ends[0] + len(batch), dtype=np.int32)
            write_part(
                pa.table({side: batch[0], f"{side}_id": ids}), folder / f"{side}_ids", number
            )
            encoded = batch[0].cast(pa.binary()).to_pylist()
            offsets = ends[1] + np.cumsum([0, *map(len, encoded)])
            yield [np.frombuffer(b"".join(encoded), np.uint8), offsets[1:]]
            ends[:] = ends[0] + len(batch), offsets[-1]

    store_arrays(folder, [f"{side}.text", f"{side}.offsets"], texts())
    return ends[0]


def store_lists(table: Path, names: list[str], lists: int) -> None:
    """From a table sorted by its first column: where each of its `lists` starts, and its other
    columns.
    """
    lengths = np.zeros(lists + 1, np.int64)

    def columns() -> Iterable[list[np.ndarray]]:
        for batch in read_batches(table):
            np.add.at(lengths, batch[0].to_numpy() + 1, 1)
            yield [column.to_numpy() for column in batch.columns[1:]]

    store_arrays(table, names, columns())
    store_arrays(table, ["starts"], [[lengths.cumsum()]])


def write_pivot_lists(folder: Path, stages: list[Path], engine: Engine) -> "PivotLists":
    """From the stages of one or more phrase tables, of which at least one has a row."""
    tables = {f"table{n}": stage / ROWS for n, stage in enumerate(stages)}
    rows = " UNION ALL ".join(
        f"SELECT CAST({n} AS BIGINT) AS source, * FROM {name}" for n, name in enumerate(tables)
    )
    phrases, pivots = (_number(side, rows, tables, folder, engine) for side in ("ja", "en"))
    numbers = {name: folder / name for name in ("ja_ids", "en_ids")}
    engine.query(_NUMBERED.format(rows=rows), tables | numbers, folder / "numbered")
    for name, sql, size, columns in (
        ("by_phrase", _BY_PHRASE, phrases, ["ids", "forward", "backward"]),
        ("by_pivot", _BY_PIVOT, pivots, ["ids", "backward"]),
    ):
        engine.query(sql.format(size=size), {"numbered": folder / "numbered"}, folder / name)
        store_lists(folder / name, columns, len(stages) * size)
    return PivotLists(folder, len(stages), phrases, pivots)


@dataclass(frozen=True)
class PivotLists:
    """The files in `folder`, and how many tables, phrases and pivots they hold."""

    folder: Path
    tables: int
    phrases: int
    pivots: int

    @property
    def tasks(self) -> int:
        return -(-self.phrases // _PHRASES_IN_A_TASK)

    def phrases_of(self, task: int) -> tuple[int, int]:
        return task * _PHRASES_IN_A_TASK, min((task + 1) * _PHRASES_IN_A_TASK, self.phrases)

    def mapped(self, name: str, dtype: DTypeLike) -> np.ndarray:
        return np.frombuffer(pa.memory_map(str(self.folder / name)).read_buffer(), dtype)

    def text(self, side: str) -> pa.Array:
        offsets = self.mapped(f"{side}.offsets", np.int64)
        text = self.mapped(f"{side}.text", np.uint8)
        return pa.LargeStringArray.from_buffers(
            len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(text)
        )

    def open(self) -> PivotTables:
        def lists(name: str, values: str) -> Lists:
            files = (("starts", np.int64), ("ids", np.int32), (values, np.float64))
            return Lists(*(self.mapped(f"{name}/{file}", dtype) for file, dtype in files))

        backward = self.mapped("by_phrase/backward", np.float64)
        sizes = (self.tables, self.phrases, self.pivots)
        return PivotTables(
            lists("by_phrase", "forward"), backward, lists("by_pivot", "backward"), *sizes
        )

    def pivot_texts(self, shown: np.ndarray, skip: int = 0) -> pa.Array:
        """Lists of text from numbers `[R, 3]`, of which -1 is none.

        The first `skip` letters of each are left out.
        """
        numbers = Ragged.with_lengths(shown[shown >= 0], (shown >= 0).sum(1))
        texts = pc.utf8_slice_codeunits(self.text("en").take(numbers.values), skip)
        return pa.LargeListArray.from_arrays(numbers.offsets, texts)
