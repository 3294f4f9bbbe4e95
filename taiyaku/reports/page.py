"""Sections of HTML, and the page that holds them.

Everything that goes into a template is escaped.
"""

import re
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

GENERATOR = '<meta name="generator" content="Taiyaku">'
_TEMPLATES = Environment(
    loader=PackageLoader("taiyaku.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def section(template: str, **values: object) -> Markup:
    return Markup(_TEMPLATES.get_template(f"{template}.html").render(values))


def fragment(*sections: Markup) -> str:
    """For a notebook. Its styles reach nothing outside it."""
    return str(section("fragment", sections=sections, titles=[]))


def _title(content: Markup) -> str:
    heading = re.search("<h2>(.*?)</h2>", content, re.DOTALL)
    return Markup(heading[1]).striptags() if heading else "Results"


def page(sections: Sequence[Markup]) -> str:
    """With several sections, it opens with a list of their headings."""
    return f"{section('page', sections=sections, titles=list(map(_title, sections)))}\n"
