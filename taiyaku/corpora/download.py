"""Fetching and unpacking the public corpora."""

import gzip
import http.client
import logging
import shutil
import tarfile
import tempfile
import urllib.request
import zlib
from pathlib import Path
from typing import NamedTuple

from taiyaku.errors import TaiyakuError
from taiyaku.progress import progress
from taiyaku.storage.owned import OwnedFolder

log = logging.getLogger(__name__)


class PublicCorpus(NamedTuple):
    """`use` is the path to give to other commands, inside the unpacked folder."""

    url: str
    licence: str
    use: str = ""


PUBLIC = {
    "kwdlc": PublicCorpus(
        "https://github.com/ku-nlp/KWDLC/archive/refs/heads/master.tar.gz",
        "KWDLC, by Kyoto University, is for research. Its web text belongs to its authors: see its "
        "README.",
    ),
    "wikipedia": PublicCorpus(
        "https://github.com/ku-nlp/WikipediaAnnotatedCorpus/archive/refs/heads/main.tar.gz",
        "The Wikipedia Annotated Corpus, by Kyoto University, is under CC BY-SA 4.0.",
    ),
    "kftt": PublicCorpus(
        "https://www.phontron.com/kftt/download/kftt-data-1.0.tar.gz",
        "The Kyoto Free Translation Task, by Graham Neubig from NICT's corpus, is under "
        "CC BY-SA 3.0.",
        "data/orig/kyoto-train",
    ),
    "kftt-gold": PublicCorpus(
        "https://www.phontron.com/kftt/download/kftt-alignments.tar.gz",
        "The word links of the Kyoto Free Translation Task, by Graham Neubig, are under "
        "CC BY-SA 3.0.",
        "dev",
    ),
    "jparacrawl": PublicCorpus(
        "https://www.kecl.ntt.co.jp/icl/lirg/jparacrawl/release/3.0/bitext/en-ja.tar.gz",
        "JParaCrawl, by NTT, is for research only, and so is data derived from it. Its terms are "
        "at https://www.kecl.ntt.co.jp/icl/lirg/jparacrawl/",
    ),
}
COMMERCIAL = {
    "yomiuri": "The Yomiuri Shimbun's Japanese-English corpus is licensed for a fee, through "
    "Nichigai Associates. Save it as a table of document id, Japanese and English, then give that "
    "as --data.corpus.",
    "kc": "The Kyoto Corpus's annotations are at https://github.com/ku-nlp/KyotoCorpus, but its "
    "text is the Mainichi Shimbun 1995 CD-ROM, which is sold by Nichigai Associates. Run the "
    "corpus's auto_conv on it, then give the folder as --data.corpus.",
}


def fetch(url: str, path: Path, remedy: str) -> None:
    try:
        with urllib.request.urlopen(url, timeout=60) as response, path.open("wb") as file:
            size = int(response.headers.get("Content-Length", 0))
            with progress("Downloading", "bytes", total=size or None) as bar:
                while block := response.read(2**20):
                    bar.update(file.write(block))
            if file.tell() < size:
                raise ValueError(f"it stopped after {file.tell():,} of {size:,} bytes")
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise TaiyakuError(f"Cannot download {url}: {error}. Try again, or {remedy}.") from error


def _plain_files(member: tarfile.TarInfo, folder: str) -> tarfile.TarInfo | None:
    if member.isfile() or member.isdir():
        return tarfile.data_filter(member, folder)
    log.warning("%r is not a plain file, and is left out.", member.name)
    return None


def _unpack(archive: Path, folder: Path, url: str) -> Path:
    try:
        with gzip.open(archive) as file, tarfile.open(fileobj=file, mode="r|") as members:
            members.extractall(folder, filter=_plain_files)
            # gzip's checksum comes after the last member.
            while file.read(2**20):
                pass
    except (tarfile.TarError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise TaiyakuError(
            f"{url} is not a sound .tar.gz archive ({error}). Nothing was kept."
        ) from None
    inside = list(folder.glob("*"))
    if not inside:
        raise TaiyakuError(f"{url} is an empty archive.")
    return inside[0] if len(inside) == 1 and inside[0].is_dir() else folder


def _name_kftt_gold(folder: Path, url: str) -> None:
    """Copies its files to the names that other commands look for, such as dev.ja and dev.align."""
    for split in ("dev", "test"):
        for side, suffix in {"japanese": "ja", "english": "en", "align": "align"}.items():
            name = f"data/{side}-{split}.txt"
            if not (folder / name).is_file():
                raise TaiyakuError(
                    f"{url} lacks {name}, so it is not the archive of kftt-gold. Nothing was kept."
                )
            shutil.copyfile(folder / name, folder / f"{split}.{suffix}")


def download_corpus(name: str, output: Path, mirror: str | None) -> Path:
    """Gives the path that other commands take. A `mirror` has the archive as NAME.tar.gz."""
    if name in COMMERCIAL:
        raise TaiyakuError(f"{name} cannot be downloaded. {COMMERCIAL[name]}")
    if name not in PUBLIC:
        raise TaiyakuError(
            f"There is no corpus {name!r}. The corpora are {', '.join([*PUBLIC, *COMMERCIAL])}."
        )
    corpus = PUBLIC[name]
    owned = OwnedFolder(output, "a download")
    log.info("Licence: %s", corpus.licence)
    owned.check()
    url = f"{mirror.rstrip('/')}/{name}.tar.gz" if mirror else corpus.url
    parent = output.resolve().parent
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{name}-download-", dir=parent) as work:
        fetch(url, Path(work, "archive"), "name a --mirror")
        folder = _unpack(Path(work, "archive"), Path(work, "files"), url)
        if name == "kftt-gold":
            _name_kftt_gold(folder, url)
        # The download may have taken hours. A rename, too, refuses to replace a file or a folder
        # that holds anything.
        owned.check()
        folder.rename(output.resolve())
    return output / corpus.use
