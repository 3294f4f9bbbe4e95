"""What the reranker sees of a phrase and a candidate for its paraphrase."""

from typing import NamedTuple

import numpy as np
from numba import njit

from taiyaku.corpora.parallel.indexed import Ragged
from taiyaku.language.meanings import NEGATIVE_PREFIXES
from taiyaku.language.word_kinds import Role, WordClass
from taiyaku.paraphrase.pivoting.contrasts import FIRST_KANJI, differing_kanji
from taiyaku.paraphrase.pivoting.evidence import Evidence, Links, Sources
from taiyaku.paraphrase.pivoting.pivot import Lists

Features = dict[str, np.ndarray]
_SENTENCES_SAMPLED = 256
_COMMON_CONTEXT = 500
_NEGATIVE_PREFIXES = list(map(ord, NEGATIVE_PREFIXES))
_WEIGHED_ANEW_BESIDE_A_LIST = (
    "log p(candidate|phrase)",
    "log p(phrase|candidate)",
    "log shared pivots",
    "overlap of pivots",
    "candidate: log sightings",
    "shared kanji",
    "shared rare contexts",
)
_IN_A_COMPOUND = (
    [WordClass.NOUN, WordClass.PREFIX, WordClass.NUMBER, WordClass.SUFFIX],
    [WordClass.NOUN, WordClass.SUFFIX],
)


class SharedPivots(NamedTuple):
    """Sums over the pivots f that phrases a and b share, for each pair.

    Attributes:
        backward: p(a|b).
        sightings: Σ min(count(a, f), count(b, f)).
        overlap: Σ √(p(f|a) p(f|b)).
        same_translation: Σ p(f|a) p(f|b).
        phrase_share: Σ p(f|a).
        candidate_share: Σ p(f|b).
        ordinary_overlap: `overlap` over the pivots that are ordinary English.
        glosses: The pivots that the word list gives both.
        phrase_share_listed: `phrase_share` over the pivots that it gives b.
        candidate_share_listed: `candidate_share` over those that it gives a.
        largest_overlap: The largest term of `overlap`.
    """

    pivots: np.ndarray
    backward: np.ndarray
    sightings: np.ndarray
    overlap: np.ndarray
    same_translation: np.ndarray
    phrase_share: np.ndarray
    candidate_share: np.ndarray
    ordinary_overlap: np.ndarray
    glosses: np.ndarray
    phrase_share_listed: np.ndarray
    candidate_share_listed: np.ndarray
    largest_overlap: np.ndarray


@njit(cache=True, nogil=True)
def _shorter_first(starts: np.ndarray, a: int, b: int) -> tuple[int, int]:
    return (b, a) if starts[a + 1] - starts[a] > starts[b + 1] - starts[b] else (a, b)


@njit(cache=True, nogil=True)
def _place(ascending: np.ndarray, start: int, end: int, value: int) -> int:
    """Where `value` is in `start:end`, or -1."""
    low = start
    high = end
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ascending[middle] < value else (low, middle)
    return low if low < end and ascending[low] == value else -1


@njit(cache=True, nogil=True)
def _shared_pivots(
    pairs: np.ndarray, pivots: Lists, backward: np.ndarray, links: Links
) -> np.ndarray:
    sums = np.zeros((len(pairs), 12))
    starts = pivots.starts
    sightings, is_ordinary, is_listed = links
    for n in range(len(pairs)):
        few, many = _shorter_first(starts, pairs[n, 0], pairs[n, 1])
        for entry in range(starts[few], starts[few + 1]):
            other = _place(pivots.ids, starts[many], starts[many + 1], pivots.ids[entry])
            if other >= 0:
                a, b = (entry, other) if few == pairs[n, 0] else (other, entry)
                p = pivots.probabilities[a]
                q = pivots.probabilities[b]
                least = float(min(sightings[a], sightings[b]))
                both = np.sqrt(p * q)
                seen = 1.0, q * backward[a], least, both, p * q, p, q, both * is_ordinary[a]
                listed = float(is_listed[a] * is_listed[b]), p * is_listed[b], q * is_listed[a]
                for column, term in enumerate(seen + listed):
                    sums[n, column] += term
                sums[n, -1] = max(sums[n, -1], both)
    return sums


@njit(cache=True, nogil=True)
def _share_together(pairs: np.ndarray, occurrences: Ragged) -> np.ndarray:
    """The share of the rarer phrase's sentences that hold the other too."""
    shares = np.zeros(len(pairs))
    starts = occurrences.offsets
    for n in range(len(pairs)):
        few, many = _shorter_first(starts, pairs[n, 0], pairs[n, 1])
        tried = 0
        for entry in range(
            starts[few], starts[few + 1], 1 + (starts[few + 1] - starts[few]) // _SENTENCES_SAMPLED
        ):
            shares[n] += (
                _place(
                    occurrences.values, starts[many], starts[many + 1], occurrences.values[entry]
                )
                >= 0
            )
            tried += 1
        shares[n] /= tried + 1
    return shares


@njit(cache=True, nogil=True)
def _shared_contexts(
    pairs: np.ndarray, contexts: Ragged, counts: np.ndarray, uses: np.ndarray
) -> np.ndarray:
    """`[R, 2]`: Σ √(count(a, c) count(b, c)) over the words c beside both, and the same with less
    for common words.
    """
    sums = np.zeros((len(pairs), 2))
    starts = contexts.offsets
    for n in range(len(pairs)):
        few, many = _shorter_first(starts, pairs[n, 0], pairs[n, 1])
        for entry in range(starts[few], starts[few + 1]):
            other = _place(contexts.values, starts[many], starts[many + 1], contexts.values[entry])
            if other >= 0:
                both = np.sqrt(float(counts[entry]) * counts[other])
                sums[n, 0] += both
                sums[n, 1] += both / (1 + uses[entry] / _COMMON_CONTEXT)
    return sums


def shared_pivots(evidence: Evidence, pairs: np.ndarray) -> SharedPivots:
    data = evidence.lists.open()
    return SharedPivots(*_shared_pivots(pairs, data.pivots, data.backward, evidence.links()).T)


def _pivot_features(forward: np.ndarray, best: np.ndarray, shared: SharedPivots) -> Features:
    return {
        "log p(candidate|phrase)": np.log(forward),
        "log p(phrase|candidate)": np.log(shared.backward),
        "log share of the best candidate's p": np.log(forward / best),
        "log shared pivots": np.log(shared.pivots),
        "log shared sightings": np.log(np.maximum(shared.sightings, 1)),
        "no shared sighting": shared.sightings == 0,
        "one shared sighting": shared.sightings == 1,
        "overlap of pivots": shared.overlap,
        "log overlap of pivots": np.log(shared.overlap),
        "chance of the same translation": shared.same_translation,
        "phrase's share in shared pivots": shared.phrase_share,
        "candidate's share in shared pivots": shared.candidate_share,
        "share of ordinary English": shared.ordinary_overlap / shared.overlap,
    }


def _source_features(
    a: np.ndarray, b: np.ndarray, shared: SharedPivots, sources: Sources
) -> Features:
    both = a["glosses"] * b["glosses"]
    return {
        "neural links": np.full(len(a), sources.neural_links),
        "neural links: log shared sightings": sources.neural_links
        * np.log(np.maximum(shared.sightings, 1)),
        "word list": np.full(len(a), sources.word_list),
        "log shared glosses": np.log1p(shared.glosses),
        "share of glosses": np.sqrt(shared.glosses / np.sqrt(np.maximum(both, 1))),
        "both listed, with no shared gloss": (both > 0) & (shared.glosses == 0),
        "phrase's share in candidate's glosses": np.sqrt(shared.phrase_share_listed),
        "candidate's share in phrase's glosses": np.sqrt(shared.candidate_share_listed),
    }


def _has_script(characters: np.ndarray, first: str, last: str) -> np.ndarray:
    return (characters >= ord(first)) & (characters <= ord(last))


def _own_features(own: np.ndarray) -> Features:
    characters = own["characters"]
    shares = own["neighbours"] / (own["sightings"] + 1)[:, None, None]
    return {
        "log sightings": np.log(own["sightings"]),
        "words": own["words"] - (own["role"] == Role.VERB) * (own["words"] > 1),
        "seen once": own["sightings"] == 1,
        "unseen": own["is_unseen"],
        "listed": own["glosses"] > 0,
        "log glosses": np.log1p(own["glosses"]),
        "words, if rare": (own["words"] - 1) / own["sightings"],
        "one character": own["length"] == 1,
        "hiragana alone": (_has_script(characters, "ぁ", "ゖ") | (characters == 0)).all(1),
        "katakana": _has_script(characters, "ァ", "ヺ").any(1),
        "name": (own["name_share"] + own["has_name"]) / 2,
        "known word": own["word"] != 0,
        "unlisted phrase": (own["words"] - (own["role"] != Role.NOUN) > 1.5)
        & (own["glosses"] == 0),
        "in compounds": sum(
            shares[:, side, kinds].sum(1) for side, kinds in enumerate(_IN_A_COMPOUND)
        ),
    }


def _spelling_features(a: np.ndarray, b: np.ndarray) -> Features:
    x = a["characters"]
    y = b["characters"]
    same = (x[:, :, None] == y[:, None, :]) & (x != 0)[:, :, None]
    kanji = [own >= FIRST_KANJI for own in (x, y)]
    shared_kanji = (same.any(2) & kanji[0]).sum(1) + (same.any(1) & kanji[1]).sum(1)
    inside = [(same.any(axis) | (own == 0)).all(1) for axis, own in ((2, x), (1, y))]
    return {
        "shared kanji": shared_kanji / np.maximum(kanji[0].sum(1) + kanji[1].sum(1), 1),
        "any shared kanji": shared_kanji > 0,
        "phrase inside candidate": inside[0] & ~inside[1],
        "candidate inside phrase": inside[1] & ~inside[0],
        "log difference in length": np.abs(np.log(a["length"] / b["length"])),
        "same sound": a["sound"] == b["sound"],
        "one is negated": np.isin(x[:, 0], _NEGATIVE_PREFIXES)
        != np.isin(y[:, 0], _NEGATIVE_PREFIXES),
        "one has a number": a["numbers"] != b["numbers"],
    }


def _use_features(a: np.ndarray, b: np.ndarray) -> Features:
    x, y = (own["neighbours"] / own["sightings"][:, None, None] for own in (a, b))
    alike = np.sqrt(x * y).sum(2)
    rarer = np.minimum(a["sightings"], b["sightings"])
    # A few sightings say little of how a word is used.
    trust = rarer / (rarer + 5)
    is_verb = a["role"] == Role.VERB
    takes_object = [own[:, 0, WordClass.WO] + own[:, 1, WordClass.PASSIVE] for own in (x, y)]
    categorised = (a["category"] != 0) & (b["category"] != 0)
    return {
        "trust in neighbours": trust,
        "log sightings of the rarer": np.log(rarer),
        "unlike words before": trust * (1 - alike[:, 0]),
        "unlike words after": trust * (1 - alike[:, 1]),
        "unlike transitivity": trust * is_verb * np.abs(takes_object[0] - takes_object[1]),
        "verb": is_verb,
        "adjective or adverb": ~is_verb & (a["role"] != Role.NOUN),
        "same part of speech": a["role"] == b["role"],
        "same category": categorised & (a["category"] == b["category"]),
        "other category": categorised & (a["category"] != b["category"]),
    }


def contradict(evidence: Evidence, pairs: np.ndarray) -> np.ndarray:
    """Whether two phrases hold different numbers, or are antonyms, or are a verb and its
    transitive.
    """
    a, b = evidence.traits()[pairs.T]
    contrast = np.isin(differing_kanji(a, b), evidence.lists.mapped("contrasts", np.int64))
    numbers = (a["numbers"] != b["numbers"]) & (a["numbers"] != 0) & (b["numbers"] != 0)
    opposed = [
        (x["word"] != 0) & (y["opposites"] == x["word"][:, None]).any(1)
        for x, y in ((a, b), (b, a))
    ]
    return numbers | contrast | opposed[0] | opposed[1]


def is_own_adverb(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Whether they are as 完全 and 完全に, which share their pivots because one sighting counts for
    both.
    """
    same_stem = (a["characters"] == b["characters"]).all(1) & (a["length"] == b["length"])
    return same_stem & ((a["role"] == Role.ADVERB) | (b["role"] == Role.ADVERB))


def pair_features(
    evidence: Evidence,
    pairs: np.ndarray,
    forward: np.ndarray,
    best: np.ndarray,
    shared: SharedPivots,
) -> Features:
    """For `pairs` `[R, 2]` of headwords, with p(candidate|phrase) and the highest that any
    candidate has.
    """
    a, b = evidence.traits()[pairs.T]
    contexts = _shared_contexts(pairs, *evidence.contexts()).T / (
        2 * np.sqrt((a["sightings"] + 2) * (b["sightings"] + 2))
    )
    log_rarer = np.log(np.minimum(a["sightings"], b["sightings"]))
    features = {
        **_pivot_features(forward, best, shared),
        **{
            f"{who}: {name}": value
            for who, own in (("phrase", a), ("candidate", b))
            for name, value in _own_features(own).items()
        },
        **_source_features(a, b, shared, evidence.sources),
        **_spelling_features(a, b),
        **_use_features(a, b),
        "shared contexts": np.sqrt(contexts[0]),
        "shared rare contexts": np.sqrt(contexts[1]),
        # The contexts of common words overlap by chance.
        "shared contexts, by log sightings": np.sqrt(contexts[0]) * log_rarer,
        "shared rare contexts, by log sightings": np.sqrt(contexts[1]) * log_rarer,
        "overlap of pivots, by log sightings": shared.overlap * log_rarer,
        "in one sentence": np.sqrt(_share_together(pairs, evidence.occurrences())),
    }
    has_list = evidence.sources.word_list
    return features | {
        f"word list: {name}": has_list * features[name] for name in _WEIGHED_ANEW_BESIDE_A_LIST
    }
