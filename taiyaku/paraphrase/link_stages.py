"""The links of each sentence pair as Parquet: from a file, the statistical aligner or the neural one."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from taiyaku.alignment.statistical.checkpoint import Checkpoint
from taiyaku.alignment.statistical.model import StatisticalAligner
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.indexed import LINK_BITS, Ragged
from taiyaku.corpora.parallel.labelled import check_link_range
from taiyaku.corpora.parallel.links import read_links
from taiyaku.paraphrase.sentences import (
    ROWS_IN_A_BATCH,
    SENTENCES_FILE,
    from_arrow,
    read_column,
    read_side,
    read_words,
)
from taiyaku.paraphrase.stages import Counts, Stage
from taiyaku.progress import progress
from taiyaku.storage.atomic import remove
from taiyaku.storage.fingerprint import fingerprint
from taiyaku.storage.parts import folder_for
from taiyaku.workers import blocks_of

_LINKS_FILE = "links.parquet"
_SCHEMA = pa.schema({"links": pa.list_(pa.int32())})


def _write(folder: Path, lines: Iterable[list[int]]) -> Counts:
    total = 0
    with pq.ParquetWriter(folder / _LINKS_FILE, _SCHEMA, compression="zstd") as writer:
        for rows in blocks_of(lines, ROWS_IN_A_BATCH):
            writer.write_table(pa.table([rows], schema=_SCHEMA))
            total += sum(map(len, rows))
    return {"links": total}


def read_stage_links(stage: Path, batches: slice) -> Ragged:
    """The packed links of these batches of sentences."""
    return Ragged.joined(list(map(from_arrow, read_column(stage / _LINKS_FILE, "links", batches))))


def import_links(folder: Path, path: Path, sentences: Stage) -> Counts:
    """Any tool's Pharaoh file, whose links must lie within their sentences."""

    def sizes(column: str) -> Iterator[int]:
        return chain.from_iterable(part.to_pylist() for part in read_column(sentences.folder / SENTENCES_FILE, column))

    def lines() -> Iterator[list[int]]:
        pairs = zip(sizes("ja_size"), sizes("en_size"), read_links(path), strict=False)
        for number, (ja, en, links) in enumerate(progress("Reading links", "lines", pairs), 1):
            if ja:
                check_link_range(links, (ja, en), path, number)
            yield [i << LINK_BITS | j for i, j in sorted(links.possible)] if ja else []

    return _write(folder, lines())


def statistical_links(folder: Path, sentences: Stage, model: str, symmetrization: str, threads: int) -> Counts:
    work = folder.parent / ".statistical-parts"
    checkpoint = Checkpoint(folder_for(work, fingerprint(sentences.key, model)))
    ja, en = (Ragged.joined(list(read_side(sentences.folder, language))) for language in ("ja", "en"))
    ja_words, en_words = (read_words(sentences.folder, language) for language in ("ja", "en"))
    aligner = StatisticalAligner.train(model, ja, en, ja_words, en_words, threads, checkpoint)
    lines = chain.from_iterable(links.lists() for links in aligner.align(ja, en, symmetrization, threads))
    counts = _write(folder, lines)
    remove(work)
    return counts


def neural_links(folder: Path, corpus: ParallelCorpus, sentences: Stage, settings: Any) -> Counts:
    """This takes hours on a CPU, so finished blocks are kept beside the stage until all are done."""
    from taiyaku.alignment.bulk import align_in_parts

    work = folder.parent / ".neural-parts"
    align_in_parts(corpus, settings, work, fingerprint(corpus.fingerprint, settings.identity), work / "links")
    counts = import_links(folder, work / "links", sentences)
    remove(work)
    return counts
