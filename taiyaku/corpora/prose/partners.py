"""Which Japanese document translates which English one, by their names."""

import re
from dataclasses import dataclass
from pathlib import Path

from taiyaku.corpora.prose.reading import MARKUPS
from taiyaku.corpora.text import COMPRESSIONS, format_suffix
from taiyaku.errors import TaiyakuError

_CODES = "ja(?:[-_]jp)?|jpn?|japanese", "en(?:[-_](?:us|gb))?|eng|english"
_MARKS = [
    re.compile(rf"[._-](?:{codes})$|(?:^|(?<=/))(?:{codes})(?:/|[._-](?!.*/))", re.IGNORECASE) for codes in _CODES
]


@dataclass(frozen=True)
class Partners:
    name: str
    ja: Path
    en: Path


def _stem(path: Path) -> str:
    path = path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path
    return (path.with_suffix("") if path.suffix.lower() in MARKUPS else path).as_posix()


def _named(folder: Path, side: int, other: Path) -> dict[str, Path]:
    """A folder may hold both languages, or the other's folder. Hidden files are left out."""
    found: dict[str, Path] = {}
    for path in sorted(folder.rglob("*")):
        inside = path.relative_to(folder)
        is_others = folder in other.parents and other in path.parents
        if is_others or format_suffix(path) not in MARKUPS or any(part.startswith(".") for part in inside.parts):
            continue
        stem = _stem(inside)
        is_marked = [bool(mark.search(stem)) for mark in _MARKS]
        # In one folder, a file with no mark is taken for the English original.
        if not path.is_file() or is_marked[1 - side] or (folder == other and side == 0 and not is_marked[0]):
            continue
        if (earlier := found.setdefault(_MARKS[side].sub("", stem, count=1), path)) != path:
            raise TaiyakuError(f"{earlier} and {path} would have the same partner. Move one of them.")
    return found


def find_partners(ja: Path, en: Path) -> tuple[list[Partners], list[Path]]:
    """The matched files in the order of their names, and those without a partner."""
    for path in (path for path in (ja, en) if not path.exists()):
        raise TaiyakuError(f"{path} does not exist.")
    if ja.is_dir() != en.is_dir():
        raise TaiyakuError(f"Name two files or two folders. {ja} and {en} are one of each.")
    if not ja.is_dir():
        return [Partners(_MARKS[0].sub("", _stem(Path(ja.name))) or ja.name, ja, en)], []
    folders = (ja, ja) if ja.samefile(en) else (ja, en)
    sides = [_named(folders[side], side, folders[1 - side]) for side in (0, 1)]
    partners = [Partners(name, path, sides[1][name]) for name, path in sorted(sides[0].items()) if name in sides[1]]
    if not partners:
        raise TaiyakuError(
            f"No file in {ja} has a partner in {en}. Partners have one name, as x.md, or x.ja.md and x.en.md, "
            f"and one of the suffixes {' '.join(MARKUPS)}."
        )
    return partners, [path for side in (0, 1) for name, path in sides[side].items() if name not in sides[1 - side]]
