"""What the documents' headings, paragraphs and subtitles' times say for each step."""

import re
from collections.abc import Sequence

import numpy as np

from taiyaku.alignment.sentences.runs import Runs
from taiyaku.alignment.sentences.splitting import Sentences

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
    "(次のように|以下のように|こうも?|このように)(述べ|語|話|言|説明|続け|答え|付け加え|コメント)"
)
_MOST_SECONDS_APART = 1.5


class Layout:
    """Arrays `[M]` about a document's sentences. A title is a line without a stop."""

    def __init__(self, side: Sentences) -> None:
        starts, _, levels, seconds = zip(*side.blocks, strict=True)
        self.seconds = np.array(seconds) if seconds[0] else None
        self.level = np.array(levels)
        self.ends_block = np.diff([*starts, -1]) != 0
        self.is_title = np.array([not seconds[0] and text[-1].isalnum() for text in side.texts])
        self.introduces = np.array([bool(_INTRODUCES.search(text[-16:])) for text in side.texts])
        self.breaks = self.ends_block.sum() + 1
        self.has_paragraphs = 2 < self.breaks < 0.9 * len(starts)


def layout_scores(sides: Sequence[Layout], runs: Sequence[Runs]) -> np.ndarray:
    """`[I, J, T]`. Only a layout that both documents have counts."""
    ja, en = sides
    # A step's sentences but its last.
    inner = [side._replace(end=side.end - 1) for side in runs]
    crossed = inner[0].total(ja.ends_block), inner[1].total(en.ends_block)
    headed = runs[0].total(ja.level) > 0, runs[1].total(en.level) > 0
    joins_heading = headed[0] * crossed[0] + headed[1] * crossed[1] > 0
    joined_titles = abs(inner[0].total(ja.is_title) - inner[1].total(en.is_title))
    scores = (
        _HEADING_JOINED * joins_heading
        + _TITLE_JOINED * joined_titles
        + _SPEECH_INTRODUCED * inner[0].total(ja.introduces)
    ).astype(float)
    are_alike = ja.has_paragraphs and en.has_paragraphs and 0.5 < ja.breaks / en.breaks < 2
    if are_alike and ja.seconds is None:
        ends = runs[0].last(ja.ends_block), runs[1].last(en.ends_block)
        scores += _PARAGRAPHS_JOINED * sum(crossed)
        scores += _SAME_BREAK * (ends[0] & ends[1]) - _SAME_BREAK * (ends[0] ^ ends[1])
    if ja.level.any() and en.level.any():
        scores += _HEADING_APART * (headed[0] ^ headed[1])
        scores += _SAME_LEVEL * headed[0] * (runs[0].last(ja.level) == runs[1].last(en.level))
    return scores


def shared_clock(sides: Sequence[Layout], pairs: list[tuple[int, int]]) -> list[np.ndarray] | None:
    """Both sides' seconds `[M, 2]` on one clock, if one fits the first sentences of sure pairs."""
    source, target = (side.seconds for side in sides)
    if source is None or target is None or len({source[i, 0] for i, _ in pairs}) < 5:
        return None
    from scipy.stats import siegelslopes

    i, j = np.transpose(pairs[:: len(pairs) // 200 + 1])
    slope, shift = siegelslopes(target[j, 0], source[i, 0])
    moved = slope * source + shift
    apart = np.quantile(abs(moved[i, 0] - target[j, 0]), 0.9)
    return [moved, target] if apart < _MOST_SECONDS_APART else None


def time_scores(seconds: Sequence[np.ndarray], runs: Sequence[Runs]) -> np.ndarray:
    """`[I, J, T]`, by the share of their time in which both sides are shown."""
    starts = []
    ends = []
    for times, side in zip(seconds, runs, strict=True):
        starts.append(times[side.reach][side.begin, 0])
        ends.append(side.last(times[:, 1]))
    both = np.minimum(*ends) - np.maximum(*starts)
    either = np.maximum(*ends) - np.minimum(*starts)
    shared = (both / either.clip(0.1)).clip(-0.5, 1)
    return _SAME_TIME * (2 * shared - 1)
