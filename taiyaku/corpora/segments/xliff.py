"""XLIFF 1.2 and 2."""

import re
from collections.abc import Iterator
from functools import partial

from taiyaku.corpora.segments.elements import content_of
from taiyaku.corpora.segments.units import (
    Format,
    Segment,
    Status,
    Unit,
    language_name,
    status_of,
)
from taiyaku.corpora.segments.xml import Element, Tree, attributes, xml_units
from taiyaku.language.offsets import Edit, Offsets

_SIDES = "{*}source", "{*}seg-source", "{*}target"
_LOCKS = {("translate", "no"), ("approved", "yes"), ("locked", "true"), ("locked", "locked")}


def _status(values: dict[str, str]) -> Status:
    """By XLIFF's own attributes, and by those of Trados and memoQ."""
    if values.items() & _LOCKS:
        return "locked"
    return status_of(set(map(values.get, ("state", "conf", "status"))))


def _languages(values: dict[str, str]) -> tuple[str, str]:
    source = language_name(values.get("source-language") or values.get("srcLang") or "source")
    target = language_name(values.get("target-language") or values.get("trgLang") or source)
    if target == source:
        target = {"en": "ja", "ja": "en"}.get(source, "target")
    return source, target


def _marks(side: Element | None) -> dict[str, Element]:
    """XLIFF 1.2's segments, by their ids."""
    marks = () if side is None else side.iter("{*}mrk")
    return {mark.get("mid"): mark for mark in marks if mark.get("mtype") == "seg"}


def _gaps(tree: Tree, side: Element) -> Iterator[Offsets]:
    """What lies before, between and after its segments."""
    _, done, last, _ = tree.places[side]
    for mark in _marks(side).values():
        yield done, tree.places[mark].start
        done = tree.places[mark].end
    yield done, last


def _outer_codes(tree: Tree, source: Element, target: Element) -> list[Edit]:
    """The tags between the source's segments, for a target that has the same order and no tags."""
    if list(_marks(source)) != list(_marks(target)):
        return []
    edits = []
    for (start, end), (first, last) in zip(_gaps(tree, source), _gaps(tree, target), strict=True):
        if "<" in tree.text[first:last]:
            return []
        if tags := re.search("(?s)<.*>", tree.text[start:end]):
            place = last if tags.start() else first
            edits.append((place, place, tags[0]))
    return edits


def _unit(tree: Tree) -> Unit:
    root = tree.root
    inherited = attributes(*reversed(list(root.iterancestors())), root)
    languages = _languages(inherited)
    segments: list[Segment] = []
    document = inherited.get("original")
    unit = Unit(tree.text, tree.places[root].start, segments, root.get("id", ""), document)

    def add_segment(source: Element, target: Element | None, *describing: Element) -> Segment:
        sides = zip(languages, (source, target), strict=True)
        contents = {name: content_of(tree, side) for name, side in sides if side is not None}
        segments.append(Segment(contents, _status(inherited | attributes(*describing))))
        return segments[-1]

    parts = list(root.iterchildren("{*}segment", "{*}ignorable")) or [root]
    for position, part in enumerate(parts, 1):
        source, split, target = (next(part.iterchildren(name), None) for name in _SIDES)
        sources = _marks(split)
        targets = _marks(target)
        if sources.keys() & targets.keys():
            states = {state.get("id"): state for state in root.iter("{*}seg")}
            for mid, mark in sources.items():
                add_segment(mark, targets.get(mid), target, states.get(mid, target))
            unit.outer_codes = _outer_codes(tree, split, target)
        elif source is not None:
            segment = add_segment(source, target, part, *part.iterchildren("{*}target"))
            order = "" if target is None else target.get("order", "")
            segment.order = int(order) if re.fullmatch("[0-9]{1,9}", order) else position
            if target is None and part.tag.endswith("ignorable"):
                segment.new_target = _copy_as_target(tree, source)
    return unit


def _copy_as_target(tree: Tree, source: Element) -> Edit:
    """A target stands right after its source."""
    _, first, last, end = tree.places[source]
    name = f"{source.prefix}:target" if source.prefix else "target"
    return end, end, f"<{name}>{tree.text[first:last]}</{name}>"


XLIFF = Format(
    "XLIFF",
    (".xlf", ".xliff", ".sdlxliff", ".mqxliff"),
    r"(?:<[?!][^>]*>\s*)*<(?:\w+:)?xliff\b",
    partial(xml_units, read_unit=_unit, names=["trans-unit", "unit"]),
    has_source=True,
)
