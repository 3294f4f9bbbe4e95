"""Where sentences end: in raw Japanese, in raw English, and among words of any language."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from taiyaku.language.offsets import Offsets
from taiyaku.language.tokenizers import URL

_STOPS = "。．.!?！？"
_LONGEST_SENTENCE = 2000
# A full stop this far into a bracket ends the sentence, for what closes it may belong to another.
_LONGEST_QUOTATION = 100
_OPENING = "「『（(“【《〈｢"
_CLOSING = "」』）)”】》〉｣"
# A bracket may be opened in one width and closed in the other.
_WIDE_OPENING = str.maketrans(f"(｢{_CLOSING}", "（「「『（（“【《〈「")
# と or って after a question quotes it, unless it starts a word such as とても.
_AFTER_TO = (
    "ても|っても|ころ|にかく|もかく|りあえず|うとう|きどき|くに|なり|もあれ|もに|はいえ|んでも"
)
_QUOTING = f"って|と(?!{_AFTER_TO})"
_FACE = r"[:;]-[()]|[:;][()](?![^\s。.])"

# As in an encyclopaedia: [1], [注 2], [citation needed], （注）, ※3 or ⁴.
_NOTE_NUMBER = r"(?:注釈?|脚注|note|nb)? ?[0-9０-９][0-9０-９,，–\- ]{0,12}"
_NEED = r"要[^\]］]{1,8}|[a-z ]{1,20} needed"
_SQUARE_NOTE = rf"[\[［](?:{_NOTE_NUMBER}|[a-z]|{_NEED})[\]］]"
_ROUND_NOTE = "[（(][注※] ?[0-9０-９]{0,3}[）)]"
_STARRED_NOTE = "[※*＊][0-9０-９]{1,2}(?= |$)"
_REFERENCE = f"{_SQUARE_NOTE}|{_ROUND_NOTE}|{_STARRED_NOTE}|[⁰¹²³⁴-⁹]+"
# Before a particle, such a mark names the work that the next sentence is about.
_REFERENCES = rf"(?:(?:{_REFERENCE})++(?![はがをのにでとも](?:よ[るれっ]|[はも]|[^ぁ-ゖ])))?"

_ALPHANUMERIC = "[0-9０-９A-Za-zＡ-Ｚａ-ｚ]"
_WIDE_STOP = f"(?<!{_ALPHANUMERIC})．|．(?!{_ALPHANUMERIC})"
# It follows Japanese, and is no part of a file's name, a number or an ellipsis.
_ASCII_STOP = (
    r"(?<=[ぁ-ヿ㐀-鿿)）」』\]])\.(?=\s|$|\[)|(?<=[ぁ-ゖ])\.(?=[ぁ-ヿ㐀-鿿「（])"
    r"|(?<=ます|です|せん|さい)\.(?=[0-9A-Z])"
)
_MARKS = re.compile(
    rf"{URL}|{_FACE}|[！？!?]++(?={_QUOTING})|(?P<open>[{_OPENING}])|(?P<close>[{_CLOSING}])"
    rf"|(?P<end>[。｡！？!?]|{_WIDE_STOP}|(?=\.)(?:{_ASCII_STOP}))+{_REFERENCES}",
    re.ASCII,
)
_ASIDE = "[（(][^（()）]{0,100}[）)]"
_GOES_ON = f"[!-~]|{_QUOTING}|[、。がをにはものでや][^ぁ-ゖ]|など"
_QUOTED_END = re.compile(
    f"{_ASIDE}|{URL}|(?P<end>[。｡！？!?]++[」』”]*+(?!{_GOES_ON})){_REFERENCES}", re.ASCII
)

_NEXT_WORD = r"""(?=\s+["'“‘(\[]*([^\s"'“‘(\[]+))"""
_ENGLISH_END = re.compile(
    rf"""([\w.]{{0,12}})([.!?…]++)["'”’)\]]*+(?:{_REFERENCE}| ?(?:{_FACE}))*+{_NEXT_WORD}"""
)
_ABBREVIATION = re.compile(
    r"mr|mrs|ms|dr|prof|st|mt|gen|gov|sen|rep|rev|lt|col|sgt|capt|vs|cf|fig|vol|e\.g|i\.e", re.I
)
# These may also end a sentence, which shows when a word that often begins one follows.
_INITIALS = re.compile(
    r"([A-Za-z]\.)*[A-Z]|[ap]\.m|Inc|Co|Ltd|Jr|No|Jan|Feb|Aug|Sept?|Oct|Nov|Dec|etc"
)
_OPENERS = re.compile(
    r"(The|A|An|It|I|He|She|We|You|They|This|That|There|In|But|And|If|So|However)\b(?!\.)"
)

_CLOSERS = "」』）)］\\]】”’»"
# A short word with a full stop may be an abbreviation.
_LAST_WORD = re.compile(rf"(\W*|[^\W\d]{{4,}})[{_STOPS}｡][{_CLOSERS}\"]*")
_CLOSER = re.compile(f"[{_CLOSERS}]+")


def ends_sentence(text: str, also: str = "") -> bool:
    """Whether its last mark, but for closing quotes and brackets, is a stop or one of `also`."""
    return bool(re.search(rf"[{_STOPS}{also}][\"'”’」』)）]*\s*$", text))


def has_full_stop(text: str) -> bool:
    return bool(re.search(r"[。．]|\.(\s|$)", text))


def _paired_brackets(marks: Sequence[re.Match[str]]) -> set[re.Match[str]]:
    """A bracket without a partner encloses nothing."""
    unclosed = defaultdict(list)
    paired = set()
    for mark in marks:
        kind = mark[0].translate(_WIDE_OPENING)
        if mark["open"]:
            unclosed[kind].append(mark)
        elif mark["close"] and unclosed[kind]:
            paired |= {unclosed[kind].pop(), mark}
    return paired


def split_sentences(text: str) -> Iterator[Offsets]:
    """Japanese ends with its line, or at a full stop outside brackets, addresses and numbers."""
    for line in re.finditer(f"[^\r\n]{{1,{_LONGEST_SENTENCE}}}", text):
        start = line.start()
        opened = []
        marks = list(_MARKS.finditer(text, *line.span()))
        paired = _paired_brackets(marks)
        for mark in marks:
            if mark["open"] and mark in paired:
                opened.append(mark.start())
            elif mark in paired:
                del opened[-1:]
            elif mark["end"] and (not opened or mark.start() - opened[-1] > _LONGEST_QUOTATION):
                yield start, mark.end()
                start = mark.end()
                opened.clear()
        yield start, line.end()


def split_quotations_too(text: str) -> Iterator[Offsets]:
    """As in English, each sentence of a quotation stands alone. The last keeps any と言った."""
    start = 0
    for first, last in split_sentences(text):
        start = max(start, first)
        marks = _QUOTED_END.finditer(text, first, last + 3)
        inner_ends = [mark.end() for mark in marks if mark["end"] and mark.start() < last]
        for end in (*inner_ends, last):
            if end > start:
                yield start, end
                start = end


def _ends_english(match: re.Match[str]) -> bool:
    word, mark, following = match.groups()
    is_initial = _INITIALS.fullmatch(word) and not _OPENERS.match(following)
    is_item_number = word.isdecimal() and match.start() == 0
    is_inner_stop = mark == "." and (_ABBREVIATION.fullmatch(word) or is_initial or is_item_number)
    return not (is_inner_stop or following[0].islower())


def split_english(text: str) -> Iterator[Offsets]:
    """The sentences of one paragraph."""
    ends = [match.end() for match in _ENGLISH_END.finditer(text) if _ends_english(match)]
    for start, end in pairwise([0, *ends, len(text)]):
        yield from pairwise([*range(start, end, _LONGEST_SENTENCE), end])


def sentence_bounds(words: Sequence[str]) -> list[int]:
    """0, each word at which a sentence may begin, and the number of words."""
    bounds = [0]
    quoted = False
    for n, word in enumerate(words):
        quoted ^= word == '"'
        is_inner_stop = word in ".．" and 0 < n < len(words) - 1
        is_decimal_point = is_inner_stop and (words[n - 1] + words[n + 1]).isdigit()
        is_last = _LAST_WORD.fullmatch(word) and not is_decimal_point
        if 0 < n == bounds[-1]:
            if is_last or _CLOSER.fullmatch(word) or (word == '"' and not quoted):
                bounds[-1] += 1
        elif is_last:
            bounds.append(n + 1)
    return bounds if bounds[-1] == len(words) else [*bounds, len(words)]
