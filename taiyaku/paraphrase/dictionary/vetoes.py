"""What the words of two phrases show to be no paraphrase, however many translations they share."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise, zip_longest
from os.path import commonprefix

from taiyaku.language.lemmas import VOICES, lexeme_of, plain_verb
from taiyaku.language.meanings import NEGATIVE_PREFIXES, are_contrasts
from taiyaku.language.parts_of_speech import Tag, tag_text
from taiyaku.language.word_kinds import Role, WordClass, is_bound, role_of, word_class

_DEMONSTRATIVE = re.compile("[こそあど]の|[こそあ]んな|わが|我が|ある")
_LIGHT_VERBS = {"する", "なる", "いる", "ある"}
_LIGHT_PREDICATES = {*_LIGHT_VERBS, "できる", "出来る", "可能", "多い", "ない", "いい", "よい"}
_NEGATIONS = {"ない", "無い", *NEGATIVE_PREFIXES}
_PREDICATE_NOUNS = {"サ変接続", "形容動詞語幹", "ナイ形容詞語幹"}
_JOINING_NOUNS = {"の", "と", "や", "か"}
_cached = lru_cache(maxsize=200_000)
_tags = _cached(tag_text)


@_cached
def is_fragment(phrase: str) -> bool:
    """Whether it needs more words to stand, as 入力および and 言っても過言 do."""
    tags = _tags(phrase)
    match tags:
        case [Tag(pos="接続詞"), _, *_] | [_, *_, Tag(pos="接続詞")]:
            return True
        # The end of a relative clause and its noun, as in する保険.
        case [Tag(pos="動詞", lemma=verb), *_, Tag(pos="名詞") as noun] if (
            verb in _LIGHT_VERBS and not is_bound(noun)
        ):
            return True
        # ことができる is an expression of its own, but ことを謝る lacks its clause.
        case [Tag(subpos="非自立"), Tag(pos="助詞"), *_] if _LIGHT_PREDICATES.isdisjoint(
            tag.lemma for tag in tags
        ):
            return True
        # An order such as 訳しなさい has no dictionary form.
        case [_, *_, Tag(lemma="なさる") as last] if is_bound(last):
            return True
    # Only a predicate takes a case or a clause, so the phrase must have one after it.
    for before, word in reversed(list(pairwise(tags))):
        if word.pos not in ("名詞", "接頭詞") or word.subpos in _PREDICATE_NOUNS:
            return False
        if before.pos == "助詞":
            return before.text not in _JOINING_NOUNS and before.subpos != "連体化" and len(tags) > 2
    return False


def _alike_at_start(*phrases: list[Tag]) -> int:
    return len(commonprefix([[tag.text for tag in tags] for tags in phrases]))  # noqa: RUF071


def difference(a: str, b: str) -> tuple[list[Tag], list[Tag], bool]:
    """Each phrase without the words that they share at its ends, and whether one has content."""
    x = _tags(a)
    y = _tags(b)
    start = _alike_at_start(x, y)
    end = _alike_at_start(x[start:][::-1], y[start:][::-1])
    shared = x[:start] + x[len(x) - end :]
    is_content = (
        role_of(tag) > Role.PREFIX and word_class(tag) is not WordClass.SURU for tag in shared
    )
    return x[start : len(x) - end], y[start : len(y) - end], any(is_content)


def _stands_alone(tags: list[Tag]) -> bool:
    return (
        bool(tags) and role_of(tags[0]) > Role.PREFIX < role_of(tags[-1]) and not is_bound(tags[0])
    )


def differing_words(a: str, b: str) -> tuple[str, str]:
    """指定 and 検索 for ファイルを指定 and ファイルを検索; empty unless whole words differ so."""
    x, y, has_shared_word = difference(a, b)
    if has_shared_word and _stands_alone(x) and _stands_alone(y):
        return "".join(tag.text for tag in x), "".join(tag.text for tag in y)
    return "", ""


def points(phrase: str) -> bool:
    """Whether it begins with a word such as その or 私の."""
    match _tags(phrase):
        case [Tag(subpos="代名詞"), Tag(text="の"), _, *_]:
            return True
        case [Tag(pos="連体詞", text=text), _, *_]:
            return bool(_DEMONSTRATIVE.fullmatch(text))
    return False


def _is_other_voice(a: str, b: str) -> bool:
    """As 話せる is of 話す, which English often translates alike."""
    may_be = a[0] == b[0] and len(a) != len(b) and max(a, b, key=len).endswith("る")
    is_one_verb = may_be and plain_verb(a) == plain_verb(b)
    return is_one_verb and lexeme_of(a).normalised != lexeme_of(b).normalised


def _changes_who_acts(a: str, b: str) -> bool:
    """Whether they first differ in a passive or a causative, as するとき and される場合 do."""
    for x, y in zip_longest(*([tag.lemma for tag in _tags(text)] for text in (a, b))):
        if x != y:
            return x in VOICES or y in VOICES
    return False


def _is_narrowed(a: str, b: str) -> bool:
    """Whether one is the other after a modifier, as その仕事 and とても忙しい are."""
    short, long = sorted((a, b), key=len)
    if not long.endswith(short):
        return False
    added, _, _ = difference(long, short)
    is_modifier = any(role_of(tag) > Role.NOUN for tag in added)
    return points(long) or (is_modifier and len(added) < len(_tags(long)))


@_cached
def _is_negative(phrase: str) -> bool:
    """Two negations cancel, as in なければならない."""
    negations = (role_of(tag) is Role.NEGATION or tag.lemma in _NEGATIONS for tag in _tags(phrase))
    return sum(negations) % 2 == 1


def _is_own_negative(a: str, b: str) -> bool:
    """Whether one denies a word that the other affirms, as できなくなる does できる."""
    if _is_negative(a) == _is_negative(b):
        return False
    x, y = ({tag.lemma for tag in _tags(text) if role_of(tag) > Role.PREFIX} for text in (a, b))
    return bool(x & y - _LIGHT_VERBS)


def _follows_a_noun(phrase: str) -> bool:
    """As に関して does, which therefore cannot stand where 関連 does."""
    return len(phrase) > 2 and any(tag.subpos == "格助詞" for tag in _tags(phrase)[:1])


def is_vetoed(a: str, b: str) -> bool:
    if is_fragment(a) or is_fragment(b) or _follows_a_noun(a) != _follows_a_noun(b):
        return True
    if are_contrasts(a, b) or _is_own_negative(a, b):
        return True
    return _is_narrowed(a, b) or _is_other_voice(a, b) or _changes_who_acts(a, b)


def agree_with_better(pairs: Sequence[tuple[str, str]]) -> list[bool]:
    """For pairs that are best first: False for 適当な and 不適切な, after 適当な and 適切な."""
    is_denied: dict[tuple[str, str], bool] = {}
    agreeing = []
    for phrase, paraphrase in pairs:
        has_prefix = paraphrase.startswith(NEGATIVE_PREFIXES)
        stem = paraphrase[1:] if has_prefix else paraphrase
        agreeing.append(is_denied.setdefault((phrase, stem), has_prefix) == has_prefix)
    return agreeing
