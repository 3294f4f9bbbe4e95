"""The mask of `tlm_zero`. It uses only what any masking rule is given."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from taiyaku.transfer.annotation import AnnotatedPair, Word
from taiyaku.transfer.masking import Side, choose_masked

# Each person's English pronouns, and the Japanese words that name that person.
PERSONS = {
    "i me we us": "私|わたし|わたくし|あたし|僕|ぼく|ボク|俺|おれ|オレ|自分|我|われ|うち|こちら"
    "|[弊当]社",
    "you": "あなた|貴方|貴女|君|きみ|キミ|お前|おまえ|あんた|自分|皆|みな|そちら|[御貴]社",
    "he him she her they them": "彼|かれ|[あそこ]いつ|あの[人方子]|奴|やつ"
    "|[そこ]れら|連中|本人|自[分ら身]",
}
COUNTERPARTS = {
    word: re.compile(named) for words, named in PERSONS.items() for word in words.split()
}
# In these the pronoun stands for nobody.
SET_PHRASES = {"thank you", "you know", "i mean", "i see"}


def unnamed_persons(pair: AnnotatedPair) -> Iterator[int]:
    """The numbers of the English pronouns whose person no Japanese pronoun names."""
    words = [word.text.lower() for word in pair.en_words]
    for number, word in enumerate(words):
        if pair.en_words[number].pos == "PRP" and word in COUNTERPARTS:
            phrases = " ".join(words[number - 1 : number + 1]), " ".join(words[number : number + 2])
            if SET_PHRASES.isdisjoint(phrases) and not COUNTERPARTS[word].search(pair.ja):
                yield number


def zero_pronouns(pair: AnnotatedPair) -> list[Word]:
    """Those of them that are linked to no Japanese noun, and are near a translated predicate."""
    links = pair.links or ()
    named = {en for ja, en in links if pair.ja_words[ja].pos.startswith("名詞")}
    predicates = {en for _, en in links if pair.en_words[en].pos.startswith(("VB", "JJ"))}
    return [
        pair.en_words[number]
        for number in unnamed_persons(pair)
        if number not in named and predicates.intersection(range(number - 2, number + 5))
    ]


class ZeroPronounsFirst:
    """Masks first the English pronouns that the Japanese leaves out.

    Args:
        preference: How many times as often a chunk with such a pronoun is drawn as one without.
    """

    def __init__(self, preference: float = 4.0) -> None:
        self.preference = preference

    def wants_links(self, pair: AnnotatedPair) -> bool:
        return bool(list(unnamed_persons(pair)))

    def weight(self, pairs: Sequence[AnnotatedPair]) -> float:
        return self.preference if any(map(zero_pronouns, pairs)) else 1.0

    def choose(self, side: Side, budget: int, random: np.random.Generator) -> np.ndarray:
        first = np.zeros(len(side.ids), int)
        if side.language == "en":
            words = [word for pair in side.pairs for word in zero_pronouns(pair)]
            for number, word in enumerate(words, 1):
                first[word.start : word.stop] = number
        return choose_masked(len(side.ids), budget, first, random)
