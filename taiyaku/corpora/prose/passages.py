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
        lines = [prose.text[block.start : block.end] for block in prose.blocks]
        turns = {0: Turn(0, None)}
        for n, label in enumerate(speaker_labels(lines)):
            if label:
                turns[prose.blocks[n].start] = Turn(prose.blocks[n].start, label[1])
                lines[n] = " " * label.end() + lines[n][label.end() :]
        return cls(replace(prose, text="".join(f"{line}\n" for line in lines)), tuple(turns.values()))

    @classmethod
    def of_turns(cls, texts: Sequence[str], speakers: Sequence[str | None]) -> "Passage":
        """The source has the `texts` with a line break between each two."""
        builder, starts = ProseBuilder("\n".join(texts)), [0]
        for text in texts:
            read_plain(builder, starts[-1], starts[-1] + len(text))
            starts.append(starts[-1] + len(text) + 1)
        prose = builder.finish()
        places = (bisect_left(prose.starts, start) for start in starts)
        return cls(prose, tuple(map(Turn, places, speakers)))

    def listeners(self) -> list[str | None]:
        """For each turn, the last other person who spoke, or else the next."""
        found: list[str | None] = []
        speakers = [turn.speaker for turn in self.turns]
        last, before = None, None
        for speaker in speakers:
            if speaker and speaker != last:
                last, before = speaker, last
            found.append(before if speaker else None)
        second = next(iter(list(dict.fromkeys(filter(None, speakers)))[1:]), None)
        return [listener or (speaker and second) for listener, speaker in zip(found, speakers, strict=True)]
