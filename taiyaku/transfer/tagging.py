"""The slow part of preparing a corpus. It needs no subwords, and so can run in other processes."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, repeat
from typing import Any, NamedTuple

from taiyaku.corpora.parallel.pairs import SentencePair, Splitting
from taiyaku.corpora.parallel.tokenized import locate_pair
from taiyaku.language.offsets import Offsets
from taiyaku.language.parts_of_speech import tag_words
from taiyaku.transfer.annotation import Word
from taiyaku.transfer.pronouns import pronoun_spans, tag_sentences


class TaggedPair(NamedTuple):
    """A pair with the spans of its English pronouns.

    `words` has each side's, if they were asked for, placed by characters `without_spaces`.
    """

    record: SentencePair
    pronouns: list[Offsets]
    words: list[list[Word]]


def without_spaces(text: str, spans: Sequence[Offsets]) -> list[list[int]]:
    """The spans' starts and their ends if `text` had no white space, which tokenisers change."""
    places = [0, *accumulate(not character.isspace() for character in text)]
    return [[places[span[side]] for span in spans] for side in (0, 1)]


def _words(record: SentencePair, splitting: Splitting, tokens: Any) -> list[list[Word]]:
    pair = locate_pair(record, splitting)
    analyses = tag_words(pair.ja) if splitting.japanese else repeat(None)
    ja_tags = (f"{tags[0].pos}-{tags[0].subpos}".strip("-*") if tags else "" for tags in analyses)
    # spaCy cuts some words otherwise than Moses, so a word has the tag of the token that ends it.
    starts = [token.idx for token in tokens]
    en_tags = (
        tokens[bisect_left(starts, end) - 1].tag_ if tokens else "" for _, end in pair.en_offsets
    )
    return [
        list(map(Word, pair.ja, ja_tags, *without_spaces(record.ja, pair.ja_offsets))),
        list(map(Word, pair.en, en_tags, *without_spaces(record.en, pair.en_offsets))),
    ]


def tag_pairs(
    records: Sequence[SentencePair], english: bool, splitting: Splitting | None
) -> list[TaggedPair]:
    """spaCy is used only for `english`. Words are found only with a `splitting`."""
    sentences = [record.en if english else "" for record in records]
    tagged = tag_sentences(sentences, every=bool(splitting))
    return [
        TaggedPair(
            record, pronoun_spans(tokens), _words(record, splitting, tokens) if splitting else []
        )
        for record, tokens in zip(records, tagged, strict=True)
    ]
