"""The codes that are written in a text itself: HTML, also escaped, Markdown and placeholders."""

import html
import re
from functools import partial
from typing import Literal

from taiyaku.corpora.segments.marked import Code, Marked, Role, covered
from taiyaku.language.offsets import Offsets

Markup = Literal["html", "placeholders", "markdown"]
"""Each also has the codes of those before it."""

_TAG_NAME = r"[A-Za-z][\w:.-]*|[0-9]+"
_ATTRIBUTE_VALUE = r"""'[^']*'|"[^"]*"|[^\s"'<>]+?"""
_ATTRIBUTE = rf"""[^\s"'<>=/]+\s*=\s*(?:{_ATTRIBUTE_VALUE})|(?P<bare>[\w:@#.-]+)"""
_TAG = re.compile(
    rf"<(?P<closes>/?)(?P<name>{_TAG_NAME})(?:\s+(?:{_ATTRIBUTE}))*\s*(?P<empty>/?)>", re.ASCII
)
_ESCAPED_TAG = re.compile(r"&lt;/?[A-Za-z](?:(?!&lt;)[^<>]){0,2000}?(?:&gt;|>)")
_VOID = {"area", "br", "col", "embed", "hr", "img", "input", "source", "track", "wbr"}
# A usage line calls its arguments so.
_ARGUMENT = re.compile("<(?:area|col|input|source|track)>", re.IGNORECASE)

_PRINTF_ARGUMENT = r"[0-9]+\$|\(\w+\)"
_PRINTF_WIDTH = r"[-+0#']?[0-9*]*(?:\.[0-9*]*)?[hlzjtL]{0,2}"
_PRINTF = f"%(?:{_PRINTF_ARGUMENT})?{_PRINTF_WIDTH}"
"""All of a conversion but its last letter."""
_BRACES = r"\{[\w.]*(?:[:!][\w.,<>^+#%-]*)?\}"
PLACEHOLDER = re.compile(
    "|".join(
        [
            r"\{\{[^{}]{1,60}\}\}",  # {{ name }}
            f"[$%#]?{_BRACES}",  # {name} and ${name}
            r"\$\([A-Z_0-9]+\)",  # $(NAME)
            "%[A-Z][A-Z_]{2,}%?",  # %NAME
            r"\$[A-Za-z_]+\$",  # $name$
            f"(?<![0-9%]){_PRINTF}[sdifuxXcg@](?![A-Za-z])",  # %s, but not in 20%d
            "(?<![0-9])%[1-9](?![0-9A-Fa-f$])",  # %1, but not the %2F of an address
        ]
    )
)
"""What is surely a placeholder in a text that does not say which kind it has."""
_FORMATS = {
    "c|objc|python|php|perl|javascript|java-printf|awk|ruby|lua|tcl|go": (
        f"%%|{_PRINTF}[A-Za-ln-z@]"
    ),
    "python-brace|perl-brace|csharp|java|rust|c[+][+]": f"[{{]{{2}}|{_BRACES}",
    "qt|kde": "%L?[1-9][0-9]?",
}
"""The placeholders of each of gettext's formats."""
_LAYOUT = re.compile(r"\s|[:!].*(?=})|(?<=[%$)])[-+#'0-9*.]+(?=[A-Za-z])")
"""What a placeholder says of how its value is laid out."""

_CODE_SPAN = "(?P<ticks>`+)(?:[^`]|(?!(?P=ticks))`)+?(?P<ticks_end>(?P=ticks))"
_IMAGE = r"!\[[^\]]*]\([^()]*\)"
_LINK_START = r"\[(?=(?:[^\[\]]|\[[^\[\]]*])+]\()"
_LINK_END = r"]\((?:[^()]|\([^()]*\))*\)"
_STRESS = r"\*\*|~~|\*|(?<![A-Za-z0-9])__?|__?(?![A-Za-z0-9])"
_MARKDOWN = re.compile(
    rf"{_CODE_SPAN}|(?P<image>{_IMAGE})|(?P<link>{_LINK_START})|(?P<link_end>{_LINK_END})"
    rf"|\\.|(?P<stress>{_STRESS})"
)


def _stands_apart(raw: str, start: int, end: int) -> bool:
    """Whether a code takes the place of a word, as between two spaces or quotation marks."""
    around = raw[start - 1 : start] + raw[end : end + 1]
    return around in (" ", "  ", '""', "''", "“”", "「」", "()", "（）", "[]", " .", " ,", " ?")


def html_codes(
    raw: str, needs_partner: bool = False, pattern: re.Pattern[str] = _TAG
) -> list[Code]:
    """Tags as in HTML and XML, or numbered as in `<1>`. Any other `<` is text.

    So is `a <b and c> d`: a tag with a bare attribute always needs its partner, unless it has no
    content.
    """
    tags = {}
    for match in pattern.finditer(raw):
        unescaped = html.unescape(match[0]) if match[0].startswith("&") else match[0]
        if tag := _TAG.fullmatch(unescaped):
            tags[match.span()] = tag
    closed = {tag["name"].lower() for tag in tags.values() if tag["closes"]}
    codes = []
    for place, tag in tags.items():
        closes, name, bare, empty = tag.group("closes", "name", "bare", "empty")
        key = name.lower()
        role: Role = "closing" if closes else "opening"
        if empty or (key in _VOID - closed and not _ARGUMENT.match(tag[0])):
            # Nothing tells what a bare <x/> is, and translation tools write it for a value.
            is_value = (key in ("x", "ph") or key.isdecimal()) and _stands_apart(raw, *place)
            role = "value" if is_value else "lone"
        elif key not in closed and (bare or needs_partner):
            continue
        codes.append(Code(*place, role, key, name, f"<{closes}{key}"))
    return codes


def placeholders_of_formats(flags: list[str]) -> re.Pattern[str]:
    """What gettext's flags say are placeholders. `no-c-format` says that there are none."""
    formats = [flag.removesuffix("-format") for flag in flags if flag.endswith("-format")]
    if not formats:
        return PLACEHOLDER
    patterns = (
        pattern
        for names, pattern in _FORMATS.items()
        if any(re.fullmatch(names, format) for format in formats)
    )
    return re.compile("|".join(patterns) or "%%")


def placeholder_codes(text: str, pattern: re.Pattern[str] = PLACEHOLDER) -> list[Code]:
    """Each is known by its argument: the second `%-8s` is `%2$s`, and the first `{}` is `{0}`."""
    codes = []
    count = 0
    for match in pattern.finditer(text):
        written = match[0]
        if written in ("%%", "{{"):
            continue
        identity = _LAYOUT.sub("", written)
        is_unnumbered = bool(re.fullmatch("%[A-Za-z@]{1,3}|{}", identity))
        if is_unnumbered:
            count += 1
            identity = f"{{{count - 1}}}" if identity == "{}" else f"%{count}${identity[1:]}"
        codes.append(
            Code(*match.span(), "value", "", written, identity, written, False, is_unnumbered)
        )
    return codes


def _markdown(plain: str) -> list[Code]:
    codes = []
    waiting = dict[str, re.Match[str]]()
    for mark in _MARKDOWN.finditer(plain):
        kind = mark["stress"] or ("link" if mark["link"] or mark["link_end"] else "")
        ends = None
        if mark["ticks"]:
            kind = "`"
            ends = (mark.span("ticks"), mark.span("ticks_end"))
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


def with_inline_codes(
    raw: str,
    markup: Markup,
    codes: list[Code],
    hidden: list[Offsets],
    placeholders: re.Pattern[str] = PLACEHOLDER,
) -> Marked:
    """Beside the `codes` of its file's format. Each kind is sought in what the others leave."""
    finders = [partial(html_codes, needs_partner=True, pattern=_ESCAPED_TAG)]
    if markup == "markdown":
        finders.append(partial(_markdown))
    if markup != "html":
        finders.append(partial(placeholder_codes, pattern=placeholders))
    for find in finders:
        # Blanks would make a mark of emphasis beside a code seem to stand beside a space.
        text = covered(raw, codes, hidden, "\0")
        codes = codes + [code for code in find(text) if "\0" not in text[code.start : code.end]]
    return Marked.of_codes(raw, codes, hidden)


def of_text(
    raw: str,
    markup: Markup = "html",
    placeholders: re.Pattern[str] = PLACEHOLDER,
    needs_partner: bool = False,
) -> Marked:
    codes = html_codes(raw, needs_partner)
    for mark in _MARKDOWN.finditer(raw) if markup == "markdown" else ():
        if mark["ticks"]:
            codes = [code for code in codes if not mark.start() < code.start < mark.end()]
    return with_inline_codes(raw, markup, codes, [], placeholders)
