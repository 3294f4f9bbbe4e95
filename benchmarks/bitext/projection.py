"""Exact-span F of `project`, beside the hull: from the first to the last word linked to a span.

The weights learnt from the odd lines of the slots, and the first halves of LibreOffice and Tatoeba.
The rest is scored, and so are the second half of the tagged software help and the units of an
Angular application.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from benchmarks.measure import DATA, Row, report
from scripts.tagged_pairs import Example, examples
from taiyaku.alignment.neural.decoder import DEFAULT_THRESHOLD
from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.bitext.grids import GridMaker, WordGrid
from taiyaku.bitext.tags.pairs import bare_text
from taiyaku.bitext.tags.projector import ProjectedSpan, Projector
from taiyaku.bitext.tags.records import TranslatedFile
from taiyaku.bitext.tags.words import Words
from taiyaku.corpora.parallel.formats.translations import TranslationFile
from taiyaku.corpora.segments.marked import Marked, Span, parents
from taiyaku.corpora.segments.xliff import XLIFF
from taiyaku.corpora.text import TextFile


def hulls(source: Words, target: Words, grid: WordGrid | None) -> list[ProjectedSpan]:
    spans = []
    for span in source.side.spans:
        pieces = source.within(span.start, span.end)
        linked = np.flatnonzero(grid and (grid.links[pieces] >= DEFAULT_THRESHOLD).any(0))
        ends = (target.starts[linked[0]], target.ends[linked[-1]]) if len(linked) else (0, 0)
        spans.append(ProjectedSpan(span.label, *ends, 1.0, None))
    return spans


def verdicts(example: Example, spans: list[ProjectedSpan]) -> Counter[str]:
    """A pair of tags is right if its name and both ends are, and a lone tag if its gap is."""
    pair, gold = example

    def place(span: Span | ProjectedSpan) -> tuple[object, ...]:
        return span.label, *(pair.target.raw[:end].rstrip() for end in (span.start, span.end))

    left = Counter(map(place, gold))
    counts = Counter("gold" for span in gold if span.closing)
    for original, span in zip(pair.source.spans, spans, strict=True):
        verdict = "right" if left[place(span)] > 0 else "wrong"
        left[place(span)] -= 1
        counts[verdict if original.closing else f"lone {verdict}"] += 1
        counts[f"doubted {verdict}"] += bool(span.doubt)
    return counts


def f_score(counts: Counter[str]) -> float:
    return 2 * counts["right"] / max(counts["right"] + counts["wrong"] + counts["gold"], 1)


def is_nested_or_repeated(side: Marked) -> bool:
    labels = [span.label for span in side.spans if span.closing]
    return len(set(labels)) < len(labels) or bool(set(parents(side.spans)) - {None})


def angular(projector: Projector) -> Row:
    """Every second translation that has codes loses them."""
    table = TranslationFile(TextFile(DATA / "tagged/angular.xlf"), XLIFF)
    ((_, records),) = TranslatedFile(table, "en", None).blocks(10**6, [0])
    pairs = [pair for record in records for pair in record.pairs if pair.target.codes][::2]
    results = projector(
        [replace(pair, target=pair.parse(bare_text(pair.target))) for pair in pairs]
    )
    return {
        "Angular's units": len(pairs),
        "Exact": sum(p.target.raw == result.text for p, result in zip(pairs, results, strict=True)),
        "Left as they were": sum(bool(result.fault) for result in results),
    }


def main() -> Iterator[Row]:
    grids = GridMaker.load(AlignerSettings())
    projector = Projector(grids, grids.maker.subwords)
    for name, data in examples(tuning=False).items():
        pairs = [pair for pair, _ in data]
        each = list(map(verdicts, data, (result.spans for result in projector(pairs))))
        counts = sum(each, Counter())
        hard = sum(compress(each, (is_nested_or_repeated(p.source) for p in pairs)), Counter())
        plain = map(verdicts, data, (hulls(*sides) for sides in projector.aligned(pairs)))
        shown = "right", "wrong", "lone right", "lone wrong", "doubted right", "doubted wrong"
        yield {
            "Data": name,
            "Spans": counts["gold"],
            "F": f_score(counts),
            "Hull": f_score(sum(plain, Counter())),
            "Nested or repeated": hard["gold"],
            "Their F": f_score(hard),
            **{verdict: counts[verdict] for verdict in shown},
        }
    yield angular(projector)


if __name__ == "__main__":
    report(main)
