"""Word alignment of sentence pairs in memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from taiyaku.alignment.neural.batching import WordPair
from taiyaku.alignment.neural.extraction import METHODS, Method
from taiyaku.alignment.neural.settings import DEFAULT_ENCODER, AlignerSettings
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
from taiyaku.workers import blocks_of

if TYPE_CHECKING:
    from taiyaku.bitext.glossary.entries import Term

Side = str | Sequence[str] | None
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
        return fragment(
            grids_section([Grid(None, self.source, self.target, links, None, self.skipped)])
        )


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


def _sides(pair: tuple[Side, Side], method: str) -> tuple[Sequence[str], Sequence[str]]:
    if isinstance(pair, str) or len(pair) != 2:
        raise TypeError(f"{method} takes a list of pairs, such as [(japanese, english)]")
    first, second = ("" if side is None else side for side in pair)
    return first, second


def _texts(pair: tuple[Side, Side], method: str) -> tuple[str, str]:
    first, second = (
        side if isinstance(side, str) else " ".join(side) for side in _sides(pair, method)
    )
    return first, second


def _marked(
    number: int, pair: tuple[Side, Side], spans: Sequence[Sequence[object]] | None, markup: Markup
) -> MarkedPair:
    texts = _texts(pair, "project")
    parse = partial(of_text, markup=markup)
    if spans is None:
        source, target = map(parse, texts)
    else:
        try:
            source = with_spans(texts[0], spans[number])
            target = Marked(texts[1], texts[1])
        except ValueError as error:
            raise TaiyakuError(f"spans[{number}]: {error}.") from None
    japanese = (
        is_japanese_side(source.plain, target.plain),
        is_japanese_side(target.plain, source.plain),
    )
    first, second = (not isinstance(side, str) for side in _sides(pair, "project"))
    return MarkedPair(source, target, japanese, (first, second), parse if spans is None else None)


class Aligner:
    """Links the words of sentence pairs. A side is raw text or a list of words, and None is an
    empty one.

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
        self._block_size = default_buffer_size(self._aligner.encoder.device.type)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle names the model and holds no weights.

        Its `identity` makes `datasets` notice a changed model.
        """
        settings = {key.name: getattr(self._settings, key.name) for key in fields(self._settings)}
        return {"settings": settings, "identity": self._settings.identity}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Aligner.__init__(self, AlignerSettings(**state["settings"]))

    @classmethod
    def load(
        cls,
        encoder: str | Path = DEFAULT_ENCODER,
        *,
        method: Method | None = None,
        layer: int | None = None,
        threshold: float | None = None,
        device: str | None = None,
    ) -> "Aligner":
        """The aligner of `align.yaml`, whose options these are. `encoder` may be a trained
        `RUN/model`.

        That of `align_fast.yaml` is `taiyaku:fast-aligner`.
        """
        if method not in (None, *METHODS):
            raise TaiyakuError(f"The method is {', '.join(METHODS)} or None, not {method!r}.")
        return cls(AlignerSettings(str(encoder), method, layer, threshold, device=device))

    def align(
        self, pairs: Iterable[tuple[Side, Side]], *, matrices: bool = False
    ) -> list[Alignment]:
        """One result for each pair. Raw Japanese is split by MeCab, Chinese into characters, and
        the rest by Moses.

        With `matrices`, each result also has the probability of a link between every two of its
        words.
        """
        blocks = blocks_of((_sides(pair, "align") for pair in pairs), self._block_size)
        return [result for block in blocks for result in self._aligned(block, matrices)]

    def _aligned(self, block: Sequence[WordPair], matrices: bool) -> Iterator[Alignment]:
        among_chinese = has_chinese_side(block)
        sides = [
            (_words(first, second, among_chinese), _words(second, first, among_chinese))
            for first, second in block
        ]
        words = [(source[0], target[0]) for source, target in sides]
        if matrices and any(len(source) * len(target) > _MOST_CELLS for source, target in words):
            raise TaiyakuError(
                f"A pair's matrix would have over {_MOST_CELLS:,} cells. Split it, or leave matrices out."
            )
        subwords = self._make_block(words)
        cells = empty_cells(words) if matrices else []
        found = (
            self._aligner.links(subwords, partial(fill, cells))
            if matrices
            else self._aligner.links(subwords)
        )
        for n, (links, (source, target)) in enumerate(zip(found.by_pair(), sides, strict=True)):
            too_long = n in subwords.too_long or max(map(len, block[n])) > MAX_LINE_CHARACTERS
            skipped = TOO_LONG if too_long else None if source[0] and target[0] else EMPTY_SIDE
            matrix = cells[n][0].copy() if matrices else None
            yield Alignment(
                *words[n], list(links), list(links.values()), source[1], target[1], skipped, matrix
            )

    def project(
        self,
        pairs: Iterable[tuple[Side, Side]],
        *,
        spans: Sequence[Sequence[object]] | None = None,
        brackets: Brackets = "inside",
        markup: Markup = "html",
    ) -> list[Projection]:
        """Move each first side's inline tags to the second side, in whichever order the languages
        are.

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
                f"There are {len(pairs)} pairs but {len(spans)} lists of spans. Give one for each pair."
            )
        projector = Projector(
            GridMaker(self._make_block, self._aligner), self._make_block.subwords, brackets
        )
        marked = (_marked(number, pair, spans, markup) for number, pair in enumerate(pairs))
        return [
            result for block in blocks_of(marked, self._block_size) for result in projector(block)
        ]

    def score_pairs(self, pairs: Iterable[tuple[str, str]]) -> list[PairScore]:
        """How surely each pair of raw Japanese and English, in either order, is a whole and right
        translation.
        """
        grids = GridMaker(self._make_block, self._aligner)
        results = []
        for block in blocks_of((_texts(pair, "score_pairs") for pair in pairs), self._block_size):
            records = [
                SentencePair.of(0, *(pair[::-1] if is_japanese_side(*pair[::-1]) else pair))
                for pair in block
            ]
            results += score_records(
                records, Splitting(tokenized=False), grids, self._settings.encoder
            )
        return results

    def filter(
        self, pairs: Iterable[tuple[str, str]], threshold: float = 0.5
    ) -> list[tuple[str, str]]:
        """The pairs that can be scored, and score at least `threshold`."""
        if not 0 <= threshold <= 1:
            raise TaiyakuError(f"The threshold is a score from 0 to 1, not {threshold}.")
        blocks = blocks_of(pairs, self._block_size)
        scored = (
            item for block in blocks for item in zip(block, self.score_pairs(block), strict=True)
        )
        return [pair for pair, result in scored if result.passes(threshold)]

    def glossary(
        self,
        pairs: Iterable[tuple[str, str]],
        *,
        neural: bool = True,
        min_count: int = 2,
        top: int = 5,
        threshold: float | None = None,
    ) -> list["Term"]:
        """The rows that `glossary` would write for pairs of raw Japanese and English, in either
        order.
        """
        from taiyaku.bitext.glossary.files import Selection
        from taiyaku.bitext.glossary.in_memory import glossary_of

        if min(min_count, top) < 1 or not 0 <= (threshold or 0) <= 1:
            raise TaiyakuError(
                "min_count and top are at least 1, and the threshold is a score from 0 to 1."
            )
        texts = (_texts(pair, "glossary") for pair in pairs)
        ordered = (pair[::-1] if is_japanese_side(*pair[::-1]) else pair for pair in texts)
        link = (lambda words: [result.links for result in self.align(words)]) if neural else None
        return glossary_of(ordered, link, Selection(min_count, top, threshold))
