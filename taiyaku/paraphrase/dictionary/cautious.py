"""The pairs that a search engine can use without anyone reading them first."""

import re

from taiyaku.language.numerals import numerals
from taiyaku.paraphrase.dictionary.entries import Paraphrase

LEAST_SCORE = 0.85
LEAST_SHARED_COUNT = 2
# One character, or a few hiragana, writes many words, and a search engine cannot tell which is meant.
_AMBIGUOUS = re.compile(".|[ぁ-ゖー]{2,3}")


def is_safe(phrase: str, hit: Paraphrase) -> bool:
    if hit.score < LEAST_SCORE or numerals(phrase) != numerals(hit.paraphrase):
        return False
    if _AMBIGUOUS.fullmatch(phrase) or _AMBIGUOUS.fullmatch(hit.paraphrase):
        return False
    if hit.shared_count is None:
        # Another spelling of the word, which the corpus must have used with the same translation.
        return bool(hit.pivots)
    # A search for a phrase already finds the longer ones that hold it, and a part of it means something wider.
    return hit.shared_count >= LEAST_SHARED_COUNT and phrase not in hit.paraphrase and hit.paraphrase not in phrase
