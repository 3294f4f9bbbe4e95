"""Which base phrases are analysed, and by which word: rules over parts of speech.

They stand in for the marks that KNP adds, which the released corpora lack, and never read a
relation.
"""

from collections import defaultdict
from typing import NamedTuple

from taiyaku.language.documents import BRIDGING, CASES, COREFERENCE, BasePhrase, Document, Morpheme

_CONTENT = {"名詞", "動詞", "形容詞", "副詞", "指示詞", "連体詞", "接続詞", "感動詞", "未定義語"}
_PREDICATE_SUFFIXES = {"動詞性接尾辞", "形容詞性述語接尾辞", "形容詞性名詞接尾辞"}
_MAKE_NOUNS = {
    "名詞性名詞接尾辞",
    "名詞性名詞助数辞",
    "名詞性特殊接尾辞",
    "名詞性述語接尾辞",
    "名詞形態指示詞",
}


class Roles(NamedTuple):
    """KNP's 用言, 非用言格解析 and 体言."""

    verbal: bool
    nominal_predicate: bool
    noun: bool

    @property
    def relations(self) -> tuple[str, ...]:
        """The relations that are asked of the base phrase."""
        if self.nominal_predicate:
            return CASES + (COREFERENCE,) * self.noun
        return CASES * self.verbal + (BRIDGING, COREFERENCE) * self.noun


def head_index(phrase: BasePhrase) -> int:
    """The head word: the first content word, or failing that the first that is not punctuation."""
    for index, word in enumerate(phrase.morphemes):
        if word.pos in _CONTENT:
            return index
    return next((index for index, word in enumerate(phrase.morphemes) if word.pos != "特殊"), 0)


def head_word(phrase: BasePhrase) -> Morpheme:
    return phrase.morphemes[head_index(phrase)]


def _acts_as_predicate(head: Morpheme, words: tuple[Morpheme, ...], cases: set[str]) -> bool:
    """Whether a noun is a predicate without a copula, given its dependents' case particles."""
    ending = "".join(word.text for word in words if word.pos == "助詞")
    is_action = head.subpos == "サ変名詞"
    if ending in ("に", "と"):  # 東京を中心に
        return "を" in cases
    if ending == "の":  # ご利用の
        return is_action and words[0].text in ("ご", "お")
    return ending == "なら" or (is_action and not ending and words[-1].text == "、" and bool(cases))


def _roles(phrase: BasePhrase, is_last: bool, cases: set[str]) -> Roles:
    head, *rest = words = phrase.morphemes[head_index(phrase) :]
    # The last word that settles a part of speech decides: 高さ is a noun and 具体的だ an adjective.
    category = "noun" if head.pos in ("名詞", "未定義語") else "other"
    is_stem = False
    for word in words:
        if word.pos == "判定詞":
            if category != "predicate":
                return Roles(verbal=True, nominal_predicate=False, noun=True)
            is_stem = False
        elif word.pos in ("動詞", "形容詞") or word.subpos in _PREDICATE_SUFFIXES:
            category = "predicate"
            is_stem = word.form == "語幹"
        elif word.subpos in _MAKE_NOUNS:
            category = "noun"
    particles = {word.text for word in rest if word.pos == "助詞"}
    ends_clause = is_last or not is_stem or "と" in particles or words[-1].text == "、"
    if category == "predicate" and ends_clause:
        return Roles(verbal=True, nominal_predicate=False, noun=False)
    if category != "other":
        noun = head.subpos != "形式名詞" or head.text != "の"
    elif head.pos == "副詞":
        noun = not (phrase.ends_phrase and particles.isdisjoint("のがをでに"))
    else:
        noun = head.pos == "特殊" and head.text != "・"
    verbal = noun and (is_last or _acts_as_predicate(head, phrase.morphemes, cases))
    is_quality = any(word.subpos == "名詞性述語接尾辞" for word in rest)
    is_event = head.subpos == "サ変名詞" or (head.pos == "形容詞" and not is_quality)
    return Roles(verbal, is_event and not verbal, noun)


def find_roles(document: Document) -> list[Roles]:
    endings = defaultdict(set)
    lasts = {}
    for index, phrase in enumerate(document.phrases):
        endings[phrase.parent].add(phrase.morphemes[-1].text)
        lasts[phrase.sentence] = index
    return [
        _roles(phrase, index == lasts[phrase.sentence], endings[index] & {"が", "を", "に"})
        for index, phrase in enumerate(document.phrases)
    ]


def marked_roles(document: Document) -> list[Roles] | None:
    """The roles that the corpus itself marks, if it does."""
    marks = [phrase.marks for phrase in document.phrases]
    if not any(marks):
        return None
    return [Roles("用言" in has, "非用言格解析" in has, "体言" in has) for has in marks]
