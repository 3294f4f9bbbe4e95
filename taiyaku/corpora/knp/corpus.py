"""A KNP corpus as it is released: its files, its official splits and a cache of its documents."""

import json
import logging
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from taiyaku import sample
from taiyaku.corpora.knp.phrases import read_document
from taiyaku.corpora.knp.text import KnpDocument, read_knp
from taiyaku.corpora.pipes import is_pipe, name_of, regular_file
from taiyaku.corpora.splits import SPLITS, split_by_document
from taiyaku.corpora.text import AUTO, format_suffix, json_line, read_lines
from taiyaku.errors import TaiyakuError
from taiyaku.language.documents import Document
from taiyaku.progress import progress
from taiyaku.storage.cache import cached_folder, entry_path
from taiyaku.storage.fingerprint import fingerprint

log = logging.getLogger(__name__)

# KWDLC and the Wikipedia corpus, KC with its text, KC without it (which is refused), anything else.
_DOCUMENT_FOLDERS = ("knp", "dat/rel", "dat/num", ".")
# KWDLC's and KC's lists for predicate-argument analysis stand beside others that are for parsing.
_SPLIT_FOLDERS = ("id/split_for_pas", "id/full", "id")
_SPLIT_FILES = [dict(zip(SPLITS, ("train.id", name, "test.id"), strict=True)) for name in ("dev.id", "valid.id")]
# Unfinished training runs know their data by the fingerprint, so raising this makes them start again.
_REVISION = 2


class KnpCorpus:
    """One KNP file, or a folder of them."""

    def __init__(self, path: str | Path, encoding: str = AUTO) -> None:
        self.path = sample.KNP if str(path) == sample.SAMPLE else Path(path).expanduser()
        self.name = "sample" if self.path == sample.KNP else self.path.absolute().name.split(".")[0] or "corpus"
        self.encoding = encoding
        self._reported = False
        if not (self.path.exists() or is_pipe(self.path)):
            raise TaiyakuError(f"{self.path} does not exist.")
        if self.path.is_file() and format_suffix(self.path) == ".tar":
            raise TaiyakuError(f"{self.path} is an archive. Unpack it and name the folder.")
        self.files = self._find_files() if self.path.is_dir() else [regular_file(self.path)]
        folders = (self.path / name for name in _SPLIT_FOLDERS)
        lists = ({split: folder / names[split] for split in SPLITS} for folder in folders for names in _SPLIT_FILES)
        self.split_files = next((found for found in lists if all(map(Path.is_file, found.values()))), {})

    def _find_files(self) -> list[Path]:
        for name in _DOCUMENT_FOLDERS:
            paths = sorted(path for path in (self.path / name).rglob("[!.]*") if path.is_file())
            if files := [path for path in paths if format_suffix(path) in (".knp", ".num")]:
                return files
        raise TaiyakuError(f"{self.path} holds no .knp files.")

    def __iter__(self) -> Iterator[KnpDocument]:
        seen: dict[str, Path] = {}
        failed: list[str] = []
        for document in read_knp(self.files if self.path.is_dir() else [self.path], self.encoding):
            if document.id in seen:
                raise TaiyakuError(
                    f"{document.path}, line {document.sentences[0].line}: document {document.id} was already read "
                    f"from {seen[document.id]}. Keep one copy, with its sentences together."
                )
            seen[document.id] = document.path
            failed += [f"{name_of(document.path)}, line {s.line}" for s in document.sentences if not s.size]
            yield document
        if failed and not self._reported:
            self._reported = True
            log.warning(
                "%d empty sentence(s), where the parser failed, are kept as they are: first at %s.",
                len(failed),
                failed[0],
            )
        if not seen:
            raise TaiyakuError(f"{self.path} is empty: it holds no sentences.")

    @cached_property
    def fingerprint(self) -> str:
        names = [path.name for path in self.files]
        return fingerprint(_REVISION, self.encoding, names, files=[*self.files, *self.split_files.values()])

    def split_ids(self, present: list[str]) -> dict[str, set[str]]:
        """The official splits, or else a tenth each of the documents for validation and for test."""
        if self.split_files:
            return {split: {line.strip() for line in read_lines(path)} for split, path in self.split_files.items()}
        return {
            split: {present[row] for row in rows} for split, rows in split_by_document(present, (0.1, 0.1), 0).items()
        }

    def splits(self, cache_dir: str | None) -> dict[str, list[Document]]:
        """The documents of each split, parsed once and then read from the cache."""

        def build(folder: Path) -> None:
            with (folder / "documents.jsonl").open("w", encoding="utf-8") as file:
                for source in progress(f"Reading {self.name}", "documents", self):
                    file.write(json_line(read_document(source).to_record()))

        folder = cached_folder(entry_path(cache_dir, "knp", self.fingerprint), build)
        with (folder / "documents.jsonl").open(encoding="utf-8") as file:
            documents = [Document.from_record(json.loads(line)) for line in file]
        ids = self.split_ids([document.id for document in documents])
        splits = {split: [document for document in documents if document.id in ids[split]] for split in SPLITS}
        log.info(
            "%s: %s documents (%s); %d relations that point at nothing were dropped.",
            self.name,
            ", ".join(f"{len(members):,} {split}" for split, members in splits.items()),
            "the official split" if self.split_files else "split at random, as it has no id folder",
            sum(document.dropped for document in documents),
        )
        return splits
