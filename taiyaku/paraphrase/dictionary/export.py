"""A dictionary in the formats of other tools."""

import csv
import logging
import math
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import IO

import pyarrow.parquet as pq

from taiyaku.errors import TaiyakuError
from taiyaku.language.words import japanese_words
from taiyaku.paraphrase.dictionary.entries import ENTRIES_FILE, ENTRY_SCHEMA, Paraphrase, as_table, by_phrase
from taiyaku.paraphrase.dictionary.lookup import ParaphraseDictionary
from taiyaku.phrases.grammar import is_noun
from taiyaku.progress import progress
from taiyaku.storage.atomic import check_output, replacing, text_output
from taiyaku.storage.manifest import MANIFEST
from taiyaku.workers import blocks_of

log = logging.getLogger(__name__)

Entries = Iterable[tuple[str, list[Paraphrase]]]
_MOST_SUDACHI_GROUPS = 999_999


@lru_cache(maxsize=200_000)
def _spaced(phrase: str) -> str:
    return " ".join(japanese_words(phrase))


def _ehimer(entries: Entries, file: IO[str]) -> None:
    for phrase, hits in entries:
        file.writelines(f"{_spaced(phrase)}\t{_spaced(hit.paraphrase)}\t{hit.score:.7g}\n" for hit in hits)


def _ppdb(entries: Entries, file: IO[str]) -> None:
    """The label is [X], as there is no parse. Links inside a pair and its entailment are not known."""
    for phrase, hits in entries:
        for hit in hits:
            left, right = (_spaced(text).replace("|", "&#124;") for text in (phrase, hit.paraphrase))
            features = f"PPDB2.0Score={hit.score:.7g} -logp(e2|e1)={abs(math.log(hit.score)):.5f}"
            relation = "Equivalence" if hit.variant else "OtherRelated"
            file.write(f"[X] ||| {left} ||| {right} ||| {features} ||| 0-0 ||| {relation}\n")


def _solr(entries: Entries, file: IO[str]) -> None:
    """One-way rules that keep the phrase itself: a list of equivalents would also join its paraphrases."""
    for phrase, hits in entries:
        terms = [re.sub(r"[\\,=#]", r"\\\g<0>", text) for text in (phrase, *(hit.paraphrase for hit in hits))]
        file.write(f"{terms[0]} => {', '.join(terms)}\n")


def _sudachi(entries: Entries, file: IO[str]) -> None:
    """A group for each phrase, in which only that phrase triggers an expansion."""
    writer = csv.writer(file, lineterminator="\n")
    for number, (phrase, hits) in enumerate(entries, 1):
        if number > _MOST_SUDACHI_GROUPS:
            raise TaiyakuError(f"Sudachi numbers at most {_MOST_SUDACHI_GROUPS:,} groups. Raise --min-score.")
        group = f"{number:06}", 1 if is_noun(phrase) else 2
        writer.writerow([*group, 0, 1, 0, 0, 0, "()", phrase, "", ""])
        for rank, hit in enumerate(hits, 2):
            lexeme, spelling = (1, 2) if hit.variant else (rank, 0)
            writer.writerow([*group, 1, lexeme, 0, 0, spelling, "()", hit.paraphrase, "", ""])
        file.write("\n")


_TEXT_FORMATS: dict[str, Callable[[Entries, IO[str]], None]] = {
    "tsv": _ehimer,
    "ppdb": _ppdb,
    "solr": _solr,
    "elasticsearch": _solr,
    "sudachi": _sudachi,
}
FORMATS = ("parquet", *_TEXT_FORMATS)


def export_dictionary(folder: Path, format: str, output: Path | None, top: int | None, min_score: float) -> None:
    dictionary, written = ParaphraseDictionary.open(folder), 0
    check_output(output, [dictionary.folder / name for name in (ENTRIES_FILE, MANIFEST)])

    def entries() -> Iterator[tuple[str, list[Paraphrase]]]:
        nonlocal written
        for rows in progress("Exporting", "groups", dictionary.entries.groups()):
            for phrase, hits in by_phrase(rows):
                if kept := [hit for hit in hits[:top] if hit.score >= min_score and hit.score]:
                    written += len(kept)
                    yield phrase, kept

    if format in _TEXT_FORMATS:
        with text_output(output) as file:
            _TEXT_FORMATS[format](entries(), file)
    elif output is None:
        raise TaiyakuError("Parquet is written to a file. Name one with --output.")
    else:
        with (
            replacing(output) as draft,
            draft.open("wb") as sink,
            pq.ParquetWriter(sink, ENTRY_SCHEMA, compression="zstd") as writer,
        ):
            for block in blocks_of(entries(), 8192):
                writer.write_table(as_table(block))
    log.info("Wrote %s pairs to %s.", f"{written:,}", output or "stdout")
