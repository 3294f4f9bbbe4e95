"""What kind of word something is.

`word_class` reads IPADIC's tags, and roles and kinds are made of its classes.
"""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from taiyaku.language.parts_of_speech import Tag, tag_words

WordClass = IntEnum(
    "WordClass",
    "EDGE WO NI GA NO TO DE PARTICLE TE TA NA COPULA AUXILIARY PASSIVE CAUSATIVE SURU "
    "NOUN SUFFIX PREFIX NUMBER VERB MODIFIER",
    start=0,
)
"""The finest classes. Up to `AUXILIARY` they are grammar: a mark, particles, then auxiliaries."""

_PARTICLES = {"を": "WO", "に": "NI", "の": "NO", "と": "TO", "で": "DE"} | dict.fromkeys(
    "がはも", "GA"
)
_AUXILIARIES = {"た": "TA", "だ": "COPULA", "です": "COPULA"}
_VERBS = {
    "する": "SURU",
    "れる": "PASSIVE",
    "られる": "PASSIVE",
    "せる": "CAUSATIVE",
    "させる": "CAUSATIVE",
}
_NOUNS = {"接尾": "SUFFIX", "数": "NUMBER", "非自立": "PARTICLE"}
_OTHERS = {"記号": "EDGE", "接頭詞": "PREFIX"}


class Role(IntEnum):
    """What a word does in a phrase. From `PREFIX` on, it is a content word."""

    FUNCTION = 0
    NEGATION = 1
    PREFIX = 2
    NOUN = 3
    ADVERB = 4
    ADNOMINAL = 5
    ADJECTIVE = 6
    VERB = 7


KINDS = NOUN, VERB, FUNCTION, HELPER, MARK = "noun", "verb", "function", "helper", "mark"
"""A helper is an article or a Japanese verb's ending. All English content words are nouns."""

_FUNCTION_WORDS = """about after am and are as at be been before being between but by can could did
do does during for from had has have he her him his i if in into is it its may me must my of on onto
or our shall she should so than that their them then there these they this those to under until us
via was we were what when where which while who will with would you your 's ’s"""
_ENGLISH_KINDS = dict.fromkeys(_FUNCTION_WORDS.split(), FUNCTION)
_ENGLISH_KINDS |= dict.fromkeys(("a", "an", "the"), HELPER)
_ASPECT_VERBS = "いる おる ある しまう おく てる でる ちゃう くださる 下さる れる られる".split()  # noqa: SIM905
_ROLES = {
    "名詞": Role.NOUN,
    "動詞": Role.VERB,
    "形容詞": Role.ADJECTIVE,
    "連体詞": Role.ADNOMINAL,
    "接頭詞": Role.PREFIX,
}


def word_class(tag: Tag) -> WordClass:
    if tag.pos == "助詞":
        is_te = tag.subpos == "接続助詞" and tag.text in ("て", "で")
        name = "TE" if is_te else _PARTICLES.get(tag.text, "PARTICLE")
    elif tag.pos == "助動詞":
        name = "NA" if tag.text == "な" else _AUXILIARIES.get(tag.lemma, "AUXILIARY")
    elif tag.pos == "動詞":
        name = _VERBS.get(tag.lemma, "VERB")
    elif tag.pos == "名詞":
        name = _NOUNS.get(tag.subpos, "NOUN")
    else:
        name = _OTHERS.get(tag.pos, "MODIFIER")
    return WordClass[name]


def is_bound(tag: Tag) -> bool:
    """Whether it leans on the word before it, as a suffix or the いる of している does."""
    return tag.subpos in ("接尾", "非自立")


def is_ending(tag: Tag) -> bool:
    """Whether it goes on a predicate: an auxiliary, する, or a verb that is bound."""
    if tag.pos == "動詞":
        return tag.lemma == "する" or is_bound(tag)
    return tag.pos == "助動詞"


def role_of(tag: Tag) -> Role:
    if tag.pos == "助動詞" and tag.lemma in ("ない", "ぬ", "ん", "まい"):
        return Role.NEGATION
    is_aspect = tag.pos == "動詞" and is_bound(tag) and tag.lemma in _ASPECT_VERBS
    if word_class(tag) <= WordClass.AUXILIARY or is_aspect or tag.pos == "フィラー":
        return Role.FUNCTION
    return _ROLES.get(tag.pos, Role.ADVERB)


def _japanese_kind(tag: Tag) -> str:
    if is_ending(tag):
        return HELPER
    finest = word_class(tag)
    if WordClass.WO <= finest <= WordClass.TE:
        return FUNCTION
    return NOUN if tag.pos in ("記号", "名詞", "接頭詞") else VERB


def word_kinds(words: Sequence[str], japanese: bool) -> np.ndarray:
    """`[W]`, each one of `KINDS`."""
    if japanese:
        kinds = [_japanese_kind(tags[0]) if tags else MARK for tags in tag_words(words)]
    else:
        kinds = [_ENGLISH_KINDS.get(word.lower(), NOUN) for word in words]
    return np.where([any(map(str.isalnum, word)) for word in words], kinds, MARK)


def is_content(kinds: np.ndarray) -> np.ndarray:
    return (kinds == NOUN) | (kinds == VERB)
