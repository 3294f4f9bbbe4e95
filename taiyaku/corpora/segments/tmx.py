"""Translation memories in TMX."""

from functools import partial

from taiyaku.corpora.segments.elements import content_of
from taiyaku.corpora.segments.units import Format, Segment, Unit, language_name, status_of
from taiyaku.corpora.segments.xml import Element, Tree, attributes, xml_units


def _unit(tree: Tree) -> Unit:
    """Of a language's variants, the one with the shorter or later code is read: en, then en-US."""
    root = tree.root
    variants = list(root.iterchildren("{*}tuv"))
    languages: dict[str, dict[str, Element]] = {}
    for variant in variants:
        code = attributes(variant).get("lang", "")
        languages.setdefault(language_name(code), {}).setdefault(code, variant)
    notes = {note.get("type"): note.text for note in root.iterchildren("{*}prop")}
    segment = Segment({}, status_of({notes.get("x-ConfirmationLevel")}))
    unit = Unit(
        tree.text, tree.places[root].start, [segment], root.get("tuid", ""), notes.get("x-document")
    )
    for name, by_code in languages.items():
        codes = sorted(by_code, key=lambda code: (-len(code), code.lower()), reverse=True)
        variant = by_code[codes[0]]
        # Some tools leave the segment's element out.
        segment.contents[name] = content_of(tree, next(variant.iterchildren("{*}seg"), variant))
        if len(codes) > 1:
            unit.variants += (codes,)
        if len(variants) > 2 and name == _translated_into(root):
            start, *_, end = tree.places[variant]
            unit.translation = start, end
    return unit


def _translated_into(unit: Element) -> str:
    headers = unit.getroottree().findall("{*}header")
    return "en" if language_name(attributes(*headers, unit).get("srclang", "")) == "ja" else "ja"


TMX = Format(
    "TMX",
    (".tmx",),
    r"<(?:\?xml|(?:\w+:)?tmx|!DOCTYPE tmx)\b",
    partial(xml_units, read_unit=_unit, names=["tu"]),
    has_source=False,
)
