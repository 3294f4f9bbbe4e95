"""An analysed passage: its whole nouns, its speakers, and the entities that coreference makes."""

from bisect import bisect_left
from dataclasses import replace
from itertools import pairwise, starmap

from taiyaku.cohesion.agreement import make_cases_agree
from taiyaku.cohesion.analysis import Analysis
from taiyaku.cohesion.nouns import Noun, Nouns
from taiyaku.cohesion.reattachment import reattached
from taiyaku.corpora.prose.passages import Passage
from taiyaku.language.documents import (
    AUTHOR,
    COREFERENCE,
    EXOPHORA,
    NULL,
    READER,
    SOMEONE,
    Referent,
)
from taiyaku.language.segmentation import SegmentedText

EntityKey = int | str
"""The base phrase that first mentions an entity, or the name of one that is outside the text."""


def turn_phrases(passage: Passage, segmented: SegmentedText) -> list[range]:
    starts = [words[0].start for words in segmented.words]
    bounds = [bisect_left(starts, turn.start) for turn in passage.turns]
    return list(starmap(range, pairwise([*bounds, len(starts)])))


def with_earlier_referents(by_turn: Analysis, whole: Analysis, turns: list[range]) -> Analysis:
    """The analysis of each turn alone, which takes referents in earlier turns from the `whole`.

    The model knows of one author, so only a turn that is read alone shows who its persons are.
    """
    starts = [turn.start for turn in turns for _ in turn]
    for question, referent in whole.referents().items():
        alone = by_turn.choices[question]
        in_whole = whole.choices[question]
        is_surer = alone.referent is not None and alone.probability > in_whole.probability
        is_settled = is_surer or alone.referent in (AUTHOR, READER)
        if 0 <= referent < starts[question[0]] and not is_settled:
            by_turn.choices[question] = in_whole
            by_turn.likeliest[question] = whole.likeliest[question]
    return by_turn


def _fitness_as_a_name(noun: Noun) -> tuple[bool, int]:
    return not noun.is_pronoun, noun.is_name * len(noun.text)


class Reading:
    """A passage with its analysis, whose cases are made to agree.

    Attributes:
        segmented: The passage's running text, with the dependencies that the analysis shows.
        turns: The base phrases of each turn.
        chains: The base phrases that mention each entity. Every other one is a chain of its own.
    """

    def __init__(self, passage: Passage, segmented: SegmentedText, analysis: Analysis) -> None:
        self.passage = passage
        self.analysis = analysis
        self.segmented = replace(segmented, document=reattached(analysis))
        self.nouns = Nouns(self.segmented)
        self.turns = turn_phrases(passage, segmented)
        turns = zip(passage.turns, passage.listeners(), self.turns, strict=True)
        self._persons = [
            {AUTHOR: turn.speaker, READER: listener}
            for turn, listener, phrases in turns
            for _ in phrases
        ]
        self._names: dict[EntityKey, str] = {}
        self._keys: list[EntityKey] = []
        self.chains: dict[EntityKey, list[int]] = {}
        referents = analysis.referents()
        for index in range(len(segmented.words)):
            antecedent = referents.get((index, COREFERENCE), SOMEONE)
            key = index if antecedent == SOMEONE else self.entity(index, antecedent)
            self._keys.append(key)
            self.chains.setdefault(key, []).append(index)
        make_cases_agree(analysis, self.segmented.document, self.entity)

    def entity(self, index: int, referent: Referent) -> EntityKey:
        """That of a referent of the base phrase `index`. In a dialogue, persons have names."""
        if referent >= 0:
            return self._keys[referent]
        return self._persons[index].get(referent) or EXOPHORA[referent]

    def support(self, index: int, case: str, referent: Referent) -> float:
        """The probability of the chosen `referent`'s entity.

        The model shares that out among the entity's mentions, and among a list's nouns.
        """

        def entity(mention: Referent) -> EntityKey:
            if mention >= 0:
                mention = self.nouns.listed_with(mention, index)[0].last
            return self.entity(index, mention)

        shares = (
            share
            for other, share in self.analysis.likeliest[index, case].items()
            if other > NULL and entity(other) == entity(referent)
        )
        return max(self.analysis.choices[index, case].probability, sum(shares))

    def mentions(self, key: EntityKey) -> list[Noun]:
        """Of two that lie in one compound, as 佐藤 and 佐藤社長 do, only the longer."""
        nouns = map(self.nouns.ending_at, self.chains.get(key, ()))
        return list({noun.first: noun for noun in nouns}.values())

    def name(self, key: EntityKey) -> str:
        """A speaker's label, the longest proper name, or the first mention that is no pronoun."""
        if isinstance(key, str) and (key not in EXOPHORA.values() or key not in self.chains):
            return key
        if key not in self._names:
            self._names[key] = max(self.mentions(key), key=_fitness_as_a_name).text
        return self._names[key]
