"""Lines of a text file, which may be compressed."""

import codecs
import io
import json
import lzma
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from xopen import xopen

from taiyaku.errors import TaiyakuError

COMPRESSIONS = (".gz", ".xz", ".zst", ".bz2")
MAX_LINE_CHARACTERS = 1_000_000


def format_suffix(path: Path) -> str:
    """The suffix that tells a file's format, in lower case: `.tsv` for `corpus.TSV.gz`."""
    if path.suffix.lower() == ".tgz":
        return ".tar"
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The decompressed bytes of `path`."""
    if not path.is_file():
        cause = "is not a regular file" if path.exists() else "does not exist"
        raise TaiyakuError(f"{path} {cause}.")
    try:
        with xopen(path, "rb", threads=0) as file:
            yield file
    except Exception as error:
        # Each decompressor has its own exception, and those of gzip and bz2 are OSErrors without a number.
        damaged = isinstance(error, EOFError | zlib.error | lzma.LZMAError | tarfile.TarError)
        unnumbered = isinstance(error, OSError) and error.errno is None
        if damaged or unnumbered or type(error).__name__ in ("ZstdError", "IsalError"):
            raise TaiyakuError(f"{path} is truncated or damaged ({error}). Copy it again.") from None
        raise


def decode_lines(
    file: IO[bytes], name: object, encoding: str, max_characters: int = MAX_LINE_CHARACTERS
) -> Iterator[str]:
    """Lines without their ends. Only LF and CRLF end a line: U+2028 or a stray CR would shift the rest."""
    try:
        codec = codecs.lookup(encoding).name
    except LookupError:
        raise TaiyakuError(f"Unknown encoding {encoding!r}. Try utf-8, cp932, euc-jp or utf-16.") from None
    text = io.TextIOWrapper(file, encoding=codec, newline="\n")
    number = 0
    try:
        while line := text.readline(max_characters + 1):
            number += 1
            if number == 1 and not line.endswith("\n") and "\r" in line.rstrip("\r"):
                raise TaiyakuError(f"{name} ends its lines with CR alone. Save it with LF or CRLF line ends.")
            if len(line) > max_characters:
                raise TaiyakuError(
                    f"{name}, line {number}: longer than {max_characters:,} characters. Remove or split it."
                )
            # Files that were joined with `cat` have byte-order marks on later lines too.
            yield line.rstrip("\r\n").removeprefix("\ufeff")
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            number += error.object[: error.start].count(b"\n")
        raise TaiyakuError(
            f"{name}, line {number + 1}: not {encoding} text. Save the file as UTF-8, or name its encoding "
            "with --encoding (--data.encoding for fit and predict), such as cp932 for Shift_JIS or utf-16."
        ) from None
    finally:
        if not text.closed:
            text.detach()


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    with open_bytes(path) as file:
        yield from decode_lines(file, path, encoding)


def json_line(record: object) -> str:
    """A line of JSON Lines. What other readers take for a line end is escaped; Japanese is not."""
    text = json.dumps(record, ensure_ascii=False)
    return text.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029") + "\n"
