"""The last stage: phrase tables as memory-mapped lists, and the pivot over them on threads."""

import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeVar

import duckdb
import numpy as np
import pyarrow as pa

from taiyaku.corpora.indexed import Ragged
from taiyaku.paraphrase.dictionary import ENTRIES_FILE, ENTRY_SCHEMA, write_entries
from taiyaku.paraphrase.phrase_table import TABLE_FILE
from taiyaku.paraphrase.pivot import Lists, PivotTables, Scratch, best_paraphrases, count_paraphrases
from taiyaku.paraphrase.stages import Counts, Workspace, scan
from taiyaku.progress import progress
from taiyaku.workers import blocks_of

Result = TypeVar("Result")
_PHRASES_IN_A_TASK = 1024
_ROWS_IN_A_BATCH = 262_144


def _mapped(database: duckdb.DuckDBPyConnection, query: str, lists: int, folder: Path) -> list[np.ndarray]:
    """A query sorted by its first column: where each of its `lists` starts, then its other columns."""
    folder.mkdir()
    reader, lengths = database.sql(query).to_arrow_reader(_ROWS_IN_A_BATCH), np.zeros(lists, np.int64)
    fields = list(reader.schema)[1:]
    with ExitStack() as stack:
        files = [stack.enter_context((folder / field.name).open("wb")) for field in fields]
        for batch in reader:
            np.add.at(lengths, batch.column(0).to_numpy(), 1)
            for file, column in zip(files, batch.columns[1:], strict=True):
                column.to_numpy().tofile(file)
        for file in files:
            file.write(bytes(8))  # An empty file cannot be mapped.
    columns = [np.asarray(np.memmap(folder / field.name, field.type.to_pandas_dtype(), "r")) for field in fields]
    return [np.concatenate([[0], np.cumsum(lengths)]), *columns]


@contextmanager
def _pivot_tables(tables: list[Path], workspace: Workspace) -> Iterator[tuple[PivotTables, pa.Array, pa.Array]]:
    """The tables, and the text of each phrase and pivot. Phrases are numbered in the order of their text."""
    rows = " UNION ALL ".join(
        f"SELECT {n} AS source, * FROM {scan(table / TABLE_FILE)}" for n, table in enumerate(tables)
    )
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=workspace.folder) as scratch:
        with workspace.database() as database:
            texts = []
            for side in ("ja", "en"):
                database.execute(
                    f"CREATE TABLE {side}_ids AS SELECT {side}, (row_number() OVER (ORDER BY {side}) - 1)::INTEGER "
                    f"AS {side}_id FROM (SELECT DISTINCT {side} FROM ({rows}))"
                )
                column = database.sql(f"SELECT {side} FROM {side}_ids ORDER BY {side}_id").to_arrow_table()[0]
                texts.append(column.cast(pa.large_string()).combine_chunks())
            database.execute(
                "CREATE TABLE numbered AS SELECT source::BIGINT AS source, ja_id, en_id, en_given_ja, ja_given_en "
                f"FROM ({rows}) JOIN ja_ids USING (ja) JOIN en_ids USING (en); DROP TABLE ja_ids; DROP TABLE en_ids"
            )
            phrases, pivots = map(len, texts)
            by_ja = f"SELECT source * {phrases} + ja_id, en_id, en_given_ja, ja_given_en FROM numbered ORDER BY 1, 2"
            by_en = f"SELECT source * {pivots} + en_id, ja_id, ja_given_en FROM numbered ORDER BY 1, 3 DESC, 2"
            *forward, backward = _mapped(database, by_ja, len(tables) * phrases, Path(scratch, "ja"))
            ranked = _mapped(database, by_en, len(tables) * pivots, Path(scratch, "en"))
        yield (
            PivotTables(Lists(*forward), backward, Lists(*ranked), len(tables), phrases, pivots),
            texts[0],
            texts[1],
        )


def _over_phrases(data: PivotTables, work: Callable[[int, int, Scratch], Result], threads: int) -> Iterator[Result]:
    scratches = [Scratch.of(data) for _ in range(threads)]
    with ThreadPoolExecutor(threads) as pool, progress("Pivoting", "phrases", total=data.phrase_count) as bar:
        for firsts in blocks_of(range(0, data.phrase_count, _PHRASES_IN_A_TASK), threads):
            lasts = [min(first + _PHRASES_IN_A_TASK, data.phrase_count) for first in firsts]
            yield from pool.map(work, firsts, lasts, scratches)
            bar.update(lasts[-1] - firsts[0])


def write_paraphrases(folder: Path, tables: list[Path], top: int, workspace: Workspace) -> Counts:
    with _pivot_tables(tables, workspace) as (data, phrases, pivots):

        def entries(first: int, last: int, scratch: Scratch) -> pa.Table:
            pairs, scores, shown = best_paraphrases(data, first, last, top, scratch)
            behind = Ragged.with_lengths(shown[shown >= 0], (shown >= 0).sum(1))
            lists = pa.LargeListArray.from_arrays(behind.offsets, pivots.take(behind.values))
            columns = [phrases.take(pairs[:, 0]), phrases.take(pairs[:, 1]), scores, lists]
            return pa.table(columns, names=ENTRY_SCHEMA.names).cast(ENTRY_SCHEMA)

        return dict(write_entries(folder / ENTRIES_FILE, _over_phrases(data, entries, workspace.threads)))


def count_all_pairs(tables: list[Path], workspace: Workspace) -> Counts:
    """The size that the dictionary would have without a top k, which is what the paper's Table 2 gives."""
    with _pivot_tables(tables, workspace) as (data, _, _):
        counts = _over_phrases(data, lambda *task: count_paraphrases(data, *task), workspace.threads)
        return {"pairs": sum(counts)}
