"""Words under their inflections and spellings: 建てた is 建てる, こども is 子供, and "built" is
"build".
"""

import threading
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

from taiyaku.language.inflection import Conjugation
from taiyaku.language.parts_of_speech import Tag, tag_text
from taiyaku.language.word_kinds import Role, role_of


class Lexeme(NamedTuple):
    """What Sudachi knows of a phrase in its dictionary form.

    Attributes:
        normalised: The spelling that all of its spellings share.
        reading: In katakana.
        numbers: The values of its number words, such as "25" for 二十五年.
    """

    normalised: str
    reading: str
    conjugation: Conjugation
    numbers: str
    has_name: bool


_CONJUGATIONS = {
    "五段": Conjugation.GODAN,
    "一段": Conjugation.ICHIDAN,
    "サ行変格": Conjugation.SURU,
    "カ行変格": Conjugation.KURU,
    "形容詞": Conjugation.I_ADJECTIVE,
    "助動詞-ナイ": Conjugation.I_ADJECTIVE,
    "助動詞-タイ": Conjugation.I_ADJECTIVE,
    "助動詞-レル": Conjugation.ICHIDAN,
}
# Sudachi refuses long input, and no phrase is this long.
_MOST_CHARACTERS = 1000
_per_thread = threading.local()


def lemma_of(tag: Tag) -> str:
    """IPADIC's, but that it takes the 接し of 接する for a form of the older 接す."""
    if (
        tag.pos == "動詞"
        and tag.lemma.endswith("す")
        and _morphemes(tag.lemma)[-1].normalized_form() == f"{tag.lemma}る"
    ):
        return f"{tag.lemma}る"
    return tag.lemma


def dictionary_forms(text: str) -> Iterator[str]:
    """What `text` may be an inflection of, the longest first: 建設する and then 建設 for
    建設できなかった.
    """
    # On its own, a cut stem such as 使っ is often taken for another word. Before た it is not.
    for tags in map(tag_text, (text, f"{text}た")):
        for end in reversed(range(len(tags))):
            last = tags[end]
            before = "".join(tag.text for tag in tags[:end])
            role = role_of(last)
            if role < Role.PREFIX:
                continue
            if role >= Role.ADJECTIVE:
                yield before + lemma_of(last)
                if end and last.lemma in ("できる", "出来る"):
                    yield before + "する"
            else:
                yield from (f"{before}{last.text}な", before + last.text)
            if role < Role.ADJECTIVE and last.subpos != "接尾":
                break
            if role is Role.VERB and last.subpos == "自立" and last.lemma not in ("なる", "ある"):
                break
    # IPADIC has some inflections, such as 泳がせる, as words of their own.
    for first in _morphemes(text)[:1]:
        if first.part_of_speech()[0] in ("動詞", "形容詞"):
            yield first.dictionary_form()


@cache
def _sudachi_dictionary() -> Any:
    from sudachipy import Dictionary

    return Dictionary(dict="core")


def _morphemes(text: str) -> list[Any]:
    if not hasattr(_per_thread, "sudachi"):
        _per_thread.sudachi = _sudachi_dictionary().tokenizer()
    return list(_per_thread.sudachi.tokenize(text[:_MOST_CHARACTERS]))


@lru_cache(maxsize=50_000)
def _reading(text: str) -> str:
    return "".join(morpheme.reading_form() for morpheme in _morphemes(text))


def _normalised(morpheme: Any, pos: tuple[str, ...]) -> str:
    """Sudachi's normal form, if it is only another spelling: it also takes 話せる to 話す, and
    ゲームズ to ゲーム.
    """
    text = morpheme.surface()
    normal = morpheme.normalized_form()
    if (
        text in (normal, f"{normal}ズ", f"{normal}ス")
        or pos[0] in ("助詞", "助動詞")
        or text == "する"
    ):
        return text
    if pos[4] == "*":
        return normal
    if text != morpheme.dictionary_form():
        return text
    return normal if pos[0] != "動詞" or _reading(normal) == morpheme.reading_form() else text


def _conjugation(text: str, pos: tuple[str, ...]) -> Conjugation:
    if text.endswith("な") and pos[4] == "助動詞-ダ":
        return Conjugation.NA_ADJECTIVE
    if not pos[5].startswith(("終止形-一般", "連体形-一般")) or pos[4].startswith("文語"):
        return Conjugation.NONE
    found = next((kind for name, kind in _CONJUGATIONS.items() if name in pos[4]), Conjugation.NONE)
    if found is Conjugation.SURU and not text.endswith("する"):
        return Conjugation.ZURU if text.endswith("ずる") else Conjugation.NONE
    return (
        found
        if text[-1] in "いうくぐすつぬぶむる"
        and (text[-1] == "い") == (found is Conjugation.I_ADJECTIVE)
        else Conjugation.NONE
    )


@lru_cache(maxsize=20_000)
def lexeme_of(phrase: str) -> Lexeme:
    words = [(morpheme, morpheme.part_of_speech()) for morpheme in _morphemes(phrase)]
    if not words or len(phrase) > _MOST_CHARACTERS:
        return Lexeme(phrase, phrase, Conjugation.NONE, "", False)
    return Lexeme(
        "".join([_normalised(*word) for word in words]),
        "".join([morpheme.reading_form() or morpheme.surface() for morpheme, _ in words]),
        _conjugation(phrase, words[-1][1]),
        " ".join([morpheme.normalized_form() for morpheme, pos in words if pos[1] == "数詞"]),
        any(pos[1] == "固有名詞" for _, pos in words),
    )


def plain_verb(phrase: str) -> str:
    """The same for a verb and for its potential, passive and causative forms, such as 話す, 話せる
    and 話させる.
    """
    forms = [morpheme.normalized_form() for morpheme in _morphemes(phrase)]
    while forms and forms[-1] in ("せる", "させる", "れる", "られる"):
        forms.pop()
    return "".join(forms)


def english_lemma(word: str) -> tuple[str, bool]:
    """The lemma of a word in lower case, and whether it is ordinary English: not a name, a number
    or romaji.
    """
    import simplemma

    if not word.strip() or not simplemma.is_known(word, "en"):
        return word, False
    lemma = simplemma.lemmatize(word, "en")
    return (lemma, True) if lemma.islower() else (word, False)
