"""Coreference chains, joined as rhoknp joins them but in linear time."""

import heapq
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, product

from rhoknp.cohesion import ExophoraReferent

from taiyaku.language.documents import EXOPHORA, Referent

Target = int | ExophoraReferent
"""What a `rel` tag points at: a base phrase's index, or something outside the text."""


def known_exophors(exophors: Iterable[ExophoraReferent | None]) -> list[Referent]:
    """Those that CAModel knows, without their numbers: 不特定:人１ is 不特定:人."""
    names = {exophor.type.value for exophor in exophors if exophor}
    return [referent for referent, name in EXOPHORA.items() if name in names]


@dataclass(eq=False)
class Entity:
    """`mentions` says of each base phrase whether it is the entity, or only nearly so (≒)."""

    number: int
    exophor: ExophoraReferent | None = None
    mentions: dict[int, bool] = field(default_factory=dict)
    merged_into: "Entity | None" = None

    @property
    def current(self) -> "Entity":
        entity = self
        while entity.merged_into:
            entity = entity.merged_into
        return entity

    @cached_property
    def chain(self) -> list[int]:
        """The identical mentions in order. Ask only once every tag is read."""
        return sorted(filter(self.mentions.get, self.mentions))


class Entities:
    """The entities of one document. `of` has those that each base phrase is, or nearly is."""

    def __init__(self) -> None:
        self.of: dict[int, list[Entity]] = defaultdict(list)
        self._latest: dict[ExophoraReferent, Entity] = {}
        self._in_use: list[bool] = []

    def _new(self, exophor: ExophoraReferent | None = None) -> Entity:
        """An entity's number is one above the highest in use."""
        while self._in_use and not self._in_use[-1]:
            self._in_use.pop()
        self._in_use.append(True)
        return Entity(len(self._in_use) - 1, exophor)

    def _in_order(self, mention: int) -> list[Entity]:
        """Where ≒ gives a mention several entities, their order matters.

        rhoknp's is that of a set of their numbers.
        """
        entities = {entity.number: entity for entity in self.of[mention]}
        identical = {entity.number for entity in self.identical_to(mention)}
        near = {number for number in entities if number not in identical}
        return [entities[number] for number in identical | near]

    def identical_to(self, mention: int) -> list[Entity]:
        return [entity for entity in self.of[mention] if entity.mentions[mention]]

    def outside(self, exophor: ExophoraReferent) -> Entity:
        """A document has one 著者, but each 不特定:人 without a number is another."""
        if not (exophor.is_singleton() and exophor in self._latest):
            self._latest[exophor] = self._new(exophor)
        return self._latest[exophor].current

    def introduce(self, mention: int) -> None:
        if not self.identical_to(mention):
            self._add(self._new(), mention, True)

    def _add(self, entity: Entity, mention: int, identical: bool) -> None:
        if mention not in entity.mentions:
            self.of[mention].append(entity)
        entity.mentions[mention] = identical or entity.mentions.get(mention, False)

    def _merge(self, one: Entity, other: Entity) -> None:
        """The smaller moves, so a long chain is not copied for each new mention."""
        self._in_use[other.number] = False
        small, large = sorted((one, other), key=lambda entity: len(entity.mentions))
        large.number = one.number
        large.exophor = large.exophor or small.exophor
        small.merged_into = large
        for mention, identical in small.mentions.items():
            self.of[mention].remove(small)
            self._add(large, mention, identical)

    def corefer(self, mention: int, target: Target, identical: bool) -> None:
        self.introduce(mention)
        if target == mention:
            return
        if isinstance(target, int):
            self.introduce(target)
            theirs = self._in_order(target)
        else:
            theirs = [self.outside(target)]
        absorbed: set[Entity] = set()
        for first, second in product(self._in_order(mention), theirs):
            if first in absorbed or second in absorbed:
                continue
            one = first.current
            other = second.current
            one_sure = identical and one.mentions[mention]
            other_sure = identical
            if isinstance(target, int):
                other_sure &= other.mentions[target]
                self._add(one, target, one_sure)
            self._add(other, mention, other_sure)
            differ = one.exophor and other.exophor and one.exophor != other.exophor
            if one is not other and one_sure and other_sure and not differ:
                self._merge(one, other)
                absorbed.add(second)


@dataclass(frozen=True)
class Referents:
    """The `named` referents, then the mentions of `entities` from the last, then their exophors.

    It leaves out `anaphor` itself, and base phrases from `limit` on. A chain is as long as its
    document at worst, so it is looked into and not copied.
    """

    named: Sequence[Referent]
    entities: Sequence[Entity]
    anaphor: int
    limit: int

    def _exophors(self) -> list[Referent]:
        return known_exophors(entity.exophor for entity in self.entities)

    def _descending(self, entity: Entity) -> Iterator[int]:
        for place in reversed(range(bisect_left(entity.chain, self.limit))):
            yield entity.chain[place]

    def __iter__(self) -> Iterator[Referent]:
        mentions = heapq.merge(*map(self._descending, self.entities), reverse=True)
        seen = {self.anaphor}
        for referent in chain(self.named, mentions, self._exophors()):
            if referent < self.limit and referent not in seen:
                seen.add(referent)
                yield referent

    def __contains__(self, referent: Referent) -> bool:
        if referent == self.anaphor or referent >= self.limit:
            return False
        mentioned = any(entity.mentions.get(referent) for entity in self.entities)
        return mentioned or referent in self.named or referent in self._exophors()

    def __bool__(self) -> bool:
        return next(iter(self), None) is not None
