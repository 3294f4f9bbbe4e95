"""Lines of a text file, which may be compressed or a pipe."""

import codecs
import io
import json
import lzma
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO

from taiyaku.corpora.pipes import container_of, name_of, regular_file
from taiyaku.errors import TaiyakuError

AUTO = "auto"
"""The encoding that asks charset-normalizer."""
COMPRESSIONS = (".gz", ".xz", ".zst", ".bz2")
MAX_LINE_CHARACTERS = 1_000_000
EVERY_LINE = range(1, sys.maxsize)
Spans = Sequence[range]
"""Rising ranges of the numbers of lines or records, which count from 1."""

_ENCODINGS = ["utf_8", "utf_16", "cp932", "euc_jp"]
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)
_SAMPLE_BYTES = 2**16
_LINES_BETWEEN_OFFSETS = 128
_NAME_THE_ENCODING = (
    "Save the file as UTF-8, or name its encoding with --encoding (--data.encoding for fit and "
    "predict), such as cp932 for Shift_JIS or utf-16."
)


def without_compression(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path


def format_suffix(path: Path | None) -> str:
    """The suffix that tells a file's format: `.tsv` for `corpus.TSV.gz`, and none for stdout."""
    return without_compression(path or Path()).suffix.lower().replace(".tgz", ".tar")


def asks_for_json_lines(output: Path | None) -> bool:
    """Whether an output's name chooses JSON Lines over a command's plain format."""
    return format_suffix(output) == ".jsonl"


def _open_stored(path: Path) -> IO[bytes]:
    stored = regular_file(path)
    container = container_of(path)
    if not stored.is_file():
        cause = "is not a regular file" if path.exists() else "does not exist"
        raise TaiyakuError(f"{path} {cause}.")
    if container == path:
        return stored.open("rb")
    try:
        return zipfile.ZipFile(stored).open(path.relative_to(container).as_posix())
    except (KeyError, RuntimeError) as error:
        raise TaiyakuError(f"{path} cannot be read in its archive ({error}). Unpack it.") from None


def _shows_damage(error: Exception) -> bool:
    """Each decompressor has its own exception. gzip's and bz2's are OSErrors without a number."""
    if isinstance(error, OSError):
        return error.errno is None
    return isinstance(error, _DAMAGE) or type(error).__name__ in ("ZstdError", "IsalError")


def _sample(file: IO[bytes]) -> bytes:
    """The start of a file, cut between characters: before white space at an even offset."""
    sample = file.read(_SAMPLE_BYTES) + file.readline(4 * MAX_LINE_CHARACTERS)
    cut = max(map(sample[::2].rfind, b" \t\r\n"))
    return sample[: 2 * cut] if file.read(1) and cut > 0 else sample


def _encoding_of(sample: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    # Corpora are full of symbols and rare kanji, so no reading is ruled out for looking untidy.
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    encodings = [match.encoding for match in matches]
    if not encodings:
        raise TaiyakuError(
            f"{name} is not UTF-8, UTF-16, cp932 or EUC-JP text. {_NAME_THE_ENCODING}"
        )
    # The library can rank cp932 above UTF-8 for English with a few symbols.
    return "utf_8" if "utf_8" in encodings else encodings[0]


class TextFile:
    """A text file that remembers where its lines start, so that a later reading can seek."""

    def __init__(self, path: Path, encoding: str = AUTO) -> None:
        self.path = path
        self.name = name_of(path)
        self.encoding = encoding
        self._offsets = [0]

    @contextmanager
    def open_bytes(self) -> Iterator[IO[bytes]]:
        """The decompressed bytes."""
        # Imported here so that the models, which share this package's types, import without it.
        from xopen import xopen

        try:
            with _open_stored(self.path) as stored, xopen(stored, "rb", threads=0) as file:
                yield file
        except Exception as error:
            if not _shows_damage(error):
                raise
            raise TaiyakuError(
                f"{self.name} is truncated or damaged ({error}). Copy it again."
            ) from None

    @cached_property
    def decoding(self) -> tuple[str, str]:
        """The codec and the line end. A stray CR ends no line, for it would shift the rest."""
        with self.open_bytes() as file:
            sample = _sample(file)
        encoding = _encoding_of(sample, self.name) if self.encoding == AUTO else self.encoding
        try:
            start = sample.decode(encoding, "replace")
        except LookupError:
            raise TaiyakuError(
                f"Unknown encoding {encoding!r}. Try utf-8, cp932, euc-jp or utf-16."
            ) from None
        lone_returns = len(re.findall("\r(?!\r?\n)", start))
        return codecs.lookup(encoding).name, "\r" if lone_returns > start.count("\n") else "\n"

    @contextmanager
    def open(self) -> Iterator[io.TextIOWrapper]:
        codec, line_end = self.decoding
        with self.open_bytes() as file, io.TextIOWrapper(file, codec, newline=line_end) as text:
            try:
                yield text
            except UnicodeError:
                line = self._first_bad_line(codec, line_end)
                raise TaiyakuError(
                    f"{self.name}, line {line}: not {codec} text. {_NAME_THE_ENCODING}"
                ) from None

    def _first_bad_line(self, codec: str, line_end: str) -> int:
        decoder = codecs.getincrementaldecoder(codec)()
        number = 1
        with self.open_bytes() as file, suppress(UnicodeError):
            while piece := file.readline(_SAMPLE_BYTES):
                number += decoder.decode(piece).count(line_end)
        return number

    def __iter__(self) -> Iterator[str]:
        return (line for _, line in self.numbered([EVERY_LINE]))

    def numbered(self, spans: Spans) -> Iterator[tuple[int, str]]:
        """The lines whose numbers from 1 lie in the rising `spans`, without their ends."""
        with self.open() as text:
            # A decompressor can seek only by reading.
            seeks = type(getattr(text.buffer, "raw", None)) is io.FileIO
            offsets = self._offsets
            done = 0
            for span in spans:
                nearest = min((span.start - 1) // _LINES_BETWEEN_OFFSETS, len(offsets) - 1)
                if nearest * _LINES_BETWEEN_OFFSETS > done:
                    text.seek(offsets[nearest])
                    done = nearest * _LINES_BETWEEN_OFFSETS
                while done + 1 < span.start and text.readline():
                    done += 1
                while done + 1 < span.stop and (line := text.readline(MAX_LINE_CHARACTERS + 1)):
                    done += 1
                    if len(line) > MAX_LINE_CHARACTERS:
                        raise TaiyakuError(
                            f"{self.name}, line {done}: longer than {MAX_LINE_CHARACTERS:,} "
                            "characters. Remove or split it."
                        )
                    if seeks and done == len(offsets) * _LINES_BETWEEN_OFFSETS:
                        offsets.append(text.tell())
                    # Files that were joined with `cat` have byte-order marks on later lines too.
                    yield done, line.rstrip("\r\n").removeprefix("\ufeff")


def read_lines(path: Path, encoding: str = AUTO) -> Iterator[str]:
    return iter(TextFile(path, encoding))


def json_line(record: object) -> str:
    """A line of JSON Lines. What other readers take for a line end is escaped; Japanese is not."""
    line = json.dumps(record, ensure_ascii=False, default=str) + "\n"
    return line.replace("\x85", r"\u0085").replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")
