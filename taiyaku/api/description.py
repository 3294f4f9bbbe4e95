"""A reading of a passage as the `TextAnalysis` that users get, with offsets into their own text."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, starmap

from taiyaku.api.text_analysis import Anaphor, Argument, Entity, Span, TextAnalysis
from taiyaku.cohesion.reading import EntityKey, Reading
from taiyaku.cohesion.scores import ZERO_KINDS, kind_of
from taiyaku.cohesion.targets import find_roles, head_index
from taiyaku.language.documents import CASES


class Description:
    """Entities have the same numbers in every `part` of the passage."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._prose = reading.passage.prose
        self._document = reading.segmented.document
        self._words = reading.segmented.words
        self._roles = find_roles(reading.analysis.document)
        self._numbers: dict[EntityKey, int] = {}

    def part(self, phrases: range, start: int, end: int) -> TextAnalysis:
        """That of `phrases`, which are written in `source[start:end]`."""
        self._shift = start
        self._used: dict[int, EntityKey] = {}
        predicates: dict[int, list[Argument]] = defaultdict(list)
        mentions: dict[int, list[Argument]] = defaultdict(list)
        for index in phrases:
            roles = self._roles[index]
            for case in roles.relations:
                arguments = list(self._arguments(index, case))
                if case in CASES and (arguments or roles.verbal):
                    predicates[index] += arguments
                elif arguments:
                    mentions[index] += arguments
            key = self._reading.entity(index, index)
            if len(self._reading.chains[key]) > 1:
                self._number(key)
        sentences = groupby(phrases, lambda index: self._document.phrases[index].sentence)
        return TextAnalysis(
            self._prose.source[start:end],
            tuple(self._covering(*members) for _, members in sentences),
            tuple(map(self._covering, phrases)),
            tuple(self._span(word.start, word.end) for n in phrases for word in self._words[n]),
            tuple(starmap(self._anaphor, predicates.items())),
            tuple(starmap(self._anaphor, mentions.items())),
            tuple(self._entity(number, end - start) for number in sorted(self._used)),
        )

    def _span(self, start: int, end: int) -> Span:
        start, end = self._prose.written(start, end)
        return Span(self._prose.source[start:end], start - self._shift, end - self._shift)

    def _covering(self, *phrases: int) -> Span:
        return self._span(self._words[phrases[0]][0].start, self._words[phrases[-1]][-1].end)

    def _number(self, key: EntityKey) -> int:
        """The entity's number. It is noted as one of this part."""
        number = self._numbers.setdefault(key, len(self._numbers))
        self._used[number] = key
        return number

    def _arguments(self, index: int, case: str) -> Iterator[Argument]:
        reading = self._reading
        referent, probability = reading.analysis.choices[index, case]
        if referent is None:
            return
        kind = kind_of(self._document, index, case, referent)
        relation = kind, case in CASES and kind in ZERO_KINDS, round(probability, 4)
        if referent < 0:
            key = reading.entity(index, referent)
            entity = self._number(key)
            yield Argument(case, str(key), None, None, *relation, None, entity, reading.name(key))
            return
        if case in CASES:
            nouns = reading.nouns.listed_with(referent, index)
        else:
            nouns = [reading.nouns.ending_at(referent, index)]
        for noun in nouns:
            span = self._span(*noun.span)
            start, end = (span.start, span.end) if span.start >= 0 else (None, None)
            key = reading.entity(index, noun.last)
            has_other_names = len(reading.chains[key]) > 1 or isinstance(key, str)
            name = reading.name(key) if has_other_names else noun.text
            yield Argument(
                case, span.text, start, end, *relation, noun.head, self._number(key), name
            )

    def _anaphor(self, index: int, arguments: list[Argument]) -> Anaphor:
        """Its text is the base phrase without the particles and punctuation at its ends."""
        head = head_index(self._document.phrases[index])
        core = [
            word
            for place, word in enumerate(self._words[index])
            if place == head or word.morpheme.pos not in ("助詞", "特殊")
        ]
        return Anaphor(**vars(self._span(core[0].start, core[-1].end)), arguments=tuple(arguments))

    def _entity(self, number: int, length: int) -> Entity:
        """With those of its mentions that are within the part, which has this `length`."""
        key = self._used[number]
        spans = (self._span(*noun.span) for noun in self._reading.mentions(key))
        inside = tuple(span for span in spans if span.start >= 0 and span.end <= length)
        return Entity(number, self._reading.name(key), inside)


def describe(reading: Reading) -> TextAnalysis:
    phrases = range(len(reading.segmented.words))
    return Description(reading).part(phrases, 0, len(reading.passage.prose.source))
