"""A corpus's doubtful pairs, the worst first, with their untranslated words marked."""

import heapq
from collections import Counter
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Any

from markupsafe import Markup

from taiyaku.corpora.segments.inline import of_text
from taiyaku.reports.page import section

_MOST_SHOWN = 5000


def _marked(text: str, stretches: Sequence[str]) -> Markup:
    """A stretch was found in the text without its tags, so one that a tag cuts stays unmarked."""
    marked = Markup()
    done = 0
    plain = of_text(text).plain
    for stretch in stretches:
        if (start := plain.find(stretch, done)) >= 0:
            end = start + len(stretch)
            marked += Markup("{}<mark>{}</mark>").format(text[done:start], text[start:end])
            done = end
    return marked + text[done:]


def review_section(name: str, rows: Iterable[dict[str, Any]]) -> Markup:
    """`rows` are as `score-pairs --json` writes them."""
    counts = Counter[bool]()

    def is_doubtful(row: dict[str, Any]) -> bool:
        counts[bool(row["faults"])] += 1
        return row["faults"]

    worst = heapq.nsmallest(_MOST_SHOWN, filter(is_doubtful, rows), key=itemgetter("score"))
    shown = [
        row | {side: _marked(row[side], words) for side, words in row["untranslated"].items()}
        for row in worst
    ]
    return section("review", name=name, rows=shown, pairs=counts.total(), doubtful=counts[True])
