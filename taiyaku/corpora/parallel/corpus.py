"""A parallel corpus in any of the formats that Taiyaku reads."""

import logging
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

from taiyaku import sample
from taiyaku.corpora.parallel import lines, records
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.corpora.parallel.pairs import SentencePair, Skipped
from taiyaku.corpora.parallel.tables import COLUMN_OPTIONS
from taiyaku.corpora.text import COMPRESSIONS, format_suffix
from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import JAPANESE
from taiyaku.storage.fingerprint import fingerprint

log = logging.getLogger(__name__)

_HEAD_PAIRS = 500
# Tokenised Japanese has a space about every third character; raw text has almost none.
_TOKENIZED_SPACE_SHARE = 0.15
_BY_SUFFIX: dict[str, Callable[[Path, ReadOptions], Iterator[SentencePair]]] = {
    ".json": records.json_pairs,
    ".jsonl": records.jsonl_pairs,
    ".ndjson": records.jsonl_pairs,
    ".parquet": records.parquet_pairs,
    ".tar": lines.archive_pairs,
    ".tmx": records.tmx_pairs,
}


def _side_file(prefix: Path, language: str) -> Path | None:
    names = (Path(f"{prefix}.{language}{compression}") for compression in ("", *COMPRESSIONS))
    return next((name for name in names if name.is_file()), None)


class ParallelCorpus:
    """A stream of sentence pairs that can be read any number of times.

    Opening it reads only its first lines, to settle the format and catch swapped columns.
    """

    def __init__(self, path: str | Path, options: ReadOptions | None = None) -> None:
        self.path = sample.PARALLEL if str(path) == sample.SAMPLE else Path(path).expanduser()
        self.options = options or ReadOptions()
        self.files, self._read = self._reader()
        self._head = list(islice((pair for pair in self if not pair.problem), _HEAD_PAIRS))
        barred = self._read.func is lines.barred_pairs
        if self.options.tokenized is not None:
            self.tokenized = self.options.tokenized
        else:
            self.tokenized = barred or self._has_spaced_japanese()
        if not (barred and self.tokenized):
            self.require_japanese()

    def __iter__(self) -> Iterator[SentencePair]:
        return self._read(self.options)

    def _reader(self) -> tuple[list[Path], partial[Iterator[SentencePair]]]:
        path = self.path
        if path.is_dir():
            if (path / "state.json").is_file() or (path / "dataset_dict.json").is_file():
                return sorted(path.rglob("*.arrow")), partial(records.dataset_pairs, path)
            inside = (folder / lines.JPARACRAWL_FILE for folder in (path, path / "en-ja"))
            path = next((file for file in inside if file.is_file()), path)
        if path.is_file():
            read = _BY_SUFFIX.get(format_suffix(path))
            if read is None:
                read = lines.barred_pairs if lines.has_bars(path, self.options.encoding) else lines.delimited_pairs
            if read is lines.delimited_pairs and format_suffix(path) in (".ja", ".en"):
                raise TaiyakuError(f"{path} is one side of a corpus. Name the prefix that both files share.")
            ignores_scores = read in (lines.barred_pairs, records.tmx_pairs)
            files, reader = [path], partial(read, path)
        else:
            ja, en = _side_file(path, "ja"), _side_file(path, "en")
            if not (ja and en):
                cause = "is neither a file nor a saved data set" if path.exists() else "does not exist"
                raise TaiyakuError(f"{path} {cause}, and is not the prefix of both {path}.ja and {path}.en.")
            ignores_scores = True
            files, reader = [ja, en], partial(lines.two_file_pairs, ja, en)
        if ignores_scores and self.options.min_score is not None:
            raise TaiyakuError(f"{path} has no scores, so a lowest score cannot be applied. Drop that option.")
        return files, reader

    def _has_spaced_japanese(self) -> bool:
        text = "".join(pair.ja for pair in self._head if JAPANESE.search(pair.ja))
        return text.count(" ") > _TOKENIZED_SPACE_SHARE * len(text)

    def require_japanese(self) -> None:
        """Refuse a corpus whose first side is not the Japanese one."""
        counts = [(len(JAPANESE.findall(pair.ja)), len(JAPANESE.findall(pair.en))) for pair in self._head]
        if sum(right > left for left, right in counts) > sum(left > right for left, right in counts):
            raise TaiyakuError(
                f"{self.path}: the sides seem swapped, with English where Japanese belongs: line "
                f"{self._head[0].line} has {self._head[0].ja[:40]!r}. Swap them, or name the columns with "
                f"{COLUMN_OPTIONS}."
            )
        if self._head and not any(left for left, _ in counts) and not self.options.tokenized:
            raise TaiyakuError(
                f"{self.path}: the Japanese side holds no Japanese: line {self._head[0].line} has "
                f"{self._head[0].ja[:40]!r}. Check the encoding, or name the columns with {COLUMN_OPTIONS}."
            )

    @cached_property
    def size(self) -> int:
        """The number of records. Counting reads everything, so a fault shows now and not hours into a run."""
        skipped = Skipped(self.path, self.options.strict)
        size = 0
        for pair in self:
            size += 1
            if pair.problem:
                skipped.add(pair.line, pair.problem)
        if size == 0:
            raise TaiyakuError(f"{self.path} is empty: it holds no sentence pairs.")
        if size == skipped.counts.total():
            raise TaiyakuError(f"{self.path} holds no usable sentence pair: {skipped}.")
        log.info("%s: %s lines of %s text", self.path, f"{size:,}", "tokenised" if self.tokenized else "raw")
        return size

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever the pairs that are read could."""
        return fingerprint(self.options, files=self.files)
