"""Raw text as words, with placeholders, tags, addresses and numbers kept whole."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Literal

from taiyaku.language.characters import compose_kana, split_words, without_controls
from taiyaku.language.offsets import Offsets, word_offsets
from taiyaku.language.scripts import KANJI
from taiyaku.language.words import english_words, japanese_words

Tokenizer = Literal["protected", "plain"]
"""`plain` is MeCab and Moses as they are.

`protected` then joins again what they should not have cut.
"""
TOKENIZERS: tuple[Tokenizer, ...] = ("protected", "plain")

INNER_SPACE = "␣"
"""Stands for a space inside a word, such as a tag with attributes, for the ASCII space separates
words.
"""

URL = (
    r"(?:(?:https?|ftp)://|www\.)(?:[\w\-.~:/?#@!$&*+,;=%]|\([\w\-.%]*\))*(?:[\w/#=]|\([\w\-.%]*\))"
)
"""A pattern for `re.ASCII`. It leaves out the punctuation that follows an address in a sentence."""
_MARKUP = "|".join(
    [
        URL,
        r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+",
        r"""</?[A-Za-z][\w:.-]*(?: +[\w:.-]+ *= *(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))* */?>|</?\d+/?>""",
        r"&(?:[A-Za-z]{2,8}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});",
        r"\{\{ ?[\w.]+ ?\}\}|[$%#]?\{[\w.]*(?:[:!,][\w.,<>^+#%-]*)?\}",
        r"%(?:\d+\$|\(\w+\))[-+0#]?\d*(?:\.\d+)?l{0,2}[A-Za-z@]",
        r"(?<!\d)%(?:[-+0#]?\d*(?:\.\d+)?l{0,2}[sdifuxXcg@]|\d)(?![A-Za-z\d])",
    ]
)
_DIGIT = "[0-9０-９]"
# Moses keeps numbers whole by itself. With its English rules it cuts French l'eau before the
# apostrophe.
_NUMBER = (
    rf"(?<!{_DIGIT})(?:{_DIGIT}++(?:[,，]{_DIGIT}{{3}}(?!{_DIGIT})|[.．]{_DIGIT}++)+|[０-９]{{2,}})"
)
_ELISION = r"(?<![\w'])(?i:[cdjlmnst]|qu)'(?=[aeiouhàâéèêîô])"
_WHOLE = {
    True: re.compile(f"{_MARKUP}|{_NUMBER}", re.ASCII),
    False: re.compile(f"{_MARKUP}|{_ELISION}", re.ASCII),
}
# Moses drops the vowel signs of Indian scripts.
_INDIC = re.compile("[\u0900-\u0dff]")
# Most sentences have none of these, and are spared the search for the patterns above.
_SIGNS = {
    True: re.compile(r"[<&{%@０-９]|://|www\.|[0-9][,，.．][0-9]"),
    False: re.compile("[<&{%@’`\u0900-\u0dff]|://|www\\.|'[aeiouhàâéèêîô]"),
}


def depends_on_tokenizer(text: str, japanese: bool) -> bool:
    """False if both tokenisers are sure to give the same words."""
    return bool(_SIGNS[japanese].search(text))


def _letter_runs(text: str) -> Iterator[Offsets]:
    """Runs of letters, marks and digits.

    Each Chinese character and each punctuation mark stands alone.
    """
    kinds = "".join(
        " " if c.isspace() else "." if KANJI.match(c) or unicodedata.category(c)[0] in "PS" else "a"
        for c in text
    )
    return (match.span() for match in re.finditer(r"a+|\.", kinds))


def _joined(spans: list[Offsets], whole: list[Offsets]) -> list[Offsets]:
    """`whole`, and the parts of `spans` that lie outside it, in order."""
    result = list(whole)
    index = 0
    for start, end in spans:
        while start < end:
            while index < len(whole) and whole[index][1] <= start:
                index += 1
            stop, resume = whole[index] if index < len(whole) else (end, end)
            if start < stop:
                result.append((start, min(end, stop)))
            start = resume
    return sorted(result)


def _protect(text: str, japanese: bool, spans: list[Offsets]) -> tuple[list[str], list[Offsets]]:
    """`text` has no control characters."""
    spans = _joined(
        spans, [match.span() for match in _WHOLE[japanese].finditer(text.replace("’", "'"))]
    )
    words = [text[start:end].replace(" ", INNER_SPACE) for start, end in spans]
    return list(map(compose_kana, words)) if japanese and compose_kana(
        text
    ) != text else words, spans


def locate_words(
    text: str, japanese: bool, tokenizer: Tokenizer = "protected"
) -> tuple[list[str], list[Offsets]]:
    """The words of Japanese, or of a language with spaces, and where each is in `text`."""
    split = japanese_words if japanese else english_words
    if tokenizer == "plain" or not depends_on_tokenizer(text, japanese):
        words = split(text)
        # Moses writes a backquote as an apostrophe.
        return words, word_offsets(words, text if japanese else text.replace("`", "'"))
    text = without_controls(text)
    if not japanese and _INDIC.search(text):
        return _protect(text, japanese, list(_letter_runs(text)))
    simple = text if japanese else text.replace("’", "'").replace("`", "'")
    return _protect(text, japanese, word_offsets(split(simple), simple))


def spaced_words(text: str) -> list[str]:
    """The words of text that is tokenised already."""
    return split_words(text.replace("\r", " ").replace("\n", " "))


def locate_side(
    text: str, japanese: bool, tokenized: bool, tokenizer: Tokenizer = "protected"
) -> tuple[list[str], list[Offsets]]:
    """The words of one side of a pair and their offsets, for every command and for Python."""
    if tokenized:
        return (words := spaced_words(text)), word_offsets(words, text)
    return locate_words(text, japanese, tokenizer)


def split_text(text: str, japanese: bool, tokenizer: Tokenizer = "protected") -> list[str]:
    """The words of `locate_words`, without the cost of their offsets."""
    if tokenizer == "plain" or not depends_on_tokenizer(text, japanese):
        return japanese_words(text) if japanese else english_words(text)
    return locate_words(text, japanese)[0]


def locate_chinese(text: str) -> tuple[list[str], list[Offsets]]:
    """Each character is a word, as it is to multilingual BERT."""
    text = without_controls(text)
    return _protect(text, True, list(_letter_runs(text)))
