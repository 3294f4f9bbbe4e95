"""Word links in Pharaoh format: `i-j` is a link, and `ipj` or `i?j` a possible one in a gold file."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from taiyaku.corpora.text import read_lines
from taiyaku.errors import TaiyakuError

Link = tuple[int, int]
_LINK = re.compile(r"([0-9]{1,6})([-pP?])([0-9]{1,6})")


@dataclass(frozen=True, slots=True)
class SentenceLinks:
    """The links of one pair, from 0. `possible` includes `sure`."""

    sure: frozenset[Link]
    possible: frozenset[Link]


def pharaoh(links: Iterable[Link]) -> str:
    return " ".join(f"{i}-{j}" for i, j in links)


def _parse(line: str, base: int) -> SentenceLinks:
    if line.startswith("{"):
        try:
            line = pharaoh(json.loads(line)["links"])
        except (ValueError, KeyError, TypeError, RecursionError):
            raise ValueError('not a JSON object with "links": [[i, j], ...]') from None
    sure, possible = set(), set()
    for text in line.split():
        if not (match := _LINK.fullmatch(text)):
            raise ValueError(f"{text[:30]!r} is not a link. Write links as 0-1 2-3, separated by spaces")
        link = (int(match[1]) - base, int(match[3]) - base)
        if min(link) < 0:
            raise ValueError(f"{text} has a word 0, so the file does not count from 1. Drop --one-based")
        possible.add(link)
        if match[2] == "-":
            sure.add(link)
    return SentenceLinks(frozenset(sure), frozenset(possible))


def read_links(path: Path, one_based: bool = False, encoding: str = "utf-8") -> Iterator[SentenceLinks]:
    """One item for each line of a Pharaoh file, or of the JSON Lines that `predict` writes."""
    for number, line in enumerate(read_lines(path, encoding), 1):
        try:
            yield _parse(line, int(one_based))
        except ValueError as error:
            raise TaiyakuError(f"{path}, line {number}: {error}.") from None
