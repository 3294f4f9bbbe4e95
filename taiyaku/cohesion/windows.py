"""Cutting a document into the encoder's inputs."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from taiyaku.cohesion.design import Design
from taiyaku.cohesion.memory import Memory
from taiyaku.cohesion.targets import Roles, find_roles, head_index
from taiyaku.encoders.subwords import Subwords
from taiyaku.language.documents import (
    AUTHOR,
    NA,
    NULL,
    READER,
    RELATIONS,
    SOMEONE,
    BasePhrase,
    Document,
)

SPECIAL_REFERENTS = (AUTHOR, READER, SOMEONE, NULL, NA)
"""The special tokens, in the order in which they follow a window's text."""
FRAME = len(SPECIAL_REFERENTS) + 2
MAX_TOKENS = 170
DEPENDENCY = "dependency"
QUESTIONS = (*RELATIONS, DEPENDENCY)
"""What a base phrase can be asked. Only the compact design asks the last."""
_MOST_TOKENS_IN_A_PHRASE = 48
# In the compact design, the shares of a later window that it analyses, and that are kept for
# recalled nouns.
_ANALYSED_SHARE = 0.55
_RECALLED_SHARE = 0.17


@dataclass(frozen=True)
class Window:
    """`[CLS] text [著者] [読者] [不特定:人] [NULL] [NA] [SEP]`.

    Attributes:
        phrases: The base phrases in the text, which are the candidates: any recalled ones, then
            consecutive ones.
        questions: The (base phrase, relation) pairs that this window, and no other, answers.
        ids: The subword ids. Those at the special tokens are stand-ins: the model has their
            vectors.
        heads: For each of `phrases`, the position of its head word's first subword.
        tails: The position of its last subword before any punctuation.
    """

    document: Document
    phrases: tuple[int, ...]
    questions: tuple[tuple[int, str], ...]
    ids: np.ndarray
    heads: np.ndarray
    tails: np.ndarray
    design: Design


def _subwords(phrase: BasePhrase, subwords: Subwords, design: Design) -> list[tuple[int, ...]]:
    """Each word's subwords.

    The compact design cuts a base phrase as running text, which pretraining saw.
    """
    texts = [morpheme.text for morpheme in phrase.morphemes]
    if design == "compact" and subwords.reads_running_japanese:
        return subwords.of_running_words(texts, head_index(phrase))
    return list(map(subwords.without_lone_start, subwords.of_words(texts)))


def _tokenize(
    phrase: BasePhrase, subwords: Subwords, design: Design, limit: int
) -> tuple[list[int], int, int]:
    """A base phrase's subwords, and its head's and its tail's places.

    Of a huge one, the head's side is kept.
    """
    words = _subwords(phrase, subwords, design)
    head = head_index(phrase)
    words[head] = words[head] or (subwords.sep if subwords.unk is None else subwords.unk,)
    last = max(n for n, word in enumerate(phrase.morphemes) if n == head or word.pos != "特殊")
    ids = [piece for word in words for piece in word]
    start = sum(map(len, words[:head]))
    end = sum(map(len, words[: last + 1]))
    cut = max(min(start - limit // 2, len(ids) - limit), 0)
    return ids[cut : cut + limit], start - cut, min(end - cut, limit) - 1


def _units(document: Document, offsets: list[int], limit: int) -> list[range]:
    """Sentences as ranges of base phrases.

    One that the encoder cannot hold is cut into halves of `limit`.
    """
    phrases = document.phrases
    starts = [
        i
        for i, phrase in enumerate(phrases)
        if i == 0 or phrase.sentence != phrases[i - 1].sentence
    ]
    units = []
    for start, stop in zip(starts, [*starts[1:], len(phrases)], strict=True):
        if offsets[stop] - offsets[start] > limit:
            for index in range(start + 1, stop):
                if offsets[index + 1] - offsets[start] > limit // 2:
                    units.append(range(start, index))
                    start = index
        units.append(range(start, stop))
    return units


def _questions(
    document: Document, roles: list[Roles], analysed: range, design: Design
) -> Iterator[tuple[int, str]]:
    phrases = document.phrases
    for index in analysed:
        asked = [(index, relation) for relation in roles[index].relations]
        yield from filter(document.relations.__contains__, asked) if document.partial else asked
        followed = index + 1 in analysed and phrases[index + 1].sentence == phrases[index].sentence
        if design == "compact" and followed and not document.partial:
            yield index, DEPENDENCY


def _spans(
    document: Document, offsets: list[int], room: int, limit: int, design: Design
) -> Iterator[tuple[range, range]]:
    """For each window, its consecutive base phrases, and those among them that it analyses."""
    units = _units(document, offsets, limit)
    stride = int(_ANALYSED_SHARE * room) if design == "compact" else 0
    reach = room - int(_RECALLED_SHARE * room) if design == "compact" else room
    last = -1
    while last + 1 < len(units):
        first = last = last + 1
        start = units[first].start
        while last + 1 < len(units) and offsets[units[last + 1].stop] - offsets[start] <= (
            stride if start else room
        ):
            last += 1
        stop = units[last].stop
        if first and document.phrases[start - 1].sentence == document.phrases[start].sentence:
            first -= 1
        while first and offsets[stop] - offsets[units[first - 1].start] <= reach:
            first -= 1
        yield range(units[first].start, stop), range(start, stop)


def make_windows(
    document: Document,
    subwords: Subwords,
    max_tokens: int,
    encoder_limit: int,
    design: Design = "paper",
) -> list[Window]:
    """The first window analyses all the sentences that fit `max_tokens`.

    Each later one analyses its last sentence. In the compact design it analyses several, and its
    spare room goes to nouns from any earlier place. A sentence longer than `max_tokens` gets a
    longer window, up to `encoder_limit`. Beyond that it is analysed in pieces, each seeing the
    piece before it.
    """
    room = min(max_tokens, encoder_limit) - FRAME
    limit = encoder_limit - FRAME
    longest = min(_MOST_TOKENS_IN_A_PHRASE, limit // 2)
    pieces = [_tokenize(phrase, subwords, design, longest) for phrase in document.phrases]
    sizes = [len(ids) for ids, *_ in pieces]
    offsets = [0, *accumulate(sizes)]
    roles = find_roles(document)
    memory = Memory(document, roles, sizes)
    windows = []
    for span, analysed in _spans(document, offsets, room, limit, design):
        spare = room - (offsets[span.stop] - offsets[span.start])
        recalled = memory.recall(span.start, spare) if design == "compact" else []
        phrases = (*recalled, *span)
        text = [piece for index in phrases for piece in pieces[index][0]]
        ids = np.array([subwords.cls, *text, *[subwords.sep] * (FRAME - 1)])
        starts = np.cumsum([1, *(sizes[index] for index in phrases[:-1])])
        heads, tails = starts + np.array([pieces[index][1:] for index in phrases]).T
        questions = tuple(_questions(document, roles, analysed, design))
        windows.append(Window(document, phrases, questions, ids, heads, tails, design))
    return windows
