"""Lines of a dialogue that begin with their speaker's name."""

import re
from collections.abc import Sequence

from taiyaku.language.meanings import meaning_of
from taiyaku.language.parts_of_speech import tag_text

LABEL = re.compile(
    r"\s*([^\s\d:：。、「」！？!?#*>-][^:：。、「」！？!?\n]{0,15}?)\s*[:：](?!//|(?<=\d.)\d)\s*(?=\S)"
)


def _is_person(name: str) -> bool:
    tags = tag_text(name)
    if re.fullmatch("[A-ZＡ-Ｚ]", name) or any(
        tag.subpos == "固有名詞" and tag.reading != tag.text for tag in tags
    ):
        return True
    last = next((tag.text for tag in reversed(tags) if not tag.text.isascii()), "")
    return (
        last in ("さん", "様", "氏", "君", "ちゃん", "私", "僕", "者")
        or meaning_of(last).category == "人"
    )


def speaker_labels(lines: Sequence[str]) -> list[re.Match[str] | None]:
    """Each line's label. 注意: and 件名: are no speakers, so labels count only if they take turns
    or name people.
    """
    labels = [LABEL.match(line) for line in lines]
    names = [label[1] for label in labels if label]
    distinct = set(names)
    take_turns = 1 < len(distinct) <= len(names) - 2 and 2 * len(names) > len(lines)
    people = distinct if take_turns else set(filter(_is_person, distinct))
    people = distinct if len(people) > 1 and 2 * len(people) >= len(distinct) else people
    return [label if label and label[1] in people else None for label in labels]
