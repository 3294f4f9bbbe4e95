"""A trained model's folder: listing its files, noticing that some are missing, and replacing it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from taiyaku.errors import TaiyakuError
from taiyaku.storage.manifest import MANIFEST, read_manifest
from taiyaku.storage.owned import OwnedFolder

MODEL_KINDS = ("masked_lm", "translation", "cohesion", "aligner")
_OWN_LAYERS = ("aligner.safetensors", "cohesion.safetensors", "decoder.safetensors")
# The files of a folder whose manifest has no list.
_USUAL_FILES = (
    *_OWN_LAYERS,
    "config.json",
    "model.safetensors",
    "tokenizer.json",
    "tokenizer_config.json",
)


def check_model_folder(folder: Path) -> dict[str, Any] | None:
    """Refuse a folder that was copied in part, whose missing layers would be random.

    Gives its manifest, if any.
    """
    manifest = read_manifest(folder) if (folder / MANIFEST).is_file() else None
    expected = [MANIFEST] if any((folder / name).is_file() for name in _OWN_LAYERS) else []
    if missing := [
        name for name in (manifest or {}).get("files", expected) if not (folder / name).is_file()
    ]:
        raise TaiyakuError(
            f"{folder} is not whole: it lacks {', '.join(missing)}. Copy the folder again."
        )
    if not ((folder / "config.json").is_file() or "base" in (manifest or {})):
        hint = f" Use {folder / 'model'}." if (folder / "model").is_dir() else ""
        raise TaiyakuError(f"{folder} is not a model folder: it has no config.json.{hint}")
    return manifest


def model_output(folder: Path) -> OwnedFolder:
    def is_usual(path: Path) -> bool:
        return bool(owned.manifest) and "files" not in owned.manifest and path.name in _USUAL_FILES

    return (owned := OwnedFolder(folder, "a model", MODEL_KINDS, is_usual))


def write_model_folder(
    folder: Path, kind: str, settings: dict[str, Any], write: Callable[[Path], dict[str, Any]]
) -> None:
    model_output(folder).rewrite(kind, settings, write)
