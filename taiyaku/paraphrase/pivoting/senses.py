"""How alike the nearest senses of two headwords are, by what the word lists say of each."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba import njit

from taiyaku.paraphrase.pivoting.pivot_lists import PivotLists, store_arrays, store_lists
from taiyaku.phrases.engine import Engine, read_batches
from taiyaku.phrases.glosses import AVOIDED, Mark
from taiyaku.phrases.word_list import MOST_SENSES, Token
from taiyaku.shipped.linear import Features

_KINDS = len(Token)
_COLUMNS = {
    "tokens": np.int64,
    "senses": np.int16,
    "is_later": np.int8,
    "marks": np.int16,
    "notes": np.int64,
    "uses": np.int64,
}
_BY_HEADWORD = f"""
WITH listed AS (
    SELECT ja_id, kind, token, sense, min(is_later) AS is_later, min(marks) AS marks, min(note) AS note
    FROM senses JOIN (SELECT spelling, ja FROM headwords) USING (spelling) JOIN ja_ids USING (ja)
    GROUP BY ja_id, kind, token, sense
)
SELECT CAST(ja_id AS BIGINT) * {_KINDS} + kind AS list, token, sense, is_later, marks, note, uses
FROM listed JOIN (SELECT kind, token, count(DISTINCT ja_id) AS uses FROM listed GROUP BY kind, token)
USING (kind, token) ORDER BY 1, 2, 3
"""
# About as many as a large dictionary has.
_HEADWORDS = 90_000
_OFF_REGISTER = AVOIDED | Mark.INFORMAL


class Senses(NamedTuple):
    """A list of entries for each headword and kind of `Token`, which is sorted by token.

    Attributes:
        senses: The number of the word's sense that has the token.
        is_later: Whether that sense is not the first that its word list gives the word.
        marks: That sense's `Mark`s.
        notes: A checksum of what restricts the gloss, which is its field and its brackets.
        weights: The token's inverse document frequency, scaled so that the squares of a sense sum
            to 1.
    """

    starts: np.ndarray
    tokens: np.ndarray
    senses: np.ndarray
    is_later: np.ndarray
    marks: np.ndarray
    notes: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, lists: PivotLists) -> "Senses":
        kinds = {"starts": np.int64, **_COLUMNS, "weights": np.float64}
        return cls(*(lists.mapped(f"senses/{name}", kinds[name]) for name in cls._fields))


def write_senses(lists: PivotLists, tables: dict[str, Path], engine: Engine) -> None:
    """Without a table `senses`, every list is empty."""
    folder = lists.folder / "senses"
    if "senses" in tables:
        engine.query(_BY_HEADWORD, tables, folder)
    folder.mkdir(exist_ok=True)
    store_lists(folder, list(_COLUMNS), lists.phrases * _KINDS)
    senses, uses = (lists.mapped(f"senses/{name}", _COLUMNS[name]) for name in ("senses", "uses"))
    owners = np.concatenate(
        [np.zeros(0, np.int64), *(batch[0].to_numpy() for batch in read_batches(folder))]
    )
    _, sense_of = np.unique(owners * MOST_SENSES + senses, return_inverse=True)
    weights = np.log1p(_HEADWORDS / uses)
    store_arrays(
        folder, ["weights"], [[weights / np.sqrt(np.bincount(sense_of, weights**2))[sense_of]]]
    )


@njit(cache=True, nogil=True)
def _nearest_senses(lists: np.ndarray, listed: Senses) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first three fields of a `Match`, for pairs of `lists`."""
    cosines = np.zeros(len(lists))
    entries = np.full((len(lists), 2), -1)
    shared = np.zeros(len(lists))
    products = np.zeros((MOST_SENSES, MOST_SENSES))
    for n, (a, b) in enumerate(lists):
        start = listed.starts[b]
        end = listed.starts[b + 1]
        touched = []
        for own in range(listed.starts[a], listed.starts[a + 1]):
            while start < end and listed.tokens[start] < listed.tokens[own]:
                start += 1
            other = start
            while other < end and listed.tokens[other] == listed.tokens[own]:
                cell = listed.senses[own], listed.senses[other]
                touched.append(cell)
                products[cell] += listed.weights[own] * listed.weights[other]
                if products[cell] > cosines[n]:
                    cosines[n] = products[cell]
                    entries[n, 0] = own
                    entries[n, 1] = other
                other += 1
        shared[n] = len(touched)
        for cell in touched:
            products[cell] = 0
    return cosines, entries, shared


@dataclass(frozen=True)
class Match:
    """What each of R pairs of headwords shares in one kind of token.

    Attributes:
        cosines: That of their two nearest senses.
        entries: `[R, 2]`, the places in `Senses` of a token that those two share, or -1.
        shared: How many tokens all their senses share.
        is_listed: `[R, 2]`, whether each word has any token of the kind.
    """

    cosines: np.ndarray
    entries: np.ndarray
    shared: np.ndarray
    is_listed: np.ndarray

    @classmethod
    def of(cls, listed: Senses, pairs: np.ndarray, kind: Token) -> "Match":
        lists = pairs.astype(np.int64) * _KINDS + kind
        return cls(*_nearest_senses(lists, listed), listed.starts[lists] < listed.starts[lists + 1])

    def beside(self, values: np.ndarray) -> np.ndarray:
        """`[2, R]`: a column of `Senses` for the phrase and for the candidate, with 0 where they
        share nothing.
        """
        found = np.zeros(self.entries.shape, values.dtype)
        found[self.entries >= 0] = values[self.entries[self.entries >= 0]]
        return found.T


class SharedSenses:
    """What the word lists say of each of `pairs` `[R, 2]` of headwords."""

    def __init__(self, listed: Senses, pairs: np.ndarray) -> None:
        self._listed = listed
        self._matches = {kind: Match.of(listed, pairs, kind) for kind in Token}

    def features(self) -> Features:
        features: Features = {}
        for kind, match in self._matches.items():
            name = kind.name.lower().replace("_", " ")
            features[f"{name}: any shared"] = match.shared > 0
            features[f"{name}: nearest senses"] = match.cosines
            # A word that has an English gloss has its words too.
            if kind is not Token.ENGLISH_WORD:
                features[f"{name}: phrase has one"] = match.is_listed[:, 0]
                features[f"{name}: candidate has one"] = match.is_listed[:, 1]
                features[f"{name}: both have one"] = match.is_listed[:, 0] & match.is_listed[:, 1]
        words = self._matches[Token.ENGLISH_WORD]
        marks = words.beside(self._listed.marks)
        is_later = words.beside(self._listed.is_later)
        for side, who in enumerate(("phrase", "candidate")):
            features[f"{who}: later sense"] = is_later[side]
            features[f"{who}: common"] = marks[side] & Mark.COMMON > 0
        features["one is polite"] = (marks[0] ^ marks[1]) & Mark.POLITE > 0
        return features

    def have_one_meaning(self) -> np.ndarray:
        """Whether they share a whole English gloss, or a synset."""
        return (self._matches[Token.ENGLISH_GLOSS].shared > 0) | (
            self._matches[Token.SYNSET].shared > 0
        )

    def is_off_register(self) -> np.ndarray:
        """Whether the candidate is old, rare, rude or informal in the sense that they share, and
        the phrase is not.
        """
        phrase, candidate = (
            self._matches[Token.ENGLISH_WORD].beside(self._listed.marks) & _OFF_REGISTER
        )
        return (candidate != 0) & (phrase == 0)

    def meet_in_a_homonym(self) -> np.ndarray:
        """Whether all that they share is one gloss or a word of it, which the list shows to have
        several meanings.

        So it is if the gloss is of a later sense, as "bill" is for ビル, or restricted, as in "bill
        (law)".
        """
        glosses = self._matches[Token.ENGLISH_GLOSS]
        phrase_note, candidate_note = glosses.beside(self._listed.notes)
        is_later = self._matches[Token.ENGLISH_WORD].beside(self._listed.is_later).any(0)
        is_ambiguous = is_later | (phrase_note != candidate_note)
        return is_ambiguous & (glosses.shared <= 1) & (self._matches[Token.SYNSET].shared == 0)
