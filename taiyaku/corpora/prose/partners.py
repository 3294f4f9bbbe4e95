"""Which Japanese document translates which English one, by their names."""

import re
from pathlib import Path

from taiyaku.corpora.prose.reading import CONVERT_PDF, MARKUPS
from taiyaku.corpora.text import format_suffix
from taiyaku.errors import TaiyakuError

_SUFFIXES = ".txt", ".text", *MARKUPS, ".docx"
# A language's mark ends a file's name, begins it, or is a folder.
_MARK = r"(?i)[._-]({0})$|(?<![^/])({0})(/|[._-](?!.*/))"
_JAPANESE_MARK = _MARK.format("ja([-_]jp)?|jpn?|japanese")
_ENGLISH_MARK = _MARK.format("en([-_](us|gb))?|eng|english")
# The forms of two files' names that are compared, in order of preference.
_FULL, _STEM, _UNMARKED = range(3)
_MATCHES = (_FULL, _FULL), (_STEM, _STEM), (_UNMARKED, _STEM), (_UNMARKED, _UNMARKED)

Partners = dict[str, tuple[Path, Path]]
"""Each document's name, with its Japanese and its English file."""


def _names(path: Path, mark: str) -> list[str]:
    """The path in full, without its suffixes, and also without the mark of its language."""
    name = path.as_posix()
    stem = re.sub(f"(?i){re.escape(format_suffix(path))}([.][a-z2]+)?$", "", name)
    return [name, stem, re.sub(mark, "", stem, count=1) or stem]


def _documents(folder: Path, other: Path, mark: str) -> dict[Path, list[str]]:
    """Hidden files, Word's locks and the other side's folder are left out."""
    return {
        path: _names(path.relative_to(folder), mark)
        for path in sorted(filter(Path.is_file, folder.rglob("*")))
        if format_suffix(path) in _SUFFIXES
        and not (folder in other.parents and other in path.parents)
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    }


def find_partners(ja: Path, en: Path) -> tuple[Partners, list[Path]]:
    """The matched files in the order of their names, and those without a partner."""
    for path in (ja, en):
        if not path.exists():
            raise TaiyakuError(f"{path} does not exist.")
    if ja.is_dir() != en.is_dir():
        raise TaiyakuError(f"Name two files or two folders. {ja} and {en} are one of each.")
    if not ja.is_dir():
        return {_names(Path(ja.name), _JAPANESE_MARK)[_UNMARKED]: (ja, en)}, []
    if ja.samefile(en):
        en = ja
    japanese = _documents(ja, en, _JAPANESE_MARK)
    english = _documents(en, ja, _ENGLISH_MARK)
    if ja == en:
        # In one folder, a file with no mark is taken for the English original.
        japanese = {
            path: names for path, names in japanese.items() if names[_STEM] != names[_UNMARKED]
        }
        english = {path: english[path] for path in english if path not in japanese}
    partners: Partners = {}
    for ja_form, en_form in _MATCHES:
        waiting = {names[en_form]: path for path, names in english.items()}
        for path, names in list(japanese.items()):
            if partner := waiting.pop(names[ja_form], None):
                name = names[ja_form or _STEM]
                partners[names[_FULL] if name in partners else name] = path, partner
                del japanese[path], english[partner]
    if not partners:
        raise TaiyakuError(
            f"No file in {ja} has a partner in {en}. Partners have one name, as x.md, or x.ja.md "
            f"and x.en.md, and one of the suffixes {' '.join(_SUFFIXES)}. {CONVERT_PDF}"
        )
    return dict(sorted(partners.items())), [*japanese, *english]
