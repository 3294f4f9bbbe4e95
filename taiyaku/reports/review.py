"""A corpus's doubtful pairs, the worst first, with their untranslated words marked."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from markupsafe import Markup

from taiyaku.corpora.segments.inline import of_text
from taiyaku.reports.page import section

_MOST_SHOWN = 5000


def _marked(text: str, stretches: Sequence[str]) -> Markup:
    """A stretch was found in the text without its tags, so one that a tag cuts stays unmarked."""
    pieces = []
    done = 0
    plain = of_text(text).plain
    for stretch in stretches:
        if (start := plain.find(stretch, done)) >= 0:
            pieces.append(
                Markup("{}<mark>{}</mark>").format(
                    text[done:start], text[start : start + len(stretch)]
                )
            )
            done = start + len(stretch)
    return Markup().join([*pieces, text[done:]])


def review_section(name: str, rows: Iterable[dict[str, Any]]) -> Markup:
    """`rows` are as `score-pairs --json` writes them."""
    counts = {"pairs": 0, "doubtful": 0}

    def doubtful() -> Iterator[dict[str, Any]]:
        for row in rows:
            counts["pairs"] += 1
            counts["doubtful"] += bool(row["faults"])
            yield from [row] * bool(row["faults"])

    worst = heapq.nsmallest(_MOST_SHOWN, doubtful(), key=lambda row: row["score"])
    shown = [
        row | {side: _marked(row[side], own) for side, own in row["untranslated"].items()}
        for row in worst
    ]
    return section("review", name=name, rows=shown, **counts)
