"""The last stage: the pivot as tasks, and their parts joined into the dictionary's entries."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pyarrow as pa

from taiyaku.corpora.parallel.indexed import Ragged
from taiyaku.paraphrase.dictionary.entries import ENTRIES_FILE
from taiyaku.paraphrase.dictionary.entries import ENTRY_SCHEMA
from taiyaku.paraphrase.dictionary.entries import write_entries
from taiyaku.phrases.engine import ROWS, Engine, Result, count_rows, parts, write_part
from taiyaku.paraphrase.build.pivot import Scratch, best_paraphrases, count_paraphrases
from taiyaku.paraphrase.build.pivot_lists import PivotLists
from taiyaku.phrases.engine import Counts
from taiyaku.storage.atomic import remove

_PHRASES_IN_A_TASK = 8192


def _phrases_of(lists: PivotLists, number: int) -> tuple[int, int]:
    return number * _PHRASES_IN_A_TASK, min((number + 1) * _PHRASES_IN_A_TASK, lists.phrases)


def _write_best(lists: PivotLists, number: int, top: int) -> None:
    data, phrases, sounds = lists.open(), lists.text("ja"), lists.keys()[:, 2]
    pairs, scores, shown = best_paraphrases(data, *_phrases_of(lists, number), top, Scratch.of(data))
    behind = Ragged.with_lengths(shown[shown >= 0], (shown >= 0).sum(1))
    pivots = pa.LargeListArray.from_arrays(behind.offsets, lists.text("en").take(behind.values))
    variants = sounds[pairs[:, 0]] == sounds[pairs[:, 1]]
    columns = [phrases.take(pairs[:, 0]), phrases.take(pairs[:, 1]), scores, pivots, variants]
    write_part(pa.table(columns, names=ENTRY_SCHEMA.names).cast(ENTRY_SCHEMA), lists.folder / "entries", number)


def _count(lists: PivotLists, number: int) -> int:
    data = lists.open()
    return count_paraphrases(data, *_phrases_of(lists, number), Scratch.of(data))


def _over_phrases(
    task: Callable[[PivotLists, int], Result],
    scratch: Path,
    tables: list[Path],
    other_ending: float,
    drop_relatives: bool,
    engine: Engine,
) -> list[Result]:
    scratch.mkdir()
    if not any(count_rows(table / ROWS) for table in tables):
        return []
    lists = PivotLists.write(scratch, tables, other_ending, drop_relatives, engine)
    return engine.map("Pivoting", partial(task, lists), -(-lists.phrases // _PHRASES_IN_A_TASK))


def write_paraphrases(
    folder: Path, tables: list[Path], top: int, other_ending: float, drop_relatives: bool, engine: Engine
) -> Counts:
    _over_phrases(partial(_write_best, top=top), folder / "lists", tables, other_ending, drop_relatives, engine)
    written = (part.read().cast(ENTRY_SCHEMA) for part in parts(folder / "lists/entries"))
    counts = write_entries(folder / ENTRIES_FILE, written)
    remove(folder / "lists")
    return dict(counts)


def count_all_pairs(
    folder: Path, tables: list[Path], other_ending: float, drop_relatives: bool, engine: Engine
) -> Counts:
    """The size that the dictionary would have without a top k, which is what the paper's Table 2 gives."""
    counts = _over_phrases(_count, folder / "lists", tables, other_ending, drop_relatives, engine)
    remove(folder / "lists")
    return {"pairs": sum(counts)}
