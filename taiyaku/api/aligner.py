"""Word alignment of sentence pairs in memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import torch

from taiyaku.alignment.extraction import METHODS, Method
from taiyaku.alignment.settings import DEFAULT_ENCODER, AlignerSettings
from taiyaku.alignment.stream import default_buffer_size
from taiyaku.bitext.grids import GridMaker
from taiyaku.bitext.quality.scorer import PairScore, score_records
from taiyaku.bitext.tags.labels import with_spans
from taiyaku.bitext.tags.markup import Marked
from taiyaku.bitext.tags.projector import Brackets, MarkedPair, Projection, Projector
from taiyaku.corpora.parallel.pairs import EMPTY_SIDE, TOO_LONG, SentencePair, Splitting
from taiyaku.encoders.hardware import best_device, fastest_dtype
from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import JAPANESE, MAX_SENTENCE_CHARACTERS
from taiyaku.language.offsets import Offsets, locate
from taiyaku.language.scripts import UNSPACED, is_latin, looks_chinese
from taiyaku.language.tokenizers import locate_chinese, locate_words
from taiyaku.reports.links import Grid, grids_section
from taiyaku.reports.page import fragment
from taiyaku.workers import blocks_of

if TYPE_CHECKING:
    from taiyaku.bitext.glossary.entries import Term

Side = str | Sequence[str]


@dataclass(frozen=True)
class Alignment:
    """One pair's links. A notebook draws it as a grid.

    Attributes:
        source: The first side's words.
        target: The second side's words.
        links: (source word, target word) in order, counting from 0.
        probabilities: One for each link.
        source_offsets: Each word's start and end in the text as given, or in its words joined by spaces.
        target_offsets: The same for the second side.
        skipped: Why the pair could not be aligned, or None.
    """

    source: list[str]
    target: list[str]
    links: list[tuple[int, int]]
    probabilities: list[float]
    source_offsets: list[Offsets]
    target_offsets: list[Offsets]
    skipped: str | None

    def _repr_html_(self) -> str:
        links = dict(zip(self.links, self.probabilities, strict=True))
        return fragment(grids_section([Grid(None, self.source, self.target, links, None, self.skipped)]))


def _is_japanese(text: str, other: Side) -> bool:
    """English may quote a little Japanese, and Japanese may be mostly Latin letters: the other side decides."""
    own, theirs = (len(JAPANESE.findall("".join(side))) for side in (text, other))
    return own > theirs or (own > 0 and not is_latin(text))


def _words(side: Side, other: Side) -> tuple[list[str], list[Offsets]]:
    if not isinstance(side, str):
        return list(side), locate(side, " ".join(side), str)
    if len(side) > MAX_SENTENCE_CHARACTERS:
        return [], []
    if 2 * len(UNSPACED.findall(side)) > len(side):
        raise TaiyakuError(f"{side[:40]!r} is in a script without spaces. Give this side as a list of its words.")
    if not _is_japanese(side, other):
        return locate_words(side, japanese=False)
    return locate_chinese(side) if looks_chinese(side) else locate_words(side, japanese=True)


def _texts(pair: tuple[Side, Side], method: str) -> tuple[str, str]:
    if isinstance(pair, str) or len(pair) != 2:
        raise TypeError(f"{method} takes a list of pairs, such as [(japanese, english)]")
    first, second = (side if isinstance(side, str) else " ".join(side) for side in pair)
    return first, second


def _marked(number: int, pair: tuple[Side, Side], spans: Sequence[Sequence[object]] | None) -> MarkedPair:
    texts = _texts(pair, "project")
    if spans is None:
        source, target = map(Marked.of_tags, texts)
    else:
        try:
            source, target = with_spans(texts[0], spans[number]), Marked(texts[1], texts[1])
        except ValueError as error:
            raise TaiyakuError(f"spans[{number}]: {error}.") from None
    japanese = _is_japanese(source.plain, target.plain), _is_japanese(target.plain, source.plain)
    return MarkedPair(source, target, japanese, (not isinstance(pair[0], str), not isinstance(pair[1], str)))


class Aligner:
    """Links the words of sentence pairs. A side is raw text, or a list of words.

    >>> aligner = Aligner.load()
    >>> (pair,) = aligner.align([("猫が寝る。", "The cat sleeps.")])
    >>> pair.source, pair.source_offsets
    (['猫', 'が', '寝る', '。'], [(0, 1), (1, 2), (2, 4), (4, 5)])
    >>> [pair.target[j] for i, j in pair.links if pair.source[i] == "寝る"]
    ['sleeps']
    """

    def __init__(self, settings: AlignerSettings, device: torch.device) -> None:
        self._make_block, self._block_size = settings.block_maker(), default_buffer_size(device.type)
        self._aligner = settings.load(device, fastest_dtype(device.type))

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
        """The aligner of `align.yaml`, whose options these are. `encoder` may be a trained `RUN/model`.

        That of `align_fast.yaml` is `taiyaku:fast-aligner`.
        """
        if method not in (None, *METHODS):
            raise TaiyakuError(f"The method is {', '.join(METHODS)} or None, not {method!r}.")
        settings = AlignerSettings(str(encoder), method, layer, threshold)
        return cls(settings, torch.device(device) if device else best_device())

    def align(self, pairs: Iterable[tuple[Side, Side]]) -> list[Alignment]:
        """One result for each pair. Raw Japanese is split by MeCab, Chinese into characters, and the rest by Moses."""
        results = []
        for block in blocks_of(pairs, self._block_size):
            if any(isinstance(pair, str) or len(pair) != 2 for pair in block):
                raise TypeError("align takes a list of pairs, such as [(japanese, english)]")
            sides = [(_words(source, target), _words(target, source)) for source, target in block]
            subwords = self._make_block([(source[0], target[0]) for source, target in sides])
            for n, (links, (source, target)) in enumerate(zip(self._aligner(subwords), sides, strict=True)):
                too_long = n in subwords.too_long or max(map(len, block[n])) > MAX_SENTENCE_CHARACTERS
                skipped = TOO_LONG if too_long else None if source[0] and target[0] else EMPTY_SIDE
                results.append(
                    Alignment(source[0], target[0], list(links), list(links.values()), source[1], target[1], skipped)
                )
        return results

    def project(
        self,
        pairs: Iterable[tuple[Side, Side]],
        *,
        spans: Sequence[Sequence[object]] | None = None,
        brackets: Brackets = "inside",
    ) -> list[Projection]:
        """Move each first side's inline tags to the second side, in whichever order the languages are.

        `spans` takes the place of tags. It has for each pair a list of `(start, end, label)`, or BIO labels of the
        first side's words. Offsets in a list of words count those words joined by spaces.
        """
        if brackets not in ("inside", "outside"):
            raise TaiyakuError(f"brackets is inside or outside, not {brackets!r}.")
        pairs = list(pairs)
        if spans is not None and len(spans) != len(pairs):
            raise TaiyakuError(f"There are {len(pairs)} pairs but {len(spans)} lists of spans. Give one for each pair.")
        projector = Projector(GridMaker(self._make_block, self._aligner), self._make_block.subwords, brackets)
        marked = (_marked(number, pair, spans) for number, pair in enumerate(pairs))
        return [result for block in blocks_of(marked, self._block_size) for result in projector(block)]

    def score_pairs(self, pairs: Iterable[tuple[str, str]]) -> list[PairScore]:
        """How surely each pair of raw Japanese and English, in either order, is a whole and right translation."""
        grids, results = GridMaker(self._make_block, self._aligner), []
        for block in blocks_of((_texts(pair, "score_pairs") for pair in pairs), self._block_size):
            records = [SentencePair.of(0, *(pair[::-1] if _is_japanese(*pair[::-1]) else pair)) for pair in block]
            results += score_records(records, Splitting(tokenized=False), grids)
        return results

    def filter(self, pairs: Iterable[tuple[str, str]], threshold: float = 0.5) -> list[tuple[str, str]]:
        """The pairs that can be scored, and score at least `threshold`."""
        if not 0 <= threshold <= 1:
            raise TaiyakuError(f"The threshold is a score from 0 to 1, not {threshold}.")
        blocks = blocks_of(pairs, self._block_size)
        scored = (item for block in blocks for item in zip(block, self.score_pairs(block), strict=True))
        return [pair for pair, result in scored if result.passes(threshold)]

    def glossary(
        self,
        pairs: Iterable[tuple[str, str]],
        *,
        neural: bool = True,
        min_count: int = 2,
        top: int = 5,
        threshold: float = 0.2,
    ) -> list["Term"]:
        """The rows that `glossary` would write for pairs of raw Japanese and English, in either order."""
        from taiyaku.bitext.glossary.files import Selection
        from taiyaku.bitext.glossary.in_memory import glossary_of

        texts = (_texts(pair, "glossary") for pair in pairs)
        ordered = (pair[::-1] if _is_japanese(*pair[::-1]) else pair for pair in texts)
        link = (lambda words: [result.links for result in self.align(words)]) if neural else None
        return glossary_of(ordered, link, Selection(min_count, top, threshold))
