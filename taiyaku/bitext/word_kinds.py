"""A coarse kind for each word, which tells content from grammar and punctuation."""

from collections.abc import Sequence

import numpy as np

from taiyaku.language.parts_of_speech import Tag, tag_words

KINDS = NOUN, VERB, FUNCTION, HELPER, MARK = "noun", "verb", "function", "helper", "mark"
"""English is not tagged, so all its content words are nouns. A helper is an article, or a Japanese verb's ending."""

_ARTICLES = {"a", "an", "the"}
_FUNCTION_WORDS = frozenset(
    """about after am and are as at be been before being between but by can could did do does during for from had has
    have he her him his i if in into is it its may me must my of on onto or our shall she should so than that their them
    then there these they this those to under until us via was we were what when where which while who will with would
    you your 's ’s""".split()  # noqa: SIM905
)


def _japanese_kind(tag: Tag) -> str:
    if tag.pos == "助詞" or (tag.pos == "名詞" and tag.subpos == "非自立"):
        return FUNCTION
    if tag.pos == "助動詞" or (tag.pos == "動詞" and (tag.subpos != "自立" or tag.lemma == "する")):
        return HELPER
    return NOUN if tag.pos in ("名詞", "接頭詞", "記号") else VERB


def word_kinds(words: Sequence[str], japanese: bool) -> np.ndarray:
    """`[W]`, each one of `KINDS`."""
    if japanese:
        kinds = [_japanese_kind(tags[0]) if tags else MARK for tags in tag_words(words)]
    else:
        lower = [word.lower() for word in words]
        kinds = [HELPER if word in _ARTICLES else FUNCTION if word in _FUNCTION_WORDS else NOUN for word in lower]
    return np.array([kind if any(map(str.isalnum, word)) else MARK for word, kind in zip(words, kinds, strict=True)])


def is_content(kinds: np.ndarray) -> np.ndarray:
    return (kinds == NOUN) | (kinds == VERB)
