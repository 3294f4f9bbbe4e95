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
from taiyaku.shipped.linear import Features

_LINKED = 0.3
# Beyond this many words, length says nothing more.
_LONG = 40


def _longest_run(flags: np.ndarray) -> int:
    return int(np.diff(np.flatnonzero(np.r_[True, ~flags, True])).max()) - 1


def content_words(words: list[str], japanese: bool) -> np.ndarray:
    """Which words need a translation. If none is a content word, all that are not marks do."""
    kinds = word_kinds(words, japanese)
    return next(
        (own for own in (is_content(kinds), kinds != MARK) if own.any()), np.ones(len(words), bool)
    )


def unmatched_words(words: list[str], japanese: bool, grid: WordGrid, alike: float) -> np.ndarray:
    """The content words with no link or no cosine of `alike`, and every word of a sentence in which
    half are so.
    """
    content = content_words(words, japanese)
    axis = int(japanese)
    found = content & ((grid.links.max(axis) < _LINKED) | (grid.cosines.max(axis) < alike))
    for start, end in pairwise(sentence_bounds(words)):
        found[start:end] |= 2 * found[start:end].sum() >= max(content[start:end].sum(), 1)
    return found


def _weakest_sentence(words: list[str], content: np.ndarray, values: np.ndarray) -> float:
    """The lowest mean of a sentence's content words.

    A short sentence is drawn toward the mean of all.
    """
    starts = sentence_bounds(words)[:-1]
    mean = values[content].mean()
    sums = np.add.reduceat(values * content, starts)
    counts = np.add.reduceat(content.astype(int), starts)
    return ((sums + mean) / (counts + 1)).min()


def signals(pair: TokenizedPair, grid: WordGrid) -> Features:
    """Each `[1]`: how well the sides' words and sentences are matched, and how their lengths
    compare.
    """
    found = {"bias": 1.0}
    sides = (pair.ja, pair.en)
    contents = content_words(pair.ja, True), content_words(pair.en, False)
    spellings = [torch.tensor([list(map(spelling, side[: 10 * _LONG]))]) for side in sides]
    known = shipped_associations()(*spellings)[0].amax(0).numpy()
    shortness = 2 / sum(own.sum() for own in contents)
    for name, words, content, axis in zip(("ja", "en"), sides, contents, (1, 0), strict=True):
        links = grid.links.max(axis)
        cosines = 4 * grid.cosines[np.ix_(*contents)].max(axis)
        every = 4 * grid.cosines.max(axis)
        sentences = len(sentence_bounds(words)) - 1
        own = {
            "content linked": links[content].mean(),
            "content cosine": cosines.mean(),
            "worst cosines": np.quantile(cosines, 0.2),
            "worst cosine": cosines.min(),
            "worst link": links[content].min(),
            "associated": (known.max(axis) * content[: 10 * _LONG]).sum()
            / max(content[: 10 * _LONG].sum(), 1),
        }
        own |= {f"{key}, if short": value * shortness**0.5 for key, value in own.items()}
        own |= {
            "linked": links.mean(),
            "cosine": every.mean(),
            "unlinked": np.sqrt((1 - links[content]).sum() / (content.sum() + 2)),
            "unlinked run": np.log1p(_longest_run(links[content] < _LINKED)),
            "weakest sentence's links": _weakest_sentence(words, content, links)
            - links[content].mean(),
            "weakest sentence's cosine": _weakest_sentence(words, content, every)
            - every[content].mean(),
            "words": np.log(min(content.sum(), _LONG)),
            "sentences": np.log(sentences),
        }
        found |= {f"{name} {key}": value for key, value in own.items()}
    # English is about twice as long as Japanese, but for the Latin letters in that.
    ja = "".join(pair.ja)
    en = "".join(pair.en)
    ratio = np.log((len(en) + 8) / (2 * len(ja) - sum(map(str.isascii, ja)) + 8))
    found |= {
        "short": shortness**0.5,
        "very short": shortness,
        "mean cosine": 4 * grid.cosines.sum() / max(np.count_nonzero(grid.cosines), 1),
        # Talk, which has much hiragana, is translated more freely than terms are.
        "hiragana": len(re.findall("[ぁ-ん]", ja)) / len(ja),
        "en longer": max(ratio, 0),
        "en shorter": max(-ratio, 0),
        "unlike numbers of sentences": min(abs(found["ja sentences"] - found["en sentences"]), 0.7),
    }
    # Without full stops, as in headlines and chat, the Japanese sentences cannot be counted.
    found["unlike numbers of sentences, without a stop"] = found["unlike numbers of sentences"] * (
        "。" not in ja
    )
    # A word that was changed for another leaves one without a match on each side.
    latin = re.findall("[a-z]+", unicodedata.normalize("NFKC", " ".join(pair.ja)).lower())
    english = set(re.findall("[a-z]+", " ".join(pair.en).lower()))
    found |= {
        "Latin words that differ": min(
            sum(word not in english and word not in en.lower() * (len(word) > 2) for word in latin),
            2,
        ),
        "unlinked on both sides": min(found["ja unlinked"], found["en unlinked"]),
        "unlike on both sides": max(found["ja worst cosine"], found["en worst cosine"]),
        "weak on both sides": max(found["ja worst link"], found["en worst link"]),
    }
    return {name: np.array([value], np.float64) for name, value in found.items()}
