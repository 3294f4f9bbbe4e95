"""What the words of two phrases show to be no paraphrase, however many translations they share."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from taiyaku.language.lemmas import lexeme_of, plain_verb
from taiyaku.language.meanings import NEGATIVE_PREFIXES, are_contrasts
from taiyaku.language.parts_of_speech import Tag, tag_text
from taiyaku.language.word_kinds import Role, WordClass, is_bound, role_of, word_class

_DEMONSTRATIVES = {
    "この",
    "その",
    "あの",
    "どの",
    "こんな",
    "そんな",
    "あんな",
    "わが",
    "我が",
    "ある",
}
_LIGHT_VERBS = {"する", "なる", "いる", "ある"}
_LIGHT_PREDICATES = {*_LIGHT_VERBS, "できる", "出来る", "可能", "多い", "ない", "いい", "よい"}
_NEGATIONS = {"ない", "無い", *NEGATIVE_PREFIXES}
_JOINING_NOUNS = {"の", "と", "や", "か"}


@lru_cache(maxsize=200_000)
def _tags(phrase: str) -> tuple[Tag, ...]:
    return tuple(tag_text(phrase))


@lru_cache(maxsize=200_000)
def is_fragment(phrase: str) -> bool:
    """Whether it needs more words to stand, as 入力および and 言っても過言 do."""
    tags = _tags(phrase)
    if len(tags) < 2:
        return False
    if "接続詞" in (tags[0].pos, tags[-1].pos):
        return True
    # The end of a relative clause and its noun, as in する保険.
    if (
        tags[0].pos == "動詞"
        and tags[0].lemma in _LIGHT_VERBS
        and tags[-1].pos == "名詞"
        and not is_bound(tags[-1])
    ):
        return True
    # ことができる is an expression of its own, but ことを謝る lacks its clause.
    if (
        tags[0].subpos == "非自立"
        and tags[1].pos == "助詞"
        and not any(tag.lemma in _LIGHT_PREDICATES for tag in tags)
    ):
        return True
    # An order such as 訳しなさい has no dictionary form.
    if tags[-1].lemma == "なさる" and is_bound(tags[-1]):
        return True
    # Only a predicate takes a case or a clause, so the phrase must have one after it.
    for before, word in reversed(list(pairwise(tags))):
        if word.pos not in ("名詞", "接頭詞") or word.subpos in (
            "サ変接続",
            "形容動詞語幹",
            "ナイ形容詞語幹",
        ):
            return False
        if before.pos == "助詞":
            return before.text not in _JOINING_NOUNS and before.subpos != "連体化" and len(tags) > 2
    return False


def _alike_at_start(x: Sequence[Tag], y: Sequence[Tag]) -> int:
    return next(
        (n for n, (a, b) in enumerate(zip(x, y, strict=False)) if a.text != b.text),
        min(len(x), len(y)),
    )


def _difference(a: str, b: str) -> tuple[Sequence[Tag], Sequence[Tag], bool]:
    """Each phrase without the words at their ends that they share, and whether any of those is a
    content word.
    """
    x = _tags(a)
    y = _tags(b)
    start = _alike_at_start(x, y)
    end = _alike_at_start(x[start:][::-1], y[start:][::-1])
    shared = (*x[:start], *x[len(x) - end :])
    is_content = (
        role_of(tag) > Role.PREFIX and word_class(tag) is not WordClass.SURU for tag in shared
    )
    return x[start : len(x) - end], y[start : len(y) - end], any(is_content)


def share_a_word(a: str, b: str) -> bool:
    return _difference(a, b)[2]


def differing_words(a: str, b: str) -> tuple[str, str]:
    """指定 and 検索 for ファイルを指定 and ファイルを検索. They are empty unless whole words differ
    so.
    """
    *sides, shared = _difference(a, b)
    stand_alone = (
        own and role_of(own[0]) > Role.PREFIX < role_of(own[-1]) and not is_bound(own[0])
        for own in sides
    )
    x, y = (
        ("".join(tag.text for tag in own) for own in sides)
        if shared and all(stand_alone)
        else ("", "")
    )
    return x, y


def points(phrase: str) -> bool:
    """Whether it begins with a word such as その or 私の."""
    tags = _tags(phrase)
    if len(tags) < 2:
        return False
    first, second, *rest = tags
    is_owned = first.subpos == "代名詞" and second.text == "の" and bool(rest)
    return is_owned or (first.pos == "連体詞" and first.text in _DEMONSTRATIVES)


def _is_other_voice(a: str, b: str) -> bool:
    """As 話せる is of 話す, which English often translates alike."""
    may_be = a[0] == b[0] and len(a) != len(b) and max(a, b, key=len).endswith("る")
    return (
        may_be
        and plain_verb(a) == plain_verb(b)
        and lexeme_of(a).normalised != lexeme_of(b).normalised
    )


def _is_narrowed(a: str, b: str) -> bool:
    """Whether one is the other after a word that modifies it, as その仕事, 出した予算 and
    とても忙しい are.
    """
    short, long = sorted((a, b), key=len)
    if not long.endswith(short):
        return False
    added, _, _ = _difference(long, short)
    return points(long) or (
        len(added) < len(_tags(long)) and any(role_of(tag) > Role.NOUN for tag in added)
    )


@lru_cache(maxsize=200_000)
def _is_negative(phrase: str) -> bool:
    """Two negations cancel, as in なければならない."""
    negations = (role_of(tag) is Role.NEGATION or tag.lemma in _NEGATIONS for tag in _tags(phrase))
    return sum(negations) % 2 == 1


def _is_own_negative(a: str, b: str) -> bool:
    """Whether one denies a word that the other affirms, as できなくなる and 必要がない do できる
    and 必要がある.
    """
    if _is_negative(a) == _is_negative(b):
        return False
    own, other = (
        {tag.lemma for tag in _tags(phrase) if role_of(tag) > Role.PREFIX} for phrase in (a, b)
    )
    return bool(own & other - _LIGHT_VERBS)


def _follows_a_noun(phrase: str) -> bool:
    """As に関して does, which therefore cannot stand where 関連 does."""
    tags = _tags(phrase)
    return bool(tags) and tags[0].pos == "助詞" and tags[0].subpos == "格助詞" and len(phrase) > 2


def is_vetoed(a: str, b: str) -> bool:
    if is_fragment(a) or is_fragment(b) or _follows_a_noun(a) != _follows_a_noun(b):
        return True
    return (
        are_contrasts(a, b) or _is_own_negative(a, b) or _is_narrowed(a, b) or _is_other_voice(a, b)
    )


def agree_with_better(pairs: Sequence[tuple[str, str]]) -> list[bool]:
    """For pairs that are best first: False for 適当な and 不適切な, if 適切な is a better
    paraphrase of 適当な.
    """
    is_denied: dict[tuple[str, str], bool] = {}
    agreeing = []
    for phrase, paraphrase in pairs:
        has_prefix = paraphrase.startswith(NEGATIVE_PREFIXES)
        stem = paraphrase[1:] if has_prefix else paraphrase
        agreeing.append(is_denied.setdefault((phrase, stem), has_prefix) == has_prefix)
    return agreeing
