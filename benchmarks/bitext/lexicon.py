"""The two halves of the Kyoto lexicon, and what counts as its translation of a term."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from benchmarks.measure import DATA
from benchmarks.paraphrase.references import is_tuning

_BRACKETS = re.compile(r"[(（][^()（）]*[)）]")


def plain(english: str) -> str:
    """Without case, a leading article, and punctuation, which is read as a space."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", english).lower())
    return " ".join(words[1:] if words[1:] and words[0] in ("a", "an", "the") else words)


def lexicon_half(tuning: bool) -> dict[str, set[str]]:
    """Each term's translations, as `plain` has them.

    What either side holds in brackets is dropped.
    """
    half = defaultdict(set)
    for line in (DATA / "kyoto-lexicon.tsv").read_text(encoding="utf-8").splitlines():
        term, english = (_BRACKETS.sub("", side).strip() for side in line.split("\t"))
        if term and is_tuning(term) == tuning:
            half[term].add(plain(english))
    return dict(half)


def count_pairs(terms: Collection[str], sentences: Iterable[str]) -> Counter[str]:
    """How many sentences hold each term's characters, even inside another word."""
    starts = {term[:end] for term in terms for end in range(1, len(term) + 1)}
    counts = Counter[str]()
    for sentence in sentences:
        found = set()
        for start in range(len(sentence)):
            end = start + 1
            while end <= len(sentence) and (text := sentence[start:end]) in starts:
                found.add(text)
                end += 1
        counts.update(text for text in found if text in terms)
    return counts
