"""Exact-span F of `project`, beside the range from the first to the last word that is linked to a
span.

The weights learnt from the odd lines of the slots, and the first halves of LibreOffice and Tatoeba.
The rest is scored, and so are the second half of the tagged software help and the units of an
Angular application.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.bitext.pair_scores import corpus_half
from benchmarks.bitext.saved_grids import SavedGrids
from benchmarks.measure import DATA
from taiyaku.alignment.neural.decoder import DEFAULT_THRESHOLD
from taiyaku.bitext.tags.pairs import MarkedPair
from taiyaku.bitext.tags.projector import ProjectedSpan, Projection, Projector
from taiyaku.bitext.tags.records import TranslatedFile
from taiyaku.corpora.parallel.formats.translations import TranslationFile
from taiyaku.corpora.segments.inline import PLACEHOLDER, of_text
from taiyaku.corpora.segments.marked import Marked, Span, parents
from taiyaku.corpora.segments.units import edited
from taiyaku.corpora.segments.xliff import XLIFF
from taiyaku.corpora.text import TextFile
from taiyaku.language.characters import JAPANESE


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
        kept[span.start : span.start + len(span.opening)] = kept[
            span.end - len(span.closing) : span.end
        ] = False
    text = "".join(np.array(list(side.raw))[kept])
    places = np.r_[0, np.cumsum(kept)].tolist()
    spans = []
    for span in side.spans:
        inner = text[places[span.start] : places[span.end]]
        start = places[span.start] + len(inner) - len(inner.lstrip())
        spans.append(replace(span, start=start, end=start + len(inner.strip())))
    return text, spans


def bracketed(ja: str) -> str:
    """Japanese in the common house style that writes a button as [保存] and a title or an input as
    「名前」.
    """
    ja = re.sub(r'(<uicontrol>|<span class="(?:emph|menuitem)">)([^<]+)(</)', r"\1[\2]\3", ja)
    return re.sub(r"(<(?:cite|userinput|a [^>]*)>)([^<]+)(</)", r"\1「\2」\3", ja)


def with_lone_tag(side: str, number: int) -> str:
    """Help has few lone tags. This puts one in the place of its only element, or at an end."""
    if number % 4:
        return re.sub("<.*>", "<x/>", side)
    plain = re.sub("<.*?>", "", side)
    return f"<x/>{plain}" if number % 8 else f"{plain}<x/>"


def _libreoffice(tuning: bool) -> tuple[list[list[str]], list[list[str]]]:
    """Help that has the same tags round parts of both sides, and strings with one placeholder."""
    paragraphs = []
    strings = []
    for row in corpus_half("libreoffice-help.tsv.xz", tuning):
        # Translators put spaces round tags, which would give their places away.
        row = [re.sub(r"(?<![ -~]) (?=<[^/])|(?<=>) (?![ -~])", "", row[0]), row[1]]
        ja, en = (sorted(span.opening for span in of_text(side).spans) for side in row)
        if (
            ja == en
            and 0 < len(ja) < 6
            and not any(re.search("avis|switchinline|hidden", tag) for tag in ja)
        ):
            paragraphs.append(row)
    for row in corpus_half("libreoffice-ui.tsv.xz", tuning):
        if all(
            len(PLACEHOLDER.findall(side)) == 1 and "<" not in side for side in row
        ) and JAPANESE.search(row[0]):
            # Other publishers have no spaces round a value.
            strings.append(
                [
                    re.sub(f" ?({PLACEHOLDER.pattern}) ?", r"\1", row[0])
                    if len(strings) % 2
                    else row[0],
                    row[1],
                ]
            )
    return paragraphs[:: len(paragraphs) // (330 if tuning else 120)], strings[:300]


def _everyday_values(tuning: bool) -> list[list[str]]:
    """Tatoeba's pairs with a placeholder for a number, or for Tom, who may gain a さん."""
    numbers = []
    names = []
    for ja, en in corpus_half("tatoeba.tsv.xz", tuning):
        figures = [re.findall("[0-9]+", unicodedata.normalize("NFKC", side)) for side in (ja, en)]
        if len(figures[0]) == 1 and figures[0] == figures[1]:
            numbers.append([re.sub("[0-9０-９]+", "%d", side) for side in (ja, en)])
        elif ja.count("トム") == en.count("Tom") == 1:
            names.append(
                [
                    ja.replace("トム", "{name}" + "さん" * (len(names) % 2)),
                    en.replace("Tom", "{name}"),
                ]
            )
    return [row for own in (numbers, names) for row in own[:: len(own) // 70][:70]]


def examples(tuning: bool) -> Iterator[Example]:
    slots, software = (
        [
            line.split("\t")
            for line in (DATA / "tagged" / name).read_text("utf-8").splitlines()
            if "<" in line
        ]
        for name in ("slots.tsv", "software.tsv")
    )
    paragraphs, strings = _libreoffice(tuning)
    main = paragraphs if tuning else software[len(software) // 2 :]
    styled = [[bracketed(ja), en] for ja, en in main[:: 3 if tuning else 1]]
    single = [row for row in main if all(side.count("<") == 2 and len(side) > 50 for side in row)][
        :80
    ]
    lone = [[with_lone_tag(ja, n), with_lone_tag(en, n)] for n, (ja, en) in enumerate(single)]
    sets = {
        "slots": slots[not tuning :: 2],
        "LibreOffice": paragraphs,
        "bracketed": styled,
        "lone tags": lone,
    }
    for name, rows in (
        sets
        | {"values": strings + _everyday_values(tuning)}
        | ({} if tuning else {"software": main})
    ).items():
        for number, row in enumerate(rows):
            ja, en = (of_text(side, "placeholders" if name == "values" else "html") for side in row)
            for source, target, direction in ((en, ja, "from en"), (ja, en, "from ja")):
                text, gold = untagged(target)
                pair = MarkedPair(source, Marked(text, text), (source is ja, target is ja))
                yield Example(f"{name} {direction}", number, pair, gold)


def hulls(data: Sequence[Example], projector: Projector) -> list[list[ProjectedSpan]]:
    """From the first to the last word that is linked to each span."""
    words = [projector.split(example.pair) for example in data]
    results = []
    for (source, target), grid in zip(
        words, projector.grids([(s.texts, t.texts) for s, t in words]), strict=True
    ):
        results.append([])
        for span in source.side.spans:
            links = (
                grid.links[list(source.within(span.start, span.end))] if grid else np.zeros((0, 0))
            )
            linked = np.flatnonzero((links >= DEFAULT_THRESHOLD).any(0))
            start, end = (
                (target.starts[linked[0]], target.ends[linked[-1]]) if len(linked) else (0, 0)
            )
            results[-1].append(ProjectedSpan(span.label, start, end, 1.0, None))
    return results


def counts(
    data: Sequence[Example], results: Sequence[list[ProjectedSpan]]
) -> dict[str, Counter[str]]:
    """A paired tag is right if its name and both ends are.

    A lone tag is right between the right two words.
    """
    groups: dict[str, Counter[str]] = {}
    for example, spans in zip(data, results, strict=True):
        count = groups.setdefault(example.group, Counter())
        text = example.pair.target.raw
        source = example.pair.source

        def place(span: Span | ProjectedSpan, text: str = text) -> tuple[str, int, int]:
            return span.label, len(text[: span.start].rstrip()), len(text[: span.end].rstrip())

        labels = [span.label for span in source.spans if span.closing]
        hard = len(set(labels)) < len(labels) or any(
            parent is not None for parent in parents(source.spans)
        )
        subsets = ("all", "hard") if hard else ("all",)
        gold = Counter(map(place, example.gold))
        count.update(
            f"{subset} gold" for span in example.gold if span.closing for subset in subsets
        )
        for own, span in zip(source.spans, spans, strict=True):
            right = gold[place(span)] > 0
            gold[place(span)] -= 1
            for subset in (
                *(subsets if own.closing else ["lone"]),
                "doubted" if span.doubt else "trusted",
            ):
                count.update({f"{subset} found": 1, f"{subset} right": int(right)})
    return groups


def f_score(count: Counter[str], subset: str) -> float:
    return 2 * count[f"{subset} right"] / max(count[f"{subset} found"] + count[f"{subset} gold"], 1)


def report(data: Sequence[Example], results: Sequence[Projection], projector: Projector) -> None:
    plain = counts(data, hulls(data, projector))
    for group, count in counts(data, [result.spans for result in results]).items():
        shares = ", ".join(
            f"{kind} {count[f'{kind} right']}/{count[f'{kind} found']}"
            for kind in ("lone", "trusted", "doubted")
        )
        print(
            f"{group}: F {f_score(count, 'all'):.3f} on {count['all gold']} spans "
            f"(hull {f_score(plain[group], 'all'):.3f}); "
            f"nested or repeated {f_score(count, 'hard'):.3f} on {count['hard gold']}; right: {shares}"
        )


def angular(projector: Projector, tuning: bool) -> list[tuple[str, str, Projection]]:
    """Each translation with codes in every second unit, beside its source and what comes back
    without its codes.
    """
    table = TranslationFile(TextFile(DATA / "tagged/angular.xlf"), XLIFF)
    ((_, records),) = TranslatedFile(table, "en", None).blocks(10**6, [0])
    pairs = [pair for record in records for _, pair in record.pairs if pair.target.codes][tuning::2]
    bare = (
        edited(pair.target.raw, [(code.start, code.end, "") for code in pair.target.codes])
        for pair in pairs
    )
    results = projector(
        [replace(pair, target=pair.parse(text)) for pair, text in zip(pairs, bare, strict=True)]
    )
    return [
        (pair.source.raw, pair.target.raw, result)
        for pair, result in zip(pairs, results, strict=True)
    ]


def main() -> None:
    data = list(examples(tuning=False))
    grids = SavedGrids()
    projector = Projector(grids, grids.subwords)
    report(data, projector([example.pair for example in data]), projector)
    units = angular(projector, tuning=False)
    exact = sum(gold == own.text for _, gold, own in units)
    left = sum(bool(own.fault) for *_, own in units)
    print(
        f"Angular: {exact} of {len(units)} units come back exactly, and {left} are left as they were"
    )


if __name__ == "__main__":
    main()
