"""The one reader of prose."""

from pathlib import Path
from typing import Literal

from taiyaku.corpora.prose.markup import read_html, read_markdown, read_subtitles
from taiyaku.corpora.prose.plain import read_plain
from taiyaku.corpora.prose.text import Prose, ProseBuilder
from taiyaku.corpora.text import TextFile, format_suffix
from taiyaku.errors import TaiyakuError

Markup = Literal["plain", "markdown", "html", "subtitles"]
MARKUPS: dict[str, Markup] = {
    **dict.fromkeys((".txt", ".text"), "plain"),
    **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".srt", ".vtt", ".ass", ".ssa"), "subtitles"),
}
_MOST_CHARACTERS = 20_000_000


def markup_of(path: Path) -> Markup:
    return MARKUPS.get(format_suffix(path), "plain")


def read_prose(source: str, markup: Markup = "plain") -> Prose:
    builder = ProseBuilder(source)
    if markup == "plain":
        read_plain(builder, 0, len(source))
    else:
        {"markdown": read_markdown, "html": read_html, "subtitles": read_subtitles}[markup](builder)
    return builder.finish()


def read_prose_file(text: TextFile, markup: Markup | None = None) -> Prose:
    """The whole file. Offsets count its characters after any byte-order mark."""
    with text.open() as file:
        source = file.read(_MOST_CHARACTERS + 1).removeprefix("\ufeff")
    if len(source) >= _MOST_CHARACTERS:
        raise TaiyakuError(f"{text.name} has over {_MOST_CHARACTERS:,} characters. Split it into several documents.")
    try:
        return read_prose(source, markup or markup_of(text.path))
    except TaiyakuError as error:
        raise TaiyakuError(f"{text.name}: {error}") from None
