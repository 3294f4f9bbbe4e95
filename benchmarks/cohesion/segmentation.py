"""How well raw text's base phrases and predicates agree with KNP corpora's."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Literal

from benchmarks.measure import Row, report
from taiyaku.cohesion.targets import find_roles, head_index
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.language.corrections import Corrections, shipped_corrections
from taiyaku.language.documents import Document
from taiyaku.language.segmentation import SegmentedText

Split = Literal["val", "test"]


def raw_text(gold: Document) -> str:
    return "".join(phrase.text for phrase in gold.phrases)


def gold_places(gold: Document, text: SegmentedText) -> list[int]:
    """For each base phrase of `text`, the gold one that holds the last character of its head."""
    ends = list(accumulate(len(phrase.text) for phrase in gold.phrases))
    phrases = zip(text.words, text.document.phrases, strict=True)
    return [bisect_right(ends, words[head_index(phrase)].end - 1) for words, phrase in phrases]


def agreement(
    documents: Iterable[Document], corrections: Corrections | None
) -> tuple[float, float]:
    """F of the starts of base phrases, and of verbal predicates as matched by their heads."""
    right = Counter[str]()
    total = Counter[str]()
    for gold in documents:
        ours = SegmentedText.of(raw_text(gold), corrections)
        starts = set(accumulate((len(phrase.text) for phrase in gold.phrases[:-1]), initial=0))
        places = zip(gold_places(gold, ours), find_roles(ours.document), strict=True)
        heads = [place for place, roles in places if roles.verbal]
        for name, predicted, expected in (
            ("starts", [words[0].start for words in ours.words], starts),
            ("predicates", heads, {n for n, roles in enumerate(find_roles(gold)) if roles.verbal}),
        ):
            right[name] += 2 * len(expected.intersection(predicted))
            total[name] += len(predicted) + len(expected)
    return right["starts"] / total["starts"], right["predicates"] / total["predicates"]


def main(corpus: str, split: Split = "test") -> Iterator[Row]:
    documents = KnpCorpus(corpus).splits(None)[split]
    for method, corrections in (("Rules", None), ("Corrected", shipped_corrections())):
        starts, predicates = agreement(documents, corrections)
        yield {"Method": method, "Base phrases": starts, "Verbal predicates": predicates}


if __name__ == "__main__":
    report(main)
