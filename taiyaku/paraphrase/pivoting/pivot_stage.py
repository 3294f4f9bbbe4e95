"""The last stage of the paper's recipes: the pivot as tasks, and their parts joined into the
dictionary's entries.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from taiyaku.language.sounds import sound_of
from taiyaku.paraphrase.dictionary.entries import PLAIN_SCHEMA, write_entries
from taiyaku.paraphrase.pivoting.pivot import Scratch, best_paraphrases, count_paraphrases
from taiyaku.paraphrase.pivoting.pivot_lists import PivotLists, store_arrays, write_pivot_lists
from taiyaku.phrases.engine import ROWS, Counts, Engine, count_rows, parts, read_batches, write_part
from taiyaku.storage.atomic import remove


@dataclass(frozen=True)
class _Pivoting:
    lists: PivotLists
    top: int

    def __call__(self, number: int) -> None:
        lists = self.lists
        data = lists.open()
        phrases = lists.text("ja")
        sounds = lists.mapped("sounds", np.int64)
        pairs, scores, shown = best_paraphrases(
            data, *lists.phrases_of(number), self.top, Scratch.of(data)
        )
        variants = sounds[pairs[:, 0]] == sounds[pairs[:, 1]]
        columns = [
            phrases.take(pairs[:, 0]),
            phrases.take(pairs[:, 1]),
            scores,
            lists.pivot_texts(shown),
            variants,
        ]
        write_part(
            pa.table(columns, names=PLAIN_SCHEMA.names).cast(PLAIN_SCHEMA),
            lists.folder / "entries",
            number,
        )


@dataclass(frozen=True)
class _Counting:
    lists: PivotLists

    def __call__(self, number: int) -> int:
        data = self.lists.open()
        return count_paraphrases(data, *self.lists.phrases_of(number), Scratch.of(data))


def _lists(scratch: Path, tables: list[Path], engine: Engine) -> PivotLists | None:
    scratch.mkdir()
    return (
        write_pivot_lists(scratch, tables, engine)
        if any(count_rows(table / ROWS) for table in tables)
        else None
    )


def write_paraphrases(folder: Path, tables: list[Path], top: int, engine: Engine) -> Counts:
    scratch = folder / "lists"
    if lists := _lists(scratch, tables, engine):
        # Hashes differ from one process to the next, but are only compared with each other.
        phrases = (batch[0].to_pylist() for batch in read_batches(scratch / "ja_sorted"))
        store_arrays(
            scratch,
            ["sounds"],
            ([np.array([hash(sound_of(p)) for p in own], np.int64)] for own in phrases),
        )
        engine.map("Pivoting", _Pivoting(lists, top), lists.tasks)
    counts = write_entries(
        folder, PLAIN_SCHEMA, (part.read() for part in parts(scratch / "entries"))
    )
    remove(scratch)
    return dict(counts)


def count_all_pairs(folder: Path, tables: list[Path], engine: Engine) -> Counts:
    """The size that the dictionary would have without a top k, which is what the paper's Table 2
    gives.
    """
    lists = _lists(folder / "lists", tables, engine)
    total = sum(engine.map("Pivoting", _Counting(lists), lists.tasks)) if lists else 0
    remove(folder / "lists")
    return {"pairs": total}
