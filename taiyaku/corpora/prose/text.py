"""Running text that remembers where each of its characters is written."""

import html
import re
from array import array
from dataclasses import dataclass
from itertools import compress, islice
from typing import NamedTuple

from taiyaku.language.offsets import Offsets
from taiyaku.language.printing import without_radicals

_SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
_SHAPING = re.compile(f"[{_SELECTORS}\u200c\u200d]*")
_WIDE = "[\u3000-\u30ff\u3400-\u9fff\uff01-\uff9f]"
_WRAP = r"(?<!\s)(?=\s*\n)\s++"
_INVISIBLE = f"[{_SELECTORS}\u00ad\u200b-\u200f\u2060\ufeff]+"
# Aozora's ruby, the bar before its base, and its notes on layout.
_RUBY = f"(?<=[\u3400-\u9fff々〆ヶa-zａ-ｚ］{_SELECTORS}])《[ぁ-ヿ・ ]{{1,40}}》"
_BAR_OR_NOTE = "｜(?=[^｜《\n]{1,40}《)|［＃[^］\n]{0,200}］"
# A line break is a space between words of English, and nothing in Japanese.
_UNREAD = re.compile(f"{_INVISIBLE}|{_RUBY}|{_BAR_OR_NOTE}|(?<={_WIDE}){_WRAP}|{_WRAP}(?={_WIDE})")
_ENTITY = "&#?[0-9A-Za-z]+;"
_CHARACTER = re.compile(f"(?:{_ENTITY}|.?)[{_SELECTORS}]*")
TAG = re.compile(r"<r[tp]>[^<]*|</?[a-zA-Z][^<>]*>|<[\d:.]+>|\{\\[^{}]*\}")
"""What may stand between two characters of a parser's text: a reading, a tag or a word's time."""
_UNIT = re.compile(f"<!--.*?-->|{TAG.pattern}|{_ENTITY}|.", re.DOTALL)
_MOST_UNITS_SKIPPED = 100

Seconds = tuple[float, float]


class Block(NamedTuple):
    """A heading, a paragraph, a list item, a table's cell or a subtitle, in the running text.

    Attributes:
        level: A heading's, from 1.
        seconds: When a subtitle is shown.
    """

    start: int
    end: int
    level: int
    seconds: Seconds | None


class Inline(NamedTuple):
    """Markup such as a link, which lies from `start` to `end` in the source.

    Its content lies from `first` to `last`. An image has none, and both are then its end.
    """

    start: int
    first: int
    last: int
    end: int


@dataclass(frozen=True)
class Prose:
    """`text` has a line for each block. Its character n is written at `starts[n]` in `source`."""

    source: str
    text: str
    starts: array
    blocks: list[Block]
    inlines: list[Inline]

    def written(self, start: int, end: int) -> Offsets:
        """Where a stretch of the running text is, with all of a last entity and any selector."""
        place = self.starts[end - 1]
        last = _CHARACTER.match(self.source, place)
        assert last
        is_literal = self.text.startswith(last[0], end - 1)
        return self.starts[start], place + 1 if is_literal else last.end()

    def shown(self, start: int, end: int) -> str:
        """A stretch with the selectors and joiners that shape a kanji or join emoji."""
        return "".join(
            character + _SHAPING.findall(self.source, place + 1, place + 5)[0]
            for character, place in zip(self.text[start:end], self.starts[start:end], strict=True)
        )


class ProseBuilder:
    """Collects the blocks that a reader finds in `source`."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.searched = source.replace("\r", "\n")
        self.inlines: list[Inline] = []
        self._lines: list[str] = []
        self._blocks: list[Block] = []
        self._starts = array("l")
        self._pieces: list[str] = []
        self._places = array("l")
        self._layout: tuple[int, Seconds | None] = 0, None

    def add(self, text: str, place: int) -> None:
        """Text that is written at `place`. A line break in it is one inside its block."""
        self._pieces.append(text)
        self._places.extend(range(place, place + len(text)))

    def find(self, text: str, place: int) -> int:
        """Adds a parser's text, which is written from `place` on, and gives the place after it.

        The file may have an entity for a character, and tags between two. Halving the text
        finds those places. A character that is not found is kept all the same.
        """
        if self.searched.startswith(text, place) and not text.endswith("&"):
            self.add(text, place)
            return place + len(text)
        if half := len(text) // 2:
            return self.find(text[half:], self.find(text[:half], place))
        for unit in islice(_UNIT.finditer(self.searched, place), _MOST_UNITS_SKIPPED):
            if html.unescape(unit[0]) == text:
                self.add(text, unit.start())
                return unit.end()
        self.add(text, place)
        return place

    def begin(self, level: int = 0, seconds: Seconds | None = None) -> None:
        """Ends the block so far, and begins another."""
        if self._pieces:
            text = without_radicals("".join(self._pieces))
            marked = _UNREAD.sub(lambda unread: "\0" * len(unread[0]), text)
            line = marked.replace("\0", "").replace("\n", " ")
            if line.strip():
                start = len(self._starts)
                self._blocks.append(Block(start, start + len(line), *self._layout))
                self._lines.append(line + "\n")
                self._starts.extend(compress(self._places, map(ord, marked)))
                self._starts.append(self._starts[-1])
            del self._pieces[:], self._places[:]
        self._layout = level, seconds

    def finish(self) -> Prose:
        self.begin()
        return Prose(self.source, "".join(self._lines), self._starts, self._blocks, self.inlines)
