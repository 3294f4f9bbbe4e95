"""XLIFF 1.2 and 2."""

from collections.abc import Iterator
from functools import partial

from taiyaku.corpora.segments.units import Content, Edit, Format, Layout, Segment, Unit, language_name
from taiyaku.corpora.segments.xml import MARKUP, Element, parse, xml_units
from taiyaku.corpora.text import TextFile

_FINISHED = {"final", "signed-off", "ApprovedTranslation", "ApprovedSignOff", "Proofread"}


def _is_locked(*attributes: dict[str, str]) -> bool:
    """By XLIFF's own attributes, and by Trados's and memoQ's."""
    values = {name: value for own in attributes for name, value in own.items()}
    flags = values.get("translate") == "no", values.get("approved") == "yes", values.get("locked") in ("true", "locked")
    return any(flags) or any(values.get(name) in _FINISHED for name in ("state", "conf", "status"))


def _marks(side: Element | None) -> dict[str, Element]:
    marks = (own for own in side.below() if own.attributes.get("mtype") == "seg") if side else ()
    return {own.attributes.get("mid", ""): own for own in marks}


def _outer_codes(text: str, source: Element, target: Element) -> list[Edit]:
    """The source's tags between its segments go between the target's, if those are in the same order and have none."""
    gaps = []
    for side in (source, target):
        marks = list(_marks(side).values())
        gaps.append(
            list(
                zip([side.first, *(own.end for own in marks)], [*(own.start for own in marks), side.last], strict=True)
            )
        )
    if list(_marks(source)) != list(_marks(target)) or any(MARKUP.search(text, *gap) for gap in gaps[1]):
        return []
    edits = []
    for (start, end), (first, last) in zip(*gaps, strict=True):
        if tags := list(MARKUP.finditer(text, start, end)):
            written = text[tags[0].start() : tags[-1].end()]
            edits.append(
                (first, first, written)
                if tags[0][1] or tags[0].start() == start != source.first
                else (last, last, written)
            )
    return edits


def _layout(text: str, inherited: dict[str, str]) -> Layout:
    (unit,), languages = parse(text).children, []
    for names, default in ((("source-language", "srcLang"), "source"), (("target-language", "trgLang"), "target")):
        languages.append(language_name(inherited.get(names[0]) or inherited.get(names[1]) or default))
    if languages[1] in ("target", languages[0]):
        languages[1] = {"en": "ja", "ja": "en"}.get(languages[0], "target")

    def segment(source: Element, target: Element | None, *attributes: dict[str, str]) -> Segment:
        contents = {}
        for name, own in zip(languages, (source, target), strict=True):
            if own:
                closing = f"</{text[own.start + 1 : own.first - 2].split()[0]}>" * (own.last == own.end)
                contents[name] = Content(text[own.first : own.last], own.first, own.last, closing)
        return Segment(
            contents, _is_locked(inherited, unit.attributes, *attributes, target.attributes if target else {})
        )

    segments, outer = [], []
    for part in (
        [unit] if unit.name == "trans-unit" else (own for own in unit.children if own.name in ("segment", "ignorable"))
    ):
        source, split, target = map(part.child, ("source", "seg-source", "target"))
        sources, targets = _marks(split), _marks(target)
        if split and target and sources and targets.keys() & sources.keys():
            states = {own.attributes.get("id"): own.attributes for own in unit.below() if own.name == "seg"}
            segments += [
                segment(own, targets.get(mid), target.attributes, states.get(mid, {})) for mid, own in sources.items()
            ]
            outer = _outer_codes(text, split, target) if not any(own.locked for own in segments) else []
        elif source and (target or part.name != "ignorable"):
            segments.append(segment(source, target, part.attributes))
    return Layout(unit.attributes.get("id", ""), segments, inherited.get("original"), outer)


def _units(text: TextFile) -> Iterator[Unit]:
    return (
        Unit(before, own, partial(_layout, own, above)) for before, own, above in xml_units(text, "trans-unit|unit")
    )


XLIFF = Format(
    "XLIFF",
    (".xlf", ".xliff", ".sdlxliff", ".mqxliff"),
    r"(?:<[?!][^>]*>\s*)*<(?:\w+:)?xliff\b",
    _units,
    has_source=True,
)
