"""A guess at which base phrase each one depends on, for text that has no parse."""

from collections.abc import Sequence

from taiyaku.language.documents import Morpheme

Words = Sequence[Morpheme]


def last_word(words: Words) -> Morpheme:
    return next((word for word in reversed(words) if word.pos != "特殊"), words[-1])


def is_topic(words: Words) -> bool:
    return last_word(words).text == "は"


def modifies_noun(words: Words) -> bool:
    last = last_word(words)
    return (
        last.form in ("基本形", "タ形", "デアル列基本形", "ダ列タ形")
        or "連体" in last.form + last.pos + last.subpos
        or last.text in ("の", "や")
        or (last.pos == "名詞" and last.subpos not in ("時相名詞", "副詞的名詞"))
    )


def guess_parents(phrases: Sequence[Words], ends_phrase: Sequence[bool]) -> list[int]:
    """The parent of each of a sentence's base phrases but the last.

    It is the nearest later one that it can modify, and for a topic the last.
    """
    parents = []
    noun = predicate = last = len(phrases) - 1
    for index in range(last, 0, -1):
        if ends_phrase[index] and any(word.pos == "名詞" for word in phrases[index]):
            noun = index
        if ends_phrase[index] and any(word.form not in ("*", "語幹") for word in phrases[index]):
            predicate = index
        child = phrases[index - 1]
        if not ends_phrase[index - 1]:
            parents.append(index)
        elif is_topic(child):
            parents.append(last)
        else:
            parents.append(noun if modifies_noun(child) else predicate)
    return parents[::-1]
