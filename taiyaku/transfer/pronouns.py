"""English pronouns by the rule of the paper's appendix A, from spaCy's tags."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from taiyaku.language.offsets import Offsets
from taiyaku.transfer.tagger import load_tagger

# Tagging is nearly all the time of preparing a corpus, so only sentences with a word that could be
# a pronoun are tagged. A determiner becomes PRON by its role in the parse, which only those
# sentences need.
_PERSONAL = re.compile(
    r"\b(i|me|mine|we|us|ours"  # The first person
    r"|you|yours|u|ya|thou|thee|thy|ye"  # The second
    r"|he|him|his|she|her|hers|it|its|they|them|theirs|em|one|\w+sel(f|ves)"  # The third
    r"|im|ive|hes|shes|(you|they)(re|ve|ll|d))\b"  # Contractions that lack their apostrophe
    r"|\blet['’]?s\b|['’]t",  # The us of let's, and the it of 'tis
    re.IGNORECASE,
)
_DETERMINER = re.compile(
    r"\b(this|thats?|these|those|all|some|any|each|both|n?either|another|half)\b", re.IGNORECASE
)


def is_pronoun(token: Any) -> bool:
    return token.tag_ == "PRP" or (token.pos_ == "PRON" and token.tag_ == "DT")


def may_hold_pronoun(sentence: str) -> bool:
    return bool(_PERSONAL.search(sentence) or _DETERMINER.search(sentence))


def parse(sentences: Sequence[str], disable: Iterable[str] = ()) -> list[Any]:
    """spaCy is loaded only if there is a sentence."""
    return list(load_tagger().pipe(sentences, disable=disable, batch_size=64)) if sentences else []


def tag_sentences(sentences: Sequence[str], every: bool = False) -> list[Any]:
    """Each sentence's tokens. Unless `every` one is tagged, one without a pronoun may have none."""
    to_parse = []
    to_tag = []
    for sentence in sentences:
        if _DETERMINER.search(sentence):
            to_parse.append(sentence)
        elif sentence and (every or _PERSONAL.search(sentence)):
            to_tag.append(sentence)
    tagged = parse(to_parse) + parse(to_tag, disable=["parser", "attribute_ruler"])
    tokens = dict(zip(to_parse + to_tag, tagged, strict=True))
    return [tokens.get(sentence, ()) for sentence in sentences]


def pronoun_spans(tokens: Any) -> list[Offsets]:
    """The characters that each pronoun covers."""
    return [(token.idx, token.idx + len(token)) for token in filter(is_pronoun, tokens)]
