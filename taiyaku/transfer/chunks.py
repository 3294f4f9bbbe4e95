"""Joining a document's consecutive sentence pairs into chunks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from taiyaku.corpora.parallel.pairs import EMPTY_LINE, TOO_LONG, SentencePair, Skipped
from taiyaku.encoders.subwords import Subwords
from taiyaku.transfer.annotation import AnnotatedPair, placed_words, without_spaces
from taiyaku.transfer.tagging import TaggedPair


@dataclass(frozen=True)
class Chunk:
    """The subword ids of consecutive sentence pairs, of which the first is on `line`.

    `pronouns` has an entry for each English subword: 0, or the number from 1 of the pronoun it is
    part of. `pairs` is empty unless the masking rule reads them.
    """

    line: int
    document: str
    ja: np.ndarray
    en: np.ndarray
    pronouns: np.ndarray
    pairs: tuple[AnnotatedPair, ...] = ()

    def followed_by(self, other: "Chunk") -> "Chunk":
        later = np.where(other.pronouns, other.pronouns + self.pronouns.max(initial=0), 0)
        ja = np.concatenate([self.ja, other.ja])
        en = np.concatenate([self.en, other.en])
        pairs = (*self.pairs, *(pair.shifted(len(self.ja), len(self.en)) for pair in other.pairs))
        return Chunk(
            self.line, self.document, ja, en, np.concatenate([self.pronouns, later]), pairs
        )


def encode_pair(subwords: Subwords, tagged: TaggedPair, spaced_japanese: bool = False) -> Chunk:
    """One pair as a chunk.

    The spaces of `spaced_japanese` were put in by a tokeniser, and are taken out.
    """
    record = tagged.record
    japanese = record.ja.replace(" ", "") if spaced_japanese else record.ja
    en_ids, en_spans = subwords.with_offsets(record.en)
    starts, ends = np.array(en_spans, np.int64).reshape(-1, 2).T
    pronouns = np.zeros(len(en_ids), np.int16)
    for number, (start, end) in enumerate(tagged.pronouns, 1):
        pronouns[(starts < end) & (ends > start)] = number
    pairs: tuple[AnnotatedPair, ...] = ()
    if tagged.words is None:
        ja_ids = subwords.of_japanese(japanese)
    else:
        as_read = subwords.as_it_learnt_japanese(japanese)
        ja_ids, ja_spans = subwords.with_offsets(as_read)
        ja_words = placed_words(tagged.words[0], without_spaces(as_read, ja_spans))
        en_words = placed_words(tagged.words[1], without_spaces(record.en, en_spans))
        pairs = (AnnotatedPair(japanese, record.en, ja_words, en_words),)
    ja = np.array(ja_ids, np.int32)
    en = np.array(en_ids, np.int32)
    return Chunk(record.line, record.document or "", ja, en, pronouns, pairs)


def with_documents(
    pairs: Iterable[SentencePair], lines_per_document: int
) -> Iterator[SentencePair]:
    """Pairs that all have a document. Without ids, one ends at an empty line or after so many
    lines.

    An empty id continues the document above, as in a sheet that names each document once.
    """
    document = ""
    lines = 0
    for pair in pairs:
        if pair.document is not None:
            document = pair.document or document
            lines = 0
        elif pair.problem == EMPTY_LINE:
            lines = 0
        elif not pair.problem:
            if lines % lines_per_document == 0:
                document = f"line {pair.line}"
            lines += 1
        yield replace(pair, document=document)


def join_sentences(
    sentences: Iterable[Chunk | SentencePair], limit: int, skipped: Skipped
) -> Iterator[Chunk]:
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
