"""spaCy's English model.

It is not on PyPI, so unless it is installed, it is fetched into our cache on first use.
"""

import hashlib
import logging
import os
import shutil
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from taiyaku.corpora.download import fetch
from taiyaku.errors import TaiyakuError
from taiyaku.storage.cache import cached_folder, entry_path

log = logging.getLogger(__name__)

TAGGER = "en_core_web_sm"
VERSION = "3.8.0"
_PACKAGE = f"{TAGGER}-{VERSION}"
WHEEL = f"{_PACKAGE}-py3-none-any.whl"
_RELEASE = f"https://github.com/explosion/spacy-models/releases/download/{_PACKAGE}"
_SHA256 = "1932429db727d4bff3deed6b34cfc05df17794f4a52eeb26cf8928f7c1a0fb85"
_REMEDY = (
    f"install it with `python -m spacy download {TAGGER}`, or name a folder's URL in TAIYAKU_MIRROR"
)


def _download(folder: Path) -> None:
    url = f"{os.environ.get('TAIYAKU_MIRROR', _RELEASE).rstrip('/')}/{WHEEL}"
    wheel = folder / WHEEL
    log.info("Fetching spaCy's English model, which finds pronouns.")
    fetch(url, wheel, _REMEDY)
    if hashlib.sha256(wheel.read_bytes()).hexdigest() != _SHA256:
        raise TaiyakuError(
            f"{url} is not the file that spaCy released: its digest differs. "
            f"Try again, or {_REMEDY}."
        )
    shutil.unpack_archive(wheel, folder, "zip")
    wheel.unlink()


def _located() -> tuple[str | Path, str]:
    """What spaCy loads, and its version."""
    with suppress(metadata.PackageNotFoundError):
        return TAGGER, metadata.version(TAGGER)
    folder = cached_folder(entry_path(None, TAGGER, _SHA256), _download)
    return folder / TAGGER / _PACKAGE, VERSION


def tagger_version() -> str:
    """It also fetches the model, so that a failure shows before any work."""
    return _located()[1]


@cache
def load_tagger() -> Any:
    import spacy

    return spacy.load(_located()[0], exclude=["lemmatizer", "ner", "senter"])
