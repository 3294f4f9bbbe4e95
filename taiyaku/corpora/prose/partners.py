"""Which Japanese document translates which English one, by their names."""

import re
from dataclasses import dataclass
from pathlib import Path

from taiyaku.corpora.prose.reading import CONVERT_PDF, MARKUPS
from taiyaku.corpora.text import format_suffix
from taiyaku.errors import TaiyakuError

_SUFFIXES = ".txt", ".text", *MARKUPS, ".docx"
_MARK = r"(?i)[._-](?:{0})$|(?<![^/])(?:{0})(?:/|[._-](?!.*/))"
_JAPANESE_MARK = re.compile(_MARK.format("ja(?:[-_]jp)?|jpn?|japanese"))
_ENGLISH_MARK = re.compile(_MARK.format("en(?:[-_](?:us|gb))?|eng|english"))


@dataclass(frozen=True)
class Partners:
    name: str
    ja: Path
    en: Path


def _names(path: Path, mark: re.Pattern[str]) -> tuple[str, str, str]:
    """The path as it is, without its suffixes, and also without the mark of its language."""
    name = path.as_posix()
    stem = re.sub(f"(?i){re.escape(format_suffix(path))}(?:[.][a-z2]+)?$", "", name)
    return name, stem, mark.sub("", stem, count=1) or stem


def _documents(
    folder: Path, other: Path, mark: re.Pattern[str]
) -> dict[Path, tuple[str, str, str]]:
    """Hidden files, Word's locks and the other side's folder are left out."""
    return {
        path: _names(path.relative_to(folder), mark)
        for path in sorted(filter(Path.is_file, folder.rglob("*")))
        if format_suffix(path) in _SUFFIXES
        and not (folder in other.parents and other in path.parents)
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    }


def find_partners(ja: Path, en: Path) -> tuple[list[Partners], list[Path]]:
    """The matched files in the order of their names, and those without a partner."""
    for path in (ja, en):
        if not path.exists():
            raise TaiyakuError(f"{path} does not exist.")
    if ja.is_dir() != en.is_dir():
        raise TaiyakuError(f"Name two files or two folders. {ja} and {en} are one of each.")
    if not ja.is_dir():
        return [Partners(_names(Path(ja.name), _JAPANESE_MARK)[2], ja, en)], []
    ja, en = (ja, ja) if ja.samefile(en) else (ja, en)
    japanese = _documents(ja, en, _JAPANESE_MARK)
    english = _documents(en, ja, _ENGLISH_MARK)
    if ja == en:
        # In one folder, a file with no mark is taken for the English original.
        japanese = {path: names for path, names in japanese.items() if names[1] != names[2]}
        english = {path: names for path, names in english.items() if path not in japanese}
    partners: dict[str, Partners] = {}
    for ja_form, en_form in ((0, 0), (1, 1), (2, 1), (2, 2)):
        waiting = {names[en_form]: path for path, names in english.items()}
        for path, names in list(japanese.items()):
            if partner := waiting.pop(names[ja_form], None):
                name = names[ja_form or 1]
                name = names[0] if name in partners else name
                partners[name] = Partners(name, path, partner)
                del japanese[path], english[partner]
    if not partners:
        raise TaiyakuError(
            f"No file in {ja} has a partner in {en}. Partners have one name, as x.md, or x.ja.md and "
            f"x.en.md, and one of the suffixes {' '.join(_SUFFIXES)}. {CONVERT_PDF}"
        )
    return [partners[name] for name in sorted(partners)], [*japanese, *english]
