"""Spans that are given beside the text, as offsets or as BIO labels."""

import re
from collections.abc import Sequence
from itertools import pairwise

from taiyaku.bitext.tags.projector import ProjectedSpan
from taiyaku.corpora.segments.marked import Marked, Span
from taiyaku.language.offsets import Offsets

_BIO = re.compile(r"O|([BI])(?:-(.+))?")


def is_bio(given: object) -> bool:
    return (
        isinstance(given, list | tuple)
        and bool(given)
        and all(isinstance(label, str) for label in given)
    )


def _of_offsets(text: str, given: object) -> Span:
    values = (
        [given.get(key) for key in ("start", "end", "label")] if isinstance(given, dict) else given
    )
    if isinstance(values, list | tuple):
        # A data frame writes 11 as 11.0 once its column has a gap.
        values = [
            int(value) if isinstance(value, float) and value.is_integer() else value
            for value in values
        ]
    if not isinstance(values, list) or list(map(type, values)) != [int, int, str]:
        raise ValueError(
            f'{given!r} is not a span. Write [0, 3, "city"], or an object with start, end and label'
        )
    if not 0 <= values[0] <= values[1] <= len(text):
        raise ValueError(
            f"{given!r} is not within the text's {len(text)} characters. Count characters from 0"
        )
    return Span(*values)


def _of_labels(text: str, labels: Sequence[str]) -> list[Span]:
    words = [word.span() for word in re.finditer("[^ ]+", text)]
    spans = list[Span]()
    last = None
    if len(words) != len(labels):
        raise ValueError(
            f"{len(labels)} labels for {len(words)} words. Give the side as a list, with a label a word"
        )
    for (start, end), label in zip(words, labels, strict=True):
        if not (match := _BIO.fullmatch(label)):
            raise ValueError(f"{label!r} is not a BIO label. Write O, B-city or I-city")
        name = (match[2] or "") if match[1] else None
        if name is not None:
            spans.append(
                Span(spans.pop().start if match[1] == "I" and name == last else start, end, name)
            )
        last = name
    return spans


def with_spans(text: str, given: object) -> Marked:
    """`given` is a list of spans, or a label for each word between spaces.

    A `ValueError` says what is wrong.
    """
    if not isinstance(given, list | tuple):
        raise ValueError("there is no list of spans or labels. Write [] for none")
    return Marked(
        text,
        text,
        _of_labels(text, given) if is_bio(given) else [_of_offsets(text, own) for own in given],
    )


def bio_words(
    text: str, words: Sequence[Offsets], spans: Sequence[ProjectedSpan]
) -> tuple[list[str], list[str]]:
    """The words, cut where a span ends inside one, and their labels."""
    edges = {edge for span in spans for edge in (span.start, span.end)}
    texts = []
    labels = []
    for first, last in words:
        cuts = sorted({first, last, *edges.intersection(range(first, last))})
        for start, end in pairwise(cuts):
            span = next((span for span in spans if span.start <= start and end <= span.end), None)
            texts.append(text[start:end])
            labels.append(
                f"{'B' if span.start == start else 'I'}-{span.label}".removesuffix("-")
                if span
                else "O"
            )
    return texts, labels
