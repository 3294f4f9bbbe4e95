"""The inline elements of XLIFF and TMX as codes."""

import html
import re
from collections.abc import Iterator
from functools import partial

from taiyaku.corpora.segments.inline import PLACEHOLDER, Markup, with_inline_codes
from taiyaku.corpora.segments.marked import Code, Marked, Role
from taiyaku.corpora.segments.units import Content
from taiyaku.corpora.segments.xml import FORBIDDEN, Element, Place, Tree, fragment, local_name
from taiyaku.language.offsets import Edit, Offsets

_CDATA = re.compile(r"<!--.*?-->|<!\[CDATA\[(.*?)]]>", re.DOTALL)
_NOT_TEXT = re.compile(rf"<!--.*?-->|<\?.*?\?>|{FORBIDDEN.pattern}", re.DOTALL)
# These elements hold the original file's codes, not its text.
_NATIVE = {"bpt", "ept", "ph", "it", "ut"}
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("bpt", "bx", "sc", "sm"), "opening"),
    **dict.fromkeys(("ept", "ex", "ec", "em"), "closing"),
}
_ANGULAR = re.compile("(?P<end>START|CLOSE)_(?P<name>.+?)(?:_[0-9]+)?")
_ANGULAR_VALUE = re.compile("(?:INTERPOLATION|PH|ICU)(?:_[0-9]+)?")
_BLOCK_TAG = re.compile(r"</?(?:p|br|li|td|th|div|h[1-6])\b", re.IGNORECASE)


def _lone(element: Element, place: Place) -> Code:
    """The code of an element that encloses no text."""
    get = element.get
    name = local_name(element.tag)
    equivalent = get("equiv", get("equiv-text"))
    native = element.text or get("disp") or equivalent or ""
    identity = get("id") or get("x") or native or get("i") or name
    key = get("rid") or get("startRef") or get("i") or identity
    role = "lone" if get("isolated") == "yes" else _ROLES.get(name, "lone")
    word = " " if _BLOCK_TAG.search(native) else ""
    if paired := _ANGULAR.fullmatch(identity):
        role = "opening" if paired["end"] == "START" else "closing"
        key = paired["name"]
    elif role == "lone":
        word = _word(get("equiv", identity), native, equivalent)
        role = "value" if word.strip() else role
    if role == "closing":
        identity = f"/{key}"
    keeps_order = get("canReorder") == "no"
    return Code(place.start, place.end, role, f"#{key}", name, identity, word, keeps_order)


def _word(name: str, native: str, equivalent: str | None) -> str:
    """How a lone code reads. One that says nothing of that parts two words, as a tab does."""
    if _ANGULAR_VALUE.fullmatch(name):
        return f"{{{name}}}"
    if PLACEHOLDER.fullmatch(native):
        return f"{{{name}}}" if " " in native else native
    return " " if equivalent is None or re.search(r"[<&\\\n]", native) else equivalent


def _parts(tree: Tree, parent: Element, hidden: list[Offsets]) -> Iterator[str | Code]:
    """A reviewer's marks belong to one side, and what a revision deleted is no longer text."""
    yield parent.text or ""
    for element in parent:
        get = element.get
        name = local_name(element.tag)
        start, first, last, end = place = tree.places[element]
        kind = get("mtype") or get("type", "") if name in ("mrk", "sm") else ""
        is_review = kind in ("seg", "comment") or kind.startswith("x-") or ":" in kind
        if name == "cp" or kind.endswith(("deleted", "del")) or (is_review and last == end):
            hidden.append((start, end))
        elif name in _NATIVE or last == end:
            yield _lone(element, place)
        else:
            identity = None if is_review else get("id") or get("x") or kind or name
            yield Code(start, first, "opening", name, name, identity, "", get("canReorder") == "no")
            yield from _parts(tree, element, hidden)
            yield Code(last, end, "closing", name, name, identity and f"/{identity}")
        yield element.tail or ""


def _escaped(part: re.Match[str]) -> str:
    return part[0] if part[1] is None else html.escape(part[1], quote=False)


def of_content(content: str, markup: Markup | None = None) -> Marked:
    """The content of a source or a target. CDATA becomes escaped text."""
    raw = _CDATA.sub(_escaped, content)
    hidden = [match.span() for match in _NOT_TEXT.finditer(raw)]
    tree = fragment(raw)
    codes = [part for part in _parts(tree, tree.root, hidden) if isinstance(part, Code)]
    return with_inline_codes(raw, markup or "html", codes, hidden)


def _replacement(unit: str, place: Place, text: str) -> Edit:
    """CDATA stays CDATA, unless it gains an element."""
    start, first, last, end = place
    if last == end:
        name = unit[start + 1 : end - 2].split()[0]
        return end - 2, end, f">{text}</{name}>"
    was_cdata = unit.startswith("<![CDATA[", first) and unit.find("]]>", first) == last - 3
    if was_cdata and "<" not in text:
        text = f"<![CDATA[{html.unescape(text).replace(']]>', ']]]]><![CDATA[>')}]]>"
    return first, last, text


def content_of(tree: Tree, element: Element) -> Content:
    place = tree.places[element]
    words = (part if isinstance(part, str) else part.word for part in _parts(tree, element, []))
    text = tree.text[place.first : place.last]
    return Content(text, "".join(words), of_content, partial(_replacement, tree.text, place))
