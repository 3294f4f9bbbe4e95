"""Lines of a dialogue that begin with their speaker's name."""

import re
from collections.abc import Sequence

from taiyaku.language.meanings import meaning_of
from taiyaku.language.parts_of_speech import tag_text

_MARKS = ":：。、「」！？!?"
_NAME = rf"[^\s\d{_MARKS}#*>-][^{_MARKS}\n]{{0,15}}?"
# The colon of an address or of a time ends no name.
LABEL = re.compile(rf"\s*({_NAME})\s*[:：](?!//|(?<=\d.)\d)\s*(?=\S)")
_PERSONS = "さん", "様", "氏", "君", "ちゃん", "私", "僕", "者"


def _is_person(name: str) -> bool:
    tags = tag_text(name)
    is_known_name = any(tag.subpos == "固有名詞" and tag.reading != tag.text for tag in tags)
    if is_known_name or re.fullmatch("[A-ZＡ-Ｚ]", name):
        return True
    last = next((tag.text for tag in reversed(tags) if not tag.text.isascii()), "")
    return last in _PERSONS or meaning_of(last).category == "人"


def speaker_labels(lines: Sequence[str]) -> dict[int, re.Match[str]]:
    """The label of each line that has one, by the line's index.

    注意: and 件名: are no speakers, so labels count only if they take turns or name people.
    """
    labels = {n: label for n, label in enumerate(map(LABEL.match, lines)) if label}
    names = {label[1] for label in labels.values()}
    if 1 < len(names) <= len(labels) - 2 and 2 * len(labels) > len(lines):
        return labels
    people = set(filter(_is_person, names))
    if len(people) > 1 and 2 * len(people) >= len(names):
        return labels
    return {n: label for n, label in labels.items() if label[1] in people}
