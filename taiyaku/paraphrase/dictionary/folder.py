"""A dictionary's folder: finding it, and replacing only what Taiyaku wrote there."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from taiyaku.paraphrase.dictionary.entries import ENTRIES_FILE, format_version, is_entries_file
from taiyaku.storage.atomic import replacing
from taiyaku.storage.manifest import MANIFEST, manifest_text
from taiyaku.storage.owned import OwnedFolder

KIND = "dictionary"
STAGES_FOLDER = "stages"


def check_dictionary_output(folder: Path) -> None:
    OwnedFolder(folder, "a dictionary", [KIND], _is_left_over).check()


def _is_left_over(path: Path) -> bool:
    if path.name == ENTRIES_FILE:
        return is_entries_file(path)
    return path.is_dir() if path.name == STAGES_FOLDER else path.name == ".lock" or path.name.startswith(".draft-")


def publish(folder: Path, write: Callable[[Path], object], settings: dict[str, Any], **records: object) -> None:
    """Replace the entries, which `write` puts at the path that it is given, and then the manifest."""
    with replacing(folder / MANIFEST) as manifest, replacing(folder / ENTRIES_FILE) as entries:
        write(entries)
        # Entries without evidence keep the first version, so that earlier releases can open them.
        text = manifest_text(KIND, settings, format_version=format_version(entries), **records)
        manifest.write_text(text, encoding="utf-8")
