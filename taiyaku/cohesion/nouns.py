"""The whole noun of which a base phrase is the end: its compound or name, and the nouns that are
listed with it.
"""

from dataclasses import dataclass

from taiyaku.cohesion.targets import head_index
from taiyaku.language.dependencies import last_word
from taiyaku.language.documents import Morpheme
from taiyaku.language.juman import Word
from taiyaku.language.offsets import Offsets
from taiyaku.language.segmentation import SegmentedText

_GRAMMAR = ("助詞", "特殊", "判定詞", "助動詞")
_AND = {
    "と",
    "や",
    "および",
    "及び",
    "ならびに",
    "並びに",
    "または",
    "又は",
    "あるいは",
    "とか",
    "か",
}
_SOME = {"何か", "なにか", "誰か", "だれか", "どこか", "いつか", "何とか"}
_PRONOUNS = {
    "彼",
    "彼女",
    "彼ら",
    "彼女ら",
    "彼女たち",
    "彼等",
    "同氏",
    "同社",
    "同店",
    "同市",
    "自分",
    "自身",
}
_PERSONS = {
    "私",
    "わたし",
    "僕",
    "ぼく",
    "俺",
    "私たち",
    "私達",
    "我々",
    "あなた",
    "君",
    "お前",
    "皆さん",
    "皆様",
}
_NAMES = ("人名", "地名", "組織名", "固有名詞")
# A run of one katakana is a compound without end, each of whose parts would repeat all the others.
_MOST_PHRASES_IN_A_NOUN = 16


@dataclass(frozen=True)
class Noun:
    """The base phrases from `first` to `last`.

    `span` leaves out the particles and marks round them.
    """

    first: int
    last: int
    span: Offsets
    text: str
    head: str
    is_name: bool
    is_pronoun: bool

    @property
    def is_third_person(self) -> bool:
        return self.text in _PRONOUNS


def _is_nominal(word: Morpheme) -> bool:
    is_noun = word.pos in ("名詞", "接頭辞", "未定義語") or word.subpos.startswith("名詞性")
    return is_noun or word.form == "語幹" or word.text in "・＝－＆．＿"


def _is_written(word: Morpheme) -> bool:
    """The dictionary takes a lone letter, as in Ｒクラブ, for a mark."""
    return word.pos not in _GRAMMAR or (word.pos == "特殊" and word.text.isalnum())


def _with_whole_brackets(words: list[Word], kept: list[Word]) -> Offsets:
    """The span of the `kept` words.

    It takes in the other half of a pair of brackets, as in 新薬「ミラクル」.
    """
    start = kept[0].start
    end = kept[-1].end
    openings: list[Word] = []
    for word in words:
        if word.morpheme.subpos == "括弧始":
            openings.append(word)
        elif word.morpheme.subpos == "括弧終" and openings:
            opening = openings.pop()
            if start <= opening.start < end or start <= word.start < end:
                start = min(start, opening.start)
                end = max(end, word.end)
    return start, end


class Nouns:
    def __init__(self, segmented: SegmentedText) -> None:
        self._segmented = segmented
        self._phrases = segmented.document.phrases

    def _joins(self, index: int, last: int) -> bool:
        """Whether a base phrase begins the compound that follows it and ends at `last`."""
        own = self._phrases[index]
        reaches = own.parent is not None and (
            own.parent <= last or not self._phrases[last].ends_phrase
        )
        return (
            reaches
            and _is_nominal(own.morphemes[-1])
            and last_word(own.morphemes).subpos != "時相名詞"
        )

    def _before_brackets(self, index: int) -> int:
        """The particle after 佐賀バルーナーズ（佐賀市） is the team's, though the city's base
        phrase holds it.
        """
        if (
            "）" in self._phrases[index].text
            and last_word(self._phrases[index].morphemes).pos == "助詞"
        ):
            for start in range(index, max(index - 12, 0), -1):
                if self._phrases[start - 1].sentence != self._phrases[index].sentence:
                    break
                if self._phrases[start].text.startswith("（"):
                    return (
                        start - 1
                        if _is_nominal(last_word(self._phrases[start - 1].morphemes))
                        else index
                    )
        return index

    def ending_at(self, last: int, anaphor: int | None = None) -> Noun:
        first = last = last if (outside := self._before_brackets(last)) == anaphor else outside
        while first and last - first + 1 < _MOST_PHRASES_IN_A_NOUN and self._joins(first - 1, last):
            first -= 1
        words = [word for group in self._segmented.words[first : last + 1] for word in group]
        head = self._segmented.words[last][head_index(self._phrases[last])]
        kept = [word for word in words if word is head or _is_written(word.morpheme)]
        (start, end) = _with_whole_brackets(words, kept)
        text = self._segmented.text
        is_name = any(word.morpheme.subpos in _NAMES for word in kept)
        is_pronoun = text[start:end] in _PRONOUNS | _PERSONS or head.morpheme.pos == "指示詞"
        return Noun(
            first,
            last,
            (start, end),
            text[start:end],
            text[head.start : head.end],
            is_name,
            is_pronoun,
        )

    def _next_listed(self, index: int) -> int | None:
        """The end of the noun that follows this one in a list."""
        own = self._phrases[index]
        word = last_word(self._phrases[index].morphemes)
        is_listed = (
            own.text.endswith("、")
            and _is_nominal(word)
            and word.subpos not in ("時相名詞", "副詞的名詞")
        )
        if own.parent is None or own.text in _SOME or not (word.text in _AND or is_listed):
            return None
        end = own.parent
        while self._phrases[end].parent == end + 1 and self._joins(end, end + 1):
            end += 1
        return end if self.is_noun(index) and self.is_noun(end) else None

    def is_noun(self, index: int) -> bool:
        """A noun that is a predicate, as 学生です is, does not count."""
        words = [
            word
            for word in self._phrases[index].morphemes
            if word.pos not in ("助詞", "特殊", "接続詞")
        ]
        return (
            bool(words)
            and words[-1].form == "*"
            and (_is_nominal(words[-1]) or words[-1].pos == "指示詞")
        )

    def listed_with(self, referent: int, anaphor: int) -> list[Noun]:
        """太郎 and 花子 for either of 太郎と花子, in their order."""
        members = [referent]
        sentence = self._phrases[referent].sentence
        while (following := self._next_listed(members[-1])) is not None and following != anaphor:
            members.append(following)
        for index in range(referent - 1, max(referent - 30, -1), -1):
            if (
                self._phrases[index].sentence == sentence
                and index != anaphor
                and self._next_listed(index) in members
            ):
                members.append(index)
        return [self.ending_at(index, anaphor) for index in sorted(members)]
