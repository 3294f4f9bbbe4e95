"""A reading of a passage as the `TextAnalysis` that users get, with offsets into their own text."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from taiyaku.api.text_analysis import Anaphor, Argument, Entity, Span, TextAnalysis
from taiyaku.cohesion.reading import EntityKey, Reading
from taiyaku.cohesion.scores import ZERO_KINDS, kind_of
from taiyaku.cohesion.targets import find_roles, head_index
from taiyaku.language.documents import CASES
from taiyaku.language.juman import Word


class Description:
    """Entities have the same numbers in every `part` of the passage."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._prose = reading.passage.prose
        self._numbers = dict[EntityKey, int]()
        self._roles = find_roles(reading.analysis.document)
        self._shift = self._end = 0
        self._used: dict[EntityKey, None] = {}

    def _span(self, start: int, end: int) -> Span:
        start, end = self._prose.written(start, end)
        return Span(self._prose.source[start:end], start - self._shift, end - self._shift)

    def _of_words(self, words: list[Word]) -> Span:
        return self._span(words[0].start, words[-1].end)

    def _core(self, index: int) -> Span:
        """A base phrase without the particles and punctuation at its ends."""
        words = self._reading.segmented.words[index]
        head = head_index(self._reading.segmented.document.phrases[index])
        return self._of_words(
            [w for n, w in enumerate(words) if n == head or w.morpheme.pos not in ("助詞", "特殊")]
        )

    def _number(self, key: EntityKey) -> int:
        self._used[key] = None
        return self._numbers.setdefault(key, len(self._numbers))

    def _arguments(self, index: int, case: str) -> Iterator[Argument]:
        reading = self._reading
        referent, probability = reading.analysis.choices[index, case]
        if referent is None:
            return
        kind = kind_of(reading.segmented.document, index, case, referent)
        relation = kind, case in CASES and kind in ZERO_KINDS, round(probability, 4)
        if referent < 0:
            key = reading.entity(index, referent)
            yield Argument(
                case, str(key), None, None, *relation, None, self._number(key), reading.name(key)
            )
            return
        for noun in (
            reading.nouns.listed_with(referent, index)
            if case in CASES
            else [reading.nouns.ending_at(referent, index)]
        ):
            span = self._span(*noun.span)
            key = reading.entity(index, noun.last)
            start, end = (span.start, span.end) if span.start >= 0 else (None, None)
            name = (
                reading.name(key)
                if len(reading.chains[key]) > 1 or isinstance(key, str)
                else noun.text
            )
            yield Argument(
                case, span.text, start, end, *relation, noun.head, self._number(key), name
            )

    def _entity(self, key: EntityKey) -> Entity:
        spans = (self._span(*noun.span) for noun in self._reading.mentions(key))
        inside = tuple(
            span for span in spans if span.start >= 0 and span.end <= self._end - self._shift
        )
        return Entity(self._numbers[key], self._reading.name(key), inside)

    def part(self, phrases: range, start: int, end: int) -> TextAnalysis:
        """That of `phrases`, which are written in `source[start:end]`."""
        self._shift = start
        self._end = end
        self._used = {}
        groups = self._reading.segmented.words
        document = self._reading.segmented.document
        found: dict[bool, dict[int, list[Argument]]] = {
            True: defaultdict(list),
            False: defaultdict(list),
        }
        for index in phrases:
            for case in self._roles[index].relations:
                arguments = list(self._arguments(index, case))
                if arguments or (case in CASES and self._roles[index].verbal):
                    found[case in CASES][index] += arguments
            if len(self._reading.chains[key := self._reading.entity(index, index)]) > 1:
                self._number(key)
        predicates, mentions = (
            tuple(
                Anaphor(**vars(self._core(n)), arguments=tuple(own))
                for n, own in found[kind].items()
            )
            for kind in (True, False)
        )
        sentences = groupby(phrases, lambda index: document.phrases[index].sentence)
        return TextAnalysis(
            self._prose.source[start:end],
            tuple(
                self._of_words([word for index in members for word in groups[index]])
                for _, members in sentences
            ),
            tuple(self._of_words(groups[index]) for index in phrases),
            tuple(self._of_words([word]) for index in phrases for word in groups[index]),
            predicates,
            mentions,
            tuple(map(self._entity, sorted(self._used, key=self._numbers.__getitem__))),
        )


def describe(reading: Reading) -> TextAnalysis:
    return Description(reading).part(
        range(len(reading.segmented.words)), 0, len(reading.passage.prose.source)
    )
