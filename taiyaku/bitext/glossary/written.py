"""The stage that has each word of the sentences as the corpus writes it: in its own case, and after
its own space.
"""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.indexed import Vocabulary
from taiyaku.corpora.parallel.pairs import SentencePair, Splitting
from taiyaku.corpora.parallel.tokenized import locate_pair
from taiyaku.phrases.engine import Counts
from taiyaku.phrases.sentences import (
    NUMBERS,
    ROWS_IN_A_BATCH,
    SENTENCES_FILE,
    read_side,
    read_words,
    write_words,
)
from taiyaku.progress import progress
from taiyaku.workers import blocks_of

_GAP = re.compile(r"^[\s\x00-\x1f\x7f-\x9f]+")
_ONLY_STOP = re.compile(r"^([^.]*\w)\.$")
_SCHEMA = pa.schema({"ja": NUMBERS, "en": NUMBERS, "line": pa.int64()})


def _stored_words(sentences: Path, language: str) -> Iterator[list[str]]:
    words = read_words(sentences, language)
    for numbers in chain.from_iterable(batch.lists() for batch in read_side(sentences, language)):
        yield [words[number] for number in numbers]


def _cut(text: str, searched: str, words: list[str]) -> list[str]:
    """`text` cut after each word, as those are found in `searched`."""
    end = 0
    return [text[end : (end := searched.index(word, end) + len(word))] for word in words]


def _pieces(
    pair: SentencePair, ja: list[str], en: list[str], splitting: Splitting
) -> list[list[str]]:
    """Each word with the gap before it.

    The words are nearly always the text, which spares tokenising it again.
    """
    lower = pair.en.lower()
    if len(lower) == len(pair.en) and ("".join(ja), "".join(en)) == (
        pair.ja.replace(" ", ""),
        lower.replace(" ", ""),
    ):
        pieces = [_cut(pair.ja, pair.ja, ja) if " " in pair.ja else ja, _cut(pair.en, lower, en)]
    else:
        located = locate_pair(pair, splitting)
        pieces = [
            [text[start:end] for start, end in pairwise([0, *(end for _, end in offsets)])]
            for text, offsets in ((pair.ja, located.ja_offsets), (pair.en, located.en_offsets))
        ]
    # Moses leaves a sentence's full stop on a word that could be an abbreviation, as in "R&D.".
    pieces[1][-1] = _ONLY_STOP.sub(r"\1", pieces[1][-1])
    return [ja, pieces[1]] if splitting.tokenized else pieces


def _tidy(piece: str) -> str:
    """Any gap before the word becomes one space."""
    return _GAP.sub(" ", piece)


def write_written(folder: Path, corpus: ParallelCorpus, sentences: Path) -> Counts:
    """Laid out as the stage of `sentences` is, word for word, with each record's line."""
    ja_pieces = Vocabulary()
    en_pieces = Vocabulary()
    splitting = corpus.splitting
    records = zip(
        corpus, _stored_words(sentences, "ja"), _stored_words(sentences, "en"), strict=True
    )
    with pq.ParquetWriter(folder / SENTENCES_FILE, _SCHEMA, compression="zstd") as writer:
        for block in blocks_of(
            progress("Locating words", "pairs", records, corpus.size), ROWS_IN_A_BATCH
        ):
            rows = []
            for pair, ja, en in block:
                ja, en = _pieces(pair, ja, en, splitting) if ja else (ja, en)
                rows.append((ja_pieces.numbers(ja), en_pieces.numbers(en), pair.line))
            writer.write_table(pa.table(list(map(list, zip(*rows, strict=True))), schema=_SCHEMA))
    write_words(folder, ja=map(_tidy, ja_pieces), en=map(_tidy, en_pieces))
    return {"Japanese forms": len(ja_pieces), "English forms": len(en_pieces)}
