"""One English pivot for all the inflections of a word."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import snowballstemmer

from taiyaku.phrases.engine import Counts
from taiyaku.phrases.sentences import read_side, read_words


def write_stems(folder: Path, sentences: Path) -> Counts:
    """The English word list, with each word replaced by the commonest that has its stem. A stem is hard to read."""
    words = read_words(sentences, "en")
    counts = np.zeros(len(words), np.int64)
    for batch in read_side(sentences, "en"):
        np.add.at(counts, batch.values, 1)
    stems = snowballstemmer.stemmer("english").stemWords(words)
    commonest = {stems[number]: words[number] for number in np.argsort(counts, kind="stable")}
    pq.write_table(pa.table({"word": [commonest[stem] for stem in stems]}), folder / "en_words.parquet")
    return {"English words": len(words), "stems": len(commonest)}
