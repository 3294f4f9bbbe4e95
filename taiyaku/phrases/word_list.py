"""Word lists as further rows of the extracted pairs, and as a table of each word's senses."""

import re
import shutil
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import repeat
from pathlib import Path

import pyarrow as pa

from taiyaku.corpora.parallel.pairs import EMPTY_SIDE, Skipped
from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import JAPANESE, compose_kana
from taiyaku.language.inflection import Conjugation
from taiyaku.language.lemmas import english_lemma, lexeme_of
from taiyaku.language.parts_of_speech import tag_text
from taiyaku.language.tokenizers import split_text
from taiyaku.language.word_kinds import Role, role_of
from taiyaku.phrases.engine import (
    ROWS,
    Counts,
    count_rows,
    part_name,
    part_paths,
    table_of,
    write_part,
)
from taiyaku.phrases.english_lemmas import is_content
from taiyaku.phrases.glosses import AVOIDED, Gloss, WordList
from taiyaku.phrases.table import GLOSS_VOTES, SYNSET_VOTES
from taiyaku.phrases.tight_extraction import SIGHTINGS, particle_of, pivot_mark
from taiyaku.progress import progress
from taiyaku.workers import blocks_of

SENSES = "senses"
SENSE_SCHEMA = pa.schema(
    {
        "spelling": pa.string(),
        "kind": pa.int8(),
        "token": pa.int64(),
        "sense": pa.int16(),
        "is_later": pa.int8(),
        "marks": pa.int16(),
        "note": pa.int64(),
    }
)
# The last six columns of `SIGHTINGS`: a gloss has no neighbours, and is the worst of examples.
_WITHOUT_SENTENCE = 0, 0, -1, -1, -1, 10_000
_ADJECTIVES = Conjugation.I_ADJECTIVE, Conjugation.NA_ADJECTIVE
_NOTE = re.compile(r"\((?:[^()]|\([^()]*\))*\)")
_WORD = re.compile(r"\w+")
MOST_SENSES = 64
_LONGEST_CELL = 500
_ROWS_AT_ONCE = 65_536


class Token(IntEnum):
    """The kinds of token by which two senses are compared.

    The words of a gloss include those in its brackets.
    """

    ENGLISH_GLOSS = 0
    ENGLISH_WORD = 1
    FOREIGN_GLOSS = 2
    SYNSET = 3


@lru_cache(maxsize=200_000)
def _lemma(word: str) -> str:
    return english_lemma(word.lower())[0]


@lru_cache(maxsize=1000)
def _describe(spelling: str) -> tuple[Role, int, bool]:
    """A word's role, its number of words, and whether it is a name."""
    lexeme = lexeme_of(spelling)
    if lexeme.conjugation is not Conjugation.NONE:
        role = Role.ADJECTIVE if lexeme.conjugation in _ADJECTIVES else Role.VERB
    else:
        role = Role.ADVERB if role_of(tag_text(spelling)[-1]) is Role.ADVERB else Role.NOUN
    return role, len(split_text(spelling, japanese=True)), lexeme.has_name


@lru_cache(maxsize=1000)
def _english(text: str) -> list[str]:
    return list(map(_lemma, split_text(_NOTE.sub(" ", text), japanese=False)))


def _sighting(spelling: str, gloss: Gloss, longest: int) -> tuple | None:
    """The gloss as a pivot, which is cut and spelt as those of the corpus are."""
    lemmas = _english(gloss.text)
    role, words, is_name = _describe(spelling)
    places = [n for n, lemma in enumerate(lemmas) if is_content(lemma)]
    if not places or max(words, places[-1] + 1 - places[0]) > longest:
        return None
    end = places[-1] + 1
    end += lemmas[end : end + 1] == [particle_of(spelling.removesuffix("する"))]
    pivot = pivot_mark(role) + " ".join(lemmas[places[0] : end])
    votes = SYNSET_VOTES if gloss.synset else GLOSS_VOTES
    return spelling, pivot, votes, role, is_name, *_WITHOUT_SENTENCE


def _content_lemmas(words: list[str]) -> Iterator[str]:
    return filter(is_content, map(_lemma, words))


def _tokens(gloss: Gloss) -> Iterator[tuple[Token, str]]:
    text = gloss.text.lower()
    bare = _WORD.findall(_NOTE.sub(" ", text))
    if gloss.synset:
        yield Token.SYNSET, gloss.synset
    elif gloss.is_english:
        yield Token.ENGLISH_GLOSS, " ".join(_content_lemmas(bare))
        yield from zip(repeat(Token.ENGLISH_WORD), _content_lemmas(_WORD.findall(text)))
    else:
        yield Token.FOREIGN_GLOSS, " ".join(bare)


def checksum(text: str) -> int:
    return zlib.crc32(text.encode())


def _usable(word_list: WordList, skipped: Skipped) -> Iterator[tuple[str, Gloss]]:
    """Each gloss, beside its word as a dictionary spells it."""
    for gloss in progress(f"Reading {word_list.path.name}", "rows", word_list):
        spelling = "".join(compose_kana(gloss.word).split())
        if not (spelling and gloss.text):
            skipped.add(gloss.line, EMPTY_SIDE)
        elif JAPANESE.search(spelling) and max(len(spelling), len(gloss.text)) <= _LONGEST_CELL:
            yield spelling, gloss


def _sense_number(known: list[tuple[int, str]], word_list: int, sense: str) -> tuple[int, bool]:
    """Its place among a word's `known` senses, and whether its list gave another one before it."""
    key = word_list, sense
    if key not in known and len(known) < MOST_SENSES:
        known.append(key)
    number = known.index(key) if key in known else MOST_SENSES - 1
    return number, number > 0 and known[number - 1][0] == word_list


def _sense_rows(spelling: str, gloss: Gloss, sense: int, is_later: bool) -> Iterator[tuple]:
    note = checksum(gloss.field + "".join(_NOTE.findall(gloss.text)))
    for kind, token in _tokens(gloss):
        if token:
            yield spelling, kind, checksum(token), sense, int(is_later), gloss.marks, note


def _write_rows(rows: set[tuple], schema: pa.Schema, folder: Path) -> None:
    write_part(table_of(sorted(rows), schema), folder, len(part_paths(folder)))


def write_glosses(folder: Path, word_lists: Sequence[WordList], longest: int) -> Counts:
    """A sighting for each English gloss, and in `SENSES` a row for each token of any gloss.

    A gloss is no pivot if its sense is `AVOIDED`, or if a side has over `longest` words.
    """
    counts: Counts = {}
    senses: defaultdict[tuple[str, bool], list] = defaultdict(list)
    for number, word_list in enumerate(word_lists, 1):
        skipped = Skipped(word_list.path)
        kept = 0
        for block in blocks_of(_usable(word_list, skipped), _ROWS_AT_ONCE):
            sightings = set()
            tokens: set[tuple] = set()
            for spelling, gloss in block:
                # All of a word's synsets count as one sense.
                known = [] if gloss.synset else senses[spelling, gloss.is_english]
                sense = _sense_number(known, number, gloss.sense)
                tokens.update(_sense_rows(spelling, gloss, *sense))
                if not gloss.is_english or gloss.marks & AVOIDED:
                    kept += 1
                elif sighting := _sighting(spelling, gloss, longest):
                    sightings.add(sighting)
                    kept += 1
            _write_rows(sightings, SIGHTINGS, folder / ROWS)
            _write_rows(tokens, SENSE_SCHEMA, folder / SENSES)
        if not kept:
            raise TaiyakuError(
                f"{word_list.path} has no entry of at most {longest} words a side. "
                "Is it a word list?"
            )
        counts[f"list {number}:"] = f"{kept:,} entries kept, {skipped}"
    return counts


def write_with_glosses(folder: Path, pairs: Path, glosses: Path) -> Counts:
    """The sightings of both stages as one table."""
    (folder / ROWS).mkdir()
    for number, part in enumerate(part_paths(pairs / ROWS) + part_paths(glosses / ROWS)):
        shutil.copy(part, folder / ROWS / part_name(number))
    return {"entries added": count_rows(glosses / ROWS)}
