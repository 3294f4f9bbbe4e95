"""What printing leaves in text from a PDF: page numbers, broken words and radicals."""

import re
import unicodedata
from collections import Counter
from itertools import pairwise

# Fonts draw these radicals as they draw the kanji. Unicode relates only the Kangxi ones to theirs.
_RADICALS = "⺟⺠⻁⻄⻑⻘⻝⻣⻤⻨⻩⻫⻭⻯⻲"
_KANJI = str.maketrans(_RADICALS, "母民虎西長青食骨鬼麦黄斉歯竜亀")
_RADICAL = re.compile(f"[\u2f00-\u2fd5{_RADICALS}]")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_BROKEN_WORD = re.compile("([A-Za-z\ufb00-\ufb06]+)[-\u2010\u00ad]$")
# No word is broken in "pre- and post-war".
_REST_OF_WORD = re.compile(r"(?!(?:and|or) )[A-Za-z\ufb00-\ufb06]+")
_LONGEST_WORD = 40
_LINE = re.compile(r"\S(?:.*\S)?")
_BLANK = r"[^\S\n]*"
_BEFORE_NUMBER = r"[-–—－] ?|p\. ?|page "
_AFTER_NUMBER = r" ?[-–—－]| ?/ ?\d+| of \d+| ?ページ"
_PAGE_NUMBER = re.compile(
    rf"(?mi)^{_BLANK}(?:{_BEFORE_NUMBER})?(\d{{1,4}})(?:{_AFTER_NUMBER})?{_BLANK}$"
)
_NUMBER = re.compile(r" *\d+ *")
_DECORATED = re.compile(r"(?i)\s*(?:[-–—－] ?\d+ ?[-–—－]|page)")
_PAGE_BREAK = re.compile(r"(?<!\s)(?=\s*\f)\s+")
_MARGIN_LINES = 3
_LEAST_PAGES_WITH_A_HEAD = 3
_LEAST_LINES_ON_A_PAGE = 3


def _compatible(match: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", match[0].translate(_KANJI))


def without_radicals(text: str) -> str:
    """The radical ⽇ becomes the kanji 日, and every character keeps its place."""
    return _RADICAL.sub(_compatible, text)


def without_ligatures(text: str) -> str:
    return _LIGATURE.sub(_compatible, text)


def _is_compound(first: str, second: str) -> bool:
    """Whether two parts are written with a hyphen, as well-known is."""
    from simplemma import is_known

    if is_known(f"{first}-{second}", "en"):
        return True
    return is_known(first, "en") and is_known(second, "en") and not is_known(first + second, "en")


def with_line_end(line: str, following: str) -> str:
    """A line with its break, or as the first part of a word that the `following` line ends."""
    broken = _BROKEN_WORD.search(line[-_LONGEST_WORD:]) if not line[-1].isalnum() else None
    rest = _REST_OF_WORD.match(following)
    if not broken or not rest:
        return f"{line}\n"
    return line if _is_compound(*map(without_ligatures, (broken[1], rest[0]))) else line[:-1]


def _running_heads(text: str) -> list[re.Match[str]]:
    """Page numbers, and other lines that stand at the top or foot of many pages."""
    margins = []
    for page in re.finditer("[^\f]+", text):
        lines = list(_LINE.finditer(text, *page.span()))
        del lines[_MARGIN_LINES:-_MARGIN_LINES]
        margins += lines
    counts = Counter(_NUMBER.sub("", line[0]) for line in margins)
    least = max(_LEAST_PAGES_WITH_A_HEAD, text.count("\f") // 4)

    def is_running_head(line: str) -> bool:
        return counts[_NUMBER.sub("", line)] >= least and not line.endswith(("。", "."))

    return [line for line in margins if _PAGE_NUMBER.fullmatch(line[0]) or is_running_head(line[0])]


def _page_numbers(text: str) -> list[re.Match[str]]:
    """Without form feeds: those that count up page by page, or are more than a bare number."""
    numbers = list(_PAGE_NUMBER.finditer(text))
    counting = {
        number
        for first, second in pairwise(numbers)
        if int(second[1]) == int(first[1]) + 1
        and text.count("\n", first.end(), second.start()) >= _LEAST_LINES_ON_A_PAGE
        for number in (first, second)
    }
    return [number for number in numbers if number in counting or _DECORATED.match(number[0])]


def without_page_margins(text: str) -> str:
    """NULs take the place of page numbers, running heads and the empty lines round them.

    So the last line of a page and the first of the next are neighbours.
    """
    margins = _running_heads(text) if "\f" in text else _page_numbers(text)
    if not margins and "\f" not in text:
        return text
    marked = ""
    for margin in margins:
        marked += text[len(marked) : margin.start()] + "\f" * len(margin[0])
    marked += text[len(marked) :]
    return _PAGE_BREAK.sub(lambda gap: "\n".ljust(len(gap[0]), "\0"), marked)
