"""A trained model's folder: noticing that some of its files are missing, and replacing it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from taiyaku.errors import TaiyakuError
from taiyaku.storage.manifest import MANIFEST, find_manifest
from taiyaku.storage.owned import OwnedFolder

_KINDS = ("masked_lm", "translation", "cohesion", "aligner")
_NEW_LAYERS = ("aligner.safetensors", "cohesion.safetensors", "decoder.safetensors")
_USUAL_FILES = (
    *_NEW_LAYERS,
    "config.json",
    "model.safetensors",
    "tokenizer.json",
    "tokenizer_config.json",
)


def check_model_folder(folder: Path) -> dict[str, Any]:
    """Refuse a folder that was copied in part, whose missing layers would be random.

    Gives its manifest, which is empty for a plain Hugging Face folder.
    """
    manifest = find_manifest(folder)
    present = {path.name for path in folder.iterdir() if path.is_file()}
    expected = manifest.get("files", [] if present.isdisjoint(_NEW_LAYERS) else [MANIFEST])
    if missing := ", ".join(name for name in expected if name not in present):
        raise TaiyakuError(f"{folder} is not whole: it lacks {missing}. Copy the folder again.")
    if "config.json" not in present and "base" not in manifest:
        hint = f" Use {folder / 'model'}." if (folder / "model").is_dir() else ""
        raise TaiyakuError(f"{folder} is not a model folder: it has no config.json.{hint}")
    return manifest


def model_output(folder: Path) -> OwnedFolder:
    return OwnedFolder(folder, "a model", _KINDS, usual_files=_USUAL_FILES)


def write_model_folder(
    folder: Path, kind: str, settings: dict[str, Any], write: Callable[[Path], dict[str, Any]]
) -> None:
    model_output(folder).rewrite(kind, settings, write)
