"""Faults that links cannot show: a wrong address or a copied word is linked as a right one is."""

import re
import unicodedata
from collections import Counter
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from taiyaku.corpora.segments.inline import (
    PLACEHOLDER,
    html_codes,
    placeholder_codes,
    placeholders_of_formats,
)
from taiyaku.language.characters import JAPANESE
from taiyaku.language.lemmas import english_lemma
from taiyaku.language.offsets import edited
from taiyaku.language.scripts import KANJI, is_japanese, is_latin
from taiyaku.language.tokenizers import EMAIL, URL

_ADDRESS = re.compile(f"{URL}|{EMAIL}", re.ASCII)
_LANGUAGE_CODE = re.compile(r"(?<![a-z])(?:ja|jp|en|us|www|co|com)(?![a-z])|\W")
_ACCESS_KEY = re.compile(r"\s*[(（][_~&][A-Za-z0-9][)）]")
_PRINTF = placeholders_of_formats(["c-format"])
_DATE_FORMAT = re.compile("(?<![0-9])%-?[YHb](?![A-Za-z])")
_PLAIN_WORD = re.compile(r"(?<![\w./:@<{%$-])[a-z]{2,}(?![\w/@>}=(-])", re.ASCII)
_CAPITALS = re.compile("(?<![A-Za-z])[A-Z]+(?![A-Za-z])")
_LONGEST_WITH_NAMES = 80
_OTHER_SCRIPT = re.compile("[\u0400-\u052f\u0590-\u0e7f\uac00-\ud7af]")
_WORDS_THRICE = re.compile(r"(\b\w.{1,60}?\b[\s,]+)\1\1")
_WORD_TWICE = re.compile(r"(\b\w+\b)(\W+\w+){0,6}?\W+\1\b")
# Figures, and a letter that is drawn out, are no repetition.
_LETTERS_THRICE = re.compile(r"((?!(.)\2)[^\W\d]{2}.{2,40}?)\1\1")
_LETTERS_TWICE = re.compile(r"(\w{2,}).?\1")
# Japanese in Latin letters is taken for many a rarer one.
_LATIN_LANGUAGES = "cs da de es fi fr hu id it ms nl no pl pt ro sv tr vi".split()  # noqa: SIM905
_LEAST_OTHER_LANGUAGE = 0.25


def _without_tags(text: str) -> str:
    if "</" not in text and "/>" not in text:
        return text
    codes = html_codes(text)
    return edited(text, [(c.start, c.end, " " * (c.role in ("lone", "value"))) for c in codes])


def running_text(ja: str, en: str) -> tuple[str, str]:
    """Without tags, and without the marks of access keys, as in 半径(_A) and R_adius."""
    if _ACCESS_KEY.search(ja) or re.match(r"[_~&][A-Z][a-z]", en):
        ja = _ACCESS_KEY.sub("", ja)
        en = re.sub(r"[_~&](?=\w)", "", en, count=1)
    untagged = _without_tags(ja), _without_tags(en)
    return untagged if all(map(str.strip, untagged)) else (ja, en)


def _is_english(word: str) -> bool:
    return english_lemma(word.lower())[1]


def is_kept_as_it_is(ja: str, en: str) -> bool:
    """Whether both sides are one name or sign, such as Wi-Fi, that needs no translation."""
    first, second = (unicodedata.normalize("NFKC", text).casefold().split() for text in (ja, en))
    if first != second or JAPANESE.search(en):
        return False
    words = re.findall("[A-Za-z]{3,}", PLACEHOLDER.sub("", _ADDRESS.sub("", en)))
    ordinary = (not word.isupper() and _is_english(word) for word in words)
    return len(second) < 2 or sum(ordinary) < 2


def is_untranslated(ja: str, en: str) -> bool:
    """Whether the English is mostly Japanese, or the Japanese is mostly copied from the English."""
    if 2 * len(JAPANESE.findall(en)) > len(re.findall("[A-Za-z]", en)):
        return True
    if ja.casefold().split() == en.casefold().split():
        return True
    english = set(_PLAIN_WORD.findall(en))
    copied = [word for word in _PLAIN_WORD.findall(ja) if word in english]
    japanese = len(JAPANESE.findall(ja))
    return len(copied) >= (4 if japanese else 2) and len("".join(copied)) > japanese


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def is_wrong_language(ja: str, en: str) -> bool:
    """Names look foreign, so the identifier is asked only if other words are not English."""
    for text in (ja, en):
        letters = sum(map(str.isalpha, text))
        if len(_OTHER_SCRIPT.findall(text)) > letters / 2:
            return True
    if len(KANJI.findall(ja)) > 3 and not is_japanese(ja, among_chinese=False) and "。" in ja:
        return True
    words = [word for word in re.findall(r"[^\W\d_]{2,}", en) if word not in ja]
    strange = [word for word in words if not _is_english(word)]
    is_strange = 3 * len(strange) >= len(words) and any(word[0].islower() for word in strange)
    if not (is_strange and is_latin(en)):
        return False
    language, probability = _identifier().classify(" ".join(words))
    return language in _LATIN_LANGUAGES and probability > _LEAST_OTHER_LANGUAGE


def _arguments(text: str, pattern: re.Pattern[str]) -> set[str]:
    return {str(code.identity) for code in placeholder_codes(text, pattern)}


def _unclosed_tags(text: str) -> Counter[str]:
    balance = Counter[str]()
    for code in html_codes(text):
        balance[code.key] += {"opening": 1, "closing": -1}.get(code.role, 0)
    return balance


def codes_differ(ja: str, en: str) -> bool:
    """A translator may number the placeholders, reorder a date, and add or drop a pair of tags."""
    differing = _arguments(ja, PLACEHOLDER) ^ _arguments(en, PLACEHOLDER)
    # The %s of "%sBuilt" shows only to printf's own rules.
    if _DATE_FORMAT.search(f"{ja} {en}") or _arguments(ja, _PRINTF) == _arguments(en, _PRINTF):
        differing = {identity for identity in differing if not re.match(r"%[0-9]+\$", identity)}
    return bool(differing) or ("</" in ja + en and _unclosed_tags(ja) != _unclosed_tags(en))


def addresses_differ(ja: str, en: str) -> bool:
    """A page's address may name its language. One side alone may have an address."""

    def plain(address: str) -> str:
        parts = urlsplit(address.lower().replace("[", "").replace("]", ""))
        is_article = parts.netloc.endswith("wikipedia.org")
        return _LANGUAGE_CODE.sub("", parts.netloc + parts.path * (not is_article))

    a, b = ({plain(address) for address in _ADDRESS.findall(text)} for text in (ja, en))
    return bool(a - b and b - a)


def _lone_names(text: str, other: str) -> set[str]:
    names = set(map(str.lower, _CAPITALS.findall(text)))
    return names.difference(re.findall("[a-z]+", other.lower()))


def names_differ(ja: str, en: str) -> bool:
    """Whether each side of a short pair has a name in capitals that the other lacks, as X or Y."""
    is_shouted = JAPANESE.search(ja) and en.isupper()
    if is_shouted or len(en) > _LONGEST_WITH_NAMES:
        return False
    ja, en = (unicodedata.normalize("NFKC", PLACEHOLDER.sub(" ", text)) for text in (ja, en))
    return bool(_lone_names(ja, en) and _lone_names(en, ja) - {"a", "i", "ok"})


def is_repeated(ja: str, en: str) -> bool:
    """Whether one side says something three times in a row, and the other says nothing twice."""
    ja = ja[:2000]
    en = re.sub(r"\W*$", " ", en[:2000].lower(), count=1)
    if _WORDS_THRICE.search(en) and not _LETTERS_TWICE.search(ja):
        return True
    return bool(_LETTERS_THRICE.search(ja)) and not _WORD_TWICE.search(en)
