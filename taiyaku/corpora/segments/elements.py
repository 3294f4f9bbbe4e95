"""The inline elements of XLIFF and TMX as codes."""

import html
import re
from collections.abc import Iterator

from taiyaku.corpora.segments.inline import PLACEHOLDER, Markup, with_inline_codes
from taiyaku.corpora.segments.marked import Code, Marked, Role
from taiyaku.corpora.segments.xml import FORBIDDEN, MARKUP, Element, parse

_CDATA = re.compile(r"<!--.*?-->|<!\[CDATA\[(.*?)]]>", re.DOTALL)
# These elements hold the original file's codes, not its text.
_NATIVE = {"bpt", "ept", "ph", "it", "ut"}
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("bpt", "bx", "sc", "sm"), "opening"),
    **dict.fromkeys(("ept", "ex", "ec", "em"), "closing"),
}
_ANGULAR = re.compile(r"(START|CLOSE)_(.+?)(?:_[0-9]+)?")
_ANGULAR_VALUE = re.compile(r"(?:INTERPOLATION|PH|ICU)(?:_[0-9]+)?")
_BLOCK_TAG = re.compile(r"&lt;/?(?:p|br|li|td|th|div|h[1-6])\b", re.IGNORECASE)


def without_cdata(content: str) -> str:
    return _CDATA.sub(lambda part: part[0] if part[1] is None else html.escape(part[1], quote=False), content)


def _lone(raw: str, element: Element) -> Code:
    values, name = element.attributes, element.name
    native = html.unescape(raw[element.first : element.last]) or values.get("equiv-text") or values.get("disp", "")
    own = values.get("id") or values.get("x") or native or values.get("i") or name
    key = values.get("rid") or values.get("startRef") or values.get("i") or own
    role, word = "lone" if values.get("isolated") == "yes" else _ROLES.get(name, "lone"), ""
    if paired := _ANGULAR.fullmatch(own):
        role, key = "opening" if paired[1] == "START" else "closing", paired[2]
    elif role == "lone" and (PLACEHOLDER.fullmatch(native) or _ANGULAR_VALUE.fullmatch(own)):
        role, word = "value", f"{{{own}}}" if _ANGULAR_VALUE.fullmatch(own) or " " in native else native
    identity = f"/{key}" if role == "closing" else own
    return Code(element.start, element.end, role, f"#{key}", name, identity, word, values.get("canReorder") == "no")


def _codes(raw: str, parent: Element, hidden: list[tuple[int, int]]) -> Iterator[Code]:
    """A reviewer's marks belong to their own side, and what a revision deleted is no longer text."""
    for element in parent.children:
        values, name = element.attributes, element.name
        kind = values.get("mtype") or values.get("type", "") if name in ("mrk", "sm") else ""
        is_own = kind in ("seg", "comment") or kind.startswith("x-") or ":" in kind
        if name == "cp" or kind.endswith(("deleted", "del")) or (is_own and element.last == element.end):
            hidden.append((element.start, element.end))
        elif name in _NATIVE or element.last == element.end:
            yield _lone(raw, element)
        else:
            own = None if is_own else values.get("id") or values.get("x") or kind or name
            yield Code(element.start, element.first, "opening", name, name, own, "", values.get("canReorder") == "no")
            yield from _codes(raw, element, hidden)
            yield Code(element.last, element.end, "closing", name, name, own and f"/{own}")


def of_content(content: str, markup: Markup = "html") -> Marked:
    """The content of a source or a target. CDATA becomes escaped text."""
    raw = without_cdata(content)
    hidden = [own.span() for own in MARKUP.finditer(raw) if not own[2]] + [
        own.span() for own in FORBIDDEN.finditer(raw)
    ]
    return with_inline_codes(raw, markup, list(_codes(raw, parse(raw), hidden)), hidden)


def as_text(content: str) -> str:
    """What a corpus has of it: its text, with a word for each value. Another lone code, such as a tab, parts words."""
    raw, pieces, done = FORBIDDEN.sub(" ", without_cdata(content)), [], 0
    if "<" in raw:
        hidden = [own.span() for own in MARKUP.finditer(raw) if not own[2]]
        codes = list(_codes(raw, parse(raw), hidden))
        parting = (code.role == "lone" or bool(_BLOCK_TAG.search(raw, code.start, code.end)) for code in codes)
        changes = [(code.start, code.end, code.word or " " * own) for code, own in zip(codes, parting, strict=True)]
        for start, end, word in sorted([*changes, *((*span, "") for span in hidden)]):
            pieces += [raw[done:start], html.escape(word)] * (start >= done)
            done = max(done, end)
    text = "".join([*pieces, raw[done:]]).replace("\r\n", "\n")
    return re.sub(r"&#?\w+;", _character, text).strip(" \t\r\n")


def _character(reference: re.Match[str]) -> str:
    """HTML's rules would take a reference from 128 to 159 for Windows' character."""
    name = reference[0][1:-1].lower()
    return (
        chr(int(name[2:], 16) if name[1] == "x" else int(name[1:])) if name[0] == "#" else html.unescape(reference[0])
    )
