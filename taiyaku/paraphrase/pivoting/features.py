"""What the reranker sees of a phrase and a candidate for its paraphrase.

`pairs` `[R, 2]` are numbers of headwords, and `a` and `b` `[R]` are their traits.
"""

import numpy as np
from numba import njit

from taiyaku.language.word_kinds import Role, WordClass
from taiyaku.paraphrase.pivoting.contrasts import FIRST_KANJI
from taiyaku.paraphrase.pivoting.evidence import Evidence
from taiyaku.paraphrase.pivoting.pivot import shared_entries
from taiyaku.phrases.arrays import place_of
from taiyaku.shipped.linear import Features

_SENTENCES_SAMPLED = 256
_COMMON_CONTEXT = 500
_SHARE_OF_A_LONE_PIVOT = 0.9
_WEIGHED_ANEW_BESIDE_A_LIST = (
    "log p(phrase|candidate)",
    "log shared pivots",
    "overlap of pivots",
    "candidate: log sightings",
)
_IN_A_COMPOUND = (
    [WordClass.NOUN, WordClass.PREFIX, WordClass.NUMBER, WordClass.SUFFIX],
    [WordClass.NOUN, WordClass.SUFFIX],
)


class SharedPivots:
    """Sums over the pivots f that the phrases a and b of each pair share.

    Attributes:
        sightings: Σ min(count(a, f), count(b, f)).
        is_one: Whether a single pivot gives nearly all of their overlap, Σ √(p(f|a) p(f|b)).
    """

    def __init__(self, evidence: Evidence, pairs: np.ndarray) -> None:
        data = evidence.data
        row, a, b = shared_entries(pairs, data.starts, data.pivots).T
        sightings = evidence.links["sightings"]
        is_listed = evidence.links["is_listed"]

        def total(terms: np.ndarray) -> np.ndarray:
            return np.bincount(row, terms)

        p = data.forward[a]
        q = data.forward[b]
        overlaps = np.sqrt(p * q)
        forward = total(p * data.backward[b])
        best = forward[np.searchsorted(pairs[:, 0], pairs[:, 0])]
        self.sightings = total(np.minimum(sightings[a], sightings[b])).astype(np.int64)
        is_lone_pivot = overlaps > _SHARE_OF_A_LONE_PIVOT * total(overlaps)[row]
        self.is_one = total(is_lone_pivot) > 0
        self.features = {
            "log p(candidate|phrase)": np.log(forward),
            "log p(phrase|candidate)": np.log(total(q * data.backward[a])),
            "log share of the best candidate's p": np.log(forward / best),
            "log shared pivots": np.log(np.bincount(row)),
            "overlap of pivots": total(overlaps),
            "log shared glosses": np.log1p(total(is_listed[a] * is_listed[b])),
            "phrase's share in candidate's glosses": np.sqrt(total(p * is_listed[b])),
            "candidate's share in phrase's glosses": np.sqrt(total(q * is_listed[a])),
        }


@njit(cache=True, nogil=True)
def _share_together(pairs: np.ndarray, starts: np.ndarray, sentences: np.ndarray) -> np.ndarray:
    """The share of the rarer phrase's sentences that hold the other too."""
    shares = np.zeros(len(pairs))
    for row, (a, b) in enumerate(pairs):
        few = sentences[starts[a] : starts[a + 1]]
        many = sentences[starts[b] : starts[b + 1]]
        if len(few) > len(many):
            few, many = many, few
        sample = few[:: 1 + len(few) // _SENTENCES_SAMPLED]
        for sentence in sample:
            shares[row] += (place_of(many, sentence) >= 0) / (len(sample) + 1)
    return shares


def _shared_contexts(
    pairs: np.ndarray, starts: np.ndarray, ids: np.ndarray, counts: np.ndarray, uses: np.ndarray
) -> np.ndarray:
    """Σ √(count(a, c) count(b, c)) over the words c beside both, with less for common words."""
    row, a, b = shared_entries(pairs, starts, ids).T
    terms = np.sqrt(counts[a].astype(float) * counts[b]) / (1 + uses[a] / _COMMON_CONTEXT)
    return np.bincount(row, terms, len(pairs))


def _word_features(word: np.ndarray) -> Features:
    characters = word["characters"]
    is_hiragana = (characters >= ord("ぁ")) & (characters <= ord("ゖ"))
    in_compounds = sum(
        word["neighbours"][:, side, kinds].sum(1) for side, kinds in enumerate(_IN_A_COMPOUND)
    )
    return {
        "log sightings": np.log(word["sightings"]),
        "seen once": word["sightings"] == 1,
        "unseen": word["is_unseen"],
        "listed": word["glosses"] > 0,
        "log glosses": np.log1p(word["glosses"]),
        "one character": word["length"] == 1,
        "hiragana alone": (is_hiragana | (characters == 0)).all(1),
        "katakana": ((characters >= ord("ァ")) & (characters <= ord("ヺ"))).any(1),
        "name": (word["name_share"] + word["has_name"]) / 2,
        "known word": word["word"] != 0,
        "in compounds": in_compounds / (word["sightings"] + 1),
    }


def _shared_kanji(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The share of the kanji of both that the other has too."""
    x = a["characters"][:, :, None]
    y = b["characters"][:, None]
    same = (x == y) & (x >= FIRST_KANJI)
    kanji = (x >= FIRST_KANJI).sum((1, 2)) + (y >= FIRST_KANJI).sum((1, 2))
    return (same.any(1).sum(1) + same.any(2).sum(1)) / np.maximum(kanji, 1)


def pair_features(evidence: Evidence, pairs: np.ndarray, shared: SharedPivots) -> Features:
    a, b = evidence.traits[pairs.T]
    rarer = np.minimum(a["sightings"], b["sightings"])
    # A few sightings say little of how a word is used.
    trust = rarer / (rarer + 5)
    uses = np.array([word["neighbours"] / word["sightings"][:, None, None] for word in (a, b)])
    unlike_before, unlike_after = trust * (1 - np.sqrt(uses.prod(0)).sum(2).T)
    takes_object = uses[..., 0, WordClass.WO] + uses[..., 1, WordClass.PASSIVE]
    is_verb = a["role"] == Role.VERB
    have_categories = (a["category"] != 0) & (b["category"] != 0)
    sizes = 2 * np.sqrt((a["sightings"] + 2) * (b["sightings"] + 2))
    features = shared.features | {
        "bias": np.ones(len(pairs)),
        "neural links": np.full(len(pairs), evidence.has_neural_links),
        "word list": np.full(len(pairs), evidence.has_word_list),
        "shared kanji": _shared_kanji(a, b),
        "same sound": a["sound"] == b["sound"],
        "trust in neighbours": trust,
        "log sightings of the rarer": np.log(rarer),
        "unlike words before": unlike_before,
        "unlike words after": unlike_after,
        "unlike transitivity": trust * is_verb * abs(np.subtract(*takes_object)),
        "verb": is_verb,
        "adjective or adverb": ~is_verb & (a["role"] != Role.NOUN),
        "same part of speech": a["role"] == b["role"],
        "other category": have_categories & (a["category"] != b["category"]),
        "shared rare contexts": np.sqrt(_shared_contexts(pairs, **evidence.contexts) / sizes),
        "overlap of pivots, by log sightings": shared.features["overlap of pivots"] * np.log(rarer),
        "in one sentence": np.sqrt(_share_together(pairs, **evidence.occurrences)),
    }
    for who, word in (("phrase", a), ("candidate", b)):
        features |= {f"{who}: {name}": values for name, values in _word_features(word).items()}
    for name in _WEIGHED_ANEW_BESIDE_A_LIST:
        features[f"word list: {name}"] = evidence.has_word_list * features[name]
    return features
