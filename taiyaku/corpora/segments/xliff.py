"""XLIFF 1.2 and 2."""

import re
from functools import partial

from taiyaku.corpora.segments.elements import content_of
from taiyaku.corpora.segments.units import (
    Edit,
    Format,
    Segment,
    Status,
    Unit,
    language_name,
    status_of,
)
from taiyaku.corpora.segments.xml import Element, Tree, attributes, xml_units
from taiyaku.language.offsets import Offsets

_LOCKS = {("translate", "no"), ("approved", "yes"), ("locked", "true"), ("locked", "locked")}


def _status(values: dict[str, str]) -> Status:
    """By XLIFF's own attributes, and by those of Trados and memoQ."""
    if values.items() & _LOCKS:
        return "locked"
    return status_of(set(map(values.get, ("state", "conf", "status"))))


def _languages(values: dict[str, str]) -> tuple[str, str]:
    source = language_name(values.get("source-language") or values.get("srcLang") or "source")
    target = language_name(values.get("target-language") or values.get("trgLang") or source)
    return source, {"en": "ja", "ja": "en"}.get(source, "target") if target == source else target


def _marks(side: Element | None) -> dict[str, Element]:
    marks = () if side is None else side.iter("{*}mrk")
    return {mark.get("mid"): mark for mark in marks if mark.get("mtype") == "seg"}


def _gaps(tree: Tree, side: Element) -> list[Offsets]:
    """What lies before, between and after its segments."""
    edges = [tree.places[side].first]
    for mark in _marks(side).values():
        edges += [tree.places[mark].start, tree.places[mark].end]
    edges.append(tree.places[side].last)
    return list(zip(edges[::2], edges[1::2], strict=True))


def _outer_codes(tree: Tree, source: Element, target: Element) -> list[Edit]:
    """The source's tags between its segments go between the target's, if those are in order and
    have none.
    """
    gaps = _gaps(tree, target)
    if list(_marks(source)) != list(_marks(target)) or any(
        "<" in tree.text[start:end] for start, end in gaps
    ):
        return []
    edits = []
    for source_gap, (first, last) in zip(_gaps(tree, source), gaps, strict=True):
        if tags := re.compile("(?s)<.*>").search(tree.text, *source_gap):
            place = first if tags.start() == source_gap[0] else last
            edits.append((place, place, tags[0]))
    return edits


def _unit(tree: Tree) -> Unit:
    root = tree.root
    inherited = attributes(*reversed(list(root.iterancestors())), root)
    languages = _languages(inherited)

    def segment(source: Element, target: Element | None, *describing: Element) -> Segment:
        sides = zip(languages, (source, target), strict=True)
        contents = {name: content_of(tree, side) for name, side in sides if side is not None}
        return Segment(contents, _status(inherited | attributes(*describing)))

    segments: list[Segment] = []
    unit = Unit(
        tree.text, tree.places[root].start, segments, root.get("id", ""), inherited.get("original")
    )
    for position, part in enumerate(
        list(root.iterchildren("{*}segment", "{*}ignorable")) or [root], 1
    ):
        source, split, target = (
            next(part.iterchildren(name), None)
            for name in ("{*}source", "{*}seg-source", "{*}target")
        )
        sources = _marks(split)
        targets = _marks(target)
        if sources.keys() & targets.keys():
            states = {state.get("id"): state for state in root.iter("{*}seg")}
            segments += [
                segment(mark, targets.get(mid), target, states.get(mid, target))
                for mid, mark in sources.items()
            ]
            unit.outer_codes = _outer_codes(tree, split, target)
        elif source is not None:
            segments.append(segment(source, target, part, *part.iterchildren("{*}target")))
            order = "" if target is None else target.get("order", "")
            segments[-1].order = int(order) if re.fullmatch("[0-9]{1,9}", order) else position
            if target is None and part.tag.endswith("ignorable"):
                segments[-1].new_target = _copy_as_target(tree, source)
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
