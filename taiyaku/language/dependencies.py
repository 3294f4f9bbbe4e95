"""A guess at which base phrase each one depends on, for text that has no parse."""

from collections.abc import Sequence

from taiyaku.language.documents import Morpheme

Words = Sequence[Morpheme]


def last_word(words: Words) -> Morpheme:
    return next((word for word in reversed(words) if word.pos != "特殊"), words[-1])


def _is_predicate(words: Words) -> bool:
    return any(word.form not in ("*", "語幹") for word in words)


def is_topic(words: Words) -> bool:
    return last_word(words).text == "は"


def modifies_noun(words: Words) -> bool:
    last = last_word(words)
    adnominal = (
        last.form in ("基本形", "タ形", "デアル列基本形", "ダ列タ形")
        or "連体" in last.form + last.pos + last.subpos
    )
    return (
        adnominal
        or last.text in ("の", "や")
        or (last.pos == "名詞" and last.subpos not in ("時相名詞", "副詞的名詞"))
    )


def guess_parents(phrases: Sequence[Words], ends_phrase: Sequence[bool]) -> list[int | None]:
    """A sentence's base phrase depends on the nearest later one that it can modify, and a topic on
    the last.
    """
    parents: list[int | None] = [None]
    noun = predicate = last = len(phrases) - 1
    for index in range(last - 1, -1, -1):
        words = phrases[index]
        following = index + 1
        if ends_phrase[following]:
            noun = following if any(word.pos == "名詞" for word in phrases[following]) else noun
            predicate = following if _is_predicate(phrases[following]) else predicate
        if not ends_phrase[index]:
            parents.append(following)
        else:
            parents.append(last if is_topic(words) else noun if modifies_noun(words) else predicate)
    return parents[::-1]
