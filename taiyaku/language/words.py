"""Words as the paraphrase paper has them: MeCab with IPADIC for Japanese, Moses for English."""

import re
from collections.abc import Callable
from functools import cache
from importlib import import_module

from taiyaku.language.characters import (
    MAX_SENTENCE_CHARACTERS,
    compose_kana,
    split_words,
    without_controls,
)

# MeCab fails on a whole book.
_PIECE = re.compile(".{1,2000}[。 ]|.{1,2000}")


@cache
def mecab(dictionary: str, options: str = "") -> Callable[[str], str]:
    """MeCab with the `dictionary` in the package of that name."""
    from fugashi import GenericTagger

    return GenericTagger(f"{import_module(dictionary).MECAB_ARGS} {options}").parse


@cache
def _moses() -> Callable[[str], list[str]]:
    try:
        from mosestokenizer import MosesTokenizer
    except ImportError:
        from taiyaku.language.moses import moses_words

        return moses_words
    return MosesTokenizer("en").tokenize


def japanese_words(text: str) -> list[str]:
    text = compose_kana(without_controls(text))
    pieces = _PIECE.findall(text) if len(text) > MAX_SENTENCE_CHARACTERS else [text]
    return split_words(" ".join(map(mecab("ipadic", "-Owakati"), pieces)))


def english_words(text: str) -> list[str]:
    return [word for word in _moses()(without_controls(text)) if word]
