"""The last stage of the default recipe: candidates by pivoting, their learned scores, and their
evidence.
"""

from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.paraphrase.dictionary.entries import WITH_EXAMPLES, whole_phrases, write_entries
from taiyaku.paraphrase.dictionary.reranker import candidate_scores, spelling_score
from taiyaku.paraphrase.dictionary.vetoes import agree_with_better, differing_words, is_vetoed
from taiyaku.paraphrase.pivoting.contrasts import undoes
from taiyaku.paraphrase.pivoting.evidence import Evidence
from taiyaku.paraphrase.pivoting.features import (
    Features,
    contradict,
    is_own_adverb,
    pair_features,
    shared_pivots,
)
from taiyaku.paraphrase.pivoting.pivot import Scratch, best_paraphrases
from taiyaku.paraphrase.pivoting.recipe import WordMethod
from taiyaku.paraphrase.pivoting.senses import Senses, SharedSenses
from taiyaku.phrases.engine import ROWS, Counts, Engine, read_batches, write_part
from taiyaku.phrases.table import EXAMPLE_SENTENCE
from taiyaku.storage.atomic import remove
from taiyaku.workers import blocks_of

_PHRASES_AT_ONCE = 1024
_SPELLINGS_SHOWN = 2
_KEPT_BY_SCORE = 12
# Most phrases are seen once or twice, and would take most of the time for lists that are too
# doubtful to keep.
_CANDIDATES_A_SIGHTING = 20
_SHARE_OF_A_LONE_PIVOT = 0.9

# Phrases that differ in one word are paraphrases only if those two words are, and no likelier.
_RANKED = """
SELECT own.phrase, own.paraphrase, least(own.score, words.score) AS score, own.pivots, own.variant, own.phrase_count,
       own.count, own.shared_count, own.main_pivot
FROM scored own
LEFT JOIN headwords a ON a.spelling = own.phrase_word LEFT JOIN headwords b ON b.spelling = own.paraphrase_word
LEFT JOIN scored words ON words.phrase = a.ja AND words.paraphrase = b.ja
WHERE own.phrase_word = '' OR own.variant OR a.ja = b.ja OR words.score IS NOT NULL
"""
# A spelling is listed beside its headword only if the two were seen with the same translation.
_SPELLINGS = f"""
WITH seen AS (
    SELECT ja, spelling, en, count(*) AS n, min(unfitness * {EXAMPLE_SENTENCE} + sentence) AS example
    FROM pairs JOIN (SELECT spelling, ja FROM headwords WHERE ja IN (SELECT ja FROM headwords WHERE spelling <> ja))
    USING (spelling) WHERE sentence >= 0 GROUP BY ja, spelling, en
), agreed AS (
    SELECT other.ja, other.spelling, other.en, other.example, head.example AS head_example,
           row_number() OVER (PARTITION BY other.spelling ORDER BY other.n DESC, other.en) AS place
    FROM seen other JOIN seen head ON head.spelling = other.ja AND head.en = other.en WHERE other.spelling <> other.ja
)
SELECT ja, spelling, en, example, head_example FROM agreed WHERE place = 1
"""
# The rows are: ranked paraphrases; a headword's commonest other spellings; and a pointer to it from
# each spelling.
_ROWS = f"""
WITH totals AS (SELECT ja, CAST(greatest(sum(sightings), 1) AS BIGINT) AS total FROM headwords GROUP BY ja),
shown AS (
    SELECT spellings.*, sightings, row_number() OVER (PARTITION BY ja ORDER BY sightings DESC, spelling) AS place
    FROM spellings JOIN (SELECT spelling, sightings FROM headwords) USING (spelling)
), aliases AS (
    SELECT spelling, ja, sightings FROM headwords WHERE spelling <> ja
    UNION ALL
    SELECT normalised, ja, 0 FROM headwords
    WHERE spelling = ja AND NOT EXISTS (SELECT 1 FROM headwords known WHERE known.spelling = headwords.normalised)
)
SELECT phrase, paraphrase, score, pivots, variant, phrase AS headword, phrase_count, count, shared_count, example
FROM ranked JOIN (SELECT ja, en, example FROM phrase_table) ON paraphrase = ja AND main_pivot = en
UNION ALL
SELECT ja, spelling, {{score}}, substring(en, 2), true, ja, total, sightings, NULL, example
FROM shown JOIN totals USING (ja) WHERE place <= {_SPELLINGS_SHOWN}
UNION ALL
SELECT spelling, ja, {{score}}, coalesce(substring(en, 2), ''), true, ja, sightings, total, NULL, head_example
FROM aliases JOIN totals USING (ja) LEFT JOIN (SELECT spelling, en, head_example FROM spellings) USING (spelling)
WHERE en IS NOT NULL OR ja IN (SELECT phrase FROM ranked)
"""
_SORTED = f"""
SELECT phrase, paraphrase, score, pivots, variant, headword, phrase_count, count, shared_count, example_ja, example_en
FROM unsorted LEFT JOIN examples ON example % {EXAMPLE_SENTENCE} = sentence ORDER BY phrase, score DESC, paraphrase
"""


class Candidates(NamedTuple):
    """`pairs` `[R, 2]` of headwords, with their main `pivots` `[R, 3]`, shared sightings and
    features.
    """

    pairs: np.ndarray
    pivots: np.ndarray
    sightings: np.ndarray
    features: Features


def candidates(
    evidence: Evidence, first: int, last: int, most: int, scratch: Scratch
) -> Candidates:
    """Of the `most` likeliest by pivoting for each headword from `first` to `last`, those that
    nothing rules out.
    """
    traits = evidence.traits()[first:last]
    tops = np.minimum(
        _CANDIDATES_A_SIGHTING * (traits["sightings"] + traits["glosses"]).astype(np.int64), most
    )
    pairs, forward, pivots = best_paraphrases(evidence.lists.open(), first, last, tops, scratch)
    best = forward[np.searchsorted(pairs[:, 0], pairs[:, 0])]
    shared = shared_pivots(evidence, pairs)
    senses = SharedSenses(Senses.of(evidence.lists), pairs)
    features = pair_features(evidence, pairs, forward, best, shared) | senses.features()
    has_one_pivot = shared.largest_overlap > _SHARE_OF_A_LONE_PIVOT * shared.overlap
    is_chance = has_one_pivot & senses.meet_in_a_homonym() & ~features["any shared kanji"]
    a, b = evidence.traits()[pairs.T]
    is_undone = (undoes(a, b) | undoes(b, a)) & ~senses.have_one_meaning()
    kept = ~(contradict(evidence, pairs) | senses.is_off_register() | is_chance | is_undone)
    features = {name: values[kept] for name, values in features.items()}
    return Candidates(pairs[kept], pivots[kept], shared.sightings[kept], features)


def _ranks(pairs: np.ndarray) -> np.ndarray:
    """Each of the sorted pairs' place among those of its phrase."""
    return np.arange(len(pairs)) - np.searchsorted(pairs[:, 0], pairs[:, 0])


def _of_many_senses(pairs: np.ndarray, main_pivots: np.ndarray, top: int) -> np.ndarray:
    """The places of each phrase's `top` pairs, which are best first. After the first few, a new
    pivot goes before one that better pairs have, so that a word's rarer senses are in its list."""
    senses = pairs[:, 0].astype(np.int64) << 32 | main_pivots
    is_first_of_sense = np.zeros(len(pairs), bool)
    is_first_of_sense[np.unique(senses, return_index=True)[1]] = True
    can_wait = (_ranks(pairs) >= _KEPT_BY_SCORE) & ~is_first_of_sense
    order = np.lexsort([can_wait, pairs[:, 0]])
    return np.sort(order[_ranks(pairs[order]) < top])


@dataclass(frozen=True)
class _Ranking:
    evidence: Evidence
    method: WordMethod
    top: int
    output: Path

    def _rows(self, found: Candidates) -> pa.Table:
        scores = candidate_scores(found.features)
        lists = self.evidence.lists
        order = np.lexsort([found.pairs[:, 1], -scores, found.pairs[:, 0]])
        order = order[~is_own_adverb(*self.evidence.traits()[found.pairs[order].T])]
        order = order[
            (_ranks(found.pairs[order]) == 0) | (scores[order] >= self.method.least_score)
        ]
        texts = list(
            zip(
                *(lists.text("ja").take(side).to_pylist() for side in found.pairs[order].T),
                strict=True,
            )
        )
        allowed = np.flatnonzero([not is_vetoed(*pair) for pair in texts])
        allowed = allowed[agree_with_better([texts[n] for n in allowed])]
        allowed = allowed[
            _of_many_senses(found.pairs[order[allowed]], found.pivots[order[allowed], 0], self.top)
        ]
        kept = order[allowed]
        words = [differing_words(*texts[n]) for n in allowed]
        (a, b) = self.evidence.traits()[found.pairs[kept].T]
        pivots = found.pivots[kept]
        # Pivots hold no tabs, and engines do not agree on how to write a list.
        columns = {
            "phrase": lists.text("ja").take(found.pairs[kept, 0]),
            "paraphrase": lists.text("ja").take(found.pairs[kept, 1]),
            "score": scores[kept],
            "pivots": pc.binary_join(
                lists.pivot_texts(pivots, skip=1), pa.scalar("\t", pa.large_string())
            ),
            "variant": a["sound"] == b["sound"],
            "phrase_count": a["sightings"].astype(np.int64),
            "count": b["sightings"].astype(np.int64),
            "shared_count": found.sightings[kept].astype(np.int64),
            "main_pivot": lists.text("en").take(pivots[:, 0]),
            "phrase_word": pa.array([own for own, _ in words], pa.string()),
            "paraphrase_word": pa.array([own for _, own in words], pa.string()),
        }
        return pa.table(columns)

    def __call__(self, number: int) -> None:
        (first, last) = self.evidence.lists.phrases_of(number)
        scratch = Scratch.of(self.evidence.lists.open())
        most = max(self.method.candidates, self.top)
        blocks = (
            candidates(self.evidence, start, min(start + _PHRASES_AT_ONCE, last), most, scratch)
            for start in range(first, last, _PHRASES_AT_ONCE)
        )
        write_part(pa.concat_tables(map(self._rows, blocks)), self.output, number)


def _write_examples(folder: Path, corpus: ParallelCorpus, rows: Path) -> None:
    """The sentences that `rows` cite, from the corpus: the sentences' stage has only words, and in
    lower case.
    """
    is_cited = np.zeros(corpus.size, bool)
    # A table needs a row, even if nothing is cited.
    is_cited[0] = True
    for batch in read_batches(rows):
        sentences = batch["example"].drop_null().to_numpy() % EXAMPLE_SENTENCE
        # An entry of the word list has sentence -1, which wraps round.
        is_cited[sentences[sentences < corpus.size]] = True
    for number, block in enumerate(blocks_of(compress(enumerate(corpus), is_cited), 32_768)):
        columns = zip(*((n, pair.ja.strip(), pair.en.strip()) for n, pair in block), strict=True)
        write_part(
            pa.table(list(columns), names=["sentence", "example_ja", "example_en"]), folder, number
        )


def _with_lists(rows: pa.Table) -> pa.Table:
    text = rows["pivots"].cast(pa.string())
    pivots = pc.if_else(
        pc.equal(text, ""), pa.scalar([], pa.list_(pa.string())), pc.split_pattern(text, "\t")
    )
    return rows.set_column(rows.column_names.index("pivots"), "pivots", pivots)


def write_ranked(
    folder: Path,
    corpus: ParallelCorpus,
    pairs: Path,
    headwords: Path,
    table: Path,
    evidence: Path,
    method: WordMethod,
    top: int,
    engine: Engine,
) -> Counts:
    work = folder / "work"
    known = Evidence.of(evidence)
    if known.lists.phrases:
        engine.map(
            "Ranking",
            _Ranking(known, method, top, work / "scored"),
            known.lists.tasks,
            in_python=True,
        )
        tables = {
            "pairs": pairs / ROWS,
            "headwords": headwords / ROWS,
            "phrase_table": table / ROWS,
        }
        tables["scored"] = work / "scored"
        score = f"CAST({spelling_score()} AS FLOAT)"
        for name, sql in {
            "ranked": _RANKED,
            "spellings": _SPELLINGS,
            "unsorted": _ROWS.format(score=score),
        }.items():
            engine.query(sql, tables, work / name)
            tables[name] = work / name
        _write_examples(work / "examples", corpus, work / "unsorted")
        engine.query(
            _SORTED, {name: work / name for name in ("unsorted", "examples")}, work / "sorted"
        )
    rows = whole_phrases(map(_with_lists, read_batches(work / "sorted")))
    counts = write_entries(folder, WITH_EXAMPLES, rows)
    remove(work)
    return dict(counts)
