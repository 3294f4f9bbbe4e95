"""SubRip, WebVTT and SubStation Alpha."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import webvtt
from pysubs2 import Pysubs2Error, SSAFile, make_time

from taiyaku.corpora.prose.text import TAG, ProseBuilder, Seconds
from taiyaku.errors import TaiyakuError

_BEFORE_TEXT = re.compile(
    r":\d[\d,.]* *-+> *\d+:.*|^ *(?:Dialogue|Comment):(?:[^,]*,){9}", re.MULTILINE
)
# The parsers need a fraction after the seconds of each time.
_WHOLE_SECONDS = re.compile(r":\d\d(?= *-->)|--> *[\d:]++(?![.,])")
_SPEAKERS_DASH = re.compile(r"-(?![\d-]) ?")
# A line as short as "Yes." may well be said twice.
_LONGEST_ECHO = 12


class Cue(NamedTuple):
    seconds: Seconds
    place: int
    lines: list[str]


def _parse(source: str) -> list[tuple[int, int, str]]:
    """Each cue's start and end in milliseconds, and its text."""
    source = _WHOLE_SECONDS.sub(r"\g<0>.000", re.sub("\r\n?", "\n", source)).lstrip()
    if source.startswith("WEBVTT"):
        return [
            (
                make_time(*cue.start_time.to_tuple()),
                make_time(*cue.end_time.to_tuple()),
                cue.raw_text,
            )
            for cue in webvtt.from_string(source).captions
        ]
    events = SSAFile.from_string(source, keep_html_tags=True)
    if events.format == "srt":
        # Braces are text here, and comments in SubStation.
        return [(event.start, event.end, event.text.replace(r"\N", "\n")) for event in events]
    return [(event.start, event.end, event.plaintext if event.is_text else "") for event in events]


def _cues(builder: ProseBuilder) -> Iterator[Cue]:
    try:
        parsed = _parse(builder.source)
    except (Pysubs2Error, webvtt.errors.MalformedCaptionError, ValueError) as error:
        raise TaiyakuError(f"They are not subtitles that can be read ({error!r}).") from None
    places = [timing.end() for timing in _BEFORE_TEXT.finditer(builder.searched)]
    # A parser passes over times that it cannot read.
    if len(places) != len(parsed):
        raise TaiyakuError(
            f"It has {len(places)} cues, but {len(parsed)} with times. Mend the times."
        )
    for (start, end, text), place in zip(parsed, places, strict=True):
        lines = re.findall(r"\S(?:.*\S)?", html.unescape(TAG.sub("", text)))
        yield Cue((start / 1000, end / 1000), place, lines)


def read(builder: ProseBuilder) -> None:
    """The lines of a cue are one block, unless a dash begins another speaker's.

    A line is read once if it stays as the captions roll, or is drawn again at once.
    """
    cues = list(pairwise([Cue((0, 0), 0, []), *sorted(_cues(builder))]))
    rolled = sum(len(cue.lines) > 1 and cue.lines[0] in before.lines for before, cue in cues)
    for before, cue in cues:
        is_redrawn = cue.seconds[0] <= before.seconds[1] and len("".join(cue.lines)) > _LONGEST_ECHO
        repeats = 4 * rolled > len(cues) or cue.seconds == before.seconds or is_redrawn
        builder.begin(seconds=cue.seconds)
        place = cue.place
        for line in cue.lines:
            if repeats and line in before.lines:
                continue
            if dash := _SPEAKERS_DASH.match(line):
                builder.begin(seconds=cue.seconds)
                line = line[dash.end() :]
            place = builder.find(line, place)
            builder.add("\n", place)
