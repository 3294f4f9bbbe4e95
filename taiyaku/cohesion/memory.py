"""The nouns that a window is reminded of, from the text before it."""

import heapq
from collections import defaultdict
from collections.abc import Sequence

from taiyaku.cohesion.targets import Roles, head_index
from taiyaku.language.documents import Document

# What a mention still counts for after each further sentence.
_FADING = 0.97
# The least salient of more nouns than these are forgotten, so that time is linear in a document's
# length.
_MOST_NOUNS = 256
_NOT_ENTITIES = {"形式名詞", "副詞的名詞", "時相名詞", "数詞"}


class Memory:
    """A noun is salient if it was mentioned often and lately.

    It is recalled by the phrase of its latest mention.
    """

    def __init__(self, document: Document, roles: Sequence[Roles], sizes: Sequence[int]) -> None:
        """`sizes` are the base phrases' numbers of subwords."""
        self._phrases = document.phrases
        self._roles = roles
        self._sizes = sizes
        self._salience: dict[str, float] = {}
        self._latest: dict[str, range] = {}
        self._read = 0

    def read_up_to(self, stop: int) -> None:
        """Take in the base phrases before `stop`, unless that has been done."""
        if stop <= self._read:
            return
        now = self._phrases[stop].sentence
        fading = _FADING ** (now - self._phrases[self._read].sentence)
        salience = defaultdict(
            float, {noun: fading * value for noun, value in self._salience.items()}
        )
        first = self._read
        for index in range(self._read, stop):
            phrase = self._phrases[index]
            if not phrase.ends_phrase:
                continue
            head = phrase.morphemes[head_index(phrase)]
            if self._roles[index].noun and head.subpos not in _NOT_ENTITIES:
                salience[head.lemma] += _FADING ** (now - phrase.sentence)
                self._latest[head.lemma] = range(first, index + 1)
            first = index + 1
        self._salience = {
            noun: salience[noun]
            for noun in heapq.nlargest(_MOST_NOUNS, salience, salience.__getitem__)
        }
        self._read = stop

    def recall(self, before: int, room: int) -> list[int]:
        """The base phrases of the most salient nouns that lie `before` a place and fit `room`
        subwords, in order.
        """
        self.read_up_to(before)
        recalled: list[int] = []
        for mention in map(self._latest.__getitem__, self._salience):
            size = sum(self._sizes[index] for index in mention)
            if size <= room and mention.stop <= before:
                recalled += mention
                room -= size
        return sorted(recalled)
