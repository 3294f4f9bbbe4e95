"""Which base phrases are analysed, and by which word: rules over parts of speech.

They stand in for the marks that KNP adds, which the released corpora lack, and never read a
relation.
"""

from dataclasses import dataclass

from taiyaku.language.documents import BRIDGING, CASES, COREFERENCE, BasePhrase, Document, Morpheme

_CONTENT = {"名詞", "動詞", "形容詞", "副詞", "指示詞", "連体詞", "接続詞", "感動詞", "未定義語"}
_PREDICATE_SUFFIXES = {"動詞性接尾辞", "形容詞性述語接尾辞", "形容詞性名詞接尾辞"}
_NOUN_SUFFIXES = {"名詞性名詞接尾辞", "名詞性名詞助数辞", "名詞性特殊接尾辞", "名詞性述語接尾辞"}


@dataclass(frozen=True)
class Roles:
    """KNP's 用言, 非用言格解析 and 体言."""

    verbal: bool
    nominal_predicate: bool
    noun: bool

    @property
    def relations(self) -> tuple[str, ...]:
        """The relations that are asked of the base phrase."""
        cases = CASES if self.verbal or self.nominal_predicate else ()
        bridging = (BRIDGING,) if self.noun and not self.nominal_predicate else ()
        return (*cases, *bridging, *((COREFERENCE,) if self.noun else ()))


def head_index(phrase: BasePhrase) -> int:
    """The head word: the first content word, or failing that the first that is not punctuation."""
    words = phrase.morphemes
    content = (index for index, word in enumerate(words) if word.pos in _CONTENT)
    return next(content, next((index for index, word in enumerate(words) if word.pos != "特殊"), 0))


def _acts_as_predicate(head: Morpheme, phrase: BasePhrase, cases: set[str]) -> bool:
    """Whether a noun is a predicate without a copula, given the case particles that depend on it."""
    words = [word.text for word in phrase.morphemes]
    ending = "".join(word.text for word in phrase.morphemes if word.pos == "助詞")
    if ending in ("に", "と") and "を" in cases:  # 東京を中心に
        return True
    if head.subpos == "サ変名詞" and ending == "の" and words[0] in ("ご", "お"):  # ご利用の
        return True
    return ending == "なら" or (
        head.subpos == "サ変名詞" and not ending and words[-1] == "、" and bool(cases)
    )


def _roles(phrase: BasePhrase, last: bool, cases: set[str]) -> Roles:
    head, *rest = words = phrase.morphemes[head_index(phrase) :]
    # The last word that settles a part of speech decides: 高さ is a noun and 具体的だ an adjective.
    category = "noun" if head.pos in ("名詞", "未定義語") else "other"
    stem = False
    for word in words:
        if word.pos == "判定詞":
            if category != "predicate":
                return Roles(verbal=True, nominal_predicate=False, noun=True)
            stem = False
        elif word.pos in ("動詞", "形容詞") or word.subpos in _PREDICATE_SUFFIXES:
            category = "predicate"
            stem = word.form == "語幹"
        elif word.subpos in _NOUN_SUFFIXES or word.subpos == "名詞形態指示詞":
            category = "noun"
    particles = {word.text for word in rest if word.pos == "助詞"}
    if category == "predicate" and (
        last or not stem or "と" in particles or words[-1].text == "、"
    ):
        return Roles(verbal=True, nominal_predicate=False, noun=False)
    if category == "other":
        adverb_as_noun = head.pos == "副詞" and (
            not phrase.ends_phrase or bool(particles & set("のがをでに"))
        )
        noun = adverb_as_noun or (head.pos == "特殊" and head.text != "・")
    else:
        noun = (head.subpos, head.text) != ("形式名詞", "の")
    verbal = noun and (last or _acts_as_predicate(head, phrase, cases))
    quality = any(word.subpos == "名詞性述語接尾辞" for word in rest)
    eventive = head.subpos == "サ変名詞" or (head.pos == "形容詞" and not quality)
    return Roles(verbal, eventive and not verbal, noun)


def find_roles(document: Document) -> list[Roles]:
    phrases = document.phrases
    cases: list[set[str]] = [set() for _ in phrases]
    for phrase in phrases:
        if phrase.parent is not None and phrase.morphemes[-1].text in ("が", "を", "に"):
            cases[phrase.parent].add(phrase.morphemes[-1].text)
    return [
        _roles(
            phrase,
            index + 1 == len(phrases) or phrases[index + 1].sentence != phrase.sentence,
            cases[index],
        )
        for index, phrase in enumerate(phrases)
    ]


def marked_roles(document: Document) -> list[Roles] | None:
    """The roles that the corpus itself marks, if it does."""
    if not any(phrase.marks for phrase in document.phrases):
        return None
    return [
        Roles(*(mark in phrase.marks for mark in ("用言", "非用言格解析", "体言")))
        for phrase in document.phrases
    ]
