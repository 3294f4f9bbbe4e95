"""The codes that are written in a text itself: HTML, also escaped, Markdown and placeholders."""

import html
import re
from collections.abc import Iterator
from typing import Literal

from taiyaku.corpora.segments.marked import Code, Marked, Role

Markup = Literal["html", "placeholders", "markdown"]
"""Each also has the codes of those before it."""

ATTRIBUTES = r"""(?:\s+[^\s"'<>=/]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'<>]+?))*\s*"""
_TAG = re.compile(
    r"""<(/?)([A-Za-z][\w:.-]*|[0-9]+)(?:\s+(?:[^\s"'<>=/]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'<>]+?)|([\w:@#.-]+)))*\s*(/?)>""",
    re.ASCII,
)
_ESCAPED_TAG = re.compile(r"&lt;/?[A-Za-z](?:(?!&lt;)[^<>]){0,2000}?(?:&gt;|>)")
_VOID = {"area", "br", "col", "embed", "hr", "img", "input", "source", "track", "wbr"}
PLACEHOLDER = re.compile(
    r"\{\{[^{}]{1,60}\}\}|[$%#]?\{[\w.]*(?:[:!][\w.,<>^+#%-]*)?\}|\$\([A-Z_0-9]+\)|%[A-Z][A-Z_]{2,}%?|\$[A-Za-z_]+\$"
    r"|(?<![0-9%])%(?:[0-9]+\$|\([a-z_]+\))?[-+0#]?[0-9]*(?:\.[0-9]+)?l{0,2}[sdifuxXcg@](?![A-Za-z])|(?<![0-9])%[1-9](?![0-9A-Fa-f$])"
)
_MARKDOWN = re.compile(
    r"(?P<ticks>`+)(?:[^`]|(?!(?P=ticks))`)+?(?P<ticks_end>(?P=ticks))|(?P<image>!\[[^\]]*]\([^()]*\))"
    r"|(?P<link>\[)(?=(?:[^\[\]]|\[[^\[\]]*])+]\()|(?P<link_end>]\((?:[^()]|\([^()]*\))*\))"
    r"|\\.|(?P<stress>\*\*|~~|\*|(?<![A-Za-z0-9])__?|__?(?![A-Za-z0-9]))"
)


def _tags(raw: str, found: Iterator[tuple[re.Match[str], str]], needs_partner: bool) -> Iterator[Code]:
    """`a <b and c> d` is text: a tag with a bare attribute, like an escaped one, must be closed or be of no content."""
    tags = [(place, tag) for place, text in found if (tag := _TAG.fullmatch(text))]
    closed = {tag[2].lower() for _, tag in tags if tag[1]}
    for place, tag in tags:
        closes, name, bare, empty = tag.groups()
        key = name.lower()
        is_lone = bool(empty) or (key in _VOID and key not in closed)
        if is_lone or key in closed or not (bare or needs_partner):
            role: Role = "closing" if closes else "lone" if is_lone else "opening"
            # Nothing tells what a bare <x/> is, and translation tools write it for a value.
            is_value = is_lone and (key in ("x", "ph") or key.isdecimal()) and _stands_apart(raw, *place.span())
            yield Code(*place.span(), "value" if is_value else role, key, name, f"<{closes}{key}")


def _stands_apart(raw: str, start: int, end: int) -> bool:
    """Whether a code takes the place of a word, as it does between two spaces or two quotation marks."""
    around = raw[start - 1 : start] + raw[end : end + 1]
    return around in ("  ", '""', "''", "“”", "「」", "()", "（）", "[]", " .", " ,", " ?") or around == " "


def html_codes(raw: str) -> list[Code]:
    """Tags as in HTML and XML, or numbered as in `<1>`. Any other `<` is text."""
    return list(_tags(raw, ((tag, tag[0]) for tag in _TAG.finditer(raw)), needs_partner=False))


def escaped_codes(raw: str) -> list[Code]:
    return list(_tags(raw, ((tag, html.unescape(tag[0])) for tag in _ESCAPED_TAG.finditer(raw)), needs_partner=True))


def _placeholders(plain: str) -> list[Code]:
    return [Code(*own.span(), "value", "", own[0], own[0], own[0]) for own in PLACEHOLDER.finditer(plain)]


def _markdown(plain: str) -> list[Code]:
    codes, waiting = [], dict[str, re.Match[str]]()
    for mark in _MARKDOWN.finditer(plain):
        kind, ends = mark["stress"] or ("link" if mark["link"] or mark["link_end"] else ""), None
        if mark["ticks"]:
            kind, ends = "`", (mark.span("ticks"), mark.span("ticks_end"))
        elif mark["image"]:
            codes.append(Code(*mark.span(), "lone", "", "image", "image"))
        elif kind in waiting and not mark["link"] and not plain[mark.start() - 1].isspace():
            ends = waiting.pop(kind).span(), mark.span()
        elif kind and not mark["link_end"] and not plain[mark.end() : mark.end() + 1].isspace():
            waiting[kind] = mark
        if ends:
            identity = mark["link_end"] or kind
            codes += [
                Code(*ends[0], "opening", kind, kind, identity),
                Code(*ends[1], "closing", kind, kind, f"/{identity}"),
            ]
    return codes


def with_inline_codes(raw: str, markup: Markup, codes: list[Code], hidden: list[tuple[int, int]]) -> Marked:
    """Beside the `codes` of its file's format. Each kind is looked for in the text that the earlier ones leave."""
    finders = [escaped_codes, *[_markdown] * (markup == "markdown"), *[_placeholders] * (markup != "html")]
    marked = Marked.of_codes(raw, codes, hidden)
    for find in finders:
        # Blanks would make a mark of emphasis beside a code seem to stand beside a space.
        text = (
            "".join(a if a == b else "\0" for a, b in zip(marked.plain, raw, strict=True))
            if marked.codes
            else marked.plain
        )
        if more := [code for code in find(text) if "\0" not in text[code.start : code.end]]:
            marked = Marked.of_codes(raw, [*marked.codes, *more], hidden)
    return marked


def of_text(raw: str, markup: Markup = "html") -> Marked:
    quoted = [own.span() for own in _MARKDOWN.finditer(raw) if own["ticks"]] if markup == "markdown" else []
    codes = [code for code in html_codes(raw) if not any(start < code.start < end for start, end in quoted)]
    return with_inline_codes(raw, markup, codes, [])
