"""The one reader of prose. Each markup has a module, which is imported when a file needs it."""

from importlib import import_module
from pathlib import Path
from typing import Literal
from zipfile import ZipFile

from taiyaku.corpora.prose.plain import read_plain
from taiyaku.corpora.prose.text import Prose, ProseBuilder
from taiyaku.corpora.text import TextFile, format_suffix
from taiyaku.errors import TaiyakuError

Markup = Literal["plain", "markdown", "html", "subtitles"]
MARKUPS: dict[str, Markup] = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".srt", ".vtt", ".ass", ".ssa"), "subtitles"),
}
CONVERT_PDF = (
    "Convert a PDF to text first, as `pdftotext FILE.pdf` does, or save it from Word as .docx."
)
_SAVE_AS_WORD = "Save it from Word as a .docx file with no password."
_REMEDIES = {b"%PDF": CONVERT_PDF, b"\xd0\xcf\x11\xe0": _SAVE_AS_WORD, b"{\\rt": _SAVE_AS_WORD}
_MOST_CHARACTERS = 20_000_000
_MOST_UNPACKED_MB = 500


def markup_of(path: Path) -> Markup:
    return MARKUPS.get(format_suffix(path), "plain")


def is_word(text: TextFile) -> bool:
    """Its first bytes tell. Other documents that are not text are refused."""
    with text.open_bytes() as file:
        magic = file.read(4)
    if magic in _REMEDIES:
        raise TaiyakuError(f"{text.name} cannot be read as it is. {_REMEDIES[magic]}")
    return magic == b"PK\x03\x04"


def read_prose(source: str, markup: Markup = "plain") -> Prose:
    builder = ProseBuilder(source)
    if markup == "plain":
        read_plain(builder, source)
    else:
        import_module(f"{__package__}.{markup}").read(builder)
    return builder.finish()


def _read_word(text: TextFile) -> str:
    from taiyaku.corpora.prose.word import word_as_html

    with text.open_bytes() as file:
        try:
            unpacked = sum(part.file_size for part in ZipFile(file).infolist())
            if unpacked <= _MOST_UNPACKED_MB * 10**6:
                return word_as_html(file)
        except Exception as error:
            # The archive, the XML and the library each have errors of their own.
            message = f"{text.name} is not a Word document ({error}). {_SAVE_AS_WORD}"
            raise TaiyakuError(message) from None
    raise TaiyakuError(
        f"{text.name} unpacks to over {_MOST_UNPACKED_MB} MB. Split it, or remove its pictures."
    )


def read_prose_file(text: TextFile, markup: Markup | None = None) -> Prose:
    """The whole file. Offsets count its characters after any byte-order mark."""
    if is_word(text):
        source = _read_word(text)
        markup = "html"
    else:
        with text.open() as file:
            source = file.read(_MOST_CHARACTERS + 1).removeprefix("\ufeff")
    if len(source) >= _MOST_CHARACTERS:
        raise TaiyakuError(
            f"{text.name} has over {_MOST_CHARACTERS:,} characters. "
            "Split it into several documents."
        )
    try:
        return read_prose(source, markup or markup_of(text.path))
    except TaiyakuError as error:
        raise TaiyakuError(f"{text.name}: {error}") from None
