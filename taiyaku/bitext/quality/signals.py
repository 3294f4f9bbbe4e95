"""The evidence that two sides translate each other, wholly."""

import re
import unicodedata
from itertools import pairwise

import numpy as np
import torch

from taiyaku.alignment.associations import shipped_associations, spelling
from taiyaku.bitext.grids import WordGrid
from taiyaku.corpora.parallel.tokenized import TokenizedPair
from taiyaku.language.sentences import sentence_bounds
from taiyaku.language.word_kinds import MARK, is_content, word_kinds

_LINKED = 0.3
# Beyond this many words, length says nothing more.
_LONG = 40
_MOST_LOOKED_UP = 400


def content_words(words: list[str], japanese: bool) -> np.ndarray:
    """Which words need a translation. If none is a content word, all that are not marks do."""
    kinds = word_kinds(words, japanese)
    return next(filter(np.any, (is_content(kinds), kinds != MARK)), np.ones(len(words), bool))


def unmatched_words(words: list[str], japanese: bool, grid: WordGrid, alike: float) -> np.ndarray:
    """The content words with no link or no cosine of `alike`.

    In a sentence of which half are so, every word counts.
    """
    content = content_words(words, japanese)
    axis = int(japanese)
    unmatched = content & ((grid.links.max(axis) < _LINKED) | (grid.cosines.max(axis) < alike))
    for start, end in pairwise(sentence_bounds(words)):
        unmatched[start:end] |= 2 * unmatched[start:end].sum() >= max(content[start:end].sum(), 1)
    return unmatched


def associations(ja: list[str], en: list[str]) -> torch.Tensor:
    """`[3, S, T]` what a large corpus says of each two words."""
    sides = (torch.tensor([list(map(spelling, side[:_MOST_LOOKED_UP]))]) for side in (ja, en))
    return shipped_associations()(*sides)[0]


def _weakest_sentence(values: np.ndarray, content: np.ndarray, starts: list[int]) -> float:
    """How far the lowest mean of a sentence's content words is from the mean of all.

    A short sentence is drawn toward the mean of all.
    """
    differences = (values - values[content].mean()) * content
    sums, counts = np.add.reduceat([differences, content], starts, axis=1)
    return (sums / (counts + 1)).min()


def signals(pair: TokenizedPair, grid: WordGrid) -> dict[str, float]:
    """How well the sides' words and sentences are matched, and how their lengths compare."""
    contents = content_words(pair.ja, True), content_words(pair.en, False)
    known = associations(pair.ja, pair.en).amax(0).numpy()
    shortness = 2 / sum(map(np.sum, contents))
    sides = []
    for words, content, axis in zip((pair.ja, pair.en), contents, (1, 0), strict=True):
        links = grid.links.max(axis)
        cosines = 4 * grid.cosines.max(axis)
        content_links = links[content]
        content_cosines = 4 * grid.cosines[np.ix_(*contents)].max(axis)
        associated = known.max(axis)[content[:_MOST_LOOKED_UP]]
        starts = sentence_bounds(words)[:-1]
        linked_places = np.flatnonzero(np.r_[1, content_links, 1] >= _LINKED)
        side = {
            "content linked": content_links.mean(),
            "content cosine": content_cosines.mean(),
            "worst cosines": np.quantile(content_cosines, 0.2),
            "worst cosine": content_cosines.min(),
            "worst link": content_links.min(),
            "associated": associated.sum() / max(len(associated), 1),
        }
        side |= {f"{name}, if short": value * shortness**0.5 for name, value in side.items()}
        side |= {
            "linked": links.mean(),
            "cosine": cosines.mean(),
            "unlinked": np.sqrt((1 - content_links).sum() / (content.sum() + 2)),
            "unlinked run": np.log(np.diff(linked_places).max()),
            "weakest sentence's links": _weakest_sentence(links, content, starts),
            "weakest sentence's cosine": _weakest_sentence(cosines, content, starts),
            "words": np.log(min(content.sum(), _LONG)),
            "sentences": np.log(len(starts)),
        }
        sides.append(side)
    ja, en = sides
    ja_text = "".join(pair.ja)
    en_text = "".join(pair.en).lower()
    # English is about twice as long as Japanese, but for the Latin letters in that.
    expected_length = 2 * len(ja_text) - sum(map(str.isascii, ja_text))
    ratio = np.log((len(en_text) + 8) / (expected_length + 8))
    unlike_counts = min(abs(ja["sentences"] - en["sentences"]), 0.7)
    latin = re.findall("[a-z]+", unicodedata.normalize("NFKC", " ".join(pair.ja)).lower())
    english = re.findall("[a-z]+", " ".join(pair.en).lower())
    differing = sum(word not in (en_text if len(word) > 2 else english) for word in latin)
    evidence = {
        "bias": 1,
        **{f"ja {name}": value for name, value in ja.items()},
        **{f"en {name}": value for name, value in en.items()},
        "short": shortness**0.5,
        "very short": shortness,
        "mean cosine": 4 * grid.cosines.sum() / max(np.count_nonzero(grid.cosines), 1),
        # Talk, which has much hiragana, is translated more freely than terms are.
        "hiragana": len(re.findall("[ぁ-ん]", ja_text)) / len(ja_text),
        "en longer": max(ratio, 0),
        "en shorter": max(-ratio, 0),
        "unlike numbers of sentences": unlike_counts,
        # Without full stops, as in headlines and chat, the Japanese sentences cannot be counted.
        "unlike numbers of sentences, without a stop": unlike_counts * ("。" not in ja_text),
        "Latin words that differ": min(differing, 2),
        # A word that was changed for another leaves one without a match on each side.
        "unlinked on both sides": min(ja["unlinked"], en["unlinked"]),
        "unlike on both sides": max(ja["worst cosine"], en["worst cosine"]),
        "weak on both sides": max(ja["worst link"], en["worst link"]),
    }
    return {name: float(value) for name, value in evidence.items()}
