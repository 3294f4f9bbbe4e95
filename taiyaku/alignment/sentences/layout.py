"""A document's sentences, and what its headings, paragraphs and subtitles' times say for each step."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from taiyaku.alignment.sentences.cues import sentence_runs
from taiyaku.alignment.sentences.evidence import PAIRS
from taiyaku.alignment.sentences.search import Tile
from taiyaku.alignment.sentences.votes import Runs
from taiyaku.corpora.prose.text import Block, Prose
from taiyaku.language.characters import without_controls
from taiyaku.language.offsets import Offsets
from taiyaku.language.printing import without_ligatures
from taiyaku.language.sentences import split_english, split_quotations_too

# These log-odds are set by judgement. The corpora that the other weights learnt from have no
# layout, and little speech.
_HEADING_APART = -4
_HEADING_JOINED = -6
_SAME_LEVEL = 2
_PARAGRAPHS_JOINED = -2.5
_SAME_BREAK = 0.75
_SAME_TIME = 3
_TITLE_JOINED = -2
_SPEECH_INTRODUCED = 2
_INTRODUCES = re.compile(
    "(?:次のように|以下のように|こうも?|このように)(?:述べ|語|話|言|説明|続け|答え|付け加え|コメント)"
)
_MOST_SECONDS_APART = 1.5


def as_written(text: str, japanese: bool) -> str:
    """Running text on one line, with single spaces. Japanese has no space where a cue ended."""
    if japanese:
        text = re.sub(r"(?<![ -~]) *\n| *\n(?![ -~])", "", text)
    return re.sub(r"\s+", " ", without_controls(without_ligatures(text)))


def _block_of(run: list[Block], start: int, end: int) -> Block:
    """The blocks of a run that a sentence lies in, as one."""
    starts = [block.start for block in run]
    first = run[bisect_right(starts, start) - 1]
    last = run[bisect_right(starts, end - 1) - 1]
    if first.seconds and last.seconds:
        return first._replace(end=last.end, seconds=(first.seconds[0], last.seconds[1]))
    return first


@dataclass(frozen=True)
class Sentences:
    """Each of the `texts` is one of the `spans` of the running text, in one of its `blocks`."""

    prose: Prose
    japanese: bool
    texts: list[str]
    spans: list[Offsets]
    blocks: list[Block]

    @classmethod
    def of(cls, prose: Prose, japanese: bool) -> "Sentences":
        sentences = cls(prose, japanese, [], [], [])
        split = split_quotations_too if japanese else split_english
        for run in sentence_runs(prose, japanese):
            text = without_controls(prose.text[run[0].start : run[-1].end])
            for start, end in split(text):
                sentence = text[start:end].strip()
                if any(map(str.isalnum, sentence)):
                    first = run[0].start + text.index(sentence, start)
                    last = first + len(sentence)
                    sentences.texts.append(as_written(prose.text[first:last], japanese))
                    sentences.spans.append((first, last))
                    sentences.blocks.append(_block_of(run, first, last))
        return sentences

    def space_after(self, number: int) -> str:
        """Japanese needs no space after its own full stop."""
        return "" if self.japanese and self.texts[number][-1] in "。！？" else " "

    def joined(self, span: range) -> str:
        """Some sentences as the output has them."""
        texts = (
            as_written(self.prose.shown(*self.spans[n]), self.japanese) + self.space_after(n)
            for n in span
        )
        return "".join(texts).rstrip()

    @cached_property
    def breaks(self) -> np.ndarray:
        """`[M + 1]` whether each cut lies between two blocks."""
        return np.diff([-1, *(block.start for block in self.blocks), -1]) != 0

    @cached_property
    def levels(self) -> np.ndarray:
        """`[M + 1]` the level of the heading that each cut follows, or 0."""
        return np.array([0, *(block.level for block in self.blocks)])

    @cached_property
    def seconds(self) -> np.ndarray | None:
        """`[M, 2]` when each sentence's subtitle begins and ends."""
        return (
            np.array([block.seconds for block in self.blocks]) if self.blocks[0].seconds else None
        )

    @cached_property
    def sums(self) -> np.ndarray:
        """`[4, M + 1]` running counts: of blocks, headings, lines without a stop, and sentences
        before speech.
        """
        unended = [
            not block.seconds and text[-1].isalnum()
            for text, block in zip(self.texts, self.blocks, strict=True)
        ]
        introducing = [bool(_INTRODUCES.search(text[-16:])) for text in self.texts]
        return np.cumsum([self.breaks, self.levels > 0, [0, *unended], [0, *introducing]], 1)


def layout_scores(sides: Sequence[Sentences], tile: Tile) -> np.ndarray:
    """`[I, J, len(PAIRS)]`. Only a layout that both documents have counts."""
    runs = Runs(tile, np.array(PAIRS))
    scores = np.zeros((*map(len, tile), len(PAIRS)), np.float32)
    blocks, headings = ([int(side.sums[kind][-1]) for side in sides] for kind in (0, 1))
    has_paragraphs = all(
        2 < count < 0.9 * len(side.texts) for side, count in zip(sides, blocks, strict=True)
    )
    ends = [side.breaks[end] for side, end in zip(sides, runs.end, strict=True)]
    crossed = [runs.spans(n, side.sums[0]) - ends[n] for n, side in enumerate(sides)]
    if has_paragraphs and max(blocks) < 2 * min(blocks) and sides[0].seconds is None:
        scores += _PARAGRAPHS_JOINED * (crossed[0] + crossed[1]) + _SAME_BREAK * (
            1 * (ends[0] & ends[1]) - (ends[0] ^ ends[1])
        )
    titled = [runs.spans(n, side.sums[1]) > 0 for n, side in enumerate(sides)]
    scores += _HEADING_JOINED * ((titled[0] & (crossed[0] > 0)) | (titled[1] & (crossed[1] > 0)))
    # Those of a step's sentences that another follows in it.
    inner = [
        side.sums[:, np.maximum(end - 1, begin)] - side.sums[:, begin]
        for side, begin, end in zip(sides, runs.begin, runs.end, strict=True)
    ]
    scores += _TITLE_JOINED * abs(inner[0][2] - inner[1][2]) + _SPEECH_INTRODUCED * inner[0][3]
    if min(headings):
        levels = [side.levels[end] for side, end in zip(sides, runs.end, strict=True)]
        scores += _HEADING_APART * (titled[0] ^ titled[1]) + _SAME_LEVEL * (
            titled[0] & (levels[0] == levels[1])
        )
    return scores


def shared_clock(sides: Sequence[Sentences], pairs: np.ndarray) -> list[np.ndarray] | None:
    """Both sides' seconds on one clock, fitted to the first sentences `[K, 2]` of sure pairs.

    None if no line fits.
    """
    from scipy.stats import siegelslopes

    source = sides[0].seconds
    target = sides[1].seconds
    if source is None or target is None or len(np.unique(source[pairs[:, 0], 0])) < 5:
        return None
    x, y = (
        own[starts[:: len(pairs) // 200 + 1], 0]
        for own, starts in zip((source, target), pairs.T, strict=True)
    )
    slope, shift = siegelslopes(y, x)
    return (
        [slope * source + shift, target]
        if np.quantile(np.abs(slope * x + shift - y), 0.9) < _MOST_SECONDS_APART
        else None
    )


def time_scores(seconds: Sequence[np.ndarray], tile: Tile) -> np.ndarray:
    """By the share of their time in which both sides are shown."""
    runs = Runs(tile, np.array(PAIRS))
    starts = [
        own[np.minimum(begin, len(own) - 1), 0]
        for own, begin in zip(seconds, runs.begin, strict=True)
    ]
    ends = [own[end - 1, 1] for own, end in zip(seconds, runs.end, strict=True)]
    shared = (np.minimum(*ends) - np.maximum(*starts)) / np.maximum(
        np.maximum(*ends) - np.minimum(*starts), 0.1
    )
    return _SAME_TIME * (2 * shared.clip(-0.5, 1) - 1)
