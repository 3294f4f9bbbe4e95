"""An analysed passage: its whole nouns, its speakers, and the entities that its coreference links
make.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from taiyaku.cohesion.agreement import make_cases_agree
from taiyaku.cohesion.analysis import Analysis, Choice
from taiyaku.cohesion.nouns import Noun, Nouns
from taiyaku.cohesion.reattachment import reattached
from taiyaku.corpora.prose.passages import Passage
from taiyaku.language.documents import (
    AUTHOR,
    COREFERENCE,
    EXOPHORA,
    NULL,
    READER,
    Document,
    Referent,
)
from taiyaku.language.segmentation import SegmentedText

EntityKey = int | str
"""The base phrase that first mentions an entity, or the name of one that is outside the text."""


def turn_phrases(passage: Passage, segmented: SegmentedText) -> list[range]:
    starts = [words[0].start for words in segmented.words]
    bounds = [*(bisect_left(starts, turn.start) for turn in passage.turns), len(starts)]
    return [range(*own) for own in pairwise(bounds)]


def alone(document: Document, phrases: range) -> Document:
    own = (document.phrases[index] for index in phrases)
    return Document(
        "", tuple(replace(one, parent=one.parent and one.parent - phrases.start) for one in own)
    )


def joined(whole: Analysis, turns: list[tuple[range, Analysis]]) -> Analysis:
    """The model knows of one author, so each turn is read alone for its persons, and the whole for
    earlier things.
    """
    result = Analysis(whole.document)
    for phrases, analysis in turns:
        shift = phrases.start
        result.parents.update(
            {index + shift: parent + shift for index, parent in analysis.parents.items()}
        )
        for (index, relation), (referent, probability) in analysis.choices.items():
            own = Choice(
                referent if referent is None or referent < 0 else referent + shift, probability
            )
            other = whole.choices.get((index + shift, relation), own)
            is_earlier = other.referent is not None and 0 <= other.referent < shift
            is_settled = referent in (AUTHOR, READER) or (
                referent is not None and probability > other.probability
            )
            key = (index + shift, relation)
            likeliest = analysis.likeliest[index, relation].items()
            if is_earlier and not is_settled:
                result.choices[key], result.likeliest[key] = other, whole.likeliest[key]
            else:
                result.choices[key] = own
                result.likeliest[key] = {
                    one + shift * (one >= 0): share for one, share in likeliest
                }
    return result


@dataclass(frozen=True)
class Reading:
    """`segmented` is of the passage's running text, with the dependencies that the `analysis`
    shows.
    """

    passage: Passage
    segmented: SegmentedText
    analysis: Analysis

    @classmethod
    def of(cls, passage: Passage, segmented: SegmentedText, analysis: Analysis) -> "Reading":
        reading = cls(passage, replace(segmented, document=reattached(analysis)), analysis)
        make_cases_agree(analysis, reading.segmented.document, reading.entity)
        return reading

    @cached_property
    def nouns(self) -> Nouns:
        return Nouns(self.segmented)

    @cached_property
    def _people(self) -> tuple[list[int], list[dict[Referent, str | None]]]:
        turns = self.passage.turns
        listeners = self.passage.listeners()
        names = [
            {AUTHOR: turn.speaker, READER: listener}
            for turn, listener in zip(turns, listeners, strict=True)
        ]
        return [turn.start for turn in turns], names

    def exophor(self, index: int, referent: Referent) -> str:
        """What 著者, 読者 or 不特定:人 is called at a base phrase: in a dialogue, the first two
        have names.
        """
        starts, names = self._people
        return (
            names[bisect_right(starts, self.segmented.words[index][0].start) - 1].get(referent)
            or EXOPHORA[referent]
        )

    @cached_property
    def _keys(self) -> list[EntityKey]:
        keys: list[EntityKey] = []
        for index in range(len(self.segmented.words)):
            referent = self.analysis.choices.get((index, COREFERENCE), Choice(None, 1)).referent
            if referent in (AUTHOR, READER):
                keys.append(self.exophor(index, referent))
            else:
                keys.append(keys[referent] if referent is not None and referent >= 0 else index)
        return keys

    def entity(self, index: int, referent: Referent) -> EntityKey:
        """That of a referent of the base phrase `index`."""
        return self._keys[referent] if referent >= 0 else self.exophor(index, referent)

    def support(self, index: int, case: str) -> float:
        """The probability of the chosen entity, which the model shares out among its mentions and a
        list's nouns.
        """
        referent, probability = self.analysis.choices[index, case]

        def key(one: Referent) -> EntityKey:
            return self.entity(
                index, one if one < 0 else self.nouns.listed_with(one, index)[0].last
            )

        others = self.analysis.likeliest.get((index, case), {}).items()
        alike = (
            share
            for one, share in others
            if referent is not None and one > NULL and key(one) == key(referent)
        )
        return max(probability, sum(alike))

    @cached_property
    def chains(self) -> dict[EntityKey, list[int]]:
        """The base phrases that mention each entity.

        Every other base phrase is a chain of its own.
        """
        chains = defaultdict(list)
        for index, key in enumerate(self._keys):
            chains[key].append(index)
        return dict(chains)

    def mentions(self, key: EntityKey) -> list[Noun]:
        """Of two that lie in one compound, as 佐藤 and 佐藤社長 do, only the longer."""
        found = {noun.first: noun for noun in map(self.nouns.ending_at, self.chains.get(key, ()))}
        return list(found.values())

    @cached_property
    def _names(self) -> dict[EntityKey, str]:
        return {}

    def name(self, key: EntityKey) -> str:
        """A speaker's label, or the longest proper name, or the first mention that is no pronoun."""
        if isinstance(key, str) and key not in EXOPHORA.values():
            return key
        if key not in self._names:
            mentions = self.mentions(key)
            best = max(
                mentions,
                key=lambda one: (not one.is_pronoun, one.is_name * len(one.text)),
                default=None,
            )
            self._names[key] = best.text if best else str(key)
        return self._names[key]
