"""Steps 2 to 4 as stages: word2phrase's phrases, the extracted pairs, and their relative frequencies."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from taiyaku.corpora.text import compose_kana
from taiyaku.paraphrase.extraction import PAIR_SCHEMA, Language, extract
from taiyaku.paraphrase.filters import PhraseSet, word_class
from taiyaku.paraphrase.link_stages import LINKS_FILE
from taiyaku.paraphrase.sentences import SENTENCES_FILE, from_arrow, read_column, read_side, read_words
from taiyaku.paraphrase.stages import Counts, Workspace, literal, scan
from taiyaku.paraphrase.word2phrase import find_phrases
from taiyaku.progress import progress
from taiyaku.workers import blocks_of

PAIRS_FILE, TABLE_FILE = "pairs.parquet", "table.parquet"

_TABLE = """
WITH counted AS MATERIALIZED (SELECT ja, en, sum(count)::BIGINT AS count FROM {pairs} GROUP BY ja, en),
     by_ja AS (SELECT ja, sum(count)::BIGINT AS total FROM counted GROUP BY ja),
     by_en AS (SELECT en, sum(count)::BIGINT AS total FROM counted GROUP BY en)
SELECT ja, en, count, count / by_ja.total AS en_given_ja, count / by_en.total AS ja_given_en
FROM counted JOIN by_ja USING (ja) JOIN by_en USING (en)
"""


def write_phrases(folder: Path, sentences: Path, thresholds: Sequence[float], workspace: Workspace) -> Counts:
    counts: Counts = {}
    for language in progress("word2phrase", "languages", ("ja", "en")):
        words = len(read_words(sentences, language))
        with workspace.database() as database:
            phrases = find_phrases(partial(read_side, sentences, language), words, thresholds, database)
        pq.write_table(pa.table({"words": pa.array(phrases, pa.list_(pa.int32()))}), folder / f"{language}.parquet")
        counts[f"{language} phrases"] = len(phrases)
    return counts


def _language(sentences: Path, phrases: Path | None, language: str) -> Language:
    """Japanese is written without spaces, so that two segmentations of one string are one phrase."""
    kept = None if phrases is None else pq.ParquetFile(phrases / f"{language}.parquet").read()["words"].to_pylist()
    return Language.of(
        list(map(compose_kana, read_words(sentences, language))), PhraseSet.of(kept), spaced=language == "en"
    )


def write_pairs(
    folder: Path, sentences: Path, links: Path, phrases: Path | None, max_length: int, threads: int
) -> Counts:
    classes = np.array([word_class(word) for word in read_words(sentences, "ja")], np.int8)
    languages = _language(sentences, phrases, "ja"), _language(sentences, phrases, "en")
    sides = (read_side(sentences, language) for language in ("ja", "en"))
    batches = zip(*sides, map(from_arrow, read_column(links / LINKS_FILE, "links")), strict=True)
    work = partial(extract, classes=classes, languages=languages, max_length=max_length)
    totals, size = np.zeros(3, np.int64), pq.ParquetFile(sentences / SENTENCES_FILE).metadata.num_rows
    with (
        pq.ParquetWriter(folder / PAIRS_FILE, PAIR_SCHEMA, compression="zstd") as writer,
        ThreadPoolExecutor(threads) as pool,
        progress("Extracting", "pairs", total=size) as bar,
    ):
        for block in blocks_of(batches, threads):
            for rows, counts in pool.map(work, *zip(*block, strict=True)):
                writer.write_table(rows, row_group_size=122_880)
                totals += counts
            bar.update(sum(len(batch[0].lengths) for batch in block))
    return dict(zip(("extracted", "after the symbol filter", "after word2phrase"), totals.tolist(), strict=True))


def write_table(folder: Path, pairs: Path, workspace: Workspace) -> Counts:
    with workspace.database() as database:
        query = _TABLE.format(pairs=scan(pairs / PAIRS_FILE))
        database.execute(f"COPY ({query}) TO {literal(folder / TABLE_FILE)} (FORMAT parquet, COMPRESSION zstd)")
    return {"distinct phrase pairs": pq.ParquetFile(folder / TABLE_FILE).metadata.num_rows}
