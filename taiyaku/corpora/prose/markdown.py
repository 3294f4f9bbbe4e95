"""Markdown, with the boxes and shortcodes of site generators."""

import re

from pyromark import Options, events_with_range

from taiyaku.corpora.prose.html import read_html
from taiyaku.corpora.prose.text import TAG, Inline, ProseBuilder
from taiyaku.language.offsets import Offsets

_OPTIONS = (
    Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_GFM
)
# What site generators add to Markdown. Of each, only its group is text.
_GENERATORS = re.compile(
    r"(`[^`\n]+`)"  # Code, in which none of the others counts.
    r"|(?s:\A(?:---|\+\+\+)\r?\n.*?\n[-+.]{3})"  # Front matter.
    r"|^import .* from ['\"].*"  # MDX.
    r'|\{\{?[<%](?:[^{}]*? text="([^"]*))?[^{}]*[>%]\}\}?'  # A shortcode, which may give a word.
    r"|\{ ?[#:][^{}\n]*\}"  # An anchor, or attributes.
    r'|^ *(?P<box>:::+ ?[\w{}]*|///+ ?\w*|[!?]{3}\+? [a-z -]+|=== (?="))[ |"[]*([^"\]\n]*)["\]]?',
    re.MULTILINE,
)
# A list item holds what is indented below it, as a box does, and its heading is the box's title.
_BOX = "- #"
_BESIDE_WORD = re.compile(r"[^\0-~](?:(?<=[^\W_]\*\*.)|(?=\*+\w|_))", re.ASCII)
_OPENING_WIDTHS = {"Emphasis": 1, "Link": 1, "Strong": 2, "Strikethrough": 2}


def _without_syntax(syntax: re.Match[str]) -> str:
    """Every character keeps its place."""
    written = re.sub(".", " ", syntax[0])
    if group := syntax.lastindex:
        box = " " * (syntax.start("box") - syntax.start()) + _BOX if syntax["box"] else ""
        written = box.ljust(syntax.start(group) - syntax.start()) + syntax[group]
    return written.ljust(len(syntax[0]))


def _in_ascii(source: str) -> str:
    """The parser counts bytes, so it is given one ASCII character for each of the source's.

    That is a sign, beside which emphasis may begin and end, as it should in **「設定」**を.
    It is a letter where an ASCII word stands on the other side of the stars.
    """
    return _BESIDE_WORD.sub("x", source).encode("ascii", "replace").decode().replace("?", "%")


def read_markdown(builder: ProseBuilder) -> None:
    source = _GENERATORS.sub(_without_syntax, re.sub("\r(?!\n)", "\n", builder.source))
    open_tags: dict[str, Offsets] = {}
    unread_until = end = 0
    for event, span in events_with_range(_in_ascii(source), options=_OPTIONS):
        previous_end = end
        start, end = span["start"], span["end"]
        if start < unread_until:
            continue
        match event:
            case {"Text": text}:
                builder.add(source[start:end] if len(text) == end - start else text, start)
            case {"Code": _}:
                code = source[start:end].strip("`")
                first = source.index(code, start)
                builder.add(code, first)
                builder.inlines.append(Inline(start, first, first + len(code), end))
            case "SoftBreak":
                builder.add("\n", start)
            case {"End": str(name)} if name in _OPENING_WIDTHS:
                builder.inlines.append(Inline(start, start + _OPENING_WIDTHS[name], previous_end, end))
            case {"Start": {"Image": _}}:
                builder.inlines.append(Inline(start, end, end, end))
                unread_until = end
            case {"Start": {"Heading": heading}}:
                builder.begin(int(heading["level"][1]))
            case {"Start": {"CodeBlock": _}}:
                builder.begin()
                unread_until = end
            case {"Start": "HtmlBlock"}:
                read_html(builder, start, end)
                unread_until = end
            case {"InlineHtml": tag} if not tag.startswith("<br"):
                name = re.split("[ >]", tag)[0]
                open_tags[name.replace("<", "</")] = start, end
                if name in open_tags:
                    builder.inlines.append(Inline(*open_tags.pop(name), start, end))
                elif reading := TAG.match(source, start):
                    unread_until = reading.end()
            case "HardBreak" | {"InlineHtml": _} | {"Start": "Paragraph" | "Item" | "TableCell"}:
                builder.begin()
