"""Models by name: one that comes with Taiyaku, a folder, or one of the Hub."""

from pathlib import Path
from typing import Any

from taiyaku.shipped import SHIPPED
from taiyaku.storage.manifest import find_manifest

ANALYZER = "taiyaku:analyzer"
LARGE_ANALYZER = "taiyaku:analyzer-large"
OPEN_ANALYZER = "taiyaku:analyzer-open"
LABSE = "sentence-transformers/LaBSE"
ALIGNER = "taiyaku:aligner"
FAST_ALIGNER = "taiyaku:fast-aligner"
DICTIONARY = "taiyaku:dictionary"
_FOLDERS = {
    DICTIONARY: "dictionary",
    ANALYZER: "analyzer",
    LARGE_ANALYZER: "analyzer_large",
    OPEN_ANALYZER: "analyzer_open",
    ALIGNER: "aligner",
    FAST_ALIGNER: "fast_aligner",
}


def model_path(name: str) -> Path:
    """Where the model `name` is, if it is a folder: one that comes with Taiyaku, or the user's."""
    return SHIPPED / _FOLDERS[name] if name in _FOLDERS else Path(name)


def name_and_revision(name: str) -> tuple[str, str | None]:
    """The two parts of a Hub's `NAME@REVISION`. A folder's name may hold an `@` of its own."""
    source, _, revision = (name, "", "") if Path(name).is_dir() else name.partition("@")
    return source, revision or None


def manifest_if(name: str, kind: str) -> dict[str, Any] | None:
    """The manifest of `name` if it is a model folder of this `kind`, and not just any encoder."""
    manifest = find_manifest(model_path(name))
    return manifest if manifest.get("kind") == kind else None
