"""The links of each sentence pair as Parquet, row for row beside the sentences."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from taiyaku.corpora.parallel.indexed import LINK_BITS, LINK_MASK, Ragged
from taiyaku.corpora.parallel.labelled import check_link_range
from taiyaku.corpora.parallel.links import read_links
from taiyaku.errors import TaiyakuError
from taiyaku.phrases.engine import Counts
from taiyaku.phrases.sentences import (
    ROWS_IN_A_BATCH,
    SENTENCES_FILE,
    from_arrow,
    read_column,
    to_arrow,
)
from taiyaku.progress import progress
from taiyaku.workers import blocks_of

_LINKS_FILE = "links.parquet"
_SCHEMA = pa.schema({"links": pa.list_(pa.int32())})


def write_links(folder: Path, batches: Iterable[Ragged]) -> Counts:
    """Each batch is of `ROWS_IN_A_BATCH` pairs."""
    total = 0
    with pq.ParquetWriter(folder / _LINKS_FILE, _SCHEMA, compression="zstd") as writer:
        for links in batches:
            writer.write_table(pa.table([to_arrow(links)], schema=_SCHEMA))
            total += len(links.values)
    return {"links": total}


def read_stage_links(stage: Path, batches: slice) -> Ragged:
    """The packed links of these batches of sentences."""
    return Ragged.joined(list(map(from_arrow, read_column(stage / _LINKS_FILE, "links", batches))))


def link_places(ja: Ragged, en: Ragged, links: Ragged) -> tuple[np.ndarray, np.ndarray]:
    """Each link's two words, as places in the batch. A pair that was dropped has none."""
    links = links.emptied(ja.lengths == 0)
    ja_start, en_start = (np.repeat(side.offsets[:-1], links.lengths) for side in (ja, en))
    return ja_start + (links.values >> LINK_BITS), en_start + (links.values & LINK_MASK)


def import_links(folder: Path, path: Path, sentences: Path) -> Counts:
    """Any tool's Pharaoh file, whose links must lie within their sentences."""

    def lines() -> Iterator[list[int]]:
        stored = pq.ParquetFile(sentences / SENTENCES_FILE)
        batches = stored.iter_batches(columns=["ja_size", "en_size"], use_threads=False)
        sizes = chain.from_iterable(np.column_stack(batch.columns).tolist() for batch in batches)
        pairs = progress("Reading links", "lines", zip(sizes, read_links(path), strict=False))
        for number, ((ja, en), links) in enumerate(pairs, 1):
            if not ja:
                yield []
                continue
            if links.words and tuple(map(len, links.words)) != (ja, en):
                raise TaiyakuError(
                    f"{path}, line {number}: its words are not those of the corpus. Build with the "
                    "--tokenizer and --tokenized options that the links were made with."
                )
            check_link_range(links, (ja, en), path, number)
            yield [i << LINK_BITS | j for i, j in sorted(links.possible)]

    return write_links(folder, map(Ragged.of, blocks_of(lines(), ROWS_IN_A_BATCH)))
