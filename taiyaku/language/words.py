"""Words as the paraphrase paper has them: MeCab with IPADIC for Japanese, Moses for English."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from taiyaku.language.characters import (
    MAX_SENTENCE_CHARACTERS,
    compose_kana,
    split_words,
    without_controls,
)

# MeCab fails on a whole book.
_PIECE = re.compile(".{1,2000}[。 ]|.{1,2000}")


@cache
def _mecab() -> Any:
    import fugashi
    import ipadic

    return fugashi.GenericTagger(f"{ipadic.MECAB_ARGS} -Owakati")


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
    return split_words(" ".join(map(_mecab().parse, pieces)))


def english_words(text: str) -> list[str]:
    return [word for word in _moses()(without_controls(text)) if word]
