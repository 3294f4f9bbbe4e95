"""`taiyaku.json`, which says what a stored folder holds and in which version of its format."""

import json
from pathlib import Path
from typing import Any

from taiyaku.errors import TaiyakuError
from taiyaku.version import __version__

MANIFEST = "taiyaku.json"
FORMAT_VERSIONS = {
    "masked_lm": 1,
    "translation": 1,
    "cohesion": 2,
    "aligner": 4,
    "statistical_aligner": 1,
    "dictionary": 3,
    "rating_key": 1,
    "checkpoint": 1,
}


def check_version(source: object, kind: str, version: int) -> None:
    """Refuse what a later release stored."""
    if version > FORMAT_VERSIONS.get(kind, 0):
        raise TaiyakuError(
            f"{source} is in version {version} of the {kind} format, which Taiyaku {__version__} "
            "does not know. Upgrade Taiyaku."
        )


def manifest_text(kind: str, settings: dict[str, Any], **records: object) -> str:
    header = {"format_version": FORMAT_VERSIONS[kind], "kind": kind, "taiyaku": __version__}
    manifest = {**header, "settings": settings, **records}
    return json.dumps(manifest, ensure_ascii=False, indent=2) + "\n"


def find_manifest(folder: Path) -> dict[str, Any]:
    """The manifest of `folder`, which is empty if there is none."""
    path = folder / MANIFEST
    if not path.is_file():
        return {}
    try:
        manifest = json.loads(path.read_bytes())
        check_version(folder, manifest["kind"], manifest["format_version"])
        if not isinstance(manifest["settings"], dict):
            raise TypeError("its settings are not a mapping")
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise TaiyakuError(
            f"{path} is damaged ({error!r}). Copy or build the folder again."
        ) from None
    return manifest


def read_manifest(folder: Path, kind: str | None = None) -> dict[str, Any]:
    """The manifest of `folder`, which must be there, and of `kind` if one is given."""
    manifest = find_manifest(folder)
    if not manifest:
        raise TaiyakuError(
            f"{folder} is not a Taiyaku {kind or 'model'} folder: it has no {MANIFEST}."
        )
    if kind and manifest["kind"] != kind:
        raise TaiyakuError(f"{folder} holds a {manifest['kind']}, but a {kind} is needed here.")
    return manifest
