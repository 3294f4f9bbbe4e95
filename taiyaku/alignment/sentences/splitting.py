"""A document's sentences. One may run over several subtitles."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from taiyaku.corpora.prose.plain import cuts_a_clause
from taiyaku.corpora.prose.text import Block, Prose
from taiyaku.language.characters import without_controls
from taiyaku.language.offsets import Offsets
from taiyaku.language.parts_of_speech import tag_text
from taiyaku.language.printing import without_ligatures
from taiyaku.language.sentences import (
    ends_sentence,
    has_full_stop,
    split_english,
    split_quotations_too,
)

_APART = re.compile(r"[\[［♪【]|>>")
_POLITE_END = re.compile("(です|ます|でした|ました|ません|ください|しょう)[かねよ]?$")
_CUE_END_IN_JAPANESE = re.compile(r"(?<![ -~]) *\n| *\n(?![ -~])")
# In a text with stops, one cue in this many has one, or more.
_CUES_FOR_A_STOP = 6
_LONGEST_PAUSE = 3
_MOST_CHARACTERS = 1000
_CONTEXT = 12


def _goes_on(text: str, following: str, japanese: bool, has_stops: bool) -> bool:
    """Whether a cue's sentence does. Subtitles often lack stops, so the last word must tell."""
    # An ellipsis is no stop. A bracket ends a sound or a speaker's name.
    ended = ends_sentence(re.sub("[.]{2,}", "…", text), also="♪") or text[-1] in "]）)］】」"
    if ended or _APART.match(following):
        return False
    if not japanese:
        if text.endswith(("...", "…", "--", "—")):
            return following.lstrip(".… ")[:1].islower()
        return has_stops or text.endswith(",")
    if cuts_a_clause(text, following):
        return True
    if has_stops:
        return not _POLITE_END.search(text)
    last = tag_text(text[-_CONTEXT:])[-1]
    return last.subpos == "接続助詞" or last.pos == "接続詞" or last.form.startswith("連用")


def _follows(run: list[Block], block: Block) -> bool:
    """Two speakers of one cue have the same times."""
    before = run[-1].seconds
    if not before or not block.seconds or before == block.seconds:
        return False
    pause = block.seconds[0] - before[1]
    return pause < _LONGEST_PAUSE and block.end - run[0].start < _MOST_CHARACTERS


def _sentence_runs(prose: Prose, japanese: bool) -> list[list[Block]]:
    """Runs of cues, each of which ends where a sentence does. Any other block stands alone."""
    texts = [prose.text[block.start : block.end].strip() for block in prose.blocks]
    has_stops = _CUES_FOR_A_STOP * sum(map(has_full_stop, texts)) > len(texts)
    runs: list[list[Block]] = []
    for n, block in enumerate(prose.blocks):
        if (
            n
            and _follows(runs[-1], block)
            and _goes_on(texts[n - 1], texts[n], japanese, has_stops)
        ):
            runs[-1].append(block)
        else:
            runs.append([block])
    return runs


def _block_of(run: list[Block], start: int, end: int) -> Block:
    """The first block of a run that a sentence lies in, shown until the last one goes."""
    blocks = [block for block in run if block.end > start and block.start < end]
    first = blocks[0].seconds
    last = blocks[-1].seconds
    return blocks[0]._replace(seconds=first and last and (first[0], last[1]))


@dataclass(frozen=True, eq=False)
class Sentences:
    """Each sentence is one of the `spans` of the running text, in one of its `blocks`."""

    prose: Prose
    japanese: bool
    spans: list[Offsets]
    blocks: list[Block]

    @classmethod
    def of(cls, prose: Prose, japanese: bool) -> "Sentences":
        spans = []
        blocks = []
        split = split_quotations_too if japanese else split_english
        for run in _sentence_runs(prose, japanese):
            text = without_controls(prose.text[run[0].start : run[-1].end])
            for start, end in split(text):
                sentence = text[start:end].strip()
                if any(map(str.isalnum, sentence)):
                    first = run[0].start + text.index(sentence, start)
                    spans.append((first, first + len(sentence)))
                    blocks.append(_block_of(run, *spans[-1]))
        return cls(prose, japanese, spans, blocks)

    def on_one_line(self, text: str) -> str:
        """Running text with single spaces. Japanese has no space where a cue ended."""
        if self.japanese:
            text = _CUE_END_IN_JAPANESE.sub("", text)
        return re.sub(r"\s+", " ", without_controls(without_ligatures(text)))

    @cached_property
    def texts(self) -> list[str]:
        return [self.on_one_line(self.prose.text[start:end]) for start, end in self.spans]

    def shown(self, start: int, end: int) -> str:
        """A stretch of the running text as the output has it."""
        return self.on_one_line(self.prose.shown(start, end))

    def space_after(self, number: int) -> str:
        """Japanese needs no space after its own full stop."""
        return "" if self.japanese and self.texts[number][-1] in "。！？" else " "

    def joined(self, numbers: Iterable[int]) -> str:
        return "".join(self.shown(*self.spans[n]) + self.space_after(n) for n in numbers).rstrip()
