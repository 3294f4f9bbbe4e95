"""Word alignment of sentence pairs in memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from taiyaku.alignment.neural.batching import WordPair
from taiyaku.alignment.neural.extraction import METHODS, Method
from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.alignment.neural.stream import default_buffer_size
from taiyaku.bitext.grids import GridMaker, empty_cells, fill
from taiyaku.bitext.quality.scorer import PairScore, score_records
from taiyaku.bitext.tags.labels import with_spans
from taiyaku.bitext.tags.pairs import MarkedPair
from taiyaku.bitext.tags.projector import Brackets, Projection, Projector
from taiyaku.corpora.parallel.pairs import EMPTY_SIDE, TOO_LONG, SentencePair, Splitting
from taiyaku.corpora.segments.inline import Markup, of_text
from taiyaku.corpora.segments.marked import Marked
from taiyaku.corpora.text import MAX_LINE_CHARACTERS
from taiyaku.errors import TaiyakuError
from taiyaku.language.offsets import Offsets, locate
from taiyaku.language.scripts import (
    KANJI,
    UNSPACED,
    has_chinese_side,
    is_japanese,
    is_japanese_side,
)
from taiyaku.language.tokenizers import locate_chinese, locate_side
from taiyaku.reports.links import Grid, grids_section
from taiyaku.reports.page import fragment
from taiyaku.shipped.models import ALIGNER
from taiyaku.workers import blocks_of

if TYPE_CHECKING:
    from taiyaku.bitext.glossary.entries import Term

Side = str | Sequence[str] | None
Pairs = Iterable[tuple[Side, Side]]
Spans = Sequence[Sequence[object]]
_MOST_CELLS = 10**8


@dataclass(frozen=True)
class Alignment:
    """One pair's links. A notebook draws it as a grid.

    Attributes:
        source: The first side's words.
        target: The second side's words.
        links: (source word, target word) in order, counting from 0.
        probabilities: One for each link.
        source_offsets: Each word's start and end in the text as given, or in its words joined by
            spaces.
        target_offsets: The same for the second side.
        skipped: Why the pair could not be aligned, or None.
        matrix: `[source words, target words]`, the probability of every link, if `align` was asked
            for `matrices`.
    """

    source: list[str]
    target: list[str]
    links: list[tuple[int, int]]
    probabilities: list[float]
    source_offsets: list[Offsets]
    target_offsets: list[Offsets]
    skipped: str | None
    matrix: np.ndarray | None = field(default=None, compare=False, repr=False)

    def _repr_html_(self) -> str:
        links = dict(zip(self.links, self.probabilities, strict=True))
        grid = Grid(None, self.source, self.target, links, None, self.skipped)
        return fragment(grids_section([grid]))


def _words(
    side: Sequence[str], other: Sequence[str], among_chinese: bool
) -> tuple[list[str], list[Offsets]]:
    if not isinstance(side, str):
        return list(side), locate(side, " ".join(side), str)
    if len(side) > MAX_LINE_CHARACTERS:
        return [], []
    if 2 * len(UNSPACED.findall(side)) > len(side):
        raise TaiyakuError(
            f"{side[:40]!r} is in a script without spaces. Give this side as a list of its words."
        )
    japanese = is_japanese_side(side, other)
    if japanese and KANJI.search(side) and not is_japanese(side, among_chinese):
        return locate_chinese(side)
    return locate_side(side, japanese, tokenized=False)


def _sides(pairs: Pairs, method: str) -> Iterator[WordPair]:
    for pair in pairs:
        if isinstance(pair, str) or len(pair) != 2:
            raise TypeError(f"{method} takes a list of pairs, such as [(japanese, english)]")
        first, second = ("" if side is None else side for side in pair)
        yield first, second


def _text(side: Sequence[str]) -> str:
    return side if isinstance(side, str) else " ".join(side)


def _japanese_first(pairs: Pairs, method: str) -> Iterator[tuple[str, str]]:
    for pair in _sides(pairs, method):
        first, second = map(_text, pair)
        yield (second, first) if is_japanese_side(second, first) else (first, second)


def _marked(pairs: Pairs, spans: Spans | None, markup: Markup) -> Iterator[MarkedPair]:
    parse = partial(of_text, markup=markup)
    for number, pair in enumerate(_sides(pairs, "project")):
        first, second = map(_text, pair)
        if spans is None:
            source, target = map(parse, (first, second))
        else:
            try:
                source = with_spans(first, spans[number])
            except ValueError as error:
                raise TaiyakuError(f"spans[{number}]: {error}.") from None
            target = Marked(second, second)
        japanese = (
            is_japanese_side(source.plain, target.plain),
            is_japanese_side(target.plain, source.plain),
        )
        tokenized = not isinstance(pair[0], str), not isinstance(pair[1], str)
        yield MarkedPair(source, target, japanese, tokenized, parse if spans is None else None)


class Aligner:
    """Links the words of sentence pairs. A side is raw text, a list of words, or None if empty.

    >>> aligner = Aligner.load()
    >>> (pair,) = aligner.align([("猫が寝る。", "The cat sleeps.")])
    >>> pair.source, pair.source_offsets
    (['猫', 'が', '寝る', '。'], [(0, 1), (1, 2), (2, 4), (4, 5)])
    >>> [pair.target[j] for i, j in pair.links if pair.source[i] == "寝る"]
    ['sleeps']
    """

    def __init__(self, settings: AlignerSettings) -> None:
        self._settings = settings
        self._make_block = settings.block_maker()
        self._aligner = settings.load()
        self._grids = GridMaker(self._make_block, self._aligner)
        block_size = default_buffer_size(self._aligner.device.type, self._make_block)
        self._blocks = partial(blocks_of, size=block_size)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds no weights. Its `identity` makes `datasets` notice a changed model."""
        return {"settings": asdict(self._settings), "identity": self._settings.identity}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Aligner.__init__(self, AlignerSettings(**state["settings"]))

    @classmethod
    def load(
        cls,
        encoder: str | Path = ALIGNER,
        *,
        method: Method | None = None,
        layer: int | None = None,
        threshold: float | None = None,
        device: str | None = None,
    ) -> "Aligner":
        """The aligner of `align.yaml`, whose options these are.

        `encoder` may be a trained `RUN/model`. That of `align_fast.yaml` is `taiyaku:fast-aligner`.
        """
        if method not in (None, *METHODS):
            raise TaiyakuError(f"The method is {', '.join(METHODS)} or None, not {method!r}.")
        return cls(AlignerSettings(str(encoder), method, layer, threshold, device=device))

    def align(self, pairs: Pairs, *, matrices: bool = False) -> list[Alignment]:
        """One result for each pair.

        Raw Japanese is split by MeCab, Chinese into characters, and the rest by Moses. With
        `matrices`, each result also has the probability of a link between every two of its words.
        """
        blocks = self._blocks(_sides(pairs, "align"))
        return [result for block in blocks for result in self._aligned(block, matrices)]

    def _aligned(self, block: Sequence[WordPair], matrices: bool) -> Iterator[Alignment]:
        chinese = has_chinese_side(block)
        words = []
        offsets = []
        for first, second in block:
            source, source_offsets = _words(first, second, chinese)
            target, target_offsets = _words(second, first, chinese)
            if matrices and len(source) * len(target) > _MOST_CELLS:
                raise TaiyakuError(
                    f"A pair's matrix would have over {_MOST_CELLS:,} cells. Split it, or leave "
                    "matrices out."
                )
            words.append((source, target))
            offsets.append((source_offsets, target_offsets))
        subwords = self._make_block(words)
        cells = empty_cells(words) if matrices else []
        watch = partial(fill, cells) if matrices else None
        for n, links in enumerate(self._aligner.links(subwords, watch).by_pair()):
            skipped = None if all(words[n]) else EMPTY_SIDE
            if n in subwords.too_long or max(map(len, block[n])) > MAX_LINE_CHARACTERS:
                skipped = TOO_LONG
            matrix = cells[n][0].copy() if matrices else None
            yield Alignment(
                *words[n], list(links), list(links.values()), *offsets[n], skipped, matrix
            )

    def project(
        self,
        pairs: Pairs,
        *,
        spans: Spans | None = None,
        brackets: Brackets = "inside",
        markup: Markup = "html",
    ) -> list[Projection]:
        """Move each first side's inline tags to the second side, whichever is Japanese.

        `spans` takes the place of tags. It has for each pair a list of `(start, end, label)`, or
        BIO labels of the first side's words. Offsets in a list of words count those words joined by
        spaces.
        """
        if brackets not in ("inside", "outside"):
            raise TaiyakuError(f"brackets is inside or outside, not {brackets!r}.")
        if markup not in get_args(Markup):
            raise TaiyakuError(f"markup is one of {', '.join(get_args(Markup))}, not {markup!r}.")
        pairs = list(pairs)
        if spans is not None and len(spans) != len(pairs):
            raise TaiyakuError(
                f"There are {len(pairs)} pairs but {len(spans)} lists of spans. Give one for each "
                "pair."
            )
        projector = Projector(self._grids, self._make_block.subwords, brackets)
        blocks = self._blocks(_marked(pairs, spans, markup))
        return [result for block in blocks for result in projector(block)]

    def score_pairs(self, pairs: Iterable[tuple[str, str]]) -> list[PairScore]:
        """How surely each pair is a whole and right translation.

        The sides are raw Japanese and English, in either order.
        """
        records = (SentencePair.of(0, *pair) for pair in _japanese_first(pairs, "score_pairs"))
        raw = Splitting(tokenized=False)
        return [
            score
            for block in self._blocks(records)
            for score in score_records(block, raw, self._grids, self._settings.encoder)
        ]

    def filter(
        self, pairs: Iterable[tuple[str, str]], threshold: float = 0.5
    ) -> list[tuple[str, str]]:
        """The pairs that can be scored, and score at least `threshold`."""
        if not 0 <= threshold <= 1:
            raise TaiyakuError(f"The threshold is a score from 0 to 1, not {threshold}.")
        return [
            pair
            for block in self._blocks(pairs)
            for pair, score in zip(block, self.score_pairs(block), strict=True)
            if score.passes(threshold)
        ]

    def glossary(
        self,
        pairs: Iterable[tuple[str, str]],
        *,
        neural: bool = True,
        min_count: int = 2,
        top: int = 5,
        threshold: float | None = None,
    ) -> list["Term"]:
        """The rows that `glossary` would write for raw Japanese and English, in either order."""
        from taiyaku.bitext.glossary.files import Selection
        from taiyaku.bitext.glossary.in_memory import glossary_of

        if min(min_count, top) < 1 or not 0 <= (threshold or 0) <= 1:
            raise TaiyakuError(
                "min_count and top are at least 1, and the threshold is a score from 0 to 1."
            )
        link = (lambda words: [result.links for result in self.align(words)]) if neural else None
        return glossary_of(
            _japanese_first(pairs, "glossary"), link, Selection(min_count, top, threshold)
        )
