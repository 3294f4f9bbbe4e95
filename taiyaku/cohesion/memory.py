"""The nouns that a window is reminded of, from the text before it."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field

from taiyaku.cohesion.targets import Roles, head_word
from taiyaku.language.documents import BasePhrase

# What a mention still counts for after each further sentence.
_FADING = 0.97
# The least salient of more nouns are forgotten, so that time is linear in a document's length.
_MOST_NOUNS = 256
_NOT_ENTITIES = {"形式名詞", "副詞的名詞", "時相名詞", "数詞"}


@dataclass
class Memory:
    """A noun is salient if it was mentioned often and lately.

    Attributes:
        offsets: The number of subwords before each base phrase.
        unread: The first base phrase that it has not taken in.
        salience: That of each noun, the highest first.
        latest: The phrase of each noun's latest mention, by which it is recalled.
    """

    phrases: Sequence[BasePhrase]
    roles: Sequence[Roles]
    offsets: Sequence[int]
    unread: int
    salience: dict[str, float] = field(default_factory=dict)
    latest: dict[str, range] = field(default_factory=dict)

    def read_up_to(self, stop: int) -> None:
        now = self.phrases[stop].sentence
        first = self.unread
        fading = _FADING ** (now - self.phrases[first].sentence)
        salience = {noun: fading * value for noun, value in self.salience.items()}
        for index, phrase in enumerate(self.phrases[first:stop], first):
            if phrase.ends_phrase:
                _, noun, _, subpos, _ = head_word(phrase)
                if self.roles[index].noun and subpos not in _NOT_ENTITIES:
                    salience[noun] = salience.get(noun, 0) + _FADING ** (now - phrase.sentence)
                    self.latest[noun] = range(first, index + 1)
                first = index + 1
        self.salience = dict(heapq.nlargest(_MOST_NOUNS, salience.items(), lambda item: item[1]))
        self.unread = stop

    def recall(self, room: int) -> list[int]:
        """The base phrases of the most salient nouns that fit `room` subwords, in order."""
        recalled: list[int] = []
        for noun in self.salience:
            mention = self.latest[noun]
            size = self.offsets[mention.stop] - self.offsets[mention.start]
            if size <= room:
                recalled += mention
                room -= size
        return sorted(recalled)
