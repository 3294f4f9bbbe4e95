"""Where sentences end: in raw Japanese, in raw English, and among words of any language."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from taiyaku.language.offsets import Offsets
from taiyaku.language.tokenizers import URL

_ALPHANUMERIC = "[0-9０-９A-Za-zＡ-Ｚａ-ｚ]"
# と or って after a question quotes it, unless it starts a word such as とても.
_QUOTING = "って|と(?!ても|っても|ころ|にかく|もかく|りあえず|うとう|きどき|くに|なり|もあれ|もに|はいえ|んでも)"
_OPENING = "「『（(“【《〈｢"
_CLOSING = "」』）)”】》〉｣"
_ONE_WIDTH = str.maketrans("()｢｣", "（）「」")
_FACE = r"[:;]-[()]|[:;][()](?![^\s。.])"
# As in an encyclopaedia: [1], [注 2], [citation needed], ※3 or ⁴.
_REFERENCE = (
    r"(?:[\[［](?:(?:注釈?|脚注|note|nb)? ?[0-9０-９][0-9０-９,，–\- ]{0,12}"
    r"|[a-z]|要[^\]］]{1,8}|[a-z ]{1,20} needed)[\]］]"
    r"|[（(](?:注|※) ?[0-9０-９]{0,3}[）)]|[※*＊][0-9０-９]{1,2}(?= |$)|[⁰¹²³⁴-⁹]+)"
)
# Before a particle, such a mark names the work that the next sentence is about.
_REFERENCES = rf"(?:(?:{_REFERENCE})++(?![はがをのにでとも](?:よ[るれっ]|[はも]|[^ぁ-ゖ])))?"
# It follows Japanese, and is no part of a file's name, a number or an ellipsis.
_ASCII_STOP = (
    r"(?<=[ぁ-ヿ㐀-鿿)）」』\]])\.(?=\s|$|\[)|(?<=[ぁ-ゖ])\.(?=[ぁ-ヿ㐀-鿿「（])"
    r"|(?<=ます|です|せん|さい)\.(?=[0-9A-Z])"
)
_MARKS = re.compile(
    rf"(?P<inner>{URL}|{_FACE}|[！？!?]++(?={_QUOTING}))|(?P<open>[{_OPENING}])|(?P<close>[{_CLOSING}])"
    rf"|(?:[。｡！？!?]|(?<!{_ALPHANUMERIC})．|．(?!{_ALPHANUMERIC})|(?=\.)(?:{_ASCII_STOP}))+{_REFERENCES}",
    re.ASCII,
)
_LONGEST_SENTENCE = 2000
# A full stop this far into a bracket ends the sentence, for what closes it may belong to another.
_LONGEST_QUOTATION = 100
_CLOSERS = "」』）)］\\]】”’»"
# A short word with a full stop may be an abbreviation.
_STOP = re.compile(rf"(\W*|[^\W\d]{{4,}})[.!?。．！？｡][{_CLOSERS}\"]*")
_CLOSER = re.compile(rf"[{_CLOSERS}]+")
_QUOTED_END = re.compile(
    rf"[（(][^（()）]{{0,100}}[）)]|{URL}"
    rf"|(?P<end>[。｡！？!?]++[」』”]*+(?![!-~]|{_QUOTING}|[、。がをにはものでや][^ぁ-ゖ]|など)){_REFERENCES}",
    re.ASCII,
)
_ENGLISH_END = re.compile(
    rf"""([\w.]{{0,12}})([.!?…]++)["'”’)\]]*+(?:{_REFERENCE}| ?(?:{_FACE}))*+(?=\s+["'“‘(\[]*([^\s"'“‘(\[]+))"""
)
_ABBREVIATION = re.compile(
    r"(?i:mr|mrs|ms|dr|prof|st|mt|gen|gov|sen|rep|rev|lt|col|sgt|capt|vs|cf|fig|vol|e\.g|i\.e)"
)
# These may also end a sentence, which shows when a word that often begins one follows.
_INITIALS = re.compile(
    r"(?:[A-Za-z]\.)*[A-Z]|[ap]\.m|Inc|Co|Ltd|Jr|No|Jan|Feb|Aug|Sept?|Oct|Nov|Dec|etc"
)
_OPENERS = re.compile(
    r"(?:The|A|An|It|I|He|She|We|You|They|This|That|There|In|But|And|If|So|However)\b(?!\.)"
)


def _closed_brackets(marks: Sequence[re.Match[str]]) -> set[int]:
    """Where the brackets stand that open and close a pair.

    One without a partner encloses nothing.
    """
    opened: dict[int, list[int]] = defaultdict(list)
    closed = set()
    for mark in marks:
        # A bracket may be opened in one width and closed in the other.
        bracket = mark[0].translate(_ONE_WIDTH)
        if mark["open"]:
            opened[_OPENING.index(bracket)].append(mark.start())
        elif mark["close"] and (waiting := opened[_CLOSING.index(bracket)]):
            closed |= {waiting.pop(), mark.start()}
    return closed


def split_sentences(text: str) -> Iterator[Offsets]:
    """A Japanese sentence ends with its line, or at a full stop outside brackets, addresses and
    numbers.
    """
    for line in re.finditer(f"[^\r\n]{{1,{_LONGEST_SENTENCE}}}", text):
        start = line.start()
        opened = list[int]()
        marks = list(_MARKS.finditer(text, *line.span()))
        closed = _closed_brackets(marks)
        for mark in marks:
            if mark["open"] and mark.start() in closed:
                opened.append(mark.start())
            elif mark["close"] and mark.start() in closed:
                del opened[-1:]
            elif not mark.lastgroup and (
                not opened or mark.start() - opened[-1] > _LONGEST_QUOTATION
            ):
                yield start, mark.end()
                start = mark.end()
                opened = []
        yield start, line.end()


def split_quotations_too(text: str) -> Iterator[Offsets]:
    """As English is split: each sentence of a quotation stands alone, and the last keeps any
    と言った.
    """
    start = 0
    for first, last in split_sentences(text):
        start = max(start, first)
        marks = _QUOTED_END.finditer(text, first, last + 3)
        for end in (*(mark.end() for mark in marks if mark["end"] and mark.start() < last), last):
            if end > start:
                yield start, end
                start = end


def split_english(text: str) -> Iterator[Offsets]:
    """The sentences of one paragraph."""
    start = 0
    for end in (*_ENGLISH_END.finditer(text), None):
        if end:
            word, mark, following = end.groups()
            is_short = _ABBREVIATION.fullmatch(word) or (
                _INITIALS.fullmatch(word) and not _OPENERS.match(following)
            )
            is_number = word.isdecimal() and end.start() == 0
            if following[0].islower() or (mark == "." and (is_short or is_number)):
                continue
        stop = end.end() if end else len(text)
        yield from (
            (first, min(first + _LONGEST_SENTENCE, stop))
            for first in range(start, stop, _LONGEST_SENTENCE)
        )
        start = stop


def sentence_bounds(words: Sequence[str]) -> list[int]:
    """0, each word at which a sentence may begin, and the number of words."""
    bounds = [0]
    quoted = False
    for n, word in enumerate(words):
        quoted ^= word == '"'
        if _STOP.fullmatch(word):
            in_number = (
                0 < n < len(words) - 1 and word in ".．" and (words[n - 1] + words[n + 1]).isdigit()
            )
            if not in_number:
                bounds[len(bounds) - (0 < n == bounds[-1]) :] = [n + 1]
        elif 0 < n == bounds[-1] and (_CLOSER.fullmatch(word) or (word == '"' and not quoted)):
            bounds[-1] = n + 1
    return bounds if bounds[-1] == len(words) else [*bounds, len(words)]
