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
# MeCab joins runs of punctuation, and the items of a menu path run together when their tags are
# taken out.
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~、-〟！-／：-？［］]+")
_JOINT = re.compile(
    r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{2})(?=-[A-Za-z])|(?<=[A-Za-z]{2}-)(?=[A-Za-z])"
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
        continues: `[W]` the pieces that are not the first of their word.
    """

    side: Marked
    japanese: bool
    texts: list[str]
    starts: np.ndarray
    ends: np.ndarray
    kinds: np.ndarray
    continues: np.ndarray

    def __len__(self) -> int:
        return len(self.texts)

    def within(self, start: int, end: int) -> range:
        return range(
            int(np.searchsorted(self.starts, start)), int(np.searchsorted(self.ends, end, "right"))
        )

    def gap(self, index: int) -> Offsets:
        """What lies before piece `index`, or after the last."""
        start = int(self.ends[index - 1]) if index else 0
        return start, int(self.starts[index]) if index < len(self) else len(self.side.raw)


def word_places(text: str, japanese: bool, tokenized: bool) -> list[Offsets]:
    """The words of `text`, which are never white space."""
    found = locate_side(text, japanese, tokenized)[1]
    return [(start, end) for start, end in found if text[start:end].strip()]


def _compound_cuts(word: str, subwords: Subwords) -> list[int]:
    """MeCab leaves an unknown katakana compound whole.

    It is cut where that costs the encoder no more subwords.
    """
    cuts = [cut for cut in range(2, len(word) - 1) if word[cut] not in _CANNOT_BEGIN]
    costs = {cut: sum(map(len, subwords.of_words([word[:cut], word[cut:]]))) for cut in cuts}
    cut = min(costs, key=costs.__getitem__, default=0)
    if not cut or costs[cut] > len(subwords.of_words([word])[0]):
        return []
    return [
        *_compound_cuts(word[:cut], subwords),
        cut,
        *(cut + n for n in _compound_cuts(word[cut:], subwords)),
    ]


def _cuts(word: str, subwords: Subwords) -> Iterable[int]:
    if _KATAKANA.fullmatch(word):
        return _compound_cuts(word, subwords)
    if _PUNCTUATION.fullmatch(word):
        return range(1, len(word))
    return (
        [joint.start() for joint in _JOINT.finditer(word)]
        if word.replace("-", "").isalpha()
        else ()
    )


def split_side(side: Marked, japanese: bool, tokenized: bool, subwords: Subwords) -> Words:
    """Pieces end at the edges of the side's spans, and never inside a reference such as `&amp;`."""
    text = side.plain
    words = word_places(text, japanese, tokenized)
    edges = {edge for span in side.spans for edge in (span.start, span.end)}
    referred = {
        n
        for reference in _REFERENCE.finditer(text)
        for n in range(reference.start() + 1, reference.end())
    }
    kinds = word_kinds([html.unescape(text[start:end]) for start, end in words], japanese)
    pieces: list[tuple[int, int, int]] = []
    for n, (start, end) in enumerate(words):
        cuts = {start, end, *edges.intersection(range(start, end))}
        cuts.update(() if tokenized else (start + cut for cut in _cuts(text[start:end], subwords)))
        for first, last in pairwise(sorted(cuts)):
            pieces.append((pieces.pop()[0] if first in referred and pieces else first, last, n))
    starts, ends, owners = np.array(pieces, np.int64).reshape(-1, 3).T
    texts = [compose_kana(html.unescape(text[start:end])) for start, end, _ in pieces]
    return Words(
        side, japanese, texts, starts, ends, kinds[owners], np.diff(owners, prepend=-1) == 0
    )
