"""gettext's PO files. Entries are found by their places, since a library would wrap every line anew."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from taiyaku.corpora.segments.inline import Markup, of_text
from taiyaku.corpora.segments.marked import Marked
from taiyaku.corpora.segments.units import Content, Edit, Format, Layout, Segment, Unit, language_name
from taiyaku.corpora.text import TextFile
from taiyaku.errors import TaiyakuError

_STRING = r'"((?:[^"\\\r\n]|\\.)*+)"'
_FIELD = re.compile(rf"^[ \t]*(msgctxt|msgid|msgid_plural|msgstr(?:\[[0-9]+])?)\s+((?:\s*{_STRING})++)", re.MULTILINE)
_ESCAPES = dict(zip('\\"ntrabfv', '\\"\n\t\r\a\b\f\v', strict=True))
_ESCAPED = {ord(character): f"\\{letter}" for letter, character in _ESCAPES.items()}


@dataclass(frozen=True)
class Message(Content):
    @classmethod
    def of(cls, field: re.Match[str]) -> "Message":
        text = re.sub(
            r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), "".join(re.findall(_STRING, field[2]))
        )
        return cls(text, *field.span(2))

    def as_text(self) -> str:
        return self.text.strip(" \t\r\n")

    @staticmethod
    def parse(text: str, markup: Markup | None) -> Marked:
        return of_text(text, markup or "placeholders")

    def replaced_by(self, text: str) -> Edit:
        return self.start, self.end, f'"{text.translate(_ESCAPED)}"'


def _layout(text: str, languages: tuple[str, str]) -> Layout:
    """A fuzzy translation is a guess that programs do not use, and so is none. A plural's last form is the one read."""
    fields = {field[1]: Message.of(field) for field in _FIELD.finditer(text)}
    contents: dict[str, Content] = {languages[0]: fields.get("msgid_plural", fields["msgid"])}
    if not re.search(r"(?m)^#,.*\bfuzzy\b", text):
        contents[languages[1]] = list(fields.values())[-1]
    place = re.search(r"(?m)^#:\s*(\S+)", text)
    return Layout(fields["msgctxt"].text if "msgctxt" in fields else place[1] if place else "", [Segment(contents)])


def _entries(text: TextFile) -> Iterator[str]:
    """Each with the comments and empty lines above it. The last has only those."""
    lines, is_whole = list[str](), False
    with text.open() as file:
        for number, line in enumerate(file, 1):
            bare = (line := line.removeprefix("\ufeff")).strip()
            if bare and not (bare[0] == "#" or re.fullmatch(rf"(?:msg[a-z_]+(?:\[[0-9]+])?\s+)?{_STRING}", bare)):
                raise TaiyakuError(f"{text.name}, line {number}: not a line of a PO file. Mend it.")
            if is_whole and not bare.startswith(('"', "msgstr")):
                yield "".join(lines)
                lines, is_whole = [], False
            lines.append(line)
            is_whole = is_whole or bare.startswith("msgstr")
    yield from ["".join(lines), ""] if is_whole else ["".join(lines)]


def _units(text: TextFile) -> Iterator[Unit]:
    before, languages = "", ("source", "target")
    for entry in _entries(text):
        fields = {field[1]: Message.of(field).text for field in _FIELD.finditer(entry)}
        if fields and ("msgid" not in fields or not list(fields)[-1].startswith("msgstr")):
            raise TaiyakuError(f"{text.name}: an entry lacks its msgid or its msgstr: {entry.strip()[:60]!r}. Mend it.")
        if fields.get("msgid") or "msgctxt" in fields:
            # Obsolete entries, and comments that an empty line sets apart, are no part of this one.
            aside = re.match(r"(?s)(?:.*\n(?=[ \t\r]*\n))?", entry[: next(_FIELD.finditer(entry)).start()])
            own = entry[aside.end() if aside else 0 :]
            yield Unit(before + entry.removesuffix(own), own, partial(_layout, own, languages))
            before = ""
            continue
        if named := re.search(r"(?m)^Language: *(\S+)", fields.get("msgstr", "")):
            languages = ("ja", "en") if language_name(named[1]) == "en" else ("en", language_name(named[1]))
        before += re.sub(r"(?i)charset=(?!utf-8)[\w-]+", "charset=UTF-8", entry)
    yield Unit(before, "")


PO = Format("PO", (".po",), r'(?:#.*\s+)*+msg(?:id|ctxt) "', _units, has_source=True)
