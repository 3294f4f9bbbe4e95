"""What an analyser says about a raw text. Offsets count characters of that text, as slices do."""

from dataclasses import asdict, dataclass
from typing import Any

from taiyaku.reports.analyses import arcs_section
from taiyaku.reports.page import fragment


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
        text: The referent's words, or 著者 (the author), 読者 (the reader) or 不特定:人 (someone).
        start: Where those words begin; None for the last three.
        end: Where they end.
        kind: `overt` or `dep` if the two depend on each other, and else `intra`, `inter` or `exophora`.
        omitted: Whether it is a zero pronoun: a predicate's argument of one of the last three kinds.
        probability: The model's, among all candidates and none.
    """

    case: str
    text: str
    start: int | None
    end: int | None
    kind: str
    omitted: bool
    probability: float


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
    """

    text: str
    sentences: tuple[Span, ...]
    phrases: tuple[Span, ...]
    words: tuple[Span, ...]
    predicates: tuple[Anaphor, ...]
    mentions: tuple[Anaphor, ...]

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON."""
        return asdict(self)

    def __str__(self) -> str:
        anaphors = sorted((*self.predicates, *self.mentions), key=lambda anaphor: -anaphor.start)
        lines = []
        for sentence in self.sentences:
            lines.append(sentence.text)
            while anaphors and anaphors[-1].start < sentence.end:
                anaphor = anaphors.pop()
                found = (
                    f"{one.case} {one.text} ({'omitted, ' * one.omitted}{one.probability:.2f})"
                    for one in anaphor.arguments
                )
                lines.append(f"  {anaphor.text}: {'; '.join(found) or 'no argument'}")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return fragment(arcs_section([self.to_dict()]))
