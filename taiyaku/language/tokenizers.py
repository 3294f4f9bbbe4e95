"""Raw text as words, with placeholders, tags, addresses and numbers kept whole."""

import re
import unicodedata
from typing import Literal, get_args

from taiyaku.language.characters import compose_kana, split_words, without_controls
from taiyaku.language.offsets import Offsets, word_offsets
from taiyaku.language.scripts import KANJI
from taiyaku.language.words import english_words, japanese_words

Tokenizer = Literal["protected", "plain"]
"""`plain` is MeCab and Moses as they are. `protected` joins again what they should not cut."""
TOKENIZERS: tuple[Tokenizer, ...] = get_args(Tokenizer)
Located = tuple[list[str], list[Offsets]]
"""Words, and where each is in its text."""

INNER_SPACE = "␣"
"""Stands for a space inside a word, such as a tag with attributes."""

_BRACKETED = r"\([\w\-.%]*\)"
URL = rf"(?:https?://|ftp://|www\.)(?:[\w\-.~:/?#@!$&*+,;=%]|{_BRACKETED})*(?:[\w/#=]|{_BRACKETED})"
"""A pattern for `re.ASCII`. It leaves out the punctuation that follows an address in a sentence."""
EMAIL = r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"
_ATTRIBUTE = r""" +[\w:.-]+ *= *(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+)"""
_TAG = rf"</?[A-Za-z][\w:.-]*(?:{_ATTRIBUTE})* */?>|</?\d+/?>"
_ENTITY = r"&(?:[A-Za-z]{2,8}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});"
_IN_BRACES = r"\{\{ ?[\w.]+ ?\}\}|[$%#]?\{[\w.]*(?:[:!,][\w.,<>^+#%-]*)?\}"
_FLAGS = r"[-+0#]?\d*(?:\.\d+)?l{0,2}"
_NAMED_PRINTF = rf"%(?:\d+\$|\(\w+\)){_FLAGS}[A-Za-z@]"
_PRINTF = rf"(?<!\d)%(?:{_FLAGS}[sdifuxXcg@]|\d)(?![A-Za-z\d])"
_MARKUP = "|".join([URL, EMAIL, _TAG, _ENTITY, _IN_BRACES, _NAMED_PRINTF, _PRINTF])
_DIGIT = "[0-9０-９]"
_GROUP_OR_FRACTION = rf"[,，]{_DIGIT}{{3}}(?!{_DIGIT})|[.．]{_DIGIT}++"
# Moses keeps numbers whole by itself, but cuts French l'eau before the apostrophe.
_NUMBER = rf"(?<!{_DIGIT})(?:{_DIGIT}++(?:{_GROUP_OR_FRACTION})+|[０-９]{{2,}})"
_ELISION = r"(?<![\w'])(?i:[cdjlmnst]|qu)'(?=[aeiouhàâéèêîô])"
_WHOLE_JAPANESE = re.compile(f"{_MARKUP}|{_NUMBER}", re.ASCII)
_WHOLE_ENGLISH = re.compile(f"{_MARKUP}|{_ELISION}", re.ASCII)
# Most sentences have none of these signs, and are spared the search for the patterns above.
_JAPANESE_SIGN = re.compile(r"[<&{%@０-９]|://|www\.|[0-9][,，.．][0-9]")
_ENGLISH_SIGN = re.compile("[<&{%@’`\u0900-\u0dff]|://|www\\.|'[aeiouhàâéèêîô]")
# Moses drops the vowel signs of Indian scripts.
_INDIC = re.compile("[\u0900-\u0dff]")


def depends_on_tokenizer(text: str, japanese: bool) -> bool:
    """False if both tokenisers are sure to give the same words."""
    return bool((_JAPANESE_SIGN if japanese else _ENGLISH_SIGN).search(text))


def _kind(character: str) -> str:
    if character.isspace():
        return " "
    stands_alone = KANJI.match(character) or unicodedata.category(character)[0] in "PS"
    return "." if stands_alone else "a"


def _letter_runs(text: str) -> list[Offsets]:
    """Runs of letters, marks and digits. A Chinese character or a punctuation mark stands alone."""
    kinds = "".join(map(_kind, text))
    return [match.span() for match in re.finditer(r"a+|\.", kinds)]


def _protect(text: str, japanese: bool, spans: list[Offsets]) -> Located:
    """What must stay whole, and the parts of `spans` that lie outside it."""
    pattern = _WHOLE_JAPANESE if japanese else _WHOLE_ENGLISH
    wholes = [match.span() for match in pattern.finditer(text.replace("’", "'"))]
    joined = wholes.copy()
    index = 0
    for start, end in spans:
        while start < end:
            while index < len(wholes) and wholes[index][1] <= start:
                index += 1
            stop, resume = wholes[index] if index < len(wholes) else (end, end)
            if start < stop:
                joined.append((start, min(end, stop)))
            start = resume
    joined.sort()
    words = [text[start:end].replace(" ", INNER_SPACE) for start, end in joined]
    if japanese and compose_kana(text) != text:
        words = list(map(compose_kana, words))
    return words, joined


def spaced_words(text: str) -> list[str]:
    """The words of text that is tokenised already."""
    return split_words(text.replace("\r", " ").replace("\n", " "))


def split_text(text: str, japanese: bool, tokenizer: Tokenizer = "protected") -> list[str]:
    """The words of raw Japanese, or of a language with spaces, without the cost of offsets."""
    if tokenizer == "protected" and depends_on_tokenizer(text, japanese):
        return locate_side(text, japanese, False)[0]
    return japanese_words(text) if japanese else english_words(text)


def locate_side(
    text: str, japanese: bool, tokenized: bool, tokenizer: Tokenizer = "protected"
) -> Located:
    """The words of one side of a pair and their offsets, for every command and for Python."""
    if tokenized:
        words = spaced_words(text)
        return words, word_offsets(words, text)
    if tokenizer == "plain" or not depends_on_tokenizer(text, japanese):
        words = split_text(text, japanese, "plain")
        # Moses writes a backquote as an apostrophe.
        return words, word_offsets(words, text if japanese else text.replace("`", "'"))
    text = without_controls(text)
    if not japanese and _INDIC.search(text):
        return _protect(text, japanese, _letter_runs(text))
    simple = text if japanese else text.replace("’", "'").replace("`", "'")
    return _protect(text, japanese, word_offsets(split_text(simple, japanese, "plain"), simple))


def locate_chinese(text: str) -> Located:
    """Each character is a word, as it is to multilingual BERT."""
    text = without_controls(text)
    return _protect(text, True, _letter_runs(text))
