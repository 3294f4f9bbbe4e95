"""The pairs that a search engine can use without anyone reading them first."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace

from taiyaku.language.characters import JAPANESE
from taiyaku.language.lemmas import lexeme_of
from taiyaku.language.numerals import numerals
from taiyaku.language.parts_of_speech import tag_text
from taiyaku.paraphrase.dictionary.entries import Entries, Paraphrase
from taiyaku.paraphrase.dictionary.reranker import spelling_score
from taiyaku.paraphrase.dictionary.vetoes import is_vetoed, share_a_word

# Software repeats its strings, so one slip of a translator is seen several times.
_LEAST_SCORE = 0.85
_LEAST_SHARED_COUNT = 10
_LEAST_SHARE = 1 / 3
# Two words that nearly always have the same translations have one sense in this corpus.
_SHARE_OF_TWINS = 2 / 3
_SCORE_OF_TWINS = 0.75
# One character, or a few hiragana, writes many words, and a search engine cannot tell which is
# meant.
_AMBIGUOUS = re.compile(".|[ぁ-ゖー]{2,3}")
_LONG_LOANWORD = re.compile("[ァ-ヺー]{3,}[ァ-ヺ]ー")


def _is_useful(phrase: str, other: str) -> bool:
    """An engine folds case and width itself, and a rule for one word also finds the phrases that
    hold it.
    """
    a, b = (unicodedata.normalize("NFKC", text).casefold() for text in (phrase, other))
    is_clause = any(tag.pos in ("助詞", "接続詞") for text in (a, b) for tag in tag_text(text))
    return a != b and bool(JAPANESE.search(a + b)) and not is_clause and not share_a_word(a, b)


def _higher_score(phrase: str, hit: Paraphrase, entries: Entries) -> float:
    """Of the pair's two directions."""
    return max(
        [
            hit.score,
            *(back.score for back in entries.find(hit.paraphrase) if back.paraphrase == phrase),
        ]
    )


def _is_safe(phrase: str, hit: Paraphrase, entries: Entries) -> bool:
    other = hit.paraphrase
    shared = hit.shared_count
    is_ambiguous = bool(_AMBIGUOUS.fullmatch(phrase) or _AMBIGUOUS.fullmatch(other))
    if shared is None:
        # Another spelling of the word, which the corpus must have used with the same translation.
        is_shown = bool(hit.pivots) and not is_ambiguous
    else:
        own = hit.phrase_count or 0
        theirs = hit.count or 0
        is_shared = shared >= _SHARE_OF_TWINS * max(own, theirs)
        is_likely = hit.score >= _LEAST_SCORE and shared >= _LEAST_SHARE * own and not is_ambiguous
        # A part of a phrase means something wider.
        is_part = phrase in other or other in phrase
        is_shown = (
            shared >= _LEAST_SHARED_COUNT
            and not is_part
            and (
                is_likely or (is_shared and _higher_score(phrase, hit, entries) >= _SCORE_OF_TWINS)
            )
        )
    return (
        is_shown
        and numerals(phrase) == numerals(other)
        and _is_useful(phrase, other)
        and not is_vetoed(phrase, other)
    )


def cautious_rules(
    phrase: str, hits: list[Paraphrase], entries: Entries
) -> Iterator[tuple[str, list[Paraphrase]]]:
    """A style guide fixes whether フォルダー has its last mark, so a corpus has one spelling and
    its users both.
    """
    safe = [hit for hit in hits if _is_safe(phrase, hit, entries)]
    short = phrase[:-1]
    is_common = hits[0].headword == phrase and (hits[0].phrase_count or 0) >= _LEAST_SHARED_COUNT
    is_long = is_common and _LONG_LOANWORD.fullmatch(phrase)
    if (
        is_long
        and lexeme_of(short).normalised == lexeme_of(phrase).normalised
        and not entries.find(short)
    ):
        count = hits[0].phrase_count
        spelling = Paraphrase(short, spelling_score(), (), True, phrase, count, 0)
        yield short, [replace(spelling, paraphrase=phrase, phrase_count=0, count=count)]
        safe.insert(0, spelling)
    yield phrase, safe
