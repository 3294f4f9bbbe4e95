"""Word links in Pharaoh format: `i-j` is a link, and `ipj` or `i?j` a possible one in a gold file."""

import json
import re
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass, field
from pathlib import Path

from taiyaku.corpora.text import AUTO, read_lines
from taiyaku.errors import TaiyakuError

Link = tuple[int, int]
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

    def fit(self, source: Sized, target: Sized) -> bool:
        """Whether every link lies within these words."""
        return all(i < len(source) and j < len(target) for i, j in self.possible)


def pharaoh(links: Iterable[Link]) -> str:
    return " ".join(f"{i}-{j}" for i, j in links)


def _from_json(line: str) -> tuple[str, list[float], tuple[list[str], list[str]] | None]:
    try:
        record = json.loads(line)
        links = record["links"]
        probabilities = [float(value) for value in record.get("probabilities", ())]
        if len(probabilities) in (0, len(links)) and all(
            0 <= value <= 1 for value in probabilities
        ):
            sides = record.get("source"), record.get("target")
            worded = all(
                isinstance(side, list) and side and all(isinstance(w, str) for w in side)
                for side in sides
            )
            return pharaoh(links), probabilities, sides if worded else None
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        raise ValueError('not a JSON object with "links": [[i, j], ...]') from None
    raise ValueError('"probabilities" needs a number from 0 to 1 for each link')


def _parse(line: str, base: int) -> SentenceLinks:
    line, probabilities, words = (
        _from_json(line) if line.lstrip().startswith("{") else (line, [], None)
    )
    sure = set()
    possible = []
    for text in line.split():
        if not (match := _LINK.fullmatch(text)):
            raise ValueError(
                f"{text[:30]!r} is not a link. Write links as 0-1 2-3, separated by spaces"
            )
        link = (int(match[1]) - base, int(match[3]) - base)
        if min(link) < 0:
            raise ValueError(
                f"{text} has a word 0, so the file does not count from 1. Drop --one-based"
            )
        possible.append(link)
        if match[2] == "-":
            sure.add(link)
    return SentenceLinks(
        frozenset(sure),
        frozenset(possible),
        dict(zip(possible, probabilities, strict=False)),
        words,
    )


def read_links(
    path: Path, one_based: bool = False, encoding: str = AUTO
) -> Iterator[SentenceLinks]:
    """One item for each line of a Pharaoh file, or of the JSON Lines that `predict` writes."""
    for number, line in enumerate(read_lines(path, encoding), 1):
        try:
            yield _parse(line, int(one_based))
        except ValueError as error:
            raise TaiyakuError(f"{path}, line {number}: {error}.") from None
