"""One English pivot for all the inflections of a word."""

from pathlib import Path

from taiyaku.language.lemmas import english_lemma
from taiyaku.phrases.engine import Counts
from taiyaku.phrases.sentences import read_words, write_words

# Japanese has no word for these, or a particle, so aligners attach them to whatever is near.
_FUNCTION_WORDS = set("a an the be to of 's and that which in by as it".split())  # noqa: SIM905


def is_content(lemma: str) -> bool:
    return lemma not in _FUNCTION_WORDS and any(map(str.isalnum, lemma))


def write_english_lemmas(folder: Path, sentences: Path) -> Counts:
    """The lemma of each word of the corpus's English word list."""
    lemmas = [english_lemma(word)[0] for word in read_words(sentences, "en")]
    write_words(folder, en=lemmas)
    return {"English words": len(lemmas), "lemmas": len(set(lemmas))}
