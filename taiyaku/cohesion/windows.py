"""Cutting a document into the encoder's inputs."""

from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from taiyaku.cohesion.targets import find_roles, head_index
from taiyaku.encoders.subwords import Subwords
from taiyaku.language.documents import AUTHOR, NA, NULL, READER, SOMEONE, BasePhrase, Document

SPECIAL_REFERENTS = (AUTHOR, READER, SOMEONE, NULL, NA)
"""The special tokens, in the order in which they follow a window's text."""
FRAME = len(SPECIAL_REFERENTS) + 2
MAX_TOKENS = 170
_MOST_TOKENS_IN_A_PHRASE = 48


@dataclass(frozen=True)
class Window:
    """`[CLS] text [著者] [読者] [不特定:人] [NULL] [NA] [SEP]`, over consecutive base phrases.

    Attributes:
        phrases: The base phrases in the text, which are the candidates.
        questions: The (base phrase, relation) pairs that this window, and no other, answers.
        ids: The subword ids. Those at the special tokens are stand-ins: the model has their vectors.
        heads: For each of `phrases`, the position of its head word's first subword.
    """

    document: Document
    phrases: range
    questions: tuple[tuple[int, str], ...]
    ids: np.ndarray
    heads: np.ndarray


def _tokenize(phrase: BasePhrase, subwords: Subwords, limit: int) -> tuple[list[int], int]:
    """A base phrase's subwords and its head's place among them. Of a huge one, the head's side is kept."""
    words = list(map(subwords.without_lone_start, subwords.of_words([morpheme.text for morpheme in phrase.morphemes])))
    head = head_index(phrase)
    words[head] = words[head] or (subwords.sep if subwords.unk is None else subwords.unk,)
    ids, start = [piece for word in words for piece in word], sum(map(len, words[:head]))
    cut = max(min(start - limit // 2, len(ids) - limit), 0)
    return ids[cut : cut + limit], start - cut


def _units(document: Document, offsets: list[int], limit: int) -> list[range]:
    """Sentences as ranges of base phrases. One that the encoder cannot hold is cut into halves of `limit`."""
    phrases = document.phrases
    starts = [i for i, phrase in enumerate(phrases) if i == 0 or phrase.sentence != phrases[i - 1].sentence]
    units = []
    for start, stop in zip(starts, [*starts[1:], len(phrases)], strict=True):
        if offsets[stop] - offsets[start] > limit:
            for index in range(start + 1, stop):
                if offsets[index + 1] - offsets[start] > limit // 2:
                    units.append(range(start, index))
                    start = index
        units.append(range(start, stop))
    return units


def make_windows(document: Document, subwords: Subwords, max_tokens: int, encoder_limit: int) -> list[Window]:
    """The first window analyses all the sentences that fit `max_tokens`; each later one analyses its last.

    A sentence longer than `max_tokens` gets a longer window, up to `encoder_limit`. Beyond that it is
    analysed in pieces, each seeing the piece before it.
    """
    room, limit = min(max_tokens, encoder_limit) - FRAME, encoder_limit - FRAME
    pieces = [_tokenize(phrase, subwords, min(_MOST_TOKENS_IN_A_PHRASE, limit // 2)) for phrase in document.phrases]
    offsets = [0, *accumulate(len(ids) for ids, _ in pieces)]
    units, roles = _units(document, offsets, limit), find_roles(document)
    opening = max(sum(offsets[unit.stop] <= room for unit in units), 1)
    windows = []
    for number in range(opening - 1, len(units)):
        analysed, first = range(0 if number < opening else units[number].start, units[number].stop), number
        if number and document.phrases[units[number - 1].start].sentence == document.phrases[analysed.start].sentence:
            first -= 1
        while first and offsets[analysed.stop] - offsets[units[first - 1].start] <= room:
            first -= 1
        span = range(min(units[first].start, analysed.start), analysed.stop)
        text = [piece for index in span for piece in pieces[index][0]]
        windows.append(
            Window(
                document,
                span,
                tuple((index, relation) for index in analysed for relation in roles[index].relations),
                np.array([subwords.cls, *text, *[subwords.sep] * (FRAME - 1)]),
                np.array([1 + offsets[index] - offsets[span.start] + pieces[index][1] for index in span]),
            )
        )
    return windows
