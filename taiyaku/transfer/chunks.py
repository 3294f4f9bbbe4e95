"""Joining a document's consecutive sentence pairs into chunks."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from taiyaku.corpora.parallel.pairs import EMPTY_LINE, SentencePair
from taiyaku.encoders.subwords import Subwords
from taiyaku.language.offsets import Offsets
from taiyaku.transfer.annotation import AnnotatedPair, Word
from taiyaku.transfer.tagging import TaggedPair, without_spaces


def _shifted(words: list[Word], by: int) -> list[Word]:
    return [Word(text, pos, start + by, stop + by) for text, pos, start, stop in words]


@dataclass
class Chunk:
    """The subword ids of consecutive sentence pairs, of which the first is on `line`.

    Attributes:
        pronouns: For each English subword 0, or the number from 1 of the pronoun it is part of.
        pairs: Empty, unless the masking rule reads them.
        weight: How often it is drawn in training, relative to the others.
    """

    line: int
    document: str | None
    ja: np.ndarray
    en: np.ndarray
    pronouns: np.ndarray
    pairs: tuple[AnnotatedPair, ...] = ()
    weight: float = 1.0

    def fits(self, max_tokens: int) -> bool:
        """Whether each side does, with its two special tokens."""
        return max(len(self.ja), len(self.en)) + 2 <= max_tokens

    def followed_by(self, other: "Chunk") -> "Chunk":
        pronouns = np.where(other.pronouns, other.pronouns + self.pronouns.max(), 0)
        pairs = tuple(
            AnnotatedPair(
                ja, en, _shifted(ja_words, len(self.ja)), _shifted(en_words, len(self.en))
            )
            for ja, en, ja_words, en_words, _ in other.pairs
        )
        return replace(
            self,
            ja=np.append(self.ja, other.ja),
            en=np.append(self.en, other.en),
            pronouns=np.append(self.pronouns, pronouns),
            pairs=self.pairs + pairs,
        )


def _placed(words: list[Word], text: str, subword_spans: list[Offsets]) -> list[Word]:
    """Each word gets the subwords that overlap its characters."""
    starts, ends = without_spaces(text, subword_spans)
    return [
        Word(word, pos, bisect_right(ends, start), bisect_left(starts, end))
        for word, pos, start, end in words
    ]


def encode_pair(subwords: Subwords, tagged: TaggedPair, spaced_japanese: bool = False) -> Chunk:
    """One pair as a chunk. The spaces of `spaced_japanese` are a tokeniser's, and are taken out."""
    record, pronoun_spans, words = tagged
    japanese = record.ja.replace(" ", "") if spaced_japanese else record.ja
    en, en_spans = subwords.with_offsets(record.en)
    starts, ends = np.reshape(en_spans, (-1, 2)).T
    pronouns = np.zeros(len(en), np.int16)
    for number, (start, end) in enumerate(pronoun_spans, 1):
        pronouns[(starts < end) & (ends > start)] = number
    pairs: tuple[AnnotatedPair, ...] = ()
    if words:
        as_read = subwords.as_it_learnt_japanese(japanese)
        ja, ja_spans = subwords.with_offsets(as_read)
        placed = _placed(words[0], as_read, ja_spans), _placed(words[1], record.en, en_spans)
        pairs = (AnnotatedPair(japanese, record.en, *placed),)
    else:
        ja = subwords.of_japanese(japanese)
    return Chunk(
        record.line,
        record.document,
        np.array(ja, np.int32),
        np.array(en, np.int32),
        pronouns,
        pairs,
    )


def with_documents(
    pairs: Iterable[SentencePair], lines_per_document: int
) -> Iterator[SentencePair]:
    """Pairs that all have a document. Without ids, one ends at an empty line or at that length.

    An empty id continues the document above, as in a sheet that names each document once.
    """
    document = ""
    lines = 0
    for pair in pairs:
        if pair.document is not None or pair.problem == EMPTY_LINE:
            document = pair.document or document
            lines = 0
        elif not pair.problem:
            if lines % lines_per_document == 0:
                document = f"line {pair.line}"
            lines += 1
        yield replace(pair, document=document)


def join_sentences(sentences: Iterable[Chunk | None], max_tokens: int) -> Iterator[Chunk]:
    """The longest chunks that fit, from chunks of one pair.

    None stands for a pair that is left out. It ends its chunk, whose sentences must be neighbours.
    """
    chunk = None
    for sentence in sentences:
        if chunk and sentence and chunk.document == sentence.document:
            longer = chunk.followed_by(sentence)
            if longer.fits(max_tokens):
                chunk = longer
                continue
        if chunk:
            yield chunk
        chunk = sentence
    if chunk:
        yield chunk
