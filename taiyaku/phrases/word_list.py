"""Word lists as further rows of the extracted pairs, and as a table of each word's senses."""

import re
import shutil
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from taiyaku.corpora.parallel.pairs import EMPTY_SIDE, Skipped
from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import JAPANESE, compose_kana
from taiyaku.language.inflection import Conjugation
from taiyaku.language.lemmas import english_lemma, lexeme_of
from taiyaku.language.parts_of_speech import tag_text
from taiyaku.language.tokenizers import split_text
from taiyaku.language.word_kinds import Role, role_of
from taiyaku.phrases.engine import ROWS, Counts, part_paths, read_batches, write_part
from taiyaku.phrases.english_lemmas import is_content
from taiyaku.phrases.glosses import AVOIDED, Gloss, WordList
from taiyaku.phrases.table import GLOSS_VOTES, SYNSET_VOTES
from taiyaku.phrases.tight_extraction import PARTICLES, pivot_mark
from taiyaku.progress import progress
from taiyaku.workers import blocks_of

SENSES = "senses"
_ENTRY_SCHEMA = pa.schema(
    {
        "spelling": pa.string(),
        "en": pa.string(),
        "role": pa.int8(),
        "words": pa.int8(),
        "is_name": pa.bool_(),
        "is_ordinary": pa.bool_(),
        "votes": pa.int32(),
    }
)
_SENSE_SCHEMA = pa.schema(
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
# Such a row has no sentence, so it is nobody's neighbour and the last choice for an example.
_WITHOUT_SENTENCE = {
    "before": 0,
    "after": 0,
    "word_before": -1,
    "word_after": -1,
    "sentence": -1,
    "unfitness": 10_000,
}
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


_lemma = lru_cache(maxsize=200_000)(english_lemma)


def _role(spelling: str) -> Role:
    conjugation = lexeme_of(spelling).conjugation
    if conjugation is not Conjugation.NONE:
        return Role.ADJECTIVE if conjugation in _ADJECTIVES else Role.VERB
    return Role.ADVERB if role_of(tag_text(spelling)[-1]) is Role.ADVERB else Role.NOUN


@lru_cache(maxsize=1000)
def _describe(spelling: str) -> tuple[Role, int, bool]:
    """A word's role, its number of words, and whether it is a name."""
    return _role(spelling), len(split_text(spelling, japanese=True)), lexeme_of(spelling).has_name


@lru_cache(maxsize=1000)
def _english(text: str) -> list[tuple[str, bool]]:
    return [_lemma(word.lower()) for word in split_text(_NOTE.sub(" ", text), japanese=False)]


def _entry(spelling: str, gloss: Gloss, longest: int) -> tuple | None:
    """The gloss as a pivot, which is cut and spelt as those of the corpus are."""
    lemmas = _english(gloss.text)
    role, words, is_name = _describe(spelling)
    places = [n for n, (lemma, _) in enumerate(lemmas) if is_content(lemma)]
    if not places or max(words, places[-1] + 1 - places[0]) > longest:
        return None
    end = places[-1] + 1
    following = lemmas[end][0] if end < len(lemmas) else ""
    if following in PARTICLES and spelling.removesuffix("する").endswith(PARTICLES[following]):
        end += 1
    pivot, ordinary = zip(*lemmas[places[0] : end], strict=True)
    votes = SYNSET_VOTES if gloss.synset else GLOSS_VOTES
    return (
        spelling,
        pivot_mark(role) + " ".join(pivot),
        int(role),
        words,
        is_name,
        all(ordinary),
        votes,
    )


def _tokens(gloss: Gloss) -> Iterator[tuple[Token, str]]:
    bare = _WORD.findall(_NOTE.sub(" ", gloss.text.lower()))
    if gloss.synset:
        yield Token.SYNSET, gloss.synset
    elif not gloss.is_english:
        yield Token.FOREIGN_GLOSS, " ".join(bare)
    else:
        yield Token.ENGLISH_GLOSS, " ".join(filter(is_content, (_lemma(word)[0] for word in bare)))
        lemmas = (_lemma(word)[0] for word in _WORD.findall(gloss.text.lower()))
        yield from ((Token.ENGLISH_WORD, lemma) for lemma in filter(is_content, lemmas))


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


class _SenseNumbers:
    """Numbers each word's senses in the order in which they come.

    All its synsets count as one sense.
    """

    def __init__(self) -> None:
        self._known: defaultdict[tuple[str, bool], list[tuple[int, str]]] = defaultdict(list)

    def of(self, spelling: str, gloss: Gloss, word_list: int) -> tuple[int, bool]:
        """The sense's number, and whether the same list gave the word another sense before it."""
        if gloss.synset:
            return 0, False
        known = self._known[spelling, gloss.is_english]
        sense = word_list, gloss.sense
        if sense not in known and len(known) < MOST_SENSES:
            known.append(sense)
        number = known.index(sense) if sense in known else MOST_SENSES - 1
        return number, number > 0 and known[number - 1][0] == word_list


def _sense_rows(spelling: str, gloss: Gloss, sense: tuple[int, bool]) -> Iterator[tuple]:
    number, is_later = sense
    note = checksum(gloss.field + "".join(_NOTE.findall(gloss.text)))
    for kind, token in _tokens(gloss):
        if token:
            yield spelling, int(kind), checksum(token), number, int(is_later), gloss.marks, note


def _write_rows(rows: set[tuple], schema: pa.Schema, folder: Path) -> None:
    columns = list(zip(*sorted(rows), strict=True)) or [()] * len(schema)
    write_part(pa.table(columns, schema=schema), folder, len(part_paths(folder)))


def write_glosses(folder: Path, word_lists: Sequence[WordList], longest: int) -> Counts:
    """A row for each English gloss of up to `longest` words a side, and in `SENSES` one for each
    token of a gloss.

    A gloss of a sense that is `AVOIDED` is no pivot.
    """
    counts: Counts = {}
    senses = _SenseNumbers()
    for number, word_list in enumerate(word_lists):
        skipped = Skipped(word_list.path)
        kept = 0
        for block in blocks_of(_usable(word_list, skipped), _ROWS_AT_ONCE):
            entries: set[tuple] = set()
            tokens: set[tuple] = set()
            for spelling, gloss in block:
                tokens.update(_sense_rows(spelling, gloss, senses.of(spelling, gloss, number)))
                if not gloss.is_english or gloss.marks & AVOIDED:
                    kept += 1
                elif entry := _entry(spelling, gloss, longest):
                    entries.add(entry)
                    kept += 1
            _write_rows(entries, _ENTRY_SCHEMA, folder / ROWS)
            _write_rows(tokens, _SENSE_SCHEMA, folder / SENSES)
        if not kept:
            raise TaiyakuError(
                f"{word_list.path} has no entry of at most {longest} words a side. Is it a word list?"
            )
        counts[f"list {number + 1}:"] = f"{kept:,} entries kept, {skipped}"
    return counts


def write_with_glosses(folder: Path, pairs: Path, glosses: Path) -> Counts:
    """The rows of `pairs`, and those of `glosses` with a `sentence` of -1."""
    parts = part_paths(shutil.copytree(pairs / ROWS, folder / ROWS))
    schema = pq.ParquetFile(parts[0]).schema_arrow
    added = 0
    for number, entries in enumerate(read_batches(glosses / ROWS), len(parts)):
        for name, value in _WITHOUT_SENTENCE.items():
            entries = entries.append_column(name, pa.repeat(value, len(entries)))
        write_part(entries.select(schema.names).cast(schema), folder / ROWS, number)
        added += len(entries)
    return {"entries added": added}
