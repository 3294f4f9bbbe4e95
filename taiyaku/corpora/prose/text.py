"""Running text that remembers where each of its characters is written."""

import re
from array import array
from dataclasses import dataclass, replace
from typing import Literal

from taiyaku.language.characters import JAPANESE
from taiyaku.language.offsets import Offsets

_SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
_ATTACHED = re.compile(f"[{_SELECTORS}]*")
_SHAPING = re.compile(f"[{_SELECTORS}\u200c\u200d]*")
_KANA_READING = "《[ぁ-ヿ・ ]{1,40}》"
_UNREAD = re.compile(
    f"[{_SELECTORS}\u00ad\u200b-\u200f\u2060\ufeff]+"
    # Aozora's ruby, the bar before its base, and its notes on layout.
    f"|(?<=[\u3400-\u9fff々〆ヶa-zａ-ｚ］{_SELECTORS}]){_KANA_READING}|｜(?=[^｜《\n]{{1,40}}《)|［＃[^］\n]{{0,200}}］"
)
_WIDE = re.compile(f"{JAPANESE.pattern}|[\u3000-\u303f\uff01-\uff60]")


@dataclass(frozen=True)
class Block:
    """A heading, a paragraph, a list item, a table's cell or a subtitle, as a stretch of the running text.

    Attributes:
        level: A heading's, from 1.
        seconds: When a subtitle is shown.
    """

    start: int
    end: int
    kind: Literal["paragraph", "heading", "item", "cue"] = "paragraph"
    level: int = 0
    seconds: tuple[float, float] | None = None


@dataclass(frozen=True)
class Prose:
    """`text` has a line for each block. Its character n is written in `source[starts[n] : ends[n]]`."""

    source: str
    text: str
    starts: array
    ends: array
    blocks: tuple[Block, ...]

    def written(self, start: int, end: int) -> Offsets:
        """Where a stretch of the running text is in the source."""
        return self.starts[start], self.ends[end - 1]

    def shown(self, start: int, end: int) -> str:
        """A stretch with the selectors and joiners that choose a kanji's shape or make one emoji of several."""
        return "".join(
            self.text[n] + _SHAPING.findall(self.source, self.starts[n] + 1, self.starts[n] + 5)[0]
            for n in range(start, end)
        )


class ProseBuilder:
    def __init__(self, source: str) -> None:
        self.source, self.block = source, Block(0, 0)
        self._characters: list[str] = []
        self._starts, self._ends, self._blocks = array("l"), array("l"), list[Block]()
        self._gap: int | None = None

    def add(self, text: str, start: int, end: int) -> None:
        """Text that is written another way, as an entity is."""
        if self._gap is not None and text:
            gap, self._gap = self._gap, None
            if len(self._characters) > self.block.start and not _WIDE.search(self._characters[-1] + text[0]):
                self.add(" ", gap, gap + 1)
        self._characters += text
        self._starts.extend([start] * len(text))
        self._ends.extend([end] * len(text))

    def copy(self, start: int, end: int) -> None:
        """Text as it is written, without ruby and what has no width. A selector stays with its character."""
        for unread in (*_UNREAD.finditer(self.source, start, end), None):
            stop = unread.start() if unread else end
            if start < stop:
                self.add(self.source[start], start, start + 1)
                self._characters += self.source[start + 1 : stop]
                self._starts.extend(range(start + 1, stop))
                self._ends.extend(range(start + 2, stop + 1))
                self._ends[-1] += len(_ATTACHED.findall(self.source, stop, min(stop + 4, end))[0])
            start = unread.end() if unread else end

    def wrap(self, place: int) -> None:
        """A line break inside a block. It is a space between words of English, and nothing in Japanese."""
        self._gap = place

    def begin(self, block: Block | None = None) -> None:
        """End the block so far, and begin one like `block`."""
        if any(map(str.strip, self._characters[self.block.start :])):
            self._blocks.append(replace(self.block, end=len(self._characters)))
            self._gap = None
            self.add("\n", self._ends[-1], self._ends[-1])
        else:
            for own in (self._characters, self._starts, self._ends):
                del own[self.block.start :]
        self.block = replace(block or Block(0, 0), start=len(self._characters))

    def finish(self) -> Prose:
        self.begin()
        return Prose(self.source, "".join(self._characters), self._starts, self._ends, tuple(self._blocks))
