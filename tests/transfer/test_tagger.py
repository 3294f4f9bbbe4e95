import hashlib
import zipfile
from importlib import metadata
from pathlib import Path

import pytest

from taiyaku.errors import TaiyakuError
from taiyaku.transfer import tagger
from taiyaku.transfer.pronouns import pronoun_spans, tag_sentences


@pytest.fixture
def wheel(mirror, tmp_path, monkeypatch):
    """The installed model, packed as spaCy releases it, on a local server.

    The model then seems not to be installed.
    """
    folder, address = mirror
    package = Path(metadata.distribution(tagger.TAGGER).locate_file(tagger.TAGGER))
    with zipfile.ZipFile(folder / tagger.WHEEL, "w") as archive:
        for path in package.rglob("*"):
            archive.write(path, path.relative_to(package.parent))
    version = metadata.version
    monkeypatch.setattr(
        metadata, "version", lambda name: version("absent" if name == tagger.TAGGER else name)
    )
    monkeypatch.setenv("TAIYAKU_MIRROR", address)
    monkeypatch.setenv("TAIYAKU_CACHE", str(tmp_path))
    tagger.load_tagger.cache_clear()
    yield folder / tagger.WHEEL
    tagger.load_tagger.cache_clear()


def test_the_english_model_is_fetched_once_if_it_is_not_installed(wheel, tmp_path, monkeypatch):
    monkeypatch.setattr(tagger, "_SHA256", hashlib.sha256(wheel.read_bytes()).hexdigest())
    assert tagger.tagger_version() == "3.8.0"
    wheel.unlink()
    assert pronoun_spans(*tag_sentences(["She saw it."])) == [(0, 3), (8, 10)]
    assert tagger.load_tagger().path.is_relative_to(tmp_path)


def test_another_file_or_none_is_refused_and_nothing_is_kept(wheel, tmp_path):
    with pytest.raises(TaiyakuError, match="digest differs"):
        tagger.tagger_version()
    wheel.unlink()
    with pytest.raises(TaiyakuError, match=r"404.*spacy download"):
        tagger.tagger_version()
    assert not any(path.is_dir() for path in tmp_path.iterdir())
