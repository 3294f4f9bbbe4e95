"""Word links in Pharaoh format: `i-j` is a link, and `ipj` or `i?j` is a possible one."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from taiyaku.corpora.parallel.formats.records import is_list_of
from taiyaku.corpora.text import AUTO, read_lines
from taiyaku.errors import TaiyakuError

Link = tuple[int, int]
BAD_JSON = ValueError, KeyError, TypeError, OverflowError, RecursionError
"""What reading a line of JSON raises if it has another shape than was expected."""
_LINK = re.compile(r"([0-9]{1,6})([-pP?])([0-9]{1,6})")


@dataclass(frozen=True, slots=True)
class SentenceLinks:
    """The links of one pair, from 0. `possible` includes `sure`.

    Only JSON Lines have `probabilities` and `words`.
    """

    sure: frozenset[Link]
    possible: frozenset[Link]
    probabilities: dict[Link, float] = field(default_factory=dict, compare=False)
    words: tuple[list[str], list[str]] | None = field(default=None, compare=False)


def pharaoh(links: Iterable[Link]) -> str:
    return " ".join(f"{i}-{j}" for i, j in links)


def _parse(line: str, base: int) -> SentenceLinks:
    probabilities = []
    words = None
    if line.lstrip().startswith("{"):
        try:
            record = json.loads(line)
            line = pharaoh(record["links"])
            probabilities = list(map(float, record.get("probabilities", ())))
        except BAD_JSON:
            raise ValueError('not a JSON object with "links": [[i, j], ...]') from None
        sides = record.get("source"), record.get("target")
        if all(is_list_of(str, side) for side in sides):
            words = sides
    sure = set()
    possible = []
    for text in line.split():
        if not (match := _LINK.fullmatch(text)):
            raise ValueError(
                f"{text[:30]!r} is not a link. Write links as 0-1 2-3, separated by spaces"
            )
        link = int(match[1]) - base, int(match[3]) - base
        if min(link) < 0:
            raise ValueError(
                f"{text} has a word 0, so the file does not count from 1. Drop --one-based"
            )
        possible.append(link)
        if match[2] == "-":
            sure.add(link)
    if len(probabilities) not in (0, len(possible)) or not all(0 <= p <= 1 for p in probabilities):
        raise ValueError('"probabilities" needs a number from 0 to 1 for each link')
    by_link = dict(zip(possible, probabilities, strict=False))
    return SentenceLinks(frozenset(sure), frozenset(possible), by_link, words)


def read_links(
    path: Path, one_based: bool = False, encoding: str = AUTO
) -> Iterator[SentenceLinks]:
    """One item for each line of a Pharaoh file, or of the JSON Lines that `predict` writes."""
    for number, line in enumerate(read_lines(path, encoding), 1):
        try:
            yield _parse(line, one_based)
        except ValueError as error:
            raise TaiyakuError(f"{path}, line {number}: {error}.") from None
