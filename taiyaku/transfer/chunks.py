"""Joining a document's consecutive sentence pairs into chunks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from taiyaku.corpora.parallel.pairs import EMPTY_LINE, TOO_LONG, SentencePair, Skipped
from taiyaku.encoders.subwords import Subwords


@dataclass(frozen=True)
class Chunk:
    """The subword ids of consecutive sentence pairs, of which the first is on `line`.

    `pronouns` has an entry for each English subword: 0, or the number from 1 of the pronoun it is part of.
    """

    line: int
    document: str
    ja: np.ndarray
    en: np.ndarray
    pronouns: np.ndarray

    def followed_by(self, other: "Chunk") -> "Chunk":
        later = np.where(other.pronouns, other.pronouns + self.pronouns.max(initial=0), 0)
        joined = zip((self.ja, self.en, self.pronouns), (other.ja, other.en, later), strict=True)
        return Chunk(self.line, self.document, *map(np.concatenate, joined))


def encode_pair(subwords: Subwords, ja: str, en: str, pronouns: Iterable[tuple[int, int]] = ()) -> Chunk:
    """One pair of raw text as a chunk, given the character spans of its English `pronouns`."""
    english, offsets = subwords.with_offsets(en)
    starts, ends = np.array(offsets, np.int64).reshape(-1, 2).T
    numbers = np.zeros(len(english), np.int16)
    for number, (start, end) in enumerate(pronouns, 1):
        numbers[(starts < end) & (ends > start)] = number
    return Chunk(0, "", np.array(subwords.of_japanese(ja), np.int32), np.array(english, np.int32), numbers)


def with_documents(pairs: Iterable[SentencePair], lines_per_document: int) -> Iterator[SentencePair]:
    """Pairs that all have a document. Without ids, one ends at an empty line or after so many lines.

    An empty id continues the document above, as in a sheet that names each document once.
    """
    document, lines = "", 0
    for pair in pairs:
        if pair.document is not None:
            document, lines = pair.document or document, 0
        elif pair.problem == EMPTY_LINE:
            lines = 0
        elif not pair.problem:
            if lines % lines_per_document == 0:
                document = f"line {pair.line}"
            lines += 1
        yield replace(pair, document=document)


def join_sentences(sentences: Iterable[Chunk | SentencePair], limit: int, skipped: Skipped) -> Iterator[Chunk]:
    """Chunks of at most `limit` subwords a side, from one-sentence chunks and unusable pairs.

    A pair that is left out also ends its chunk, whose sentences must be neighbours.
    """
    chunk = None
    for sentence in sentences:
        usable = isinstance(sentence, Chunk) and max(len(sentence.ja), len(sentence.en)) <= limit
        if chunk and usable and isinstance(sentence, Chunk) and sentence.document == chunk.document:
            longer = chunk.followed_by(sentence)
            if max(len(longer.ja), len(longer.en)) <= limit:
                chunk = longer
                continue
        if chunk:
            yield chunk
        chunk = sentence if usable and isinstance(sentence, Chunk) else None
        if chunk is None:
            skipped.add(sentence.line, getattr(sentence, "problem", None) or TOO_LONG)
    if chunk:
        yield chunk
