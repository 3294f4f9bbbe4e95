"""Segmented raw text as a KNP document."""

from pathlib import Path

from taiyaku.corpora.knp.text import KnpDocument, KnpLine, KnpSentence
from taiyaku.language.segmentation import SegmentedText


def as_knp(segmented: SegmentedText, name: str) -> KnpDocument:
    phrases, sentences = segmented.document.phrases, dict[int, list[int]]()
    for index, phrase in enumerate(phrases):
        sentences.setdefault(phrase.sentence, []).append(index)
    written = []
    for number, members in sentences.items():
        lines = [KnpLine("#", f"# S-ID:{name}-{number + 1}")]
        ends = [index for index in members if phrases[index].ends_phrase]
        for index in members:
            if index == members[0] or phrases[index - 1].ends_phrase:
                parent = phrases[next(end for end in ends if end >= index)].parent
                lines.append(KnpLine("*", f"* {-1 if parent is None else sum(end < parent for end in ends)}D"))
            parent = phrases[index].parent
            lines.append(KnpLine("+", f"+ {-1 if parent is None else parent - members[0]}D"))
            lines += [KnpLine("m", word.to_knp(segmented.text)) for word in segmented.words[index]]
        written.append(KnpSentence(f"{name}-{number + 1}", 0, tuple(lines)))
    return KnpDocument(name, Path(), tuple(written))
