"""Plain text, in which a line may end a paragraph or be wrapped in the middle of a word."""

import re
from itertools import pairwise, zip_longest

from taiyaku.corpora.prose.text import ProseBuilder
from taiyaku.language.characters import JAPANESE, without_controls
from taiyaku.language.parts_of_speech import tag_text
from taiyaku.language.printing import with_line_end, without_page_margins, without_radicals
from taiyaku.language.sentences import ends_sentence, has_full_stop
from taiyaku.language.speakers import LABEL

# A NUL stands for what is passed over, such as a page's number.
_PARAGRAPH = re.compile(r"(?m)(?:^[^\S\n]*\S.*\n?)++")
_LINE = re.compile(r"(?m)(?:^|(?<=\0))[^\S\n]*([^\s\0](?:.*[^\s\0])?)")
_NUMBERING = "[(（]?[0-9０-９]{1,3}([)）、]|[.．](?![0-9０-９]))"
_ITEM = re.compile(rf"\s*([-*+•]\s|[・●○◎■□◆◇★☆▼▽※①-⑳]|{_NUMBERING})")
_RULE = "[-=_*―─━＝]{3,}"
_TITLE = "【[^】]*】|はじめに|初めに|おわりに|終わりに|さいごに|最後に|.{1,24}(について|とは)"
_HEADING = re.compile(rf"\s*(#+\s|第.{{1,4}}[章節条部話]\s|({_RULE}|{_TITLE})\s*$)")
# Text is not wrapped at fewer columns than this, and a wrapped line can fall short.
_LEAST_WIDTH = 40
_SHORT_BY = 4
# The lines of a PDF have letters of many widths, and any of this many columns may be full.
_PRINTED_WIDTH = 72
_CONTEXT = 12
_LEAVE_OPEN = "格助詞", "係助詞", "連体化", "並立助詞", "読点"


def _width(line: str) -> int:
    """Shift_JIS has a byte for each column."""
    return len(line.encode("cp932", "replace"))


def cuts_a_clause(line: str, following: str) -> bool:
    """Whether the break is in a word, after a particle, or before what cannot begin a sentence."""
    before = line[-_CONTEXT:].replace(" ", "")
    tags = tag_text(before + following[:_CONTEXT].replace(" ", ""))
    end = 0
    for n, (last, first) in enumerate(pairwise(tags + tags[-1:])):
        end += len(last.text)
        if end > len(before):
            # Any run of katakana is one word to the tagger, also one of two items in a list.
            in_clause = any(tag.pos == "助詞" for tag in tags[:n])
            return last.reading != last.text or (in_clause and not last.text.isascii())
        if end == len(before):
            if last.pos == "連体詞" or last.subpos in _LEAVE_OPEN:
                return True
            leans = first.pos in ("助詞", "助動詞") or first.subpos in ("句点", "読点", "括弧閉")
            return leans and len(tag_text(following[:_CONTEXT])[0].text) <= len(first.text)
    return False


def _goes_on(line: str, following: str, widest: int, has_stops: bool) -> bool:
    if (
        ends_sentence(line, also="」』:：…♪")
        or _HEADING.match(line)
        or (_ITEM.match(line) and not following.startswith("  "))
        or following[0] in "\u3000「『"
        or any(start.match(following) for start in (_ITEM, _HEADING, LABEL))
    ):
        return False
    line, following = (without_controls(text).strip() or "。" for text in (line, following))
    if not JAPANESE.search(line + following):
        is_full = len(line) + 1 + len(following.split()[0]) > widest - _SHORT_BY >= _LEAST_WIDTH
        return following[0].islower() or line.endswith(",") or (is_full and has_stops)
    is_full = _width(line) >= max(widest, _LEAST_WIDTH) - _SHORT_BY
    return (is_full and has_stops) or cuts_a_clause(line, following)


def read_plain(builder: ProseBuilder, text: str, place: int = 0) -> None:
    """Reads `text`, which is written at `place` in the builder's source."""
    most_columns = _PRINTED_WIDTH if "\f" in text else len(text) * 2
    text = without_page_margins(without_radicals(text.replace("\r\n", " \n").replace("\r", "\n")))
    for paragraph in _PARAGRAPH.finditer(text):
        lines = list(_LINE.finditer(text, *paragraph.span()))
        widths = map(_width, paragraph[0].replace("\0", "").split("\n"))
        widest = min(max(widths), most_columns)
        has_stops = has_full_stop(paragraph[0])
        for line, following in zip_longest(lines, lines[1:]):
            if following and _goes_on(line[0], following[0], widest, has_stops):
                builder.add(with_line_end(line[1], following[1]), place + line.start(1))
            else:
                builder.add(line[1], place + line.start(1))
                builder.begin()
