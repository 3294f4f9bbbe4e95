"""Likely zero pronouns: English pronouns with no Japanese counterpart, and the predicates that
leave them out.
"""

from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from taiyaku.bitext.pronouns.cues import confidence, cues
from taiyaku.corpora.parallel.links import Link
from taiyaku.corpora.parallel.pairs import SentencePair
from taiyaku.corpora.parallel.tokenized import TokenizedPair
from taiyaku.language.documents import Document
from taiyaku.language.offsets import locate
from taiyaku.language.parts_of_speech import Tag, tag_words
from taiyaku.language.segmentation import SegmentedText
from taiyaku.language.tokenizers import INNER_SPACE
from taiyaku.language.word_kinds import WordClass, is_bound, is_ending, word_class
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
        return confidence(self.cues)


def _is_independent(tags: list[Tag], kinds: tuple[str, ...]) -> bool:
    return bool(tags) and tags[0].pos in kinds and not is_bound(tags[0])


def _predicate(index: int, words: list[str], tags: list[list[Tag]]) -> str:
    """The word with its する and inflection."""
    end = index + 1
    while end < len(words) and tags[end]:
        tag = tags[end][0]
        if not (is_ending(tag) or word_class(tag) is WordClass.TE or tag.text == "ば"):
            break
        end += 1
    return "".join(words[index:end])


def find_zero_pronouns(
    record: SentencePair, pair: TokenizedPair, parsed: Any, links: Collection[Link]
) -> Iterator[ZeroPronoun]:
    """A pronoun has a counterpart if it is linked to a noun or a demonstrative."""
    spans = locate([word.replace(INNER_SPACE, " ") for word in pair.en], parsed.text)
    tags = tag_words(pair.ja)

    text = SegmentedText.of("".join(pair.ja))
    starts = [words[0].start for words in text.words]

    def place(token: Any) -> int:
        return next((j for j, (_, end) in enumerate(spans) if end > token.idx), -1)

    def linked(token: Any, *kinds: str) -> list[int]:
        return sorted(i for i, j in links if j == place(token) and _is_independent(tags[i], kinds))

    for token in parsed:
        if not is_pronoun(token) or token.dep_ not in _ROLES or linked(token, "名詞", "連体詞"):
            continue
        verb = token.head.head if token.dep_ == "pobj" else token.head
        # Japanese has the complement of "be" as its predicate.
        heads = [
            *(
                child
                for child in verb.children
                if child.dep_ in ("acomp", "attr") and verb.pos_ == "AUX"
            ),
            verb,
        ]
        found = [i for head in heads for i in linked(head, "動詞", "形容詞", "名詞")]
        if found and starts and verb.pos_ in ("VERB", "AUX"):
            role = _ROLES[token.dep_]
            phrase = max(bisect_right(starts, sum(map(len, pair.ja[: found[0]]))) - 1, 0)
            words = (
                token.text,
                role,
                verb.text,
                _predicate(found[0], pair.ja, tags),
                place(token),
                found[0],
            )
            holding = cues(
                token, verb, role, any(j == place(token) for _, j in links), text.document, phrase
            )
            yield ZeroPronoun(
                pair.line,
                *words,
                record.ja,
                parsed.text,
                record.document,
                text.document,
                phrase,
                holding,
            )
