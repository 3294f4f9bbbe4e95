"""How alike the nearest senses of two headwords are, by what the word lists say of each.

The senses are stored as a list of entries for each headword and kind of `Token`, sorted by token:

- `tokens`, and `senses`: the number of the word's sense that has the token;
- `is_later`: whether that sense is not the first that its word list gives the word;
- `marks`: that sense's `Mark`s;
- `notes`: a checksum of what restricts the gloss, which is its field and its brackets;
- `weights`: the token's inverse document frequency, scaled so that a sense's squares sum to 1.
"""

from pathlib import Path

import numpy as np

from taiyaku.paraphrase.pivoting.pivot import shared_entries
from taiyaku.paraphrase.pivoting.pivot_lists import mapped, ranks, store, store_lists
from taiyaku.phrases.engine import Queries, write_part
from taiyaku.phrases.glosses import AVOIDED, Mark
from taiyaku.phrases.word_list import MOST_SENSES, SENSE_SCHEMA, SENSES, Token
from taiyaku.shipped.linear import Features

_BY_HEADWORD = f"""
WITH listed AS (
    SELECT ja_id, kind, token, sense, min(is_later) AS is_later, min(marks) AS marks,
           min(note) AS notes
    FROM listed_senses JOIN (SELECT spelling, ja FROM headwords) USING (spelling)
    JOIN ja_ids USING (ja) GROUP BY ja_id, kind, token, sense
)
SELECT CAST(ja_id AS BIGINT) * {len(Token)} + kind AS list, token AS tokens, sense AS senses,
       is_later, marks, notes, uses
FROM listed
JOIN (SELECT kind, token, count(DISTINCT ja_id) AS uses FROM listed GROUP BY kind, token)
USING (kind, token) ORDER BY 1, 2, 3
"""
# About as many as a large dictionary has.
_HEADWORDS = 90_000
_OFF_REGISTER = AVOIDED | Mark.INFORMAL


def write_senses(folder: Path, glosses: Path | None, phrases: int, queries: Queries) -> None:
    """Without a stage of `glosses`, every list is empty."""
    if glosses:
        queries.tables["listed_senses"] = glosses / SENSES
    else:
        write_part(SENSE_SCHEMA.empty_table(), queries.table("listed_senses"), 0)
    store_lists(folder, queries.run("by_headword", _BY_HEADWORD), phrases * len(Token))
    listed = mapped(folder)
    lists = np.searchsorted(listed["starts"], np.arange(len(listed["uses"])), side="right")
    _, sense = np.unique(lists * MOST_SENSES + listed["senses"], return_inverse=True)
    weights = np.log1p(_HEADWORDS / listed["uses"])
    norms = np.sqrt(np.bincount(sense, weights**2))
    store(folder, weights=weights / norms[sense])


class Match:
    """What each of `pairs` `[R, 2]` of headwords shares in one `kind` of token.

    Attributes:
        shared: How many tokens all their senses share.
        cosines: That of their two nearest senses.
        is_listed: `[2, R]`, whether each word has any token of the kind.
    """

    def __init__(self, listed: dict[str, np.ndarray], pairs: np.ndarray, kind: Token) -> None:
        lists = pairs * len(Token) + kind
        row, a, b = shared_entries(lists, listed["starts"], listed["tokens"]).T
        senses = row << 32 | listed["senses"][a] * MOST_SENSES + listed["senses"][b]
        _, two_senses = np.unique(senses, return_inverse=True)
        cosines = np.bincount(two_senses, listed["weights"][a] * listed["weights"][b])[two_senses]
        # Two senses are known by the last token that they share, and the first such two win a tie.
        last = np.zeros_like(row)
        np.maximum.at(last, two_senses, np.arange(len(row)))
        order = np.lexsort([last[two_senses], -cosines, row])
        nearest = last[two_senses[order[ranks(row) == 0]]]
        self._listed = listed
        self._entries = np.array([a, b])[:, nearest]
        self.shared = np.bincount(row, minlength=len(pairs))
        self.cosines = np.bincount(row[nearest], cosines[nearest], len(pairs))
        self.is_listed = listed["starts"][lists.T] < listed["starts"][lists.T + 1]

    def column(self, name: str) -> np.ndarray:
        """`[2, R]`: each word's value for a token that their nearest senses share, or else 0."""
        values = np.zeros_like(self.is_listed, np.int64)
        values[:, self.shared > 0] = self._listed[name][self._entries]
        return values


class SharedSenses:
    """What the word lists say of each of `pairs` `[R, 2]` of headwords.

    Attributes:
        have_one_meaning: Whether they share a whole English gloss, or a synset.
        is_off_register: Whether the candidate is old, rare, rude or informal in the sense that they
            share, and the phrase is not.
        meet_in_a_homonym: Whether all that they share is one gloss or a word of it, which is of a
            later sense, as "bill" is for ビル, or is restricted, as in "bill (law)".
    """

    def __init__(self, listed: dict[str, np.ndarray], pairs: np.ndarray) -> None:
        matches = [Match(listed, pairs, kind) for kind in Token]
        glosses, words, _, synsets = matches
        marks = words.column("marks")
        is_later = words.column("is_later")
        is_off = marks & _OFF_REGISTER > 0
        is_ambiguous = is_later.any(0) | np.not_equal(*glosses.column("notes"))
        self.have_one_meaning = glosses.shared + synsets.shared > 0
        self.is_off_register = is_off[1] & ~is_off[0]
        self.meet_in_a_homonym = is_ambiguous & (glosses.shared <= 1) & (synsets.shared == 0)

        features: Features = {"one is polite": (marks[0] ^ marks[1]) & Mark.POLITE > 0}
        for side, who in enumerate(("phrase", "candidate")):
            features[f"{who}: later sense"] = is_later[side]
            features[f"{who}: common"] = marks[side] & Mark.COMMON > 0
        for kind, match in zip(Token, matches, strict=True):
            name = kind.name.lower().replace("_", " ")
            features[f"{name}: any shared"] = match.shared > 0
            features[f"{name}: nearest senses"] = match.cosines
            # A word that has an English gloss has its words too.
            if match is not words:
                features[f"{name}: phrase has one"] = match.is_listed[0]
                features[f"{name}: candidate has one"] = match.is_listed[1]
        self.features = features
