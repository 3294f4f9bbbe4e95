"""Phrase tables as numbered lists in files, which every thread or executor maps into memory."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from taiyaku.phrases.engine import ROWS, Engine, read_batches, write_part
from taiyaku.phrases.grammar import phrase_keys
from taiyaku.phrases.table import ENDINGS
from taiyaku.paraphrase.build.pivot import Lists, PivotTables

_NUMBERED = (
    "SELECT source, ja_id, en_id, en_given_ja, ja_given_en FROM ({rows}) JOIN ja_ids USING (ja) JOIN en_ids USING (en)"
)
_BY_PHRASE = "SELECT source * {size} + ja_id AS list, en_id, en_given_ja, ja_given_en FROM numbered ORDER BY 1, 2"
_BY_PIVOT = "SELECT source * {size} + en_id AS list, ja_id, ja_given_en FROM numbered ORDER BY 1, 3 DESC, 2"


def _store(folder: Path, names: list[str], batches: Iterable[Iterable[np.ndarray]]) -> None:
    with ExitStack() as stack:
        files = [stack.enter_context((folder / name).open("wb")) for name in names]
        for arrays in batches:
            for file, array in zip(files, arrays, strict=True):
                file.write(array.tobytes())


def _number(side: str, rows: str, tables: dict[str, Path], folder: Path, engine: Engine) -> int:
    """Number one side's phrases in the order of their text, as the table `SIDE_ids`, and store the text."""
    engine.query(f"SELECT DISTINCT {side} FROM ({rows}) ORDER BY 1", tables, folder / f"{side}_sorted")
    ends = [0, 0]

    def texts() -> Iterable[list[np.ndarray]]:
        yield [np.zeros(0, np.uint8), np.zeros(1, np.int64)]
        for number, batch in enumerate(read_batches(folder / f"{side}_sorted")):
            ids = np.arange(ends[0], ends[0] + len(batch), dtype=np.int32)
            write_part(pa.table({side: batch[0], f"{side}_id": ids}), folder / f"{side}_ids", number)
            encoded = batch[0].cast(pa.binary()).to_pylist()
            offsets = ends[1] + np.cumsum([0, *map(len, encoded)])
            yield [np.frombuffer(b"".join(encoded), np.uint8), offsets[1:]]
            ends[:] = ends[0] + len(batch), offsets[-1]

    _store(folder, [f"{side}.text", f"{side}.offsets"], texts())
    return ends[0]


def _store_lists(table: Path, names: list[str], lists: int) -> None:
    """From a table sorted by its first column: where each of its `lists` starts, and its other columns."""
    lengths = np.zeros(lists + 1, np.int64)

    def columns() -> Iterable[list[np.ndarray]]:
        for batch in read_batches(table):
            np.add.at(lengths, batch[0].to_numpy() + 1, 1)
            yield [column.to_numpy() for column in batch.columns[1:]]

    _store(table, names, columns())
    _store(table, ["starts"], [[lengths.cumsum()]])


@dataclass(frozen=True)
class PivotLists:
    """The files in `folder`. With `drop_relatives`, a phrase's other inflections are not its paraphrases."""

    folder: Path
    tables: int
    phrases: int
    pivots: int
    other_ending: float
    drop_relatives: bool

    @classmethod
    def write(
        cls, folder: Path, stages: list[Path], other_ending: float, drop_relatives: bool, engine: Engine
    ) -> "PivotLists":
        tables = {f"table{n}": stage / ROWS for n, stage in enumerate(stages)}
        rows = " UNION ALL ".join(
            f"SELECT CAST({n} AS BIGINT) AS source, * FROM {name}" for n, name in enumerate(tables)
        )
        phrases, pivots = (_number(side, rows, tables, folder, engine) for side in ("ja", "en"))
        engine.query(
            _NUMBERED.format(rows=rows),
            tables | {name: folder / name for name in ("ja_ids", "en_ids")},
            folder / "numbered",
        )
        for name, sql, size, columns in (
            ("by_phrase", _BY_PHRASE, phrases, ["ids", "forward", "backward"]),
            ("by_pivot", _BY_PIVOT, pivots, ["ids", "backward"]),
        ):
            engine.query(sql.format(size=size), {"numbered": folder / "numbered"}, folder / name)
            _store_lists(folder / name, columns, len(stages) * size)
        # Hashes differ from one process to the next, but are only compared with each other.
        keys = (
            [np.array([list(map(hash, phrase_keys(phrase))) for phrase in batch[0].to_pylist()], np.int64)]
            for batch in read_batches(folder / "ja_sorted")
        )
        _store(folder, ["keys"], keys)
        endings = ([batch["ending"].to_numpy()] for batch in read_batches(stages[0] / ENDINGS))
        _store(folder, ["endings"], endings if other_ending < 1 else [[np.zeros(phrases, np.int8)]])
        return cls(folder, len(stages), phrases, pivots, other_ending, drop_relatives)

    def _mapped(self, name: str, dtype: type) -> np.ndarray:
        return np.frombuffer(pa.memory_map(str(self.folder / name)).read_buffer(), dtype)

    def text(self, side: str) -> pa.Array:
        offsets, text = self._mapped(f"{side}.offsets", np.int64), self._mapped(f"{side}.text", np.uint8)
        return pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(text))

    def keys(self) -> np.ndarray:
        """`[P, 3]`, as `phrase_keys` gives them."""
        return self._mapped("keys", np.int64).reshape(-1, 3)

    def open(self) -> PivotTables:
        def lists(name: str, values: str) -> Lists:
            files = (("starts", np.int64), ("ids", np.int32), (values, np.float64))
            return Lists(*(self._mapped(f"{name}/{file}", dtype) for file, dtype in files))

        return PivotTables(
            lists("by_phrase", "forward"),
            self._mapped("by_phrase/backward", np.float64),
            lists("by_pivot", "backward"),
            self.tables,
            self.phrases,
            self.pivots,
            self._mapped("endings", np.int8),
            self.other_ending,
            self.keys()[:, : 2 * self.drop_relatives],
        )
