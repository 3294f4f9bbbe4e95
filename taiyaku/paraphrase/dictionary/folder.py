"""A dictionary's folder: finding it, and replacing only what Taiyaku wrote there."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from taiyaku.errors import TaiyakuError
from taiyaku.paraphrase.dictionary.entries import (
    ENTRIES_FILE,
    EXAMPLES_FILE,
    is_entries_file,
)
from taiyaku.storage.atomic import replacing, scratch_folder
from taiyaku.storage.manifest import MANIFEST, manifest_text, read_manifest
from taiyaku.storage.owned import OwnedFolder

KIND = "dictionary"
STAGES_FOLDER = "stages"


def check_dictionary_output(folder: Path) -> None:
    OwnedFolder(folder, "a dictionary", [KIND], _is_left_over).check(EXAMPLES_FILE)


def check_not_built(folder: Path, is_replaceable: Callable[[dict], bool]) -> None:
    """For a command that may replace only a dictionary whose settings show it to be its own."""
    check_dictionary_output(folder)
    if (folder / MANIFEST).is_file() and not is_replaceable(read_manifest(folder)["settings"]):
        raise TaiyakuError(
            f"{folder} holds a built dictionary, which would be lost. Give --output another name."
        )


def _is_left_over(path: Path) -> bool:
    if path.name in (ENTRIES_FILE, EXAMPLES_FILE):
        return is_entries_file(path)
    if path.name == STAGES_FOLDER:
        return path.is_dir()
    return path.name == ".lock" or path.name.startswith(".draft-")


def publish(
    folder: Path, write: Callable[[Path], object], settings: dict[str, Any], **records: object
) -> None:
    """Replace the files, which `write` puts in the folder that it gets, and then the manifest.

    `OwnedFolder.rewrite` would copy the stages, which can be many times the corpus's size.
    """
    with scratch_folder(folder) as made, replacing(folder / MANIFEST) as manifest:
        write(made)
        # Entries without evidence keep the first version, so that earlier releases can open them.
        version = 3 if "headword" in pq.read_schema(made / ENTRIES_FILE).names else 1
        text = manifest_text(KIND, settings, format_version=version, **records)
        manifest.write_text(text, encoding="utf-8")
        for name in (EXAMPLES_FILE, ENTRIES_FILE):
            if (made / name).exists():
                with replacing(folder / name) as draft:
                    (made / name).replace(draft)
            else:
                (folder / name).unlink(missing_ok=True)
