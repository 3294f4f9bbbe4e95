"""The slow part of preparing a corpus, which needs no tokeniser of subwords and so can run in other
processes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from taiyaku.corpora.parallel.pairs import SentencePair, Splitting
from taiyaku.corpora.parallel.tokenized import locate_pair
from taiyaku.language.characters import MAX_SENTENCE_CHARACTERS
from taiyaku.language.offsets import Offsets
from taiyaku.transfer.annotation import (
    english_parts_of_speech,
    japanese_parts_of_speech,
    without_spaces,
)
from taiyaku.transfer.pronouns import pronoun_spans, tag_sentences

TaggedWord = tuple[str, str, Offsets]
"""Its text, its part of speech, and its span in the sentence without white space."""


@dataclass(frozen=True)
class TaggedPair:
    """`pronouns` are spans of the English.

    `words` has those of both sides, if they were asked for.
    """

    record: SentencePair
    pronouns: list[Offsets]
    words: tuple[list[TaggedWord], list[TaggedWord]] | None = None


def _words(
    record: SentencePair, splitting: Splitting, tokens: Any
) -> tuple[list[TaggedWord], list[TaggedWord]]:
    pair = locate_pair(record, splitting)
    ja_tags = japanese_parts_of_speech(pair.ja) if splitting.japanese else [""] * len(pair.ja)
    en_tags = english_parts_of_speech(pair.en_offsets, tokens) if tokens else [""] * len(pair.en)
    ja = zip(pair.ja, ja_tags, without_spaces(record.ja, pair.ja_offsets), strict=True)
    en = zip(pair.en, en_tags, without_spaces(record.en, pair.en_offsets), strict=True)
    return list(ja), list(en)


def tag_pairs(
    records: Sequence[SentencePair], english: bool, splitting: Splitting | None
) -> list[TaggedPair]:
    """spaCy is used only for `english`. Words are found only with a `splitting`."""
    sentences = [
        record.en if english and len(record.en) <= MAX_SENTENCE_CHARACTERS else ""
        for record in records
    ]
    tagged = tag_sentences(sentences, every=splitting is not None)
    return [
        TaggedPair(
            record, pronoun_spans(tokens), _words(record, splitting, tokens) if splitting else None
        )
        for record, tokens in zip(records, tagged, strict=True)
    ]
