"""Cutting a document into the encoder's inputs."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, groupby

import numpy as np

from taiyaku.cohesion.design import Design
from taiyaku.cohesion.memory import Memory
from taiyaku.cohesion.targets import Roles, find_roles, head_index
from taiyaku.encoders.subwords import Subwords
from taiyaku.errors import TaiyakuError
from taiyaku.language.documents import EXOPHORA, NA, NULL, RELATIONS, BasePhrase, Document, Referent

SPECIAL_REFERENTS = (*EXOPHORA, NULL, NA)
"""The special tokens, in the order in which they follow a window's text."""
MAX_TOKENS = 170
DEPENDENCY = "dependency"
QUESTIONS = (*RELATIONS, DEPENDENCY)
"""What a base phrase can be asked. Only the compact design asks the last."""
_FRAME = len(SPECIAL_REFERENTS) + 2
_MOST_TOKENS_IN_A_PHRASE = 48
# The shares of a later window that it analyses, and that are kept for recalled nouns.
_SHARES = {"paper": (0, 0), "compact": (0.55, 0.17)}

Question = tuple[int, str]
"""A base phrase, and one of `QUESTIONS`."""


@dataclass(frozen=True)
class Window:
    """`[CLS] text [著者] [読者] [不特定:人] [NULL] [NA] [SEP]`.

    Attributes:
        referents: Its N nodes: any recalled base phrases, consecutive ones, and the special tokens.
        questions: Those that this window, and no other, answers.
        ids: The subword ids. Those at the special tokens are stand-ins: the model has their
            vectors.
        ends: `[N, 2]` the positions of each node's head word, and of its last subword before any
            punctuation.
    """

    document: Document
    referents: tuple[Referent, ...]
    questions: tuple[Question, ...]
    ids: np.ndarray
    ends: np.ndarray
    design: Design

    @property
    def phrases(self) -> tuple[int, ...]:
        return self.referents[: -len(SPECIAL_REFERENTS)]

    @cached_property
    def asked(self) -> np.ndarray:
        """`[Q, 2]`: each question's node, and its relation as an index of `QUESTIONS`."""
        rows = [
            (self.referents.index(anaphor), QUESTIONS.index(relation))
            for anaphor, relation in self.questions
        ]
        return np.array(rows, np.int64).reshape(-1, 2)


@dataclass
class WindowMaker:
    """Cuts documents into windows. The first analyses all the sentences that fit `max_tokens`.

    Each later one analyses its last sentence. In the compact design it analyses several, and its
    spare room goes to nouns from any earlier place. A sentence longer than `max_tokens` gets a
    longer window, up to `encoder_limit`. Beyond that it is analysed in pieces, each seeing the
    piece before it.
    """

    subwords: Subwords
    encoder_limit: int
    max_tokens: int = MAX_TOKENS
    design: Design = "paper"

    def __post_init__(self) -> None:
        if self.max_tokens <= _FRAME:
            raise TaiyakuError(
                f"data.max_tokens must be above {_FRAME}, the number of special tokens."
            )
        self._longest_text = self.encoder_limit - _FRAME

    def _tokenize(self, phrase: BasePhrase) -> tuple[list[int], int, int]:
        """A base phrase's subwords, and the places of its head and its tail among them.

        Of a huge one, the subwords round the head are kept.
        """
        subwords = self.subwords
        texts = [word.text for word in phrase.morphemes]
        head = head_index(phrase)
        if self.design == "compact" and subwords.reads_running_japanese:
            words = subwords.of_running_words(texts, head)
        else:
            words = list(map(subwords.without_lone_start, subwords.of_words(texts)))
        words[head] = words[head] or (subwords.sep if subwords.unk is None else subwords.unk,)
        last = max(n for n, word in enumerate(phrase.morphemes) if n == head or word.pos != "特殊")
        ids = [piece for word in words for piece in word]
        starts = [0, *accumulate(map(len, words))]
        limit = min(_MOST_TOKENS_IN_A_PHRASE, self._longest_text // 2)
        cut = max(min(starts[head] - limit // 2, len(ids) - limit), 0)
        return ids[cut : cut + limit], starts[head] - cut, min(starts[last + 1] - cut, limit) - 1

    def _bounds(self, sentences: list[int], offsets: list[int], part: range) -> Iterator[int]:
        """Where each sentence begins, or each piece of one that the encoder cannot hold."""
        for _, (start, *rest) in groupby(part, sentences.__getitem__):
            yield start
            if rest and offsets[rest[-1] + 1] - offsets[start] > self._longest_text:
                for index in rest:
                    if offsets[index + 1] - offsets[start] > self._longest_text // 2:
                        start = index
                        yield start

    def _spans(
        self, sentences: list[int], offsets: list[int], part: range, room: int
    ) -> Iterator[tuple[range, range]]:
        """For each window, its consecutive base phrases, and those among them that it analyses."""
        bounds = [*self._bounds(sentences, offsets, part), part.stop]
        places = [offsets[bound] for bound in bounds]
        stride, recalled = (int(share * room) for share in _SHARES[self.design])
        start = 0
        while start + 1 < len(bounds):
            fitting = bisect_right(places, places[start] + (stride if start else room)) - 1
            stop = max(fitting, start + 1)
            is_piece = start and sentences[bounds[start]] == sentences[bounds[start - 1]]
            first = min(bisect_left(places, places[stop] - room + recalled), start - is_piece)
            yield range(bounds[first], bounds[stop]), range(bounds[start], bounds[stop])
            start = stop

    def _questions(
        self, document: Document, roles: list[Roles], sentences: list[int], analysed: range
    ) -> Iterator[Question]:
        for index in analysed:
            relations = roles[index].relations
            is_followed = index + 1 in analysed and sentences[index + 1] == sentences[index]
            if self.design == "compact" and is_followed:
                relations += (DEPENDENCY,)
            for relation in relations:
                if not document.partial or (index, relation) in document.relations:
                    yield index, relation

    def windows(self, document: Document, parts: Sequence[range] = ()) -> list[Window]:
        """Each of the `parts`, if there are any, is read as if it stood alone."""
        pieces = dict(enumerate(map(self._tokenize, document.phrases)))
        offsets = [0, *accumulate(len(ids) for ids, _, _ in pieces.values())]
        pieces |= dict.fromkeys(SPECIAL_REFERENTS, ([self.subwords.sep], 0, 0))
        sentences = [phrase.sentence for phrase in document.phrases]
        roles = find_roles(document)
        room = min(self.max_tokens, self.encoder_limit) - _FRAME
        windows = []
        for part in parts or [range(len(sentences))]:
            memory = Memory(document.phrases, roles, offsets, part.start)
            for span, analysed in self._spans(sentences, offsets, part, room):
                if self.design == "compact":
                    memory.read_up_to(span.start)
                recalled = memory.recall(room - offsets[span.stop] + offsets[span.start])
                referents = (*recalled, *span, *SPECIAL_REFERENTS)
                ids = [self.subwords.cls]
                ends = []
                for referent in referents:
                    piece, head, tail = pieces[referent]
                    ends.append((len(ids) + head, len(ids) + tail))
                    ids += piece
                ids.append(self.subwords.sep)
                questions = tuple(self._questions(document, roles, sentences, analysed))
                windows.append(
                    Window(
                        document, referents, questions, np.array(ids), np.array(ends), self.design
                    )
                )
        return windows
