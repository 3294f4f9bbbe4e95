"""Spans that are given beside the text, as offsets or as BIO labels."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import TypeGuard

from taiyaku.bitext.tags.projector import ProjectedSpan
from taiyaku.corpora.parallel.formats.records import is_list_of
from taiyaku.corpora.segments.marked import Marked, Span
from taiyaku.language.offsets import Offsets

_BIO = re.compile("O|[BI](?:-.+)?")


def _is_whole(value: object) -> TypeGuard[float]:
    """A data frame writes 11 as 11.0 once its column has a gap."""
    return type(value) is int or (isinstance(value, float) and value.is_integer())


def _of_offsets(text: str, span: object) -> Span:
    match span:
        case [start, end, str(label)] | {"start": start, "end": end, "label": str(label)} if (
            _is_whole(start) and _is_whole(end)
        ):
            if 0 <= start <= end <= len(text):
                return Span(int(start), int(end), label)
            raise ValueError(
                f"{span!r} is not within the text's {len(text)} characters. Count characters from 0"
            )
    raise ValueError(
        f'{span!r} is not a span. Write [0, 3, "city"], or an object with start, end and label'
    )


def _of_labels(text: str, labels: Sequence[str]) -> list[Span]:
    words = list(re.finditer("[^ ]+", text))
    if len(words) != len(labels):
        raise ValueError(
            f"{len(labels)} labels for {len(words)} words. Give the side as a list, with a label a "
            "word"
        )
    spans = list[Span]()
    last_name = None
    for word, label in zip(words, labels, strict=True):
        if not _BIO.fullmatch(label):
            raise ValueError(f"{label!r} is not a BIO label. Write O, B-city or I-city")
        name = None if label == "O" else label[2:]
        if name is not None:
            goes_on = label[0] == "I" and name == last_name
            spans.append(Span(spans.pop().start if goes_on else word.start(), word.end(), name))
        last_name = name
    return spans


def with_spans(text: str, spans: object) -> Marked:
    """Takes spans, or a label for each word between spaces. A `ValueError` says what is wrong."""
    if not isinstance(spans, list | tuple):
        raise ValueError("there is no list of spans or labels. Write [] for none")
    if is_list_of(str, list(spans)):
        return Marked(text, text, _of_labels(text, spans))
    return Marked(text, text, [_of_offsets(text, span) for span in spans])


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
            label = "O"
            for span in reversed(spans):
                if span.start <= start and end <= span.end:
                    label = f"{'B' if span.start == start else 'I'}-{span.label}"
            texts.append(text[start:end])
            labels.append(label.removesuffix("-"))
    return texts, labels
