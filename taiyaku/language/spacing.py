"""Telling whether a text has been split into words already."""

import re
from collections.abc import Sequence

from taiyaku.language.characters import JAPANESE, split_words
from taiyaku.language.parts_of_speech import tag_words
from taiyaku.language.scripts import KANJI, UNSPACED, Language

# Tokenised Japanese has a space about every third character; raw text has almost none.
_LEAST_SPACE_SHARE = 0.15
_LONE_PARTICLE = re.compile("(?:^| )[はがをにのでともてた。、](?= |$)")
_MOST_JOINED_SHARE = 0.2
_JOINED_STOP = re.compile(r"[^\W\d]{2}[.!?।]\s*$|\w[。，！？]")
# Mean lengths that real words do not reach.
_LONGEST_MEAN = {"chinese": (KANJI, 4), "unspaced": (UNSPACED, 10)}


def _most_have(pattern: re.Pattern[str], texts: Sequence[str]) -> bool:
    return 2 * len(list(filter(pattern.search, texts))) > len(texts)


def has_many_spaces(texts: Sequence[str]) -> bool:
    text = "".join(filter(JAPANESE.search, texts))
    return text.count(" ") > _LEAST_SPACE_SHARE * len(text)


def _japanese_is_split(texts: Sequence[str]) -> bool:
    """Subtitles have spaces for pauses, but their particles stay joined to the word before."""
    if _most_have(_LONE_PARTICLE, texts) and has_many_spaces(texts):
        return True
    words = [tags for text in texts for tags in tag_words(split_words(text[:1000]))]
    joined = sum(
        any(tag.pos in ("助詞", "助動詞") or tag.text in "。、" for tag in tags[1:])
        for tags in words
    )
    return joined <= _MOST_JOINED_SHARE * len(words)


def is_split(texts: Sequence[str], language: Language) -> bool:
    """Whether what stands between the spaces of these sentences is words."""
    if language == "japanese":
        return _japanese_is_split(list(filter(JAPANESE.search, texts)))
    if language in _LONGEST_MEAN:
        script, longest = _LONGEST_MEAN[language]
        lengths = [len(word) for text in texts for word in split_words(text) if script.search(word)]
        if sum(lengths) > longest * len(lengths):
            return False
    return not _most_have(_JOINED_STOP, texts)
