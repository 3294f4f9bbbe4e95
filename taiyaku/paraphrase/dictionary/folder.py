"""A dictionary's folder: finding it, and replacing only what Taiyaku wrote there."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from taiyaku.paraphrase.dictionary.entries import (
    ENTRIES_FILE,
    EXAMPLES_FILE,
    format_version,
    is_entries_file,
)
from taiyaku.storage.atomic import replacing, scratch_folder
from taiyaku.storage.manifest import MANIFEST, manifest_text
from taiyaku.storage.owned import OwnedFolder

KIND = "dictionary"
STAGES_FOLDER = "stages"


def check_dictionary_output(folder: Path) -> None:
    OwnedFolder(folder, "a dictionary", [KIND], _is_left_over).check(EXAMPLES_FILE)


def _is_left_over(path: Path) -> bool:
    if path.name in (ENTRIES_FILE, EXAMPLES_FILE):
        return is_entries_file(path)
    return (
        path.is_dir()
        if path.name == STAGES_FOLDER
        else path.name == ".lock" or path.name.startswith(".draft-")
    )


def publish(
    folder: Path, write: Callable[[Path], object], settings: dict[str, Any], **records: object
) -> None:
    """Replace the entries and examples, which `write` puts in the folder that it is given, and then
    the manifest.
    """
    with scratch_folder(folder) as made, replacing(folder / MANIFEST) as manifest:
        write(made)
        # Entries without evidence keep the first version, so that earlier releases can open them.
        text = manifest_text(
            KIND, settings, format_version=format_version(made / ENTRIES_FILE), **records
        )
        manifest.write_text(text, encoding="utf-8")
        for name in (EXAMPLES_FILE, ENTRIES_FILE):
            if (made / name).exists():
                with replacing(folder / name) as draft:
                    (made / name).replace(draft)
            else:
                (folder / name).unlink(missing_ok=True)
