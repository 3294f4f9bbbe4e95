"""A side as the pieces between which a tag may stand."""

import html
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from taiyaku.corpora.segments.marked import Marked
from taiyaku.encoders.subwords import Subwords
from taiyaku.language.characters import compose_kana
from taiyaku.language.offsets import Offsets
from taiyaku.language.tokenizers import locate_side
from taiyaku.language.word_kinds import word_kinds

_REFERENCE = re.compile(r"&#?\w+;", re.ASCII)
_KATAKANA = re.compile("[ァ-ヺー]{5,40}")
_CANNOT_BEGIN = "ァィゥェォッャュョンー"
# MeCab joins runs of punctuation.
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~、-〟！-／：-？［］]+")
_JOINT = re.compile(
    r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})"  # The items of a menu path run together without their tags.
    r"|(?<=[A-Za-z]{2})(?=-[A-Za-z])"  # Before a hyphen,
    r"|(?<=[A-Za-z]{2}-)(?=[A-Za-z])"  # and after it.
)


@dataclass(frozen=True)
class Words:
    """The W pieces of a side.

    Attributes:
        side: The text that they are in.
        japanese: Whether it is Japanese.
        texts: Each piece as the aligner reads it.
        starts: `[W]` where each begins in the text.
        ends: `[W]` where each ends.
        kinds: `[W]` the kind of the word that each is from.
    """

    side: Marked
    japanese: bool
    texts: list[str]
    starts: np.ndarray
    ends: np.ndarray
    kinds: np.ndarray

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def language(self) -> str:
        return "ja" if self.japanese else "en"

    @property
    def gaps(self) -> np.ndarray:
        """`[2, W + 1]` the empty ranges of pieces."""
        return np.tile(np.arange(len(self) + 1), (2, 1))

    def within(self, start: int, end: int) -> range:
        return range(self.starts.searchsorted(start), self.ends.searchsorted(end, "right"))

    def gap(self, index: int) -> Offsets:
        """What lies before piece `index`, or after the last."""
        start = int(self.ends[index - 1]) if index else 0
        return start, int(self.starts[index]) if index < len(self) else len(self.side.raw)


def word_places(text: str, japanese: bool, tokenized: bool) -> list[Offsets]:
    """The words of `text`, which are never white space."""
    _, places = locate_side(text, japanese, tokenized)
    return [(start, end) for start, end in places if text[start:end].strip()]


def _compound_cuts(word: str, subwords: Subwords) -> list[int]:
    """MeCab leaves an unknown katakana compound whole.

    It is cut where that costs the encoder no more subwords.
    """

    def cost(*parts: str) -> int:
        return sum(map(len, subwords.of_words(parts)))

    cuts = [cut for cut in range(2, len(word) - 1) if word[cut] not in _CANNOT_BEGIN]
    least, cut = min(((cost(word[:cut], word[cut:]), cut) for cut in cuts), default=(0, 0))
    if not cut or least > cost(word):
        return []
    later = [cut + n for n in _compound_cuts(word[cut:], subwords)]
    return [*_compound_cuts(word[:cut], subwords), cut, *later]


def _cuts(word: str, subwords: Subwords) -> Iterable[int]:
    if _KATAKANA.fullmatch(word):
        return _compound_cuts(word, subwords)
    if _PUNCTUATION.fullmatch(word):
        return range(1, len(word))
    if word.replace("-", "").isalpha():
        return [joint.start() for joint in _JOINT.finditer(word)]
    return ()


def split_side(side: Marked, japanese: bool, tokenized: bool, subwords: Subwords) -> Words:
    """Pieces end at the edges of the side's spans, and never inside a reference such as `&amp;`."""
    text = side.plain
    words = word_places(text, japanese, tokenized)
    edges = {edge for span in side.spans for edge in (span.start, span.end)}
    referred = {n for match in _REFERENCE.finditer(text) for n in range(*match.span())[1:]}
    kinds = word_kinds([html.unescape(text[start:end]) for start, end in words], japanese)
    pieces: list[tuple[int, int, int]] = []
    for n, (start, end) in enumerate(words):
        cuts = {start, end, *edges.intersection(range(start, end))}
        if not tokenized:
            cuts.update(start + cut for cut in _cuts(text[start:end], subwords))
        for first, last in pairwise(sorted(cuts)):
            if first in referred and pieces:
                first = pieces.pop()[0]
            pieces.append((first, last, n))
    starts, ends, owners = np.array(pieces, np.int64).reshape(-1, 3).T
    texts = [compose_kana(html.unescape(text[start:end])) for start, end, _ in pieces]
    return Words(side, japanese, texts, starts, ends, kinds[owners])
