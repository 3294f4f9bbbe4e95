"""What printing leaves in text that is saved from a PDF: page numbers, broken words and radicals."""

import re
import unicodedata
from collections import Counter
from itertools import pairwise

# Fonts draw these radicals as they draw the kanji. Unicode relates only the Kangxi ones to theirs.
_RADICALS = dict(zip("⺟⺠⻁⻄⻑⻘⻝⻣⻤⻨⻩⻫⻭⻯⻲", "母民虎西長青食骨鬼麦黄斉歯竜亀", strict=True))
_RADICAL = re.compile(f"[\u2f00-\u2fd5{''.join(_RADICALS)}]")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_BROKEN_WORD = re.compile(r"([^\W\d_]*)([-\u2010\u00ad])$")
_LINE = re.compile(r"\S(?:.*\S)?")
_PAGE_NUMBER = re.compile(
    r"(?mi)^[^\S\n]*(?:[-–—－] ?|p\. ?|page )?(\d{1,4})(?: ?[-–—－]| ?/ ?\d+| of \d+| ?ページ)?[^\S\n]*$"
)
_MARGIN_LINES = 2
_LEAST_PAGES_WITH_A_HEADER = 3
_LEAST_LINES_ON_A_PAGE = 3


def _compatible(match: re.Match[str]) -> str:
    return _RADICALS.get(match[0]) or unicodedata.normalize("NFKC", match[0])


def without_radicals(text: str) -> str:
    """The radical ⽇ becomes the kanji 日, and every character keeps its place."""
    return _RADICAL.sub(_compatible, text)


def without_ligatures(text: str) -> str:
    return _LIGATURE.sub(_compatible, text)


def with_line_end(line: str, following: str) -> str:
    """A line with its break, or as the first part of a word that the `following` line ends.

    The hyphen goes if the parts make a word without it, and so well-known keeps its own.
    """
    broken = _BROKEN_WORD.search(line[-40:]) if line.endswith(("-", "\u2010", "\u00ad")) else None
    rest = re.match(r"\s*([^\W\d_]+)", following) if broken else None
    if not broken or not rest or not broken[1] or rest[1] in ("and", "or"):
        return f"{line}\n"
    from simplemma import is_known

    is_one_word = broken[2] != "-" or is_known(without_ligatures(broken[1] + rest[1]), "en")
    return line[:-1] if is_one_word else line


def _running_heads(text: str) -> list[re.Match[str]]:
    """The lines at the top or foot of a page that are on several pages, but for their numbers."""
    margins: dict[int, re.Match[str]] = {}
    for page in re.finditer("[^\f]+", text):
        lines = list(_LINE.finditer(text, *page.span()))
        margins |= {line.start(): line for line in lines[:_MARGIN_LINES] + lines[-_MARGIN_LINES:]}
    wordings = {start: re.sub(r"\d+|\s+", "", line[0]) for start, line in margins.items()}
    counts = Counter(wordings.values())
    return [
        line
        for start, line in margins.items()
        if _PAGE_NUMBER.fullmatch(line[0])
        or (counts[wordings[start]] >= _LEAST_PAGES_WITH_A_HEADER and not line[0].endswith(tuple("。.")))
    ]


def _page_numbers(text: str) -> list[re.Match[str]]:
    """Without form feeds, those that count up from page to page, or are more than a bare number."""
    numbers = list(_PAGE_NUMBER.finditer(text))
    counting = {
        number
        for first, second in pairwise(numbers)
        if int(second[1]) == int(first[1]) + 1
        and text.count("\n", first.end(), second.start()) >= _LEAST_LINES_ON_A_PAGE
        for number in (first, second)
    }
    return [
        number
        for number in numbers
        if number in counting or re.match(r"(?i)\s*(?:[-–—－].*\D$|page)", number[0].rstrip())
    ]


def without_page_margins(text: str) -> str:
    """NULs take the place of page numbers, running heads and the empty lines round them.

    So the last line of a page and the first of the next are neighbours.
    """
    margins = _running_heads(text) if "\f" in text else _page_numbers(text)
    if not margins and "\f" not in text:
        return text
    characters = list(text)
    for margin in margins:
        characters[margin.start() : margin.end()] = "\f" * len(margin[0])
    return re.sub(r"(?<!\s)(?=\s*\f)\s+", _as_one_break, "".join(characters))


def _as_one_break(gap: re.Match[str]) -> str:
    return "\n".ljust(len(gap[0]), "\0")
