"""A trained model's folder: listing its files, noticing that some are missing, and replacing it."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from taiyaku.errors import TaiyakuError
from taiyaku.storage.atomic import replacing
from taiyaku.storage.manifest import MANIFEST, read_manifest, write_manifest
from taiyaku.storage.permissions import open_like_folder

MODEL_KINDS = ("masked_lm", "translation", "cohesion", "aligner")
_OWN_LAYERS = ("aligner.safetensors", "cohesion.safetensors", "decoder.safetensors")
# The files of a folder whose manifest has no list.
_USUAL_FILES = (*_OWN_LAYERS, "config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")


def check_model_folder(folder: Path) -> dict[str, Any] | None:
    """Refuse a folder that was copied in part, whose missing layers would be random. Gives its manifest, if any."""
    manifest = read_manifest(folder) if (folder / MANIFEST).is_file() else None
    expected = [MANIFEST] if any((folder / name).is_file() for name in _OWN_LAYERS) else []
    if missing := [name for name in (manifest or {}).get("files", expected) if not (folder / name).is_file()]:
        raise TaiyakuError(f"{folder} is not whole: it lacks {', '.join(missing)}. Copy the folder again.")
    if not ((folder / "config.json").is_file() or "base" in (manifest or {})):
        hint = f" Use {folder / 'model'}." if (folder / "model").is_dir() else ""
        raise TaiyakuError(f"{folder} is not a model folder: it has no config.json.{hint}")
    return manifest


def own_files(folder: Path) -> set[str]:
    """The names that we wrote in `folder`. Anything there but an empty folder or a model of ours is refused."""
    if (folder / MANIFEST).is_file() and (manifest := read_manifest(folder))["kind"] in MODEL_KINDS:
        return {MANIFEST, *manifest.get("files", _USUAL_FILES)}
    if folder.is_file() or (folder.is_dir() and any(folder.iterdir())):
        raise TaiyakuError(f"{folder} exists, and is not a model that Taiyaku wrote. Move it, or name another output.")
    return set()


def write_model_folder(
    folder: Path, kind: str, settings: dict[str, Any], write: Callable[[Path], dict[str, Any]]
) -> None:
    """`write` fills an empty folder, and gives records for the manifest. Files that a user added are kept."""
    ours = own_files(folder)
    with replacing(folder) as draft:
        draft.mkdir()
        records = write(draft)
        open_like_folder(draft.iterdir())
        write_manifest(draft, kind, settings, **records, files=sorted(path.name for path in draft.iterdir()))
        for path in (path for path in folder.glob("*") if path.name not in ours):
            if (draft / path.name).exists():
                raise TaiyakuError(f"{path} would be replaced, and Taiyaku did not write it. Move it, and try again.")
            if path.is_dir() and not path.is_symlink():
                shutil.copytree(path, draft / path.name, symlinks=True)
            else:
                shutil.copy2(path, draft / path.name, follow_symlinks=False)
