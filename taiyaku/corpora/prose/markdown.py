"""Markdown, with the boxes and shortcodes of site generators."""

import re

from pyromark import Options, events_with_range

from taiyaku.corpora.prose import html
from taiyaku.corpora.prose.text import TAG, Inline, ProseBuilder
from taiyaku.language.offsets import Offsets

_OPTIONS = (
    Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
)
# What site generators add to Markdown. Of each, only its last group is text.
_CODE = "(`[^`\n]+`)"
_FRONT_MATTER = r"(?s:\A\ufeff?(?:---|\+\+\+) *\r?\n.*?\n[-+.]{3})"
_IMPORT = r"^import .* from ['\"].*"
_SHORTCODE = r'\{\{?[<%](?:[^{}]*? text="([^"]*))?(?s:.{,500}?)[>%]\}\}?'
_ATTRIBUTES = r"\{ ?[#:][^{}\n]*\}(?=\s*$)"
_FENCE = r':::+ ?[\w{}]*|///+ ?\w*|[!?]{3}\+? [\w-]+|=== (?=")|\[!\w+\]-?'
_TITLED_BOX = rf'^(?P<indent>[ >]*)(?:{_FENCE})[ |"[]*([^"\]\n]*)["\]]?'
# In code, none of the others counts.
_GENERATORS = re.compile(
    "|".join([_CODE, _FRONT_MATTER, _IMPORT, _SHORTCODE, _ATTRIBUTES, _TITLED_BOX]), re.M | re.ASCII
)
_EMPTIED_LINE = re.compile("(?m)^[ \0\r]+$")
# A list item holds what is indented below it, as a box does, and its heading is the box's title.
_BOX = "- #"
_BESIDE_WORD = re.compile(r"[^\0-~](?:(?<=\w\*.)|(?<=\w\*\*.)|(?=\*+\w|_))", re.ASCII)
_OPENING_WIDTHS = {"Emphasis": 1, "Link": 1, "Strong": 2, "Strikethrough": 2}


def _without_syntax(syntax: re.Match[str]) -> str:
    """Every character keeps its place. A NUL is not read, and unlike a space it indents nothing."""
    if not (group := syntax.lastindex):
        return re.sub(".", "\0", syntax[0])
    width = syntax.start(group) - syntax.start()
    if syntax["indent"] is None:
        return ("\0" * width + syntax[group]).ljust(len(syntax[0]), "\0")
    return ((syntax["indent"] + _BOX).ljust(width) + syntax[group]).ljust(len(syntax[0]))


def _in_ascii(source: str) -> str:
    """The parser counts bytes, so it is given one ASCII character for each of the source's.

    That is a sign, beside which emphasis may begin and end, as it should in **「設定」**を.
    It is a letter where an ASCII word stands on the other side of the stars.
    """
    return re.sub("[^\1-~]", "%", _BESIDE_WORD.sub("x", source))


def read(builder: ProseBuilder) -> None:
    source = _GENERATORS.sub(_without_syntax, re.sub("\r(?!\n)", "\n", builder.source))
    source = _EMPTIED_LINE.sub(lambda line: " " * len(line[0]), source)
    open_tags: dict[str, Offsets] = {}
    unread_until = end = 0
    for event, span in events_with_range(_in_ascii(source), options=_OPTIONS):
        previous_end = end
        start = span["start"]
        end = span["end"]
        if start < unread_until:
            continue
        match event:
            case {"Text": str(text)}:
                is_entity = source[start] == "&" and len(text) < end - start
                builder.add(text if is_entity else source[start:end], start)
            case {"Code": _}:
                code = builder.searched[start:end].strip("`")
                ticks = (end - start - len(code)) // 2
                builder.add(code, start + ticks)
                builder.inlines.append(Inline(start, start + ticks, end - ticks, end))
            case "SoftBreak":
                builder.add("\n", start)
            case {"End": str(name)} if name in _OPENING_WIDTHS:
                first = start + _OPENING_WIDTHS[name]
                builder.inlines.append(Inline(start, first, previous_end, end))
            case {"Start": {"Image": _}}:
                builder.inlines.append(Inline(start, end, end, end))
                unread_until = end
            case {"Start": {"Heading": heading}}:
                builder.begin(int(heading["level"][1]))
            case {"Start": {"CodeBlock": _}}:
                builder.begin()
                unread_until = end
            case {"Start": "HtmlBlock"}:
                html.read(builder, start, end)
                unread_until = end
            case {"InlineHtml": str(tag)} if not tag.startswith("<br"):
                name = re.split("[ >]", tag)[0]
                open_tags[name.replace("<", "</")] = start, end
                if name in open_tags:
                    builder.inlines.append(Inline(*open_tags.pop(name), start, end))
                elif reading := TAG.match(source, start):
                    unread_until = reading.end()
            case "HardBreak" | {"InlineHtml": _} | {"Start": "Paragraph" | "Item" | "TableCell"}:
                builder.begin()
