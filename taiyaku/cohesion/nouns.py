"""The whole noun that a base phrase ends: its compound or name, and the nouns listed with it."""

from typing import NamedTuple

from taiyaku.cohesion.targets import head_index
from taiyaku.language.dependencies import last_word
from taiyaku.language.documents import Morpheme
from taiyaku.language.juman import Word
from taiyaku.language.offsets import Offsets
from taiyaku.language.segmentation import SegmentedText

_GRAMMAR = ("助詞", "特殊", "判定詞", "助動詞")
# fmt: off
_AND = {
    "と", "や", "および", "及び", "ならびに", "並びに", "または", "又は", "あるいは", "とか", "か",
}
_SOME = {"何か", "なにか", "誰か", "だれか", "どこか", "いつか", "何とか"}
THIRD_PERSONS = {
    "彼", "彼女", "彼ら", "彼女ら", "彼女たち", "彼等",
    "同氏", "同社", "同店", "同市", "自分", "自身",
}
_PRONOUNS = {
    "私", "わたし", "僕", "ぼく", "俺", "私たち", "私達", "我々",
    "あなた", "君", "お前", "皆さん", "皆様", *THIRD_PERSONS,
}
# fmt: on
_NAMES = ("人名", "地名", "組織名", "固有名詞")
# A run of one katakana is a compound without end, each of whose parts would repeat all the others.
_MOST_PHRASES_IN_A_NOUN = 16
_MOST_PHRASES_IN_BRACKETS = 12
_MOST_PHRASES_IN_A_LIST = 30


class Noun(NamedTuple):
    """The base phrases from `first` to `last`, whose `span` leaves out particles and marks."""

    first: int
    last: int
    span: Offsets
    text: str
    head: str
    is_name: bool
    is_pronoun: bool


def _is_nominal(word: Morpheme) -> bool:
    return (
        word.pos in ("名詞", "接頭辞", "未定義語")
        or word.subpos.startswith("名詞性")
        or word.form == "語幹"
        or word.text in "・＝－＆．＿"
    )


def _is_written(word: Morpheme) -> bool:
    """The dictionary takes a lone letter, as in Ｒクラブ, for a mark."""
    return word.pos not in _GRAMMAR or (word.pos == "特殊" and word.text.isalnum())


def _with_whole_brackets(words: list[Word], start: int, end: int) -> Offsets:
    """A span takes in the other half of a pair of brackets, as in 新薬「ミラクル」."""
    openings = []
    for word in words:
        if word.morpheme.subpos == "括弧始":
            openings.append(word.start)
        elif word.morpheme.subpos == "括弧終" and openings:
            opening = openings.pop()
            if start <= opening < end or start <= word.start < end:
                start = min(start, opening)
                end = max(end, word.end)
    return start, end


class Nouns:
    """The nouns of a text. A base phrase is given by its index."""

    def __init__(self, segmented: SegmentedText) -> None:
        self._segmented = segmented
        self._phrases = segmented.document.phrases
        self._endings = [last_word(phrase.morphemes) for phrase in self._phrases]

    def _joins(self, index: int, last: int) -> bool:
        """Whether a base phrase begins the compound that follows it and ends at `last`."""
        phrase = self._phrases[index]
        return (
            phrase.parent is not None
            and (phrase.parent <= last or not self._phrases[last].ends_phrase)
            and _is_nominal(phrase.morphemes[-1])
            and self._endings[index].subpos != "時相名詞"
        )

    def _before_brackets(self, index: int) -> int:
        """The particle after 佐賀バルーナーズ（佐賀市） is the team's, and not the city's."""
        phrases = self._phrases
        if "）" in phrases[index].text and self._endings[index].pos == "助詞":
            for before in reversed(range(index)[-_MOST_PHRASES_IN_BRACKETS:]):
                if phrases[before].sentence != phrases[index].sentence:
                    break
                if phrases[before + 1].text.startswith("（"):
                    return before if _is_nominal(self._endings[before]) else index
        return index

    def ending_at(self, last: int, anaphor: int | None = None) -> Noun:
        if (outside := self._before_brackets(last)) != anaphor:
            last = outside
        first = last
        while first and last - first + 1 < _MOST_PHRASES_IN_A_NOUN and self._joins(first - 1, last):
            first -= 1
        groups = self._segmented.words
        words = [word for group in groups[first : last + 1] for word in group]
        head = groups[last][head_index(self._phrases[last])]
        kept = [word for word in words if word is head or _is_written(word.morpheme)]
        span = _with_whole_brackets(words, kept[0].start, kept[-1].end)
        source = self._segmented.text
        text = source[slice(*span)]
        is_name = any(word.morpheme.subpos in _NAMES for word in kept)
        is_pronoun = text in _PRONOUNS or head.morpheme.pos == "指示詞"
        return Noun(first, last, span, text, source[head.start : head.end], is_name, is_pronoun)

    def _next_listed(self, index: int) -> int | None:
        """The end of the noun that follows this one in a list."""
        phrase = self._phrases[index]
        ending = self._endings[index]
        is_thing = _is_nominal(ending) and ending.subpos not in ("時相名詞", "副詞的名詞")
        is_listed = ending.text in _AND or (is_thing and phrase.text.endswith("、"))
        end = phrase.parent
        if end is None or phrase.text in _SOME or not is_listed:
            return None
        while self._phrases[end].parent == end + 1 and self._joins(end, end + 1):
            end += 1
        return end if self.is_noun(index) and self.is_noun(end) else None

    def is_noun(self, index: int) -> bool:
        """A noun that is a predicate, as 学生です is, does not count."""
        for word in reversed(self._phrases[index].morphemes):
            if word.pos not in ("助詞", "特殊", "接続詞"):
                return word.form == "*" and (_is_nominal(word) or word.pos == "指示詞")
        return False

    def listed_with(self, referent: int, anaphor: int) -> list[Noun]:
        """太郎 and 花子 for either of 太郎と花子, in their order."""
        members = [referent]
        while (following := self._next_listed(members[-1])) and following != anaphor:
            members.append(following)
        for index in reversed(range(referent)[1 - _MOST_PHRASES_IN_A_LIST :]):
            if self._phrases[index].sentence != self._phrases[referent].sentence:
                break
            if index != anaphor and self._next_listed(index) in members:
                members.append(index)
        return [self.ending_at(index, anaphor) for index in sorted(members)]
