"""The pairs that a search engine can use without anyone reading them first."""

import re
import unicodedata
from collections.abc import Iterator

from taiyaku.language.characters import JAPANESE
from taiyaku.language.lemmas import lexeme_of
from taiyaku.language.numerals import numerals
from taiyaku.language.parts_of_speech import tag_text
from taiyaku.paraphrase.dictionary.entries import Entries, Paraphrase
from taiyaku.paraphrase.dictionary.reranker import spelling_score
from taiyaku.paraphrase.dictionary.vetoes import difference, is_vetoed

# Software repeats its strings, so one slip of a translator is seen several times.
_LEAST_SCORE = 0.85
_LEAST_SHARED_COUNT = 10
_LEAST_SHARE = 1 / 3
# Two words that nearly always have the same translations have one sense in this corpus.
_SHARE_OF_TWINS = 2 / 3
_SCORE_OF_TWINS = 0.75
# One character, or a few hiragana, writes many words, and an engine cannot tell which is meant.
_AMBIGUOUS = re.compile(".|[ぁ-ゖー]{2,3}")
_LONG_LOANWORD = re.compile("[ァ-ヺー]{3,}[ァ-ヺ]ー")


def _is_useful(phrase: str, other: str) -> bool:
    """An engine folds case and width itself, and a word's rule also finds phrases that hold it."""
    if numerals(phrase) != numerals(other) or is_vetoed(phrase, other):
        return False
    a, b = (unicodedata.normalize("NFKC", text).casefold() for text in (phrase, other))
    is_clause = any(tag.pos in ("助詞", "接続詞") for text in (a, b) for tag in tag_text(text))
    *_, share_a_word = difference(a, b)
    return a != b and bool(JAPANESE.search(a + b)) and not (is_clause or share_a_word)


def _is_attested(phrase: str, hit: Paraphrase, entries: Entries) -> bool:
    other = hit.paraphrase
    shared = hit.shared_count
    is_ambiguous = any(map(_AMBIGUOUS.fullmatch, (phrase, other)))
    if shared is None:
        # Another spelling of the word, which the corpus must have used with the same translation.
        return bool(hit.pivots) and not is_ambiguous
    # A part of a phrase means something wider.
    if shared < _LEAST_SHARED_COUNT or phrase in other or other in phrase:
        return False
    count = hit.phrase_count or 0
    if hit.score >= _LEAST_SCORE and shared >= _LEAST_SHARE * count and not is_ambiguous:
        return True
    if shared < _SHARE_OF_TWINS * max(count, hit.count or 0):
        return False
    both_ways = [hit, *(back for back in entries.find(other) if back.paraphrase == phrase)]
    return any(way.score >= _SCORE_OF_TWINS for way in both_ways)


def cautious_rules(
    phrase: str, hits: list[Paraphrase], entries: Entries
) -> Iterator[tuple[str, list[Paraphrase]]]:
    """The safe ones of the phrase's `hits`, and for a long loanword a rule from its short spelling.

    A style guide fixes whether フォルダー has its last mark, so a corpus has one spelling and its
    users both.
    """
    safe = [hit for hit in hits if _is_attested(phrase, hit, entries)]
    safe = [hit for hit in safe if _is_useful(phrase, hit.paraphrase)]
    short = phrase[:-1]
    count = hits[0].phrase_count or 0
    if (
        hits[0].headword == phrase
        and count >= _LEAST_SHARED_COUNT
        and _LONG_LOANWORD.fullmatch(phrase)
        and lexeme_of(short).normalised == lexeme_of(phrase).normalised
        and not entries.find(short)
    ):
        yield short, [Paraphrase(phrase, spelling_score(), (), True, phrase, 0, count)]
        safe.insert(0, Paraphrase(short, spelling_score(), (), True, phrase, count, 0))
    yield phrase, safe
