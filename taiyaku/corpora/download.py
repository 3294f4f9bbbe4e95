"""Fetching and unpacking the public corpora."""

import gzip
import http.client
import logging
import shutil
import tarfile
import tempfile
import urllib.request
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from taiyaku.errors import TaiyakuError
from taiyaku.progress import progress
from taiyaku.storage.owned import OwnedFolder

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PublicCorpus:
    """`use` is the path to give to other commands, inside the unpacked folder.

    `copies` gives files new names.
    """

    url: str
    licence: str
    use: str = ""
    copies: dict[str, str] = field(default_factory=dict)


_KFTT_SIDES = {"japanese": "ja", "english": "en", "align": "align"}
PUBLIC = {
    "kwdlc": PublicCorpus(
        "https://github.com/ku-nlp/KWDLC/archive/refs/heads/master.tar.gz",
        "KWDLC, by Kyoto University, is for research. Its web text belongs to its authors: see its README.",
    ),
    "wikipedia": PublicCorpus(
        "https://github.com/ku-nlp/WikipediaAnnotatedCorpus/archive/refs/heads/main.tar.gz",
        "The Wikipedia Annotated Corpus, by Kyoto University, is under CC BY-SA 4.0.",
    ),
    "kftt": PublicCorpus(
        "https://www.phontron.com/kftt/download/kftt-data-1.0.tar.gz",
        "The Kyoto Free Translation Task, by Graham Neubig from NICT's corpus, is under CC BY-SA 3.0.",
        "data/orig/kyoto-train",
    ),
    "kftt-gold": PublicCorpus(
        "https://www.phontron.com/kftt/download/kftt-alignments.tar.gz",
        "The word links of the Kyoto Free Translation Task, by Graham Neubig, are under CC BY-SA 3.0.",
        "dev",
        {
            f"data/{side}-{split}.txt": f"{split}.{suffix}"
            for side, suffix in _KFTT_SIDES.items()
            for split in ("dev", "test")
        },
    ),
    "jparacrawl": PublicCorpus(
        "https://www.kecl.ntt.co.jp/icl/lirg/jparacrawl/release/3.0/bitext/en-ja.tar.gz",
        "JParaCrawl, by NTT, is for research only, and so is data derived from it. Its terms are at "
        "https://www.kecl.ntt.co.jp/icl/lirg/jparacrawl/",
    ),
}
_KC = (
    "The Kyoto Corpus's annotations are at https://github.com/ku-nlp/KyotoCorpus, but its text is the Mainichi "
    "Shimbun 1995 CD-ROM, which is sold by Nichigai Associates. Run the corpus's auto_conv on it, then give the "
    "folder as --data.corpus."
)
COMMERCIAL = {
    "yomiuri": "The Yomiuri Shimbun's Japanese-English corpus is licensed for a fee, through Nichigai Associates. Save "
    "it as a table of document id, Japanese and English, then give that as --data.corpus.",
    "kc": _KC,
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
        for old, new in corpus.copies.items():
            if not (folder / old).is_file():
                raise TaiyakuError(
                    f"{url} lacks {old}, so it is not the archive of {name}. Nothing was kept."
                )
            shutil.copyfile(folder / old, folder / new)
        # The download may have taken hours. A rename, too, refuses to replace a file or a folder
        # that holds anything.
        owned.check()
        folder.rename(output.resolve())
    return output / corpus.use
