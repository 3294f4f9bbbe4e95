"""A KNP corpus as it is released: its files, its official splits and a cache of its documents."""

import logging
from collections.abc import Iterator
from functools import cached_property
from itertools import product
from pathlib import Path

from taiyaku import sample
from taiyaku.corpora.knp.phrases import read_document
from taiyaku.corpora.knp.text import KnpDocument, read_knp
from taiyaku.corpora.pipes import is_pipe, name_of, regular_file
from taiyaku.corpora.splits import SPLITS, split_by_document
from taiyaku.corpora.text import AUTO, format_suffix, read_lines
from taiyaku.errors import TaiyakuError
from taiyaku.language.documents import Document
from taiyaku.progress import progress
from taiyaku.storage.cache import cached_records, entry_path
from taiyaku.storage.fingerprint import fingerprint

log = logging.getLogger(__name__)

# KWDLC and the Wikipedia corpus, KC with its text, KC without it (which is refused), anything else.
_DOCUMENT_FOLDERS = ("knp", "dat/rel", "dat/num", ".")
# KWDLC's and KC's lists for predicate-argument analysis stand beside others that are for parsing.
_SPLIT_FOLDERS = ("id/split_for_pas", "id/full", "id")
# Unfinished training runs know their data by the fingerprint, so raising this makes them start
# again.
_REVISION = 2


def _document_files(folder: Path) -> list[Path]:
    for name in _DOCUMENT_FOLDERS:
        paths = filter(Path.is_file, (folder / name).rglob("[!.]*"))
        if files := sorted(path for path in paths if format_suffix(path) in (".knp", ".num")):
            return files
    raise TaiyakuError(f"{folder} holds no .knp files.")


def _split_files(corpus: Path) -> list[Path]:
    """The lists of the documents of each of `SPLITS`, if the corpus has them."""
    for folder, validation in product(_SPLIT_FOLDERS, ("dev.id", "valid.id")):
        files = [corpus / folder / name for name in ("train.id", validation, "test.id")]
        if all(map(Path.is_file, files)):
            return files
    return []


class KnpCorpus:
    """One KNP file, or a folder of them. Its `size` in documents is 0 until it has been read."""

    def __init__(self, path: str | Path, encoding: str = AUTO) -> None:
        self.path = path = sample.KNP if str(path) == sample.SAMPLE else Path(path).expanduser()
        stem = path.absolute().name.split(".")[0]
        self.name = "sample" if path == sample.KNP else stem or "corpus"
        self.encoding = encoding
        self.size = 0
        if not (path.exists() or is_pipe(path)):
            raise TaiyakuError(f"{path} does not exist.")
        if path.is_file() and format_suffix(path) == ".tar":
            raise TaiyakuError(f"{path} is an archive. Unpack it and name the folder.")
        self._paths = _document_files(path) if path.is_dir() else [path]
        self.files = list(map(regular_file, self._paths))
        self.split_files = _split_files(path)

    def __iter__(self) -> Iterator[KnpDocument]:
        seen: dict[str, Path] = {}
        failed = []
        for path in self._paths:
            for document in read_knp(path, self.encoding):
                name, _, sentences = document
                place = f"{path}, line {sentences[0].line}: document {name}"
                if len({sentence.id for sentence in sentences}) < len(sentences):
                    raise TaiyakuError(f"{place} uses a sentence id twice.")
                if name in seen:
                    raise TaiyakuError(
                        f"{place} was already read from {seen[name]}. "
                        "Keep one copy, with its sentences together."
                    )
                seen[name] = path
                failed += [f"{name_of(path)}, line {s.line}" for s in sentences if not s.size]
                yield document
        if not seen:
            raise TaiyakuError(f"{self.path} is empty: it holds no sentences.")
        if failed and not self.size:
            log.warning(
                "%d empty sentence(s), where the parser failed, are kept as they are: first at %s.",
                len(failed),
                failed[0],
            )
        self.size = len(seen)

    @cached_property
    def fingerprint(self) -> str:
        names = [path.name for path in self.files]
        return fingerprint(_REVISION, self.encoding, names, files=self.files + self.split_files)

    def split_ids(self, present: list[str]) -> dict[str, set[str]]:
        """The official splits, or else a tenth each of the documents for validation and test."""
        ids = [set(map(str.strip, read_lines(path))) for path in self.split_files]
        if not ids:
            made = split_by_document(present, (0.1, 0.1), 0)
            ids = [{present[row] for row in rows} for rows in made.values()]
        return dict(zip(SPLITS, ids, strict=True))

    def splits(self, cache_dir: str | None) -> dict[str, list[Document]]:
        """The documents of each split, parsed once and then read from the cache."""

        def records() -> Iterator[list]:
            for source in progress(f"Reading {self.name}", "documents", self):
                yield read_document(source).to_record()

        entry = entry_path(cache_dir, "knp", self.fingerprint)
        documents = list(map(Document.from_record, cached_records(entry, records)))
        splits = {
            split: [document for document in documents if document.id in ids]
            for split, ids in self.split_ids([document.id for document in documents]).items()
        }
        log.info(
            "%s: %s documents (%s); %d relations that point at nothing were dropped.",
            self.name,
            ", ".join(f"{len(members):,} {split}" for split, members in splits.items()),
            "the official split" if self.split_files else "split at random, as it has no id folder",
            sum(document.dropped for document in documents),
        )
        return splits
