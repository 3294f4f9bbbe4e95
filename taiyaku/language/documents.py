"""Documents of base phrases, and the relations between them."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

CASES = ("ガ", "ヲ", "ニ", "ガ２")
BRIDGING = "ノ"
COREFERENCE = "="
RELATIONS = (*CASES, BRIDGING, COREFERENCE)

Referent = int
"""A base phrase's index in its document, or one of the negative numbers below."""
AUTHOR = -1
READER = -2
SOMEONE = -3
NULL = -4
NA = -5
EXOPHORA = {AUTHOR: "著者", READER: "読者", SOMEONE: "不特定:人"}


class Morpheme(NamedTuple):
    """A word, with its part of speech and inflected form in the JUMAN system."""

    text: str
    lemma: str
    pos: str
    subpos: str
    form: str


@dataclass(frozen=True)
class BasePhrase:
    """A content word with the function words around it.

    Attributes:
        sentence: The index of its sentence.
        parent: The index in the document of the base phrase that it depends on.
        ends_phrase: Whether it is the last of its phrase (bunsetsu).
        marks: The corpus's own 用言, 非用言格解析 and 体言 marks. Only scoring reads them.
    """

    morphemes: tuple[Morpheme, ...]
    sentence: int
    parent: int | None
    ends_phrase: bool
    marks: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return "".join(morpheme.text for morpheme in self.morphemes)

    @property
    def is_passive(self) -> bool:
        return any(morpheme.lemma in ("れる", "られる") for morpheme in self.morphemes)


class Answer(NamedTuple):
    """`labelled` referents are written in the corpus. `accepted` adds their other mentions."""

    labelled: tuple[Referent, ...]
    accepted: tuple[Referent, ...]


Relations = dict[tuple[int, str], Answer]
"""The answer for a base phrase's index and a relation. Those without a referent are left out."""


@dataclass(frozen=True)
class Document:
    """`dropped` counts the `rel` tags that point at nothing in the document.

    Of a `partial` one, only the `relations` that it has are known: a missing one does not mean "no
    referent". Where a teacher model gave the relations, `beliefs` has its probability for each
    likely referent.
    """

    id: str
    phrases: tuple[BasePhrase, ...]
    relations: Relations = field(default_factory=dict)
    dropped: int = 0
    partial: bool = False
    beliefs: dict[tuple[int, str], dict[Referent, float]] = field(default_factory=dict)

    def opening(self) -> "Document":
        """The first sentence alone. Its relations may name base phrases that it no longer has."""
        first = self.phrases[0].sentence
        phrases = tuple(phrase for phrase in self.phrases if phrase.sentence == first)
        relations = {key: answer for key, answer in self.relations.items() if key[0] < len(phrases)}
        return replace(self, phrases=phrases, relations=relations)

    def to_record(self) -> list:
        """Plain lists for JSON."""
        phrases = [
            [p.morphemes, p.sentence, p.parent, p.ends_phrase, p.marks] for p in self.phrases
        ]
        return [self.id, phrases, list(self.relations.items()), self.dropped]

    @classmethod
    def from_record(cls, record: list) -> "Document":
        name, rows, answers, dropped = record
        phrases = tuple(
            BasePhrase(tuple(map(Morpheme._make, words)), sentence, parent, ends, tuple(marks))
            for words, sentence, parent, ends, marks in rows
        )
        relations = {tuple(key): Answer(*map(tuple, answer)) for key, answer in answers}
        return cls(name, phrases, relations, dropped)
