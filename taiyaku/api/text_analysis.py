"""What an analyser says about a raw text. Offsets count characters of that text, as slices do."""

from dataclasses import asdict, dataclass
from typing import Any


def _on_one_line(text: str) -> str:
    return "".join(map(str.strip, text.splitlines()))


@dataclass(frozen=True)
class Span:
    """A stretch of the text."""

    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Argument:
    """The referent of one relation.

    Attributes:
        case: ガ, ヲ, ニ or ガ２; ノ for bridging, and = for coreference.
        text: The referent's whole compound or name, or 著者 (the author), 読者 (the reader) or
            不特定:人 (someone). In a dialogue, the speakers' names take the place of 著者 and 読者.
        start: Where those words begin. It is None if they are not in the text, or are in an earlier
            record.
        end: Where they end.
        kind: `overt` or `dep` if the two depend on each other, and else `intra`, `inter` or
            `exophora`.
        omitted: Whether it is a zero pronoun: a predicate's argument of one of the last three
            kinds.
        probability: The model's, among all candidates and none.
        head: The last content word of `text`, such as 屋 of パン屋; None for a referent outside the
            text.
        entity: The `id` of its entity.
        name: That entity's best name, such as 当社 for 著者 or 太郎 for 彼.
    """

    case: str
    text: str
    start: int | None
    end: int | None
    kind: str
    omitted: bool
    probability: float
    head: str | None
    entity: int
    name: str

    def __str__(self) -> str:
        text = _on_one_line(self.text)
        says_little = self.start is None or text == self.head
        if says_little and self.case != "=" and self.name not in text:
            text += f" = {self.name}"
        return f"{self.case} {text} ({'omitted, ' * self.omitted}{self.probability:.2f})"


@dataclass(frozen=True)
class Entity:
    """Someone or something that is an argument, or is mentioned more than once.

    Attributes:
        name: Its longest proper name, or else its first mention that is no pronoun.
        mentions: Its chain of coreference. The author, say, may have none.
    """

    id: int
    name: str
    mentions: tuple[Span, ...]


@dataclass(frozen=True)
class Anaphor(Span):
    """A predicate or a noun, without its particles, and the referents that were found for it."""

    arguments: tuple[Argument, ...]


@dataclass(frozen=True)
class TextAnalysis:
    """One document. `str` gives it as readable text, and a notebook draws it with arcs.

    Attributes:
        text: The document as it was given.
        sentences: Its sentences.
        phrases: Its base phrases.
        words: Its words, in the JUMAN system.
        predicates: Every verbal predicate, and each nominal one that has an argument.
        mentions: The nouns that have a bridging or coreferent antecedent.
        entities: What the arguments refer to.
    """

    text: str
    sentences: tuple[Span, ...]
    phrases: tuple[Span, ...]
    words: tuple[Span, ...]
    predicates: tuple[Anaphor, ...]
    mentions: tuple[Anaphor, ...]
    entities: tuple[Entity, ...]

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON."""
        return asdict(self)

    def __str__(self) -> str:
        anaphors = sorted(self.predicates + self.mentions, key=lambda anaphor: -anaphor.start)
        lines = []
        for sentence in sorted(self.sentences, key=lambda sentence: sentence.start):
            lines.append(_on_one_line(sentence.text))
            while anaphors and anaphors[-1].start < sentence.end:
                anaphor = anaphors.pop()
                arguments = "; ".join(map(str, anaphor.arguments)) or "no argument"
                lines.append(f"  {_on_one_line(anaphor.text)}: {arguments}")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        from taiyaku.reports.analyses import arcs_section
        from taiyaku.reports.page import fragment

        return fragment(arcs_section([self.to_dict()]))
