"""Base phrases of raw Japanese text, by rules that follow KWDLC's training split."""

# ruff: noqa: SIM905

from dataclasses import dataclass
from itertools import pairwise

from taiyaku.language.corrections import Corrections
from taiyaku.language.dependencies import guess_parents
from taiyaku.language.documents import BasePhrase, Document, Morpheme
from taiyaku.language.juman import Word, join_addresses, split_words
from taiyaku.language.sentences import split_sentences

_FUNCTIONAL = {"助詞", "助動詞", "判定詞", "接尾辞", "特殊"}
_FAVOURS = {"いただく", "頂く", "いただける", "頂ける", "くださる", "下さる"}
_POLITE_VERBS = {*_FAVOURS, "いたす", "致す", "なさる", "申し上げる"}
_LIGHT_VERBS = {*_POLITE_VERBS, "する", "できる", "出来る"}
_AFTER_TE = {*_FAVOURS, "もらえる", "ほしい", "欲しい"}
# The dictionary takes a verb's stem after お for a noun: お越しいただく, but not お水ください.
_STEM_ENDS = "いきぎしちびみりえけげせてねべめれ"
# Endings that it cuts in two, and takes the second part of for a content word.
_MISCUT = {("し", "ます"), ("し", "ました"), ("しま", "しょう"), ("しま", "しょうか")}
# The dictionary has these as suffixes, and the corpora as nouns.
_NOUN_LIKE = {*"者中方後用前数代型率末家製", "向け", "づくり", "種類"}
_ONE_PHRASE = set(
    """ことができる ことできる ことが出来る こともできる ことはできる 事ができる 事が出来る
    こともある ことはない ことになる ことにする なければなる かもしれる かも知れる
    とともに""".split()
)


def _is_honorific(words: list[Morpheme], index: int) -> bool:
    """Whether a word makes the stem before it polite, as in ご覧ください and お待ちになる."""
    becoming = words[index - 1].text == "に" and words[index].lemma == "なる"
    stem = index - 1 - becoming
    if stem < 0 or not (becoming or words[index].lemma in _POLITE_VERBS):
        return False
    prefixed = stem > 0 and words[stem - 1].text == "お"
    return words[stem].text == "ご覧" or (prefixed and words[stem].text[-1] in _STEM_ENDS)


def _is_in_set_phrase(words: list[Morpheme], index: int) -> bool:
    return any(
        "".join(word.text for word in words[first:last]) + words[last].lemma in _ONE_PHRASE
        for first in range(max(index - 2, 0), index + 1)
        for last in range(index, min(first + 3, len(words)))
    )


def continues_by_rule(words: list[Morpheme], index: int) -> bool:
    """Whether a word belongs to the base phrase of the one before it."""
    before = words[index - 1]
    word = words[index]
    if before.pos == "接頭辞" or before.subpos == "括弧始":
        return True
    if word.pos in _FUNCTIONAL:
        is_noun = word.pos == "接尾辞" and word.text in _NOUN_LIKE and before.subpos != "数詞"
        return word.subpos != "括弧始" and not is_noun
    if word.subpos == "数詞":
        is_point = before.text in ("，", "．", "・") and words[max(index - 2, 0)].subpos == "数詞"
        return before.subpos == "数詞" or is_point
    return (
        (before.subpos == "サ変名詞" and (word.lemma in _LIGHT_VERBS or word.lemma == "可能だ"))
        or (word.lemma == "する" and before.pos in ("名詞", "接尾辞", "副詞"))
        or (word.pos == before.pos == "動詞" and before.form == "基本連用形")
        or (word.lemma in _AFTER_TE and before.form.endswith("テ形"))
        or (word.text == "かな" and before.form in ("基本形", "タ形"))
        or (before.text, word.text) in _MISCUT
        or _is_honorific(words, index)
        or _is_in_set_phrase(words, index)
    )


def _begins_noun(before: Morpheme, word: Morpheme) -> bool:
    """The dictionary has a lone Latin letter as a symbol, but the A of は、A社 begins a noun."""
    is_letter = word.pos == "特殊" and (word.text.isupper() or word.text.islower())
    return is_letter and (before.pos == "助詞" or before.subpos == "読点" or before.form != "*")


def _base_phrases(words: list[Word], corrections: Corrections | None) -> list[list[Word]]:
    if corrections:
        words = corrections.retag(words)
    morphemes = [word.morpheme for word in words]
    phrases = [words[:1]]
    for index, word in enumerate(words[1:], 1):
        continues = continues_by_rule(morphemes, index)
        if corrections:
            continues = corrections.continues(morphemes, index, continues)
        continues &= not _begins_noun(morphemes[index - 1], word.morpheme)
        if continues or all(other.morpheme.pos == "特殊" for other in phrases[-1]):
            phrases[-1].append(word)
        else:
            phrases.append([word])
    return phrases


def _in_compound(last: Morpheme, following: Morpheme) -> bool:
    is_nominal = last.pos == "名詞" or last.subpos.startswith("名詞性")
    return (
        (is_nominal or last.form == "語幹" or last.text == "・")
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
        phrases = []
        phrase_words: list[list[Word]] = []
        sentences = filter(None, (split_words(text, span) for span in split_sentences(text)))
        for number, words in enumerate(sentences):
            join_addresses(text, words)
            groups = _base_phrases(words, corrections)
            morphemes = [tuple(word.morpheme for word in group) for group in groups]
            ends = [not _in_compound(a[-1], b[0]) for a, b in pairwise(morphemes)] + [True]
            parents = [len(phrase_words) + parent for parent in guess_parents(morphemes, ends)]
            for phrase, parent, ends_phrase in zip(morphemes, [*parents, None], ends, strict=True):
                phrases.append(BasePhrase(phrase, number, parent, ends_phrase))
            phrase_words += groups
        return cls(text, Document("", tuple(phrases)), phrase_words)
