"""English pronouns by the rule of the paper's appendix A, from spaCy's tags."""

import re
from collections.abc import Sequence
from typing import Any

from taiyaku.transfer.tagger import load_tagger

# Tagging is nearly all the time of preparing a corpus, so only sentences with a word that could be
# a pronoun are tagged. A determiner becomes PRON by its role in the parse, which only those
# sentences need.
_PERSONAL = re.compile(
    r"\b(i|me|mine|we|us|ours|you|yours|u|ya|thou|thee|thy|ye|he|him|his|she|her|hers|it|its|they|them|theirs|em|"
    r"one|\w+sel(f|ves)|im|ive|you(re|ve|ll|d)|hes|shes|they(re|ve|ll|d))\b|\blet['’]?s\b|['’]t",
    re.IGNORECASE,
)
_DETERMINER = re.compile(
    r"\b(this|thats?|these|those|all|some|any|each|both|either|neither|another|half)\b",
    re.IGNORECASE,
)


def is_pronoun(token: Any) -> bool:
    return token.tag_ == "PRP" or (token.pos_ == "PRON" and token.tag_ == "DT")


def may_hold_pronoun(sentence: str) -> bool:
    return bool(_PERSONAL.search(sentence) or _DETERMINER.search(sentence))


def parse(sentences: Sequence[str]) -> list[Any]:
    return list(load_tagger().pipe(sentences, batch_size=64))


def tag_sentences(sentences: Sequence[str], every: bool = False) -> list[Any]:
    """Each sentence's tokens.

    Unless `every` one is tagged, a sentence that can hold no pronoun has none.
    """
    tagged: list[Any] = [()] * len(sentences)
    to_parse = {index for index, sentence in enumerate(sentences) if _DETERMINER.search(sentence)}
    to_tag = {
        index
        for index, sentence in enumerate(sentences)
        if (sentence if every else _PERSONAL.search(sentence))
    }
    for indices, unused in (
        (sorted(to_parse), []),
        (sorted(to_tag - to_parse), ["parser", "attribute_ruler"]),
    ):
        if indices:
            parsed = load_tagger().pipe(
                (sentences[index] for index in indices), disable=unused, batch_size=64
            )
            for index, tokens in zip(indices, parsed, strict=True):
                tagged[index] = tokens
    return tagged


def pronoun_spans(tokens: Any) -> list[tuple[int, int]]:
    """The characters that each pronoun covers."""
    return [(token.idx, token.idx + len(token)) for token in tokens if is_pronoun(token)]
