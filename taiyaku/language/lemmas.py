"""Words under their inflections and spellings: 建てた is 建てる, and こども is 子供."""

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


_VERB_ENDINGS = tuple("うくぐすつぬぶむる")
# A part of Sudachi's name for each conjugation, and how its dictionary form ends.
_CONJUGATIONS: list[tuple[str, str | tuple[str, ...], Conjugation]] = [
    ("五段", _VERB_ENDINGS, Conjugation.GODAN),
    ("一段", _VERB_ENDINGS, Conjugation.ICHIDAN),
    ("サ行変格", "する", Conjugation.SURU),
    ("サ行変格", "ずる", Conjugation.ZURU),
    ("カ行変格", _VERB_ENDINGS, Conjugation.KURU),
    ("形容詞", "い", Conjugation.I_ADJECTIVE),
    ("助動詞-ナイ", "い", Conjugation.I_ADJECTIVE),
    ("助動詞-タイ", "い", Conjugation.I_ADJECTIVE),
    ("助動詞-レル", _VERB_ENDINGS, Conjugation.ICHIDAN),
]
VOICES = {"れる", "られる", "せる", "させる"}
"""The helpers that make a verb passive or causative."""
# Sudachi refuses long input, and no phrase is this long.
_MOST_CHARACTERS = 1000
_per_thread = threading.local()


def lemma_of(tag: Tag) -> str:
    """IPADIC's, but that it takes the 接し of 接する for a form of the older 接す."""
    if tag.pos == "動詞" and tag.lemma.endswith("す"):
        newer = tag.lemma + "る"
        if _morphemes(tag.lemma)[-1].normalized_form() == newer:
            return newer
    return tag.lemma


def dictionary_forms(text: str) -> Iterator[str]:
    """What `text` may be a form of, the longest first: 建設する and 建設 for 建設できなかった."""
    # On its own, a cut stem such as 使っ is often taken for another word. Before た it is not.
    for tags in map(tag_text, (text, f"{text}た")):
        while tags:
            last = tags.pop()
            before = "".join(tag.text for tag in tags)
            role = role_of(last)
            if role >= Role.ADJECTIVE:
                yield before + lemma_of(last)
                if tags and last.lemma in ("できる", "出来る"):
                    yield before + "する"
            elif role >= Role.PREFIX:
                yield before + last.text + "な"
                yield before + last.text
                if last.subpos != "接尾":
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
    """Sudachi's normal form, if it is only another spelling.

    Sudachi also takes 話せる to 話す, and ゲームズ to ゲーム.
    """
    text = morpheme.surface()
    normal = morpheme.normalized_form()
    if text in (normal, normal + "ズ", normal + "ス", "する") or pos[0] in ("助詞", "助動詞"):
        return text
    if pos[4] == "*":
        return normal
    if text != morpheme.dictionary_form():
        return text
    return normal if pos[0] != "動詞" or _reading(normal) == morpheme.reading_form() else text


def _conjugation(text: str, pos: tuple[str, ...]) -> Conjugation:
    kind, form = pos[4:]
    if text.endswith("な") and kind == "助動詞-ダ":
        return Conjugation.NA_ADJECTIVE
    if form.startswith(("終止形-一般", "連体形-一般")) and not kind.startswith("文語"):
        for name, endings, conjugation in _CONJUGATIONS:
            if name in kind and text.endswith(endings):
                return conjugation
    return Conjugation.NONE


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
    """The same for a verb and its potential, passive and causative: 話す, 話せる and 話させる."""
    forms = [morpheme.normalized_form() for morpheme in _morphemes(phrase)]
    while forms and forms[-1] in VOICES:
        forms.pop()
    return "".join(forms)


def english_lemma(word: str) -> tuple[str, bool]:
    """A lower-case word's lemma, and whether it is ordinary: not a name, a number or romaji."""
    import simplemma

    if not word.strip() or not simplemma.is_known(word, "en"):
        return word, False
    lemma = simplemma.lemmatize(word, "en")
    return (lemma, True) if lemma.islower() else (word, False)
