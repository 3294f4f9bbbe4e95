"""Markdown, HTML and subtitles. Their parsers give text, which is then found again in the file."""

import html
import re
from html.parser import HTMLParser
from typing import Any

from taiyaku.corpora.prose.text import Block, ProseBuilder
from taiyaku.errors import TaiyakuError

_BLOCKS = """address article aside blockquote body br caption dd details div dl dt figcaption figure footer form h1 h2
h3 h4 h5 h6 header hr li main ol option p section summary table td th tr ul""".split()  # noqa: SIM905
_HIDDEN = ("head", "title", "script", "style", "pre", "rt", "rp", "template", "noscript", "svg", "nav", "textarea")
_FRONT_MATTER = re.compile(r"\A\ufeff?---\r?\n.*?\n(?:---|\.\.\.)\r?(?=\n)", re.DOTALL)
# Site generators' own syntax: a heading's anchor, and the fence of a box.
_ANCHOR, _FENCE = re.compile(r"\{\s*#[^{}\n]*\}(?=\s*$)", re.MULTILINE), re.compile(r"^ *:::+ ?\w*", re.MULTILINE)
_AFTER_LINK = re.compile(r"[*_~`\s]*\](?:\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\])?")
_TAGS = re.compile(r"(?:[\r\n]*(?:</?[a-zA-Z][^<>]*>|\{\\[^}]*\}|\\[Nnh]))*")


def _line_starts(source: str, line_end: str) -> list[int]:
    return [0, *(match.end() for match in re.finditer(line_end, source)), len(source)]


class _Html(HTMLParser):
    """Reads `source[start:end]` of the builder."""

    def __init__(self, builder: ProseBuilder, start: int, end: int) -> None:
        super().__init__(convert_charrefs=False)
        self._builder, self._hidden = builder, list[str]()
        self._lines = [start + place for place in _line_starts(builder.source[start:end], "\n")]
        self.feed(builder.source[start:end])
        self.close()

    def _place(self) -> int:
        line, column = self.getpos()
        return self._lines[line - 1] + column

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag == "body" or (tag in ("rt", "rp") and self._hidden[-1:] in (["rt"], ["rp"])):
            # HTML lets their end tags be left out.
            del self._hidden[-1:]
        if tag in _HIDDEN:
            self._hidden.append(tag)
        if tag in _BLOCKS or tag == "pre":
            level = int(tag[1]) if tag[1:].isdecimal() else 0
            self._builder.begin(Block(0, 0, "heading" if level else "item" if tag == "li" else "paragraph", level))

    def handle_endtag(self, tag: str) -> None:
        if self._hidden[-1:] == [tag] or (tag == "ruby" and self._hidden[-1:] in (["rt"], ["rp"])):
            self._hidden.pop()
        if tag in _BLOCKS:
            self._builder.begin()

    def handle_data(self, data: str) -> None:
        for run in () if self._hidden else re.finditer(r"(\s*[\r\n]\s*)|[^\r\n]*[^\s]|[^\S\r\n]+", data):
            start, end = (self._place() + offset for offset in run.span())
            self._builder.wrap(start) if run[1] else self._builder.copy(start, end)

    def handle_entityref(self, name: str) -> None:
        start, end = self._place(), self._place() + 1 + len(name)
        end += self._builder.source.startswith(";", end)
        if not self._hidden:
            self._builder.add(html.unescape(self._builder.source[start:end]).replace("\n", " "), start, end)

    def handle_charref(self, name: str) -> None:
        self.handle_entityref(f"#{name}")


def read_html(builder: ProseBuilder) -> None:
    _Html(builder, 0, len(builder.source))


def _inline(builder: ProseBuilder, source: str, tokens: list[Any], place: int, end: int) -> int:
    """Copies the text of `tokens`, which are written from `place` on, and gives the place after them."""
    is_reading = False
    for token in tokens:
        if token.type == "softbreak":
            builder.wrap(place)
        elif token.type == "hardbreak" or (token.type == "html_inline" and token.content.startswith("<br")):
            builder.begin(builder.block)
        elif token.type == "link_close" and (after := _AFTER_LINK.match(source, place, end)):
            place = after.end()
        written = token.markup if token.type == "text_special" else token.content
        if not written or (start := source.find(written, place, end)) < 0:
            continue
        place = start + len(written)
        if token.type == "html_inline":
            is_reading = written.startswith(("<rt", "<rp"))
        elif token.type == "image":
            place = after.end() if (after := _AFTER_LINK.match(source, place, end)) else place
        elif token.type == "text_special":
            builder.add(token.content.replace("\n", " "), start, place)
        elif not is_reading:
            builder.copy(start, place)
    return place


def read_markdown(builder: ProseBuilder) -> None:
    from markdown_it import MarkdownIt

    source = builder.source
    for unread in (_FRONT_MATTER, _ANCHOR, _FENCE):
        source = unread.sub(lambda match: re.sub(r"[^\r\n]", " ", match[0]), source)
    lines, place, depth = _line_starts(source, r"\r\n|[\r\n]"), 0, 0
    for token in MarkdownIt().enable(["table", "strikethrough"]).disable("text_join").parse(source):
        depth += token.nesting * (token.tag == "li")
        if token.type in ("heading_open", "paragraph_open", "th_open", "td_open"):
            level = int(token.tag[1]) if token.type == "heading_open" else 0
            builder.begin(Block(0, 0, "heading" if level else "item" if depth else "paragraph", level))
        elif token.map and token.type in ("inline", "html_block"):
            start, end = (lines[number] for number in token.map)
            if token.children is None:
                builder.begin()
                _Html(builder, start, end)
            else:
                place = _inline(builder, source, token.children, max(place, start), end)


def read_subtitles(builder: ProseBuilder) -> None:
    """SubRip, WebVTT and SubStation Alpha. The lines of a cue are one block, unless a dash begins another's."""
    import pysubs2

    source, place = builder.source, 0
    try:
        cues = pysubs2.SSAFile.from_string(re.sub(r"\r\n?", "\n", source))
    except (pysubs2.Pysubs2Error, ValueError) as error:
        raise TaiyakuError(f"They are not subtitles that can be read ({error!r}).") from None
    timing = re.compile(r"-->.*?(?=[\r\n])|Dialogue:(?:[^,]*,){9}")
    for cue in (cue for cue in cues if cue.is_text):
        block = Block(0, 0, "cue", seconds=(cue.start / 1000, cue.end / 1000))
        builder.begin(block)
        place = after.end() if (after := timing.search(source, place)) else place
        for piece in re.finditer(r"(\\[Nn])|\{[^}]*\}|\\h|(?<![^Nn])(- ?)|((?:[^\\{]|\\(?![Nnh]))+)", cue.text):
            if piece[1]:
                builder.wrap(place)
            elif piece[2]:
                builder.begin(block)
            elif piece[3]:
                # Tags that the parser does not know may stand between any two characters.
                for character in piece[3]:
                    if (start := source.find(character, _after_tags(source, place), place + 1000)) >= 0:
                        builder.copy(start, place := start + 1)


def _after_tags(source: str, place: int) -> int:
    return place + len(_TAGS.findall(source, place, place + 1000)[0])
