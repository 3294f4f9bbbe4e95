"""HTML, parsed as a browser parses it."""

import re

from turbohtml import Element, Node, Text, parse

from taiyaku.corpora.prose.text import Inline, ProseBuilder

_BLOCKS = """address, article, aside, blockquote, body, br, caption, dd, details, div, dl, dt,
fieldset, figcaption, figure, footer, form, h1, h2, h3, h4, h5, h6, header, hr, legend, li, main,
nav, ol, option, p, pre, section, summary, table, td, th, tr, ul, center"""
# The last three are the marks of footnotes, and a heading's link to itself.
_HIDDEN = """head, title, script, style, pre, rt, rp, template, noscript, noframes, iframe, svg,
nav, textarea, sup:has(> a[href*="#"]), a[href*="#"] > sup, a.headerlink"""
_INLINE = """a, abbr, b, cite, code, del, dfn, em, font, i, img, ins, kbd, mark, q, s, samp, small,
span, strong, sub, sup, tt, u, var"""
_LEVELS = {f"h{level}": level for level in range(1, 7)}
# XHTML closes these at once, where a browser would put the rest of the page inside them.
_SELF_CLOSED = re.compile("""<(?:a|iframe|script|style|textarea|title)(?: [^<>]*["' ])?/>""")


def _as_comment(tag: re.Match[str]) -> str:
    return "<!".ljust(len(tag[0]) - 1) + ">"


def read(builder: ProseBuilder, start: int = 0, end: int | None = None) -> None:
    """Reads `source[start:end]` of the builder."""
    page = parse(_SELF_CLOSED.sub(_as_comment, builder.searched[start:end]), source_locations=True)
    blocks, hidden, inline = (set(page.select(kind)) for kind in (_BLOCKS, _HIDDEN, _INLINE))

    def read_node(node: Node, place: int) -> int:
        """Gives the place after the node. A tag that the page leaves out has no location."""
        if isinstance(node, Text):
            return builder.find(node.data, place)
        if not isinstance(node, Element):
            return place
        if location := node.source_location:
            place = start + location.start_tag.end_offset
        first = place
        if node in blocks:
            builder.begin(_LEVELS.get(node.tag, 0))
        for child in () if node in hidden else node.children:
            place = read_node(child, place)
        last = place
        if location and location.end_tag:
            last = start + location.end_tag.start_offset
            place = start + location.end_tag.end_offset
        if node in blocks:
            builder.begin()
        elif location and node in inline and (last < place or node.tag == "img"):
            opening = start + location.start_tag.start_offset
            builder.inlines.append(Inline(opening, first, last, place))
        return place

    for child in page.children:
        read_node(child, start)
