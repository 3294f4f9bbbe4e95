"""Pairs with tags on both sides, from which to fit and to measure `project`."""

import re
import unicodedata
from dataclasses import replace

from scripts.corpora import DATA
from scripts.pair_samples import Pair, corpus_half
from taiyaku.bitext.tags.pairs import MarkedPair, bare_spans, bare_text
from taiyaku.corpora.segments.inline import PLACEHOLDER, of_text
from taiyaku.corpora.segments.marked import Marked, Span
from taiyaku.language.characters import JAPANESE

Example = tuple[MarkedPair, list[Span]]
"""A pair whose translation has lost its tags, and the spans where they stood."""


def _example(source: Marked, target: Marked, is_from_japanese: bool) -> Example:
    text = bare_text(target)
    gold = []
    for span in bare_spans(target):
        inner = text[span.start : span.end]
        start = span.end - len(inner.lstrip())
        gold.append(replace(span, start=start, end=start + len(inner.strip())))
    return MarkedPair(source, Marked(text, text), (is_from_japanese, not is_from_japanese)), gold


def _tagged(name: str) -> list[list[str]]:
    lines = (DATA / "tagged" / name).read_text("utf-8").splitlines()
    return [line.split("\t") for line in lines if "<" in line]


def _help(tuning: bool) -> list[Pair]:
    """Paragraphs of LibreOffice that have the same few tags on both sides."""
    pairs = []
    for ja, en in corpus_half("libreoffice-help.tsv.xz", tuning):
        # Translators put spaces round tags, which would give their places away.
        ja = re.sub("(?<![ -~]) (?=<[^/])|(?<=>) (?![ -~])", "", ja)
        tags, en_tags = (sorted(span.opening for span in of_text(side).spans) for side in (ja, en))
        is_plain = not re.search("avis|switchinline|hidden", "".join(tags))
        if tags == en_tags and 0 < len(tags) < 6 and is_plain:
            pairs.append((ja, en))
    return pairs[:: len(pairs) // (330 if tuning else 120)]


def _bracketed(ja: str) -> str:
    """In a common house style, with a button as [保存], and a title or an input as 「名前」."""
    ja = re.sub(
        '(<uicontrol>|<span class="emph">|<span class="menuitem">)([^<]+)</', r"\1[\2]</", ja
    )
    return re.sub("(<cite>|<userinput>|<a [^>]*>)([^<]+)</", r"\1「\2」</", ja)


def _with_lone_tag(side: str, number: int) -> str:
    """Help has few lone tags. This puts one in the place of its only element, or at an end."""
    if number % 4:
        return re.sub("<.*>", "<x/>", side)
    plain = re.sub("<.*?>", "", side)
    return f"<x/>{plain}" if number % 8 else f"{plain}<x/>"


def _values(tuning: bool) -> list[Pair]:
    """Strings with one placeholder, and sentences with one for a number or for Tom."""
    strings = []
    for ja, en in corpus_half("libreoffice-ui.tsv.xz", tuning):
        has_one = len(PLACEHOLDER.findall(ja)) == len(PLACEHOLDER.findall(en)) == 1
        if has_one and "<" not in ja + en and JAPANESE.search(ja):
            if len(strings) % 2:
                # Other publishers have no spaces round a value.
                ja = re.sub(f" ?({PLACEHOLDER.pattern}) ?", r"\1", ja)
            strings.append((ja, en))
    numbers = []
    names = []
    for ja, en in corpus_half("tatoeba.tsv.xz", tuning):
        figures = [re.findall("[0-9]+", unicodedata.normalize("NFKC", side)) for side in (ja, en)]
        if len(figures[0]) == 1 and figures[0] == figures[1]:
            numbers.append([re.sub("[0-9０-９]+", "%d", side) for side in (ja, en)])
        elif ja.count("トム") == en.count("Tom") == 1:
            name = "{name}さん" if len(names) % 2 else "{name}"
            names.append((ja.replace("トム", name), en.replace("Tom", "{name}")))
    return strings[:300] + numbers[:: len(numbers) // 70][:70] + names[:: len(names) // 70][:70]


def examples(tuning: bool) -> dict[str, list[Example]]:
    """By their kind and direction. The help of another publisher's software is all held out."""
    sets = {
        "slots": _tagged("slots.tsv")[not tuning :: 2],
        "LibreOffice": _help(tuning),
        "values": _values(tuning),
    }
    if tuning:
        paragraphs = sets["LibreOffice"]
    else:
        software = _tagged("software.tsv")
        paragraphs = sets["software"] = software[len(software) // 2 :]
    sets["bracketed"] = [(_bracketed(ja), en) for ja, en in paragraphs[:: 3 if tuning else 1]]
    single = [row for row in paragraphs if all(s.count("<") == 2 and len(s) > 50 for s in row)]
    sets["lone tags"] = [[_with_lone_tag(s, n) for s in row] for n, row in enumerate(single[:80])]
    groups = {}
    for name, rows in sets.items():
        markup = "placeholders" if name == "values" else "html"
        pairs = [(of_text(ja, markup), of_text(en, markup)) for ja, en in rows]
        groups[f"{name} from en"] = [_example(en, ja, False) for ja, en in pairs]
        groups[f"{name} from ja"] = [_example(ja, en, True) for ja, en in pairs]
    return groups
