"""A text with its dropped arguments put back in brackets, in words that a translation system can use."""

from collections import defaultdict

from taiyaku.cohesion.analysis import Analysis
from taiyaku.cohesion.scores import PARTICLES, ZERO_KINDS, kind_of
from taiyaku.cohesion.targets import Roles, find_roles
from taiyaku.language.dependencies import is_topic
from taiyaku.language.documents import AUTHOR, READER, SOMEONE, Document
from taiyaku.language.segmentation import SegmentedText

_PRONOUNS = {AUTHOR: "私", READER: "あなた", SOMEONE: "人"}
# In the order in which they are written.
_PARTICLES = {"ガ２": "は", "ガ": "が", "ニ": "に"} | PARTICLES


def _phrase_start(document: Document, index: int) -> int:
    """The first base phrase of a compound."""
    while index and not document.phrases[index - 1].ends_phrase:
        index -= 1
    return index


def _clause_start(document: Document, roles: list[Roles], predicate: int) -> int:
    """Where the predicate's own arguments begin, after any earlier clause, topic or conjunction."""
    start = _phrase_start(document, predicate)
    while start:
        before = document.phrases[start - 1]
        if before.parent is None or before.parent > predicate:
            break
        opening = is_topic(before.morphemes) or before.morphemes[0].pos in ("接続詞", "感動詞")
        if before.parent == predicate and (roles[start - 1].verbal or opening or before.text.endswith("、")):
            break
        start = _phrase_start(document, start - 1)
    return start


def _name(segmented: SegmentedText, referent: int) -> str:
    """A whole compound, without the particles and punctuation after it."""
    if referent < 0:
        return _PRONOUNS[referent]
    groups = segmented.words[_phrase_start(segmented.document, referent) : referent + 1]
    words = [word for group in groups for word in group]
    kept = [word for word in words if word.morpheme.pos not in ("助詞", "特殊", "判定詞", "助動詞")] or words
    return segmented.text[kept[0].start : kept[-1].end]


def restored(segmented: SegmentedText, analysis: Analysis) -> str:
    """A subject goes before its clause, and an object before its predicate. Nothing else changes."""
    document, roles = segmented.document, find_roles(analysis.document)
    added: dict[int, list[str]] = defaultdict(list)
    for index in reversed(range(len(roles))):
        for case, particle in _PARTICLES.items() if roles[index].verbal else ():
            referent = analysis.choices[index, case].referent
            if referent is not None and kind_of(document, index, case, referent) in ZERO_KINDS:
                place = _clause_start(document, roles, index) if "ガ" in case else _phrase_start(document, index)
                added[segmented.words[place][0].start].append(f"[{_name(segmented, referent)}{particle}]")
    return "".join("".join(dict.fromkeys(added.get(n, ()))) + letter for n, letter in enumerate(segmented.text))
