"""Exact-span F of `project`, beside the range from the first to the last word that is linked to a span.

The weights learnt from the odd lines of the slots and the first half of the tagged software help. The rest is scored.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.bitext.saved_grids import SavedGrids
from benchmarks.measure import DATA
from taiyaku.alignment.neural.decoder import DEFAULT_THRESHOLD
from taiyaku.bitext.tags.markup import Marked, Span, parents
from taiyaku.bitext.tags.projector import MarkedPair, ProjectedSpan, Projection, Projector


@dataclass(frozen=True)
class Example:
    """A pair whose translation has lost its tags, and the `gold` spans where they stood."""

    group: str
    number: int
    pair: MarkedPair
    gold: list[Span]


def untagged(side: Marked) -> tuple[str, list[Span]]:
    """The text without its tags, and its spans there, without spaces at their ends."""
    kept = np.ones(len(side.raw), bool)
    for span in side.spans:
        kept[span.start : span.start + len(span.opening)] = kept[span.end - len(span.closing) : span.end] = False
    text, places, spans = "".join(np.array(list(side.raw))[kept]), np.r_[0, np.cumsum(kept)].tolist(), []
    for span in side.spans:
        inner = text[places[span.start] : places[span.end]]
        start = places[span.start] + len(inner) - len(inner.lstrip())
        spans.append(replace(span, start=start, end=start + len(inner.strip())))
    return text, spans


def bracketed(ja: str) -> str:
    """Japanese in the common house style that writes a button as [保存] and a title or an input as 「名前」."""
    ja = re.sub(r"(<uicontrol>)([^<]+)(</uicontrol>)", r"\1[\2]\3", ja)
    return re.sub(r"(<(?:cite|userinput)>)([^<]+)(</)", r"\1「\2」\3", ja)


def with_lone_tag(side: str, number: int) -> str:
    """The software help has few lone tags. This puts one in the place of its only element, or at an end."""
    if number % 4:
        return re.sub("<.*>", "<x/>", side)
    plain = re.sub("<.*?>", "", side)
    return f"<x/>{plain}" if number % 8 else f"{plain}<x/>"


def examples(tuning: bool) -> Iterator[Example]:
    slots, software = (
        [line.split("\t") for line in (DATA / "tagged" / name).read_text("utf-8").splitlines() if "<" in line]
        for name in ("slots.tsv", "software.tsv")
    )
    software = software[: len(software) // 2] if tuning else software[len(software) // 2 :]
    styled = [[bracketed(ja), en] for ja, en in software]
    single = [row for row in software if all(side.count("<") == 2 and len(side) > 50 for side in row)][:80]
    lone = [[with_lone_tag(ja, n), with_lone_tag(en, n)] for n, (ja, en) in enumerate(single)]
    sets = {"slots": slots[not tuning :: 2], "software": software, "software, bracketed": styled, "lone tags": lone}
    for name, rows in sets.items():
        for number, row in enumerate(rows):
            ja, en = map(Marked.of_tags, row)
            for source, target, direction in ((en, ja, "from en"), (ja, en, "from ja")):
                text, gold = untagged(target)
                pair = MarkedPair(source, Marked(text, text), (source is ja, target is ja))
                yield Example(f"{name} {direction}", number, pair, gold)


def hulls(data: Sequence[Example], projector: Projector) -> list[list[ProjectedSpan]]:
    """From the first to the last word that is linked to each span."""
    words, results = [projector.split(example.pair) for example in data], []
    for (source, target), grid in zip(words, projector.grids([(s.texts, t.texts) for s, t in words]), strict=True):
        results.append([])
        for span in source.side.spans:
            links = grid.links[list(source.within(span.start, span.end))] if grid else np.zeros((0, 0))
            linked = np.flatnonzero((links >= DEFAULT_THRESHOLD).any(0))
            start, end = (target.starts[linked[0]], target.ends[linked[-1]]) if len(linked) else (0, 0)
            results[-1].append(ProjectedSpan(span.label, start, end, 1.0, None))
    return results


def counts(data: Sequence[Example], results: Sequence[list[ProjectedSpan]]) -> dict[str, Counter[str]]:
    """A paired tag is right if its name and both ends are. A lone tag is right between the right two words."""
    groups: dict[str, Counter[str]] = {}
    for example, spans in zip(data, results, strict=True):
        count, text, source = groups.setdefault(example.group, Counter()), example.pair.target.raw, example.pair.source

        def place(span: Span | ProjectedSpan, text: str = text) -> tuple[str, int, int]:
            return span.label, len(text[: span.start].rstrip()), len(text[: span.end].rstrip())

        labels = [span.label for span in source.spans if span.closing]
        hard = len(set(labels)) < len(labels) or any(parent is not None for parent in parents(source.spans))
        subsets = ("all", "hard") if hard else ("all",)
        gold = Counter(map(place, example.gold))
        count.update(f"{subset} gold" for span in example.gold if span.closing for subset in subsets)
        for own, span in zip(source.spans, spans, strict=True):
            right = gold[place(span)] > 0
            gold[place(span)] -= 1
            for subset in (*subsets, "doubted" if span.doubt else "trusted") if own.closing else ("lone",):
                count.update({f"{subset} found": 1, f"{subset} right": int(right)})
    return groups


def f_score(count: Counter[str], subset: str) -> float:
    return 2 * count[f"{subset} right"] / max(count[f"{subset} found"] + count[f"{subset} gold"], 1)


def report(data: Sequence[Example], results: Sequence[Projection], projector: Projector) -> None:
    plain = counts(data, hulls(data, projector))
    for group, count in counts(data, [result.spans for result in results]).items():
        shares = ", ".join(
            f"{kind} {count[f'{kind} right']}/{count[f'{kind} found']}" for kind in ("lone", "trusted", "doubted")
        )
        print(
            f"{group}: F {f_score(count, 'all'):.3f} on {count['all gold']} spans "
            f"(hull {f_score(plain[group], 'all'):.3f}); "
            f"nested or repeated {f_score(count, 'hard'):.3f} on {count['hard gold']}; right: {shares}"
        )


def main() -> None:
    data, grids = list(examples(tuning=False)), SavedGrids()
    projector = Projector(grids, grids.subwords)
    report(data, projector([example.pair for example in data]), projector)


if __name__ == "__main__":
    main()
