"""Segmented raw text as a KNP document."""

from bisect import bisect_left
from itertools import groupby
from pathlib import Path

from taiyaku.corpora.knp.text import KnpDocument, KnpLine, KnpSentence
from taiyaku.language.segmentation import SegmentedText


def as_knp(segmented: SegmentedText, name: str) -> KnpDocument:
    phrases = segmented.document.phrases
    sentences = []
    start = 0
    for number, members in groupby(range(len(phrases)), lambda index: phrases[index].sentence):
        ends = [index for index in members if phrases[index].ends_phrase]
        sentence_id = f"{name}-{number + 1}"
        lines = [KnpLine("#", f"# S-ID:{sentence_id}")]
        first = start
        for end in ends:
            parent = phrases[end].parent
            lines.append(KnpLine("*", f"* {bisect_left(ends, parent) if parent else -1}D"))
            for index in range(start, end + 1):
                parent = phrases[index].parent
                lines.append(KnpLine("+", f"+ {parent - first if parent else -1}D"))
                words = segmented.words[index]
                lines += [KnpLine("m", word.to_knp(segmented.text)) for word in words]
            start = end + 1
        sentences.append(KnpSentence(sentence_id, 0, lines))
    return KnpDocument(name, Path(), sentences)
