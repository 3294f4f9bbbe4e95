"""Which subtitles hold parts of one sentence."""

import re
from collections.abc import Iterator

from taiyaku.corpora.prose.plain import STOP, cuts_a_clause
from taiyaku.corpora.prose.text import Block, Prose
from taiyaku.language.parts_of_speech import tag_text

# A bracket ends a sound or a speaker's name.
_ENDED = re.compile(r"""(?:[。．!?！？♪]|(?<!\.)\.)["'”’」』]*$|[\]）)］】]$|」$""")
_APART = re.compile(r"[\[［♪【]|>>")
_POLITE_END = re.compile("(?:です|ます|でした|ました|ません|ください|しょう)[かねよ]?$")
# In a text with stops, one cue in this many has one, or more.
_CUES_FOR_A_STOP = 6
_LONGEST_PAUSE = 3
_MOST_CHARACTERS = 1000
_CONTEXT = 12


def _japanese_goes_on(text: str, following: str, has_stops: bool) -> bool:
    """Subtitles often have no stops, or only some, so the last word must tell."""
    if cuts_a_clause(text, following):
        return True
    if has_stops:
        return not _POLITE_END.search(text)
    last = tag_text(text[-_CONTEXT:])[-1]
    return last.subpos == "接続助詞" or last.pos == "接続詞" or last.form.startswith("連用")


def _goes_on(text: str, following: str, japanese: bool, has_stops: bool) -> bool:
    if _ENDED.search(text) or _APART.match(following):
        return False
    if japanese:
        return _japanese_goes_on(text, following, has_stops)
    if text.endswith(("...", "…", "--", "—")):
        return following.lstrip(".… ")[:1].islower()
    return has_stops or text.endswith(",")


def sentence_runs(prose: Prose, japanese: bool) -> Iterator[list[Block]]:
    """Runs of cues, each of which ends where a sentence does. Any other block stands alone."""
    texts = [prose.text[block.start : block.end].strip() for block in prose.blocks]
    has_stops = _CUES_FOR_A_STOP * sum(bool(STOP.search(text)) for text in texts) > len(texts)
    run: list[Block] = []
    for n, block in enumerate(prose.blocks):
        if run and not (
            _follows(run, block) and _goes_on(texts[n - 1], texts[n], japanese, has_stops)
        ):
            yield run
            run = []
        run.append(block)
    if run:
        yield run


def _follows(run: list[Block], block: Block) -> bool:
    """Two speakers of one cue have the same times."""
    before = run[-1].seconds
    seconds = block.seconds
    if before is None or seconds is None or before == seconds:
        return False
    return seconds[0] - before[1] < _LONGEST_PAUSE and block.end - run[0].start < _MOST_CHARACTERS
