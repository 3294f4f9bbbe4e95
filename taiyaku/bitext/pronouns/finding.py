"""Likely zero pronouns: English pronouns that the Japanese lacks, and their predicates."""

import math
from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from taiyaku.bitext.pronouns.cues import cues
from taiyaku.corpora.parallel.links import Link
from taiyaku.corpora.parallel.pairs import SentencePair
from taiyaku.corpora.parallel.tokenized import TokenizedPair
from taiyaku.language.documents import Document
from taiyaku.language.offsets import locate
from taiyaku.language.parts_of_speech import Tag, tag_words
from taiyaku.language.segmentation import SegmentedText
from taiyaku.language.tokenizers import INNER_SPACE
from taiyaku.language.word_kinds import WordClass, is_bound, is_ending, word_class
from taiyaku.shipped.linear import LinearModel
from taiyaku.transfer.pronouns import is_pronoun

_ROLES = {
    "nsubj": "subject",
    "nsubjpass": "subject",
    "dobj": "object",
    "dative": "object",
    "pobj": "oblique",
}


@dataclass(frozen=True)
class ZeroPronoun:
    """The indices count words from 0, as links do.

    `phrase` is the predicate's base phrase in `sentence`.
    """

    line: int
    pronoun: str
    role: str
    verb: str
    predicate: str
    pronoun_index: int
    predicate_index: int
    ja: str
    en: str
    document: str | None
    sentence: Document
    phrase: int
    cues: dict[str, bool]

    @property
    def confidence(self) -> float:
        logit = LinearModel.shipped("bitext/pronouns").logits(self.cues)
        return round(1 / (1 + math.exp(-logit)), 3)


def _continues_a_predicate(tags: list[Tag]) -> bool:
    """Whether a word is する or an inflection."""
    return any(is_ending(t) or word_class(t) is WordClass.TE or t.text == "ば" for t in tags[:1])


def find_zero_pronouns(
    record: SentencePair, pair: TokenizedPair, parsed: Any, links: Collection[Link]
) -> Iterator[ZeroPronoun]:
    """A pronoun has a counterpart if it is linked to a noun or a demonstrative."""
    spans = locate([word.replace(INNER_SPACE, " ") for word in pair.en], parsed.text)
    tags = tag_words(pair.ja)
    parts_of_speech = [word[0].pos if word and not is_bound(word[0]) else "" for word in tags]
    text = SegmentedText.of("".join(pair.ja))
    starts = [words[0].start for words in text.words]

    def place(token: Any) -> int:
        return next((j for j, (_, end) in enumerate(spans) if end > token.idx), -1)

    def linked(token: Any, *kinds: str) -> list[int]:
        return sorted(i for i, j in links if j == place(token) and parts_of_speech[i] in kinds)

    for token in filter(is_pronoun, parsed):
        role = _ROLES.get(token.dep_)
        verb = token.head.head if role == "oblique" else token.head
        if not role or verb.pos_ not in ("VERB", "AUX") or linked(token, "名詞", "連体詞"):
            continue
        # Japanese has the complement of "be" as its predicate.
        complements = [child for child in verb.children if child.dep_ in ("acomp", "attr")]
        heads = [*complements, verb] if verb.pos_ == "AUX" else [verb]
        predicates = [i for head in heads for i in linked(head, "動詞", "形容詞", "名詞")]
        if not (predicates and starts):
            continue
        index = predicates[0]
        endings = list(takewhile(_continues_a_predicate, tags[index + 1 :]))
        predicate = "".join(pair.ja[index : index + 1 + len(endings)])
        offset = len("".join(pair.ja[:index]))
        phrase = max(bisect_right(starts, offset) - 1, 0)
        has_link = any(j == place(token) for _, j in links)
        yield ZeroPronoun(
            pair.line,
            token.text,
            role,
            verb.text,
            predicate,
            place(token),
            index,
            record.ja,
            parsed.text,
            record.document,
            text.document,
            phrase,
            cues(token, verb, role, has_link, text.document, phrase),
        )
