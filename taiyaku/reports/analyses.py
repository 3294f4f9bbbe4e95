"""Analyses of raw text: a row for each base phrase, and arcs from anaphors to their referents."""

from bisect import bisect_left, bisect_right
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
        for argument in anaphor["arguments"]:
            rows[row]["arguments"].append(argument)
            if argument["start"] is not None:
                arcs.append((row, bisect_left(starts, argument["end"]) - 1, argument))
    return {"rows": rows, "arcs": arcs}


def arcs_section(analyses: list[dict[str, Any]], name: str | None = None) -> Markup:
    """`analyses` are as `analyze --format json` writes them."""
    return section("analyses", documents=list(map(_drawn, analyses)), name=name)
