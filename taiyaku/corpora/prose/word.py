"""Word's documents, which are read by way of HTML."""

import html
from collections import defaultdict
from itertools import groupby
from typing import IO, Any

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import nsmap, qn
from docx.text.font import Font
from lxml.etree import XPath

# Not a reading, hidden text, what a revision took away, or a text box's copy for old programs.
_SHOWN_RUNS = XPath(
    "//w:r[not(w:rPr/w:vanish[not(@w:val = 0 or @w:val = 'false')] or ancestor::w:rt"
    " or ancestor::w:del or ancestor::w:moveFrom or ancestor::*[local-name() = 'Fallback'])]",
    namespaces=nsmap,
)
_HEADINGS = {f"Heading {level}": f"h{level}" for level in range(1, 7)}


def _tags(run: Any) -> list[str]:
    font = Font(run)
    is_link = run.getparent().tag == qn("w:hyperlink")
    looks = {"a": is_link, "b": font.bold, "i": font.italic, "u": font.underline}
    return list(filter(looks.get, looks))


def word_as_html(file: IO[bytes]) -> str:
    """A text box follows its paragraph, and the notes come last."""
    document = docx.Document(file)
    headings = {style.style_id: _HEADINGS.get(style.name) for style in document.styles}
    notes = [
        link.target_part.blob
        for link in document.part.rels.values()
        if link.reltype.endswith("notes")
    ]
    paragraphs = defaultdict(list)
    for part in (document.element, *map(parse_xml, notes)):
        for run in _SHOWN_RUNS(part):
            paragraphs[next(run.iterancestors(qn("w:p")))].append(run)
    page = []
    for paragraph, runs in paragraphs.items():
        block = headings.get(paragraph.style) or "p"
        page.append(f"<{block}>")
        for tags, alike in groupby(runs, _tags):
            text = html.escape("".join(run.text for run in alike)).replace("\n", "<br>")
            for tag in tags:
                text = f"<{tag}>{text}</{tag}>"
            page.append(text)
        page.append(f"</{block}>")
    return "".join(page)
