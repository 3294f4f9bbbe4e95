"""What is analysed as one document: prose, and who speaks each part of it."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from taiyaku.corpora.prose.plain import read_plain
from taiyaku.corpora.prose.text import Prose, ProseBuilder
from taiyaku.language.speakers import speaker_labels


class Turn(NamedTuple):
    """It lasts from `start` in the running text until the next turn."""

    start: int
    speaker: str | None


@dataclass(frozen=True)
class Passage:
    prose: Prose
    turns: tuple[Turn, ...]

    @classmethod
    def of(cls, prose: Prose) -> "Passage":
        """Speakers' labels begin turns, and become spaces in the running text."""
        lines = prose.text.split("\n")
        speakers: dict[int, str | None] = {0: None}
        for n, label in speaker_labels(lines[:-1]).items():
            speakers[prose.blocks[n].start] = label[1]
            lines[n] = lines[n][label.end() :].rjust(len(lines[n]))
        return cls(replace(prose, text="\n".join(lines)), tuple(map(Turn._make, speakers.items())))

    @classmethod
    def of_turns(cls, texts: Sequence[str], speakers: Sequence[str | None]) -> "Passage":
        """The source has the `texts` with a line break between each two."""
        builder = ProseBuilder("\n".join(texts))
        places = [0]
        for text in texts:
            read_plain(builder, text, places[-1])
            places.append(places[-1] + len(text) + 1)
        prose = builder.finish()
        starts = (bisect_left(prose.starts, place) for place in places)
        return cls(prose, tuple(map(Turn, starts, speakers)))

    def listeners(self) -> list[str | None]:
        """For each turn, the last other person who spoke, or else the next."""
        speakers = [turn.speaker for turn in self.turns]
        newcomers = iter(dict.fromkeys(filter(None, speakers)))
        last = next(newcomers, None)
        listener = next(newcomers, None)
        listeners = []
        for speaker in speakers:
            if speaker and speaker != last:
                last, listener = speaker, last
            listeners.append(listener if speaker else None)
        return listeners
