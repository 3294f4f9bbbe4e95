"""Reranking a dictionary by the wording of a user's own text."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from taiyaku.corpora.parallel.japanese import JapaneseSentences
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import JAPANESE
from taiyaku.language.parts_of_speech import tag_words
from taiyaku.language.words import japanese_words
from taiyaku.paraphrase.dictionary.entries import Paraphrase, as_table, by_phrase, write_entries
from taiyaku.paraphrase.dictionary.folder import check_dictionary_output, publish
from taiyaku.paraphrase.dictionary.lookup import ParaphraseDictionary
from taiyaku.phrases.engine import parquet_path
from taiyaku.progress import progress
from taiyaku.storage.atomic import holding
from taiyaku.storage.manifest import MANIFEST

log = logging.getLogger(__name__)

# A score is multiplied by (1 + the paraphrase's count in the text) to this power.
WEIGHT = 0.25


def count_phrases(
    sentences: Iterable[str], phrases: set[str], longest: int, lemmas: bool = False
) -> Counter[str]:
    """How often each phrase is a run of up to `longest` whole words.

    With `lemmas`, the last may be inflected.
    """
    counts: Counter[str] = Counter()
    for sentence in sentences:
        words = japanese_words(sentence)
        endings = [{word} for word in words]
        for own, tags in zip(endings, tag_words(words) if lemmas else (), strict=False):
            own.update(tag.lemma for tag in tags if len(tags) == 1)
        for start in range(len(words)):
            runs = zip(
                accumulate(words[start : start + longest], initial=""),
                endings[start : start + longest],
                strict=False,
            )
            counts.update(
                filter(phrases.__contains__, (run + ending for run, own in runs for ending in own))
            )
    return counts


def reranked(hits: list[Paraphrase], factors: Iterable[float]) -> list[Paraphrase]:
    """The same total score, shared out in proportion to each score times its factor.

    None goes above 1.
    """
    products = [hit.score * factor for hit, factor in zip(hits, factors, strict=True)]
    scale = sum(hit.score for hit in hits) / (sum(products) or 1)
    rescored = (
        replace(hit, score=min(1.0, scale * product))
        for hit, product in zip(hits, products, strict=True)
    )
    return sorted(rescored, key=lambda hit: -hit.score)


def adapt_dictionary(folder: Path, text: str, options: ReadOptions, output: Path) -> None:
    """`text` is a file of Japanese lines, or a parallel corpus."""
    dictionary = ParaphraseDictionary.open(folder)
    sentences = JapaneseSentences(text, options)
    output = parquet_path(output)
    if output.exists() and output.samefile(dictionary.folder):
        raise TaiyakuError(
            f"{output} is the dictionary to adapt, and would be lost. Give --output another name."
        )
    check_dictionary_output(output)
    if (output / MANIFEST).is_file() and "domain" not in ParaphraseDictionary.open(output).settings:
        raise TaiyakuError(
            f"{output} holds a built dictionary, which would be lost. Give --output another name."
        )
    phrases = {
        phrase
        for rows in dictionary.entries.groups()
        for phrase in pc.unique(rows["paraphrase"]).to_pylist()
    }
    lines = progress(
        "Counting", "lines", (pair.ja for pair in sentences if JAPANESE.search(pair.ja))
    )
    counts = count_phrases(
        lines, phrases, dictionary.settings["max_length"], dictionary.entries.has_evidence
    )
    if not counts:
        raise TaiyakuError(f"{text} holds none of the dictionary's phrases. Is it Japanese text?")

    schema = dictionary.entries.schema

    def entries() -> Iterator[pa.Table]:
        for rows in progress("Reranking", "groups", dictionary.entries.groups()):
            yield as_table(
                (
                    (
                        phrase,
                        reranked(hits, ((1 + counts[hit.paraphrase]) ** WEIGHT for hit in hits)),
                    )
                    for phrase, hits in by_phrase(rows)
                ),
                schema,
            )

    with holding(output):
        settings = dictionary.settings | {"domain": Path(text).name}
        publish(output, lambda made: write_entries(made, schema, entries()), settings)
    log.info(
        "The dictionary is in %s. The text holds %s of its phrases.", output, f"{len(counts):,}"
    )
