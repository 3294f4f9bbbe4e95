"""Base phrases of raw Japanese text, by rules over parts of speech that follow KWDLC's training
split.
"""

from dataclasses import dataclass
from itertools import pairwise

from taiyaku.language.corrections import Corrections
from taiyaku.language.dependencies import guess_parents
from taiyaku.language.documents import BasePhrase, Document, Morpheme
from taiyaku.language.juman import Word, split_words, with_whole_addresses
from taiyaku.language.sentences import split_sentences

_FUNCTIONAL = {"助詞", "助動詞", "判定詞", "接尾辞", "特殊"}
_FAVOURS = {"いただく", "頂く", "いただける", "頂ける", "くださる", "下さる"}
_POLITE_VERBS = {*_FAVOURS, "いたす", "致す", "なさる", "申し上げる"}
_LIGHT_VERBS = {*_POLITE_VERBS, "する", "できる", "出来る"}
_AFTER_TE = {*_FAVOURS, "もらえる", "ほしい", "欲しい"}
# The dictionary takes a verb's stem after お for a noun: お越しいただく, but not お水ください.
_STEM_ENDS = tuple("いきぎしちびみりえけげせてねべめれ")
# Endings that it cuts in two, and takes the second part of for a content word.
_MISCUT = {("し", "ます"), ("し", "ました"), ("しま", "しょう"), ("しま", "しょうか")}
# The dictionary has these as suffixes, and the corpora as nouns.
_NOUN_LIKE = {
    "者",
    "中",
    "方",
    "後",
    "用",
    "前",
    "数",
    "代",
    "型",
    "率",
    "末",
    "家",
    "向け",
    "製",
    "づくり",
    "種類",
}
_ONE_PHRASE = {
    *(
        "ことができる",
        "ことできる",
        "ことが出来る",
        "こともできる",
        "ことはできる",
        "事ができる",
        "事が出来る",
    ),
    *(
        "こともある",
        "ことはない",
        "ことになる",
        "ことにする",
        "なければなる",
        "かもしれる",
        "かも知れる",
        "とともに",
    ),
}
_IN_NUMBERS = {"，", "．", "・"}


def _is_honorific(words: list[Morpheme], index: int) -> bool:
    """Whether a word is the verb that makes the stem before it polite, as in ご覧ください and
    お待ちになる.
    """
    becoming = (words[index - 1].text, words[index].lemma) == ("に", "なる")
    stem = index - 1 - becoming
    if stem < 0 or not (becoming or words[index].lemma in _POLITE_VERBS):
        return False
    prefixed = stem > 0 and words[stem - 1].text == "お"
    return words[stem].text == "ご覧" or (prefixed and words[stem].text.endswith(_STEM_ENDS))


def continues_by_rule(words: list[Morpheme], index: int) -> bool:
    """Whether a word belongs to the base phrase of the one before it."""
    before = words[index - 1]
    word = words[index]
    if before.pos == "接頭辞" or before.subpos == "括弧始":
        return True
    if word.pos in _FUNCTIONAL:
        return word.subpos != "括弧始" and not (
            word.pos == "接尾辞" and word.text in _NOUN_LIKE and before.subpos != "数詞"
        )
    if word.subpos == "数詞":
        return before.subpos == "数詞" or (
            before.text in _IN_NUMBERS and words[max(index - 2, 0)].subpos == "数詞"
        )
    if word.lemma in _LIGHT_VERBS and (
        before.subpos == "サ変名詞"
        or (word.lemma == "する" and before.pos in ("名詞", "接尾辞", "副詞"))
    ):
        return True
    if word.pos == "動詞" and (before.pos, before.form) == ("動詞", "基本連用形"):
        return True
    if word.lemma in _AFTER_TE and before.form.endswith("テ形"):
        return True
    if (word.lemma, before.subpos) == ("可能だ", "サ変名詞") or _is_honorific(words, index):
        return True
    if (before.text, word.text) in _MISCUT or (
        word.text == "かな" and before.form in ("基本形", "タ形")
    ):
        return True
    for start in range(max(index - 2, 0), index + 1):
        for last in range(index, min(start + 3, len(words))):
            if (
                "".join(other.text for other in words[start:last]) + words[last].lemma
                in _ONE_PHRASE
            ):
                return True
    return False


def _is_letter(word: Morpheme) -> bool:
    return word.pos == "特殊" and (word.text.isupper() or word.text.islower())


def _base_phrases(words: list[Word], corrections: Corrections | None) -> list[list[Word]]:
    words = corrections.retag(words) if corrections else words
    morphemes = [word.morpheme for word in words]
    phrases = [words[:1]]
    for index, word in enumerate(words[1:], 1):
        joined = continues_by_rule(morphemes, index)
        joined = corrections.continues(morphemes, index, joined) if corrections else joined
        # The dictionary has a lone Latin letter as a symbol, but the A of は、A社 begins a noun.
        before = morphemes[index - 1]
        joined &= not (
            _is_letter(word.morpheme)
            and (before.pos == "助詞" or before.subpos == "読点" or before.form != "*")
        )
        if joined or all(other.morpheme.pos == "特殊" for other in phrases[-1]):
            phrases[-1].append(word)
        else:
            phrases.append([word])
    return phrases


def _in_compound(last: Morpheme, following: Morpheme) -> bool:
    open_ended = (
        last.pos == "名詞"
        or last.subpos.startswith("名詞性")
        or last.form == "語幹"
        or last.text == "・"
    )
    return (
        open_ended
        and last.subpos not in ("時相名詞", "副詞的名詞")
        and following.pos in ("名詞", "接頭辞", "接尾辞")
    )


@dataclass(frozen=True)
class SegmentedText:
    """`words` has a list for each of the document's base phrases."""

    text: str
    document: Document
    words: list[list[Word]]

    @classmethod
    def of(cls, text: str, corrections: Corrections | None = None) -> "SegmentedText":
        phrases: list[BasePhrase] = []
        groups: list[list[Word]] = []
        for number, words in enumerate(
            filter(None, (split_words(text, span) for span in split_sentences(text)))
        ):
            own = _base_phrases(with_whole_addresses(text, words), corrections)
            morphemes = [tuple(word.morpheme for word in group) for group in own]
            ends = [not _in_compound(a[-1], b[0]) for a, b in pairwise(morphemes)] + [True]
            parents = [
                None if parent is None else len(phrases) + parent
                for parent in guess_parents(morphemes, ends)
            ]
            phrases += [
                BasePhrase(a, number, b, c)
                for a, b, c in zip(morphemes, parents, ends, strict=True)
            ]
            groups += own
        return cls(text, Document("", tuple(phrases)), groups)
