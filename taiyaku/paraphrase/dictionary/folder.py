"""A dictionary's folder: finding it, and replacing only what Taiyaku wrote there."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from taiyaku.errors import TaiyakuError
from taiyaku.paraphrase.dictionary.entries import ENTRIES_FILE, format_version, is_entries_file
from taiyaku.storage.atomic import replacing
from taiyaku.storage.manifest import MANIFEST, check_folder_output, manifest_text

KIND = "dictionary"
STAGES_FOLDER = "stages"


def dictionary_path(name: str | Path) -> Path:
    """An absolute path, since Arrow and DuckDB take `a:b` for an address and `~a` for a home folder.

    A leading `~` means the home folder only if nothing of that very name exists.
    """
    path = Path(name if os.path.lexists(name) else os.path.expanduser(name)).absolute()  # noqa: PTH111 (Path raises)
    try:
        str(path.resolve()).encode()
    except UnicodeEncodeError:
        raise TaiyakuError(f"The path {str(path)!a} is not UTF-8, which Parquet needs. Use another folder.") from None
    return path


def check_dictionary_output(folder: Path) -> None:
    check_folder_output(folder, KIND, _is_left_over)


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
