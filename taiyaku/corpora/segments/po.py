"""gettext's PO files. polib reads them but would wrap each line anew, so we edit them in place."""

import re
from contextlib import suppress
from functools import lru_cache, partial
from itertools import accumulate, islice

import polib

from taiyaku.corpora.segments.inline import Markup, of_text, placeholders_of_formats
from taiyaku.corpora.segments.marked import Marked
from taiyaku.corpora.segments.units import (
    Content,
    Format,
    Segment,
    Unit,
    language_name,
)
from taiyaku.corpora.text import AUTO, TextFile
from taiyaku.errors import TaiyakuError
from taiyaku.language.offsets import Edit

_SOURCE = re.compile(r"^[ \t]*msgid[ \t]", re.MULTILINE)
_TRANSLATION = re.compile(r'^[ \t]*msgstr[^"]*(".*"(?:\s+".*")*)', re.MULTILINE)
_COMMENTS_APART = re.compile(r"(?:(?:#.*\n)* *\n)+")
_BAD_LINE = re.compile(r'^(?![ \t]*(?:#.*|(?:msg\S+\s+)?".*")?[ \t]*$)', re.MULTILINE)
# GNOME and KDE list their translators under these.
_CREDITS = {"translator-credits", "translator_credits", "Your names", "Your emails"}
# polib leaves these escapes as they are.
_BYTES = re.compile(r"(?:\\(?:[0-3]?[0-7]{1,2}|x[0-9a-fA-F]{2}|a))+")
# polib loses an entry that only comments follow, and takes one that is cut short for whole.
_LAST_ENTRY = '\n#~ msgid "."\n#~ msgstr ""'


def _decoded(text: TextFile) -> str:
    """By the header's charset, unless the file is Unicode or the user names one.

    The result's header says UTF-8.
    """
    with text.open() as file:
        content = file.read().removeprefix("\ufeff")
    charset = polib.detect_encoding(content + "\n")
    if charset.lower() == "utf-8":
        return content
    codec, _ = text.decoding
    if text.encoding == AUTO and (content.isascii() or not codec.startswith("utf")):
        with text.open_bytes() as stream, suppress(UnicodeError, LookupError):
            content = stream.read().decode(charset)
    return content.replace(f"charset={charset}", "charset=UTF-8", 1)


def _as_bytes(match: re.Match[str]) -> str:
    return "".join(f"\\{byte:03o}" for byte in match[0].encode())


def _from_bytes(match: re.Match[str]) -> str:
    return match[0].encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")


def _catalogue(name: str, lines: str) -> polib.POFile:
    if bad := _BAD_LINE.search(lines):
        number = lines.count("\n", 0, bad.start()) + 1
        raise TaiyakuError(f"{name}, line {number}: not a line of a PO file. Mend it.")
    # A backslash waits for `_from_bytes`, and so does what Python alone takes for a line end.
    lines = re.sub("[\v\f\x1c-\x1e\x85\u2028\u2029]", _as_bytes, lines.replace("\\\\", "\\134"))
    try:
        # polib wants a space after the mark of a comment.
        return polib.pofile(re.sub(r"(?m)^#(?![|~] +\S)([,:.]?)", r"#\1 ", lines) + _LAST_ENTRY)
    except OSError as error:
        raise TaiyakuError(f"{name}: {error}. Mend it.") from None


def _replacement(start: int, end: int, text: str) -> Edit:
    escaped = re.sub("[\0-\x1f]", _as_bytes, polib.escape(text))
    return start, end, f'"{escaped}"'


def _marked(flags: list[str], text: str, markup: Markup | None) -> Marked:
    placeholders = placeholders_of_formats(flags)
    return of_text(text, markup or "placeholders", placeholders, needs_partner=True)


def _segment(
    entry: polib.POEntry, forms: list[str], languages: tuple[str, str], start: int, end: int
) -> Segment:
    """A plural's last form is read. Programs do not use a fuzzy translation, so it is none."""
    sides = entry.msgid_plural or entry.msgid, "" if entry.fuzzy else forms[-1]
    parse = partial(_marked, entry.flags)
    contents = {}
    for name, written in zip(languages, sides, strict=True):
        text = _BYTES.sub(_from_bytes, written)
        contents[name] = Content(text, text, parse, partial(_replacement, start, end))
    if "read-only" in entry.flags or entry.msgid in _CREDITS:
        return Segment(contents, "locked")
    return Segment(contents, "finished" if all(forms) else "pending")


@lru_cache(maxsize=1)
def _units(text: TextFile) -> list[Unit]:
    """polib reads a file whole, so the last one is kept for the next pass."""
    content = _decoded(text)
    # The same offsets, whatever the line ends are.
    lines = content.replace("\r\n", " \n").replace("\r", "\n")
    line_starts = [0, 0, *accumulate(len(line) + 1 for line in lines.split("\n"))]
    catalogue = _catalogue(text.name, lines)
    language = language_name(catalogue.metadata.get("Language", ""))
    languages = {"": ("source", "target"), "en": ("ja", "en")}.get(language, ("en", language))
    units = []
    done = 0
    for entry in catalogue:
        if entry.obsolete or not (entry.msgid or entry.msgctxt):
            continue
        start = line_starts[entry.linenum]
        if apart := _COMMENTS_APART.match(lines, start):
            start = apart.end()
        forms = list(entry.msgstr_plural.values()) or [entry.msgstr]
        translations = list(islice(_TRANSLATION.finditer(lines, start), len(forms)))
        if not translations or len(_SOURCE.findall(lines, start, translations[-1].end())) != 1:
            raise TaiyakuError(
                f"{text.name}, line {entry.linenum or 1}: an entry lacks its msgstr. Mend it."
            )
        first, end = translations[-1].span(1)
        segment = _segment(entry, forms, languages, first - done, end - done)
        places = (":".join(filter(None, place)) for place in entry.occurrences)
        unit_id = entry.msgctxt or next(places, "")
        units.append(Unit(content[done:end], start - done, [segment], unit_id))
        done = end
    return [*units, Unit(content[done:], len(content) - done)]


PO = Format("PO", (".po",), r'(?:#.*\s+)*+msg(?:id|ctxt) "', _units, has_source=True)
