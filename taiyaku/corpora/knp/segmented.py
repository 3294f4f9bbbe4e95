"""Segmented raw text as a KNP document."""

from bisect import bisect_left
from itertools import groupby
from pathlib import Path

from taiyaku.corpora.knp.text import KnpDocument, KnpLine, KnpSentence
from taiyaku.language.segmentation import SegmentedText


def _sentence(segmented: SegmentedText, members: list[int], name: str) -> KnpSentence:
    phrases = segmented.document.phrases
    ends = [index for index in members if phrases[index].ends_phrase]
    lines, start = [KnpLine("#", f"# S-ID:{name}")], members[0]
    for end in ends:
        parent = phrases[end].parent
        lines.append(KnpLine("*", f"* {-1 if parent is None else bisect_left(ends, parent)}D"))
        for index in range(start, end + 1):
            parent = phrases[index].parent
            lines.append(KnpLine("+", f"+ {-1 if parent is None else parent - members[0]}D"))
            lines += [KnpLine("m", word.to_knp(segmented.text)) for word in segmented.words[index]]
        start = end + 1
    return KnpSentence(name, 0, tuple(lines))


def as_knp(segmented: SegmentedText, name: str) -> KnpDocument:
    phrases = segmented.document.phrases
    groups = groupby(range(len(phrases)), lambda index: phrases[index].sentence)
    sentences = (
        _sentence(segmented, list(members), f"{name}-{number + 1}") for number, members in groups
    )
    return KnpDocument(name, Path(), tuple(sentences))
