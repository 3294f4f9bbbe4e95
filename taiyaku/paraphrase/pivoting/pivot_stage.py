"""The last stage of the paper's recipes: the pivot as tasks, whose parts become the entries."""

from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from taiyaku.language.sounds import sound_of
from taiyaku.paraphrase.dictionary.entries import PLAIN_SCHEMA, write_entries
from taiyaku.paraphrase.pivoting.pivot import best_pairs, count_pairs, paraphrase_probabilities
from taiyaku.paraphrase.pivoting.pivot_lists import PivotLists, mapped, store, write_pivot_lists
from taiyaku.phrases.engine import Counts, Engine, Queries, parts, write_part
from taiyaku.storage.atomic import remove


def _lists(work: Path, stages: list[Path], engine: Engine) -> PivotLists:
    tables = {f"table{n}": stage for n, stage in enumerate(stages)}
    write_pivot_lists(work, Queries(engine, work / "tables", **tables), *tables)
    return PivotLists(work)


def _pivot(work: Path, top: int, number: int) -> None:
    lists = PivotLists(work)
    phrases = lists.phrases_of(number)
    pairs = best_pairs(lists.data, phrases, np.full_like(phrases, top))
    scores = paraphrase_probabilities(lists.data, pairs)
    is_variant = np.equal(*mapped(work)["sounds"][pairs.T])
    columns = [*map(lists.ja.take, pairs.T), scores, lists.main_pivots(pairs), is_variant]
    write_part(pa.table(columns, PLAIN_SCHEMA.names), work / "entries", number)


def write_paraphrases(folder: Path, tables: list[Path], top: int, engine: Engine) -> Counts:
    work = folder / "work"
    lists = _lists(work, tables, engine)
    # Hashes differ from one process to the next, but are only compared with each other.
    store(work, sounds=np.fromiter((hash(sound_of(text.as_py())) for text in lists.ja), np.int64))
    engine.map("Pivoting", partial(_pivot, work, top), lists.tasks)
    del lists  # Windows cannot remove a file that is mapped.
    counts = write_entries(folder, PLAIN_SCHEMA, (part.read() for part in parts(work / "entries")))
    remove(work)
    return counts


def _count(work: Path, number: int) -> int:
    lists = PivotLists(work)
    return count_pairs(lists.data, lists.phrases_of(number))


def count_all_pairs(folder: Path, tables: list[Path], engine: Engine) -> Counts:
    """The size that the dictionary would have without a top k, as in the paper's Table 2."""
    work = folder / "work"
    total = sum(engine.map("Pivoting", partial(_count, work), _lists(work, tables, engine).tasks))
    remove(work)
    return {"pairs": total}
