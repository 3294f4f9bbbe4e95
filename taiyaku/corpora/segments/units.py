"""A translators' file as a row of units. Joined in order, their texts are the file again."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from taiyaku.corpora.segments.marked import Marked
from taiyaku.corpora.text import TextFile
from taiyaku.language.offsets import Edit, Offsets

Status = Literal["pending", "finished", "locked"]

_LANGUAGES = {"jp": "ja", "jpn": "ja", "eng": "en"}
# XLIFF's own words, and those of Trados and memoQ.
_FINISHED = {"translated", "reviewed", "Translated", "ManuallyConfirmed", "Reviewer1Confirmed"}
_LOCKED = {"final", "signed-off", "ApprovedTranslation", "ApprovedSignOff", "Proofread"}


def language_name(code: str) -> str:
    """Without its region. Japanese in another script, such as `ja-Latn`, stays apart."""
    first, *rest = code.lower().replace("_", "-").split("-")
    if first != "en" and any(len(part) == 4 and part != "jpan" for part in rest):
        return code
    return _LANGUAGES.get(first, first)


def status_of(states: set[str | None]) -> Status:
    """A translation with no state is finished, and one with a state that we do not know is not."""
    if states & _LOCKED:
        return "locked"
    return "pending" if states - _FINISHED - {None} else "finished"


@dataclass
class Content:
    """One language's side of a segment.

    Attributes:
        text: With its codes.
        reading: What a corpus has of it, with a word for each value and no other code.
        parse: Finds the codes in such a text, and takes a `markup`.
        replaced_by: The edit of its unit that gives it another text.
    """

    text: str
    reading: str
    parse: Callable[..., Marked]
    replaced_by: Callable[[str], Edit]


@dataclass
class Segment:
    """A source and its translations.

    Attributes:
        contents: By language, the source's first.
        order: Where its translation stands among those of the unit.
        new_target: For one that needs no translation, the edit that copies its source as that.
    """

    contents: dict[str, Content]
    status: Status
    order: int = 0
    new_target: Edit | None = None


@dataclass
class Unit:
    """A unit and what stands before it. A file's last one has only that, and no segments.

    Attributes:
        start: Where in `text` the unit itself begins.
        outer_codes: These give its translation the codes between the source's segments.
        variants: The codes of each language that it has in several variants, the one read first.
        translation: Where its translation is, if the rest of the unit is of use without that.
    """

    text: str
    start: int
    segments: Sequence[Segment] = ()
    id: str = ""
    document: str | None = None
    outer_codes: Sequence[Edit] = ()
    variants: tuple[list[str], ...] = ()
    translation: Offsets | None = None


@dataclass(frozen=True)
class Format:
    """In a format that `has_source`, codes move only from the source to its translation."""

    name: str
    suffixes: tuple[str, ...]
    start: str
    units: Callable[[TextFile], Iterable[Unit]]
    has_source: bool
