"""Translation memories in TMX."""

from collections.abc import Iterator
from functools import partial

from taiyaku.corpora.segments.elements import as_text
from taiyaku.corpora.segments.units import Content, Format, Layout, Segment, Unit, language_name
from taiyaku.corpora.segments.xml import Element, parse, xml_units
from taiyaku.corpora.text import TextFile


def _layout(text: str) -> Layout:
    """Of two variants of a language, the one whose code is the shorter or the later is read: en, and then en-US."""
    (unit,), variants = parse(text).children, dict[str, dict[str, Element]]()
    for variant in (own for own in unit.children if own.name == "tuv"):
        code = variant.attributes.get("lang", "")
        # Some tools leave the segment's element out.
        if segment := variant.child("seg") or (None if variant.children else variant):
            variants.setdefault(language_name(code), {}).setdefault(code, segment)
    codes = {
        name: sorted(own, key=lambda code: (-len(code), code.lower()), reverse=True) for name, own in variants.items()
    }
    chosen = {name: variants[name][own[0]] for name, own in codes.items()}
    contents = {name: Content(text[own.first : own.last], own.first, own.last) for name, own in chosen.items()}
    notes = (own for own in unit.children if own.name == "prop" and own.attributes.get("type") == "x-document")
    document = next((as_text(text[own.first : own.last]) for own in notes), None)
    several = [own for own in codes.values() if len(own) > 1]
    return Layout(unit.attributes.get("tuid", ""), [Segment(contents)], document, variants=several)


def _units(text: TextFile) -> Iterator[Unit]:
    return (Unit(before, own, partial(_layout, own)) for before, own, _ in xml_units(text, "tu"))


TMX = Format("TMX", (".tmx",), r"<(?:\?xml|(?:\w+:)?tmx|!DOCTYPE tmx)\b", _units, has_source=False)
