"""Words as the paraphrase paper has them: MeCab with IPADIC for Japanese, Moses for English."""

from functools import cache
from typing import Any

from taiyaku.language.characters import compose_kana, split_words, without_controls


@cache
def _mecab() -> Any:
    import fugashi
    import ipadic

    return fugashi.GenericTagger(f"{ipadic.MECAB_ARGS} -Owakati")


@cache
def _moses() -> Any:
    from mosestokenizer import MosesTokenizer

    return MosesTokenizer("en")


def japanese_words(text: str) -> list[str]:
    return split_words(_mecab().parse(compose_kana(without_controls(text))))


def english_words(text: str) -> list[str]:
    return [word for word in _moses().tokenize(without_controls(text)) if word]
