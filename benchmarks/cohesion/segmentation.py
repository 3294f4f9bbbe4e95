"""How well raw text's base phrases and predicates agree with KNP corpora's."""

import argparse
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate

from taiyaku.cohesion.targets import find_roles, head_index
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.language.corrections import Corrections, shipped_corrections
from taiyaku.language.documents import Document
from taiyaku.language.segmentation import SegmentedText


def gold_places(gold: Document, text: SegmentedText) -> list[int]:
    """For each base phrase of `text`, the gold one that holds the last character of its head."""
    ends = list(accumulate(len(phrase.text) for phrase in gold.phrases))
    phrases = zip(text.words, text.document.phrases, strict=True)
    return [bisect_right(ends, words[head_index(phrase)].end - 1) for words, phrase in phrases]


def agreement(
    documents: Iterable[Document], corrections: Corrections | None
) -> tuple[float, float]:
    """F of the starts of base phrases, and of verbal predicates, which are matched by their heads."""
    right = Counter[str]()
    total = Counter[str]()
    for gold in documents:
        ours = SegmentedText.of("".join(phrase.text for phrase in gold.phrases), corrections)
        starts = set(accumulate((len(phrase.text) for phrase in gold.phrases[:-1]), initial=0))
        places = zip(gold_places(gold, ours), find_roles(ours.document), strict=True)
        heads = [place for place, roles in places if roles.verbal]
        for name, found, expected in (
            ("starts", [words[0].start for words in ours.words], starts),
            ("predicates", heads, {n for n, roles in enumerate(find_roles(gold)) if roles.verbal}),
        ):
            right[name] += 2 * len(expected.intersection(found))
            total[name] += len(found) + len(expected)
    return right["starts"] / total["starts"], right["predicates"] / total["predicates"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--split", choices=("val", "test"), default="test")
    given = parser.parse_args()
    corpora = {corpus.name: corpus.splits(None) for corpus in map(KnpCorpus, given.corpora)}
    for name, splits in corpora.items():
        for method, corrections in (("rules", None), ("corrected", shipped_corrections())):
            starts, predicates = agreement(splits[given.split], corrections)
            print(
                f"{name}, {method}: F {starts:.3f} for base phrases, {predicates:.3f} for predicates"
            )


if __name__ == "__main__":
    main()
