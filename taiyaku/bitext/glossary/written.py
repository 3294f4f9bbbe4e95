"""The stage that has each word as the corpus writes it: in its case, and after its space."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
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
    for batch in read_side(sentences, language):
        for numbers in batch.lists():
            yield [words[number] for number in numbers]


def _cut(text: str, searched: str, words: list[str]) -> list[str]:
    """`text` cut after each word, as those are found in `searched`."""
    end = 0
    return [text[end : (end := searched.index(word, end) + len(word))] for word in words]


def _pieces(
    pair: SentencePair, ja: list[str], en: list[str], splitting: Splitting
) -> tuple[list[str], list[str]]:
    """Each word with the gap before it.

    The words are nearly always the text, which spares tokenising it again.
    """
    lower = pair.en.lower()
    is_the_text = "".join(ja) == pair.ja.replace(" ", "") and "".join(en) == lower.replace(" ", "")
    if is_the_text and len(lower) == len(pair.en):
        ja_pieces = _cut(pair.ja, pair.ja, ja) if " " in pair.ja else ja
        en_pieces = _cut(pair.en, lower, en)
    else:
        located = locate_pair(pair, splitting)
        ja_pieces, en_pieces = (
            [text[start:end] for (_, start), (_, end) in pairwise([(0, 0), *offsets])]
            for text, offsets in ((pair.ja, located.ja_offsets), (pair.en, located.en_offsets))
        )
    # Moses leaves a sentence's full stop on a word that could be an abbreviation, as in "R&D.".
    en_pieces[-1] = _ONLY_STOP.sub(r"\1", en_pieces[-1])
    return ja if splitting.tokenized else ja_pieces, en_pieces


def write_written(folder: Path, corpus: ParallelCorpus, sentences: Path) -> Counts:
    """Laid out as the stage of `sentences` is, word for word, with each record's line."""
    ja_forms = Vocabulary()
    en_forms = Vocabulary()
    splitting = corpus.splitting
    stored = _stored_words(sentences, "ja"), _stored_words(sentences, "en")
    records = progress("Locating words", "pairs", zip(corpus, *stored, strict=True), corpus.size)
    with pq.ParquetWriter(folder / SENTENCES_FILE, _SCHEMA, compression="zstd") as writer:
        for block in blocks_of(records, ROWS_IN_A_BATCH):
            rows = []
            for pair, ja, en in block:
                if ja:
                    ja, en = _pieces(pair, ja, en, splitting)
                rows.append(
                    {"ja": ja_forms.numbers(ja), "en": en_forms.numbers(en), "line": pair.line}
                )
            writer.write_table(pa.Table.from_pylist(rows, _SCHEMA))
    with_one_space = partial(_GAP.sub, " ")
    write_words(folder, ja=map(with_one_space, ja_forms), en=map(with_one_space, en_forms))
    return {"Japanese forms": len(ja_forms), "English forms": len(en_forms)}
