"""Analyses of raw text: a row for each base phrase, and an arc from each anaphor to its referent."""

from bisect import bisect_right
from typing import Any

from markupsafe import Markup

from taiyaku.reports.page import section


def _drawn(analysis: dict[str, Any]) -> dict[str, Any]:
    starts = [span["start"] for span in analysis["phrases"]]
    openings = {span["start"] for span in analysis["sentences"]}
    rows = [
        {"text": span["text"], "opens": span["start"] in openings, "arguments": []}
        for span in analysis["phrases"]
    ]
    arcs = []
    for anaphor in (*analysis["predicates"], *analysis["mentions"]):
        row = bisect_right(starts, anaphor["start"]) - 1
        rows[row]["arguments"] += anaphor["arguments"]
        in_text = (argument for argument in anaphor["arguments"] if argument["start"] is not None)
        arcs += [
            (row, bisect_right(starts, argument["end"] - 1) - 1, argument) for argument in in_text
        ]
    return {"rows": rows, "arcs": arcs}


def arcs_section(analyses: list[dict[str, Any]], name: str | None = None) -> Markup:
    """`analyses` are as `analyze --format json` writes them."""
    return section("analyses", documents=list(map(_drawn, analyses)), name=name)
