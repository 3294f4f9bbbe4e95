"""What parts of speech tell about a phrase: where it may begin and end, what it can replace, and its relatives."""

import unicodedata
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache

from taiyaku.language.parts_of_speech import Tag, tag_text, tag_words


class Ending(IntEnum):
    """How a phrase joins what follows it. One with another ending can seldom take its place."""

    FRAGMENT = 0
    NOUN = 1
    ADNOMINAL = 2
    ADVERB = 3
    TE = 4
    PAST = 5
    PLAIN = 6
    CONTINUATIVE = 7
    OTHER = 8


MAY_BEGIN = 16
"""A word's code is the `Ending` that it gives a phrase, plus this if a phrase may begin with it."""
_LIGHT = {"する", "こと", "の", "さ", "的"}
# Hiragana becomes katakana, and the spellings of one sound in loanwords become one.
_ONE_SPELLING = {code: code + 0x60 for code in range(0x3041, 0x3097)} | str.maketrans(
    "ァィゥェォヂヅヴヰヱ", "アイウエオジズブイエ", "ー・"
)


def _ending(tag: Tag) -> Ending:
    if tag.pos == "名詞":
        return Ending.FRAGMENT if tag.subpos == "非自立" and tag.lemma in ("こと", "の", "ん") else Ending.NOUN
    if tag.pos == "助詞":
        if tag.subpos == "接続助詞" and tag.text in ("て", "で"):
            return Ending.TE
        return Ending.ADVERB if tag.subpos == "副詞化" else Ending.FRAGMENT
    if tag.pos == "接頭詞":
        return Ending.FRAGMENT
    if tag.pos == "連体詞" or tag.form == "体言接続" or (tag.pos, tag.form) == ("形容詞", "基本形"):
        return Ending.ADNOMINAL
    if tag.pos in ("副詞", "接続詞") or (tag.pos, tag.form) == ("形容詞", "連用テ接続"):
        return Ending.ADVERB
    if tag.pos == "助動詞" and tag.form == "基本形" and tag.text in ("た", "だ"):
        return Ending.PAST
    return {"基本形": Ending.PLAIN, "連用形": Ending.CONTINUATIVE}.get(tag.form, Ending.OTHER)


def _is_dependent(tag: Tag) -> bool:
    return tag.pos in ("助詞", "助動詞") or tag.subpos in ("接尾", "非自立")


@lru_cache(maxsize=200_000)
def _code(first: Tag, last: Tag) -> int:
    return _ending(last) + MAY_BEGIN * (not _is_dependent(first))


def word_codes(words: Sequence[str]) -> list[int]:
    return [_code(tags[0], tags[-1]) if tags else Ending.FRAGMENT for tags in tag_words(words)]


def _is_content(tag: Tag) -> bool:
    return tag.lemma not in _LIGHT and tag.pos != "記号" and not (_is_dependent(tag) and tag.pos != "名詞")


def phrase_keys(phrase: str) -> tuple[str, str, str]:
    """Its content words as lemmas and as written, and its sound.

    Phrases that share one of the first two differ only in particles or inflection. Those that share the third
    are spellings of one phrase.
    """
    tags = tag_text(phrase)
    content = list(filter(_is_content, tags)) or tags
    sound = unicodedata.normalize("NFKC", "".join(tag.reading for tag in tags)).casefold().translate(_ONE_SPELLING)
    return "".join(tag.lemma for tag in content), "".join(tag.text for tag in content), sound


def is_noun(phrase: str) -> bool:
    return all(tag.pos == "名詞" for tag in tag_text(phrase)[-1:])
