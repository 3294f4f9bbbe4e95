"""Reranking a dictionary by the wording of a user's own text."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from taiyaku.corpora.parallel.japanese import JapaneseSentences
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import JAPANESE
from taiyaku.language.parts_of_speech import tag_words
from taiyaku.language.words import japanese_words
from taiyaku.paraphrase.dictionary.entries import (
    Paraphrase,
    as_table,
    best_first,
    by_phrase,
    write_entries,
)
from taiyaku.paraphrase.dictionary.folder import check_not_built, publish
from taiyaku.paraphrase.dictionary.lookup import ParaphraseDictionary
from taiyaku.phrases.engine import parquet_path
from taiyaku.progress import progress
from taiyaku.storage.atomic import holding

log = logging.getLogger(__name__)

# A score is multiplied by (1 + the paraphrase's count in the text) to this power.
WEIGHT = 0.25


def _runs(sentence: str, longest: int, lemmas: bool) -> Iterator[str]:
    """Each run of up to `longest` whole words; with `lemmas`, also with the last uninflected."""
    words = japanese_words(sentence)
    tags = tag_words(words) if lemmas else [[]] * len(words)
    for last, (word, parts) in enumerate(zip(words, tags, strict=True)):
        endings = {word, parts[0].lemma} if len(parts) == 1 else {word}
        for first in range(max(0, last - longest + 1), last + 1):
            stem = "".join(words[first:last])
            yield from (stem + ending for ending in endings)


def _reranked(hits: list[Paraphrase], counts: Counter[str]) -> list[Paraphrase]:
    """The same total score, shared out in favour of the text's wording. None goes above 1."""
    products = [hit.score * (1 + counts[hit.paraphrase]) ** WEIGHT for hit in hits]
    scale = sum(hit.score for hit in hits) / (sum(products) or 1)
    return best_first(
        replace(hit, score=min(1.0, scale * product))
        for hit, product in zip(hits, products, strict=True)
    )


def adapt_dictionary(folder: Path, text: str, options: ReadOptions, output: Path) -> None:
    """`text` is a file of Japanese lines, or a parallel corpus."""
    dictionary = ParaphraseDictionary.open(folder)
    sentences = JapaneseSentences(text, options)
    output = parquet_path(output)
    if output.exists() and output.samefile(dictionary.folder):
        raise TaiyakuError(
            f"{output} is the dictionary to adapt, and would be lost. Give --output another name."
        )
    check_not_built(output, lambda settings: "domain" in settings)
    entries = dictionary.entries
    phrases = {phrase for rows in entries.groups() for phrase in rows["paraphrase"].to_pylist()}
    counts: Counter[str] = Counter()
    for pair in progress("Counting", "lines", sentences):
        if JAPANESE.search(pair.ja):
            runs = _runs(pair.ja, dictionary.settings["max_length"], entries.has_evidence)
            counts.update(filter(phrases.__contains__, runs))
    if not counts:
        raise TaiyakuError(f"{text} holds none of the dictionary's phrases. Is it Japanese text?")

    def adapted(rows: pa.Table) -> pa.Table:
        lists = ((phrase, _reranked(hits, counts)) for phrase, hits in by_phrase(rows))
        return as_table(lists, entries.schema)

    tables = map(adapted, progress("Reranking", "groups", entries.groups()))
    settings = dictionary.settings | {"domain": Path(text).name}
    with holding(output):
        publish(output, lambda made: write_entries(made, entries.schema, tables), settings)
    used = f"{len(counts):,}"
    log.info("The dictionary is in %s. The text holds %s of its phrases.", output, used)
