"""A dictionary in the formats of other tools."""

import csv
import logging
import math
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import IO

import pyarrow.parquet as pq

from taiyaku.errors import TaiyakuError
from taiyaku.language.parts_of_speech import tag_text
from taiyaku.language.words import japanese_words
from taiyaku.paraphrase.dictionary.cautious import cautious_rules
from taiyaku.paraphrase.dictionary.entries import (
    ENTRIES_FILE,
    EXAMPLES_FILE,
    Paraphrase,
    as_table,
    by_phrase,
)
from taiyaku.paraphrase.dictionary.lookup import for_sharing, is_stray_spelling
from taiyaku.progress import progress
from taiyaku.storage.atomic import check_output, replacing, text_output
from taiyaku.storage.manifest import MANIFEST
from taiyaku.workers import blocks_of

log = logging.getLogger(__name__)

Entries = Iterable[tuple[str, list[Paraphrase]]]
_FILES = ENTRIES_FILE, EXAMPLES_FILE, MANIFEST
ESCAPED_BAR = "&#124;"
_MOST_SUDACHI_GROUPS = 999_999
# chikkarpy keeps the number of a word's groups in one byte.
_MOST_GROUPS_OF_A_WORD = 255


@lru_cache(maxsize=200_000)
def _spaced(phrase: str) -> str:
    return " ".join(japanese_words(phrase))


def _barred(*fields: str) -> str:
    return " ||| ".join(field.replace("|", ESCAPED_BAR) for field in fields)


def _tsv(phrase: str, paraphrase: str, hit: Paraphrase) -> str:
    return f"{phrase}\t{paraphrase}\t{hit.score:.7g}"


def _ehimer(phrase: str, paraphrase: str, hit: Paraphrase) -> str:
    pivots = [", ".join(hit.pivots)] if hit.pivots else []
    return _barred(phrase, paraphrase, f"{hit.score:.7g}", *pivots)


def _ppdb(phrase: str, paraphrase: str, hit: Paraphrase) -> str:
    """The label is [X], as there is no parse. Links inside a pair and entailment are not known."""
    features = f"PPDB2.0Score={hit.score:.7g} -logp(e2|e1)={abs(math.log(hit.score)):.5f}"
    relation = "Equivalence" if hit.variant else "OtherRelated"
    return f"[X] ||| {_barred(phrase, paraphrase)} ||| {features} ||| 0-0 ||| {relation}"


_LINE_OF_A_PAIR = {"tsv": _tsv, "ehimer": _ehimer, "ppdb": _ppdb}


def _solr(phrase: str, hits: list[Paraphrase]) -> str:
    """A one-way rule that keeps the phrase: a list of equivalents would join its paraphrases."""
    texts = phrase, *(hit.paraphrase for hit in hits)
    terms = [re.sub(r"[\\,=#]", r"\\\g<0>", text) for text in texts]
    return f"{terms[0]} => {', '.join(terms)}"


def _within_group_limit(entries: Entries) -> Entries:
    """A paraphrase joins no more groups once it has room only for its own."""
    groups: Counter[str] = Counter()
    for phrase, hits in entries:
        groups.update(hit.paraphrase for hit in hits)
        if kept := [hit for hit in hits if groups[hit.paraphrase] < _MOST_GROUPS_OF_A_WORD]:
            yield phrase, kept
    left_out = sum(max(0, count - _MOST_GROUPS_OF_A_WORD + 1) for count in groups.values())
    if left_out:
        message = "%s pairs are left out, since a word can be in only %d groups."
        log.info(message, f"{left_out:,}", _MOST_GROUPS_OF_A_WORD)


def _sudachi(entries: Entries, file: IO[str]) -> None:
    """A group for each phrase, in which only that phrase triggers an expansion."""
    writer = csv.writer(file, lineterminator="\n")
    for number, (phrase, hits) in enumerate(_within_group_limit(entries), 1):
        if number > _MOST_SUDACHI_GROUPS:
            raise TaiyakuError(
                f"Sudachi numbers at most {_MOST_SUDACHI_GROUPS:,} groups. Raise --min-score."
            )
        is_noun = all(tag.pos == "名詞" for tag in tag_text(phrase)[-1:])
        group = f"{number:06}", 1 if is_noun else 2
        writer.writerow([*group, 0, 1, 0, 0, 0, "()", phrase, "", ""])
        for rank, hit in enumerate(hits, 2):
            lexeme, spelling = (1, 2) if hit.variant else (rank, 0)
            writer.writerow([*group, 1, lexeme, 0, 0, spelling, "()", hit.paraphrase, "", ""])
        file.write("\n")


def _write_text(entries: Entries, format: str, file: IO[str]) -> None:
    if format == "sudachi":
        _sudachi(entries, file)
    elif line := _LINE_OF_A_PAIR.get(format):
        for phrase, hits in entries:
            file.writelines(
                line(_spaced(phrase), _spaced(hit.paraphrase), hit) + "\n" for hit in hits
            )
    else:
        file.writelines(_solr(*entry) + "\n" for entry in entries)


def export_dictionary(
    folder: Path,
    format: str,
    output: Path | None,
    top: int | None,
    min_score: float,
    cautious: bool,
    examples: bool,
) -> None:
    dictionary = for_sharing(folder, examples)
    stored = dictionary.entries
    check_output(output, [path for name in _FILES if (path := dictionary.folder / name).exists()])
    if cautious and (not stored.has_evidence or "domain" in dictionary.settings):
        raise TaiyakuError(
            f"--cautious needs scores that are probabilities, which {folder} lacks: it is adapted, "
            "imported, of version 1, or from one of the paper's recipes. Export one that the "
            "default recipe built."
        )
    written = 0

    def entries() -> Entries:
        nonlocal written
        for rows in progress("Exporting", "groups", stored.groups()):
            for phrase, hits in by_phrase(rows):
                # A spelling that the corpus never had is stored only so that lookups find its word.
                hits = [hit for hit in hits if hit.phrase_count != 0 and not is_stray_spelling(hit)]
                rules = (
                    cautious_rules(phrase, hits, stored) if cautious and hits else [(phrase, hits)]
                )
                for key, answers in rules:
                    likely = [hit for hit in answers if hit.score and hit.score >= min_score]
                    if kept := likely[:top]:
                        written += len(kept)
                        yield key, kept

    if format != "parquet":
        with text_output(output) as file:
            _write_text(entries(), format, file)
    elif output is None:
        raise TaiyakuError("Parquet is written to a file. Name one with --output.")
    else:
        with (
            replacing(output) as draft,
            draft.open("wb") as sink,
            pq.ParquetWriter(sink, stored.schema, compression="zstd") as writer,
        ):
            for block in blocks_of(entries(), 8192):
                writer.write_table(as_table(block, stored.schema))
    log.info("Wrote %s pairs to %s.", f"{written:,}", output or "stdout")
