"""The last stage of the default recipe: candidates by pivoting, their scores and their evidence."""

from functools import partial
from itertools import compress, starmap
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.paraphrase.dictionary.entries import WITH_EXAMPLES, read_sorted, write_entries
from taiyaku.paraphrase.dictionary.reranker import candidate_scores, spelling_score
from taiyaku.paraphrase.dictionary.vetoes import agree_with_better, differing_words, is_vetoed
from taiyaku.paraphrase.pivoting.contrasts import contradict, is_word_and_adverb, undoes
from taiyaku.paraphrase.pivoting.evidence import Evidence
from taiyaku.paraphrase.pivoting.features import SharedPivots, pair_features
from taiyaku.paraphrase.pivoting.pivot import best_pairs
from taiyaku.paraphrase.pivoting.pivot_lists import PivotLists, ranks
from taiyaku.paraphrase.pivoting.recipe import WordMethod
from taiyaku.paraphrase.pivoting.senses import SharedSenses
from taiyaku.phrases.engine import Counts, Engine, Queries, read_batches, table_of, write_part
from taiyaku.phrases.table import EXAMPLE_SENTENCE
from taiyaku.shipped.linear import Features
from taiyaku.storage.atomic import remove
from taiyaku.workers import blocks_of

_PHRASES_AT_ONCE = 1024
_SPELLINGS_SHOWN = 2
_KEPT_BY_SCORE = 12
# Most phrases are seen once or twice, and would take most of the time for doubtful lists.
_CANDIDATES_A_SIGHTING = 20
_EXAMPLES = pa.schema(
    {"sentence": pa.int64(), "example_ja": pa.string(), "example_en": pa.string()}
)

# Phrases that differ in one word are paraphrases only if those two words are, and no likelier.
_RANKED = """
SELECT whole.phrase, whole.paraphrase, least(whole.score, words.score) AS score, whole.pivots,
       whole.variant, whole.phrase_count, whole.count, whole.shared_count, whole.main_pivot
FROM scored whole
LEFT JOIN headwords a ON a.spelling = whole.phrase_word
LEFT JOIN headwords b ON b.spelling = whole.paraphrase_word
LEFT JOIN scored words ON words.phrase = a.ja AND words.paraphrase = b.ja
WHERE whole.phrase_word = '' OR whole.variant OR a.ja = b.ja OR words.score IS NOT NULL
"""
# A spelling is listed beside its headword only if the two were seen with the same translation.
_SPELLINGS = f"""
WITH seen AS (
    SELECT ja, spelling, en, count(*) AS n,
           min(unfitness * {EXAMPLE_SENTENCE} + sentence) AS example
    FROM pairs JOIN (
        SELECT spelling, ja FROM headwords
        WHERE ja IN (SELECT ja FROM headwords WHERE spelling <> ja)
    ) USING (spelling) WHERE sentence >= 0 GROUP BY ja, spelling, en
), agreed AS (
    SELECT other.ja, other.spelling, other.en, other.example, head.example AS head_example,
           row_number() OVER (PARTITION BY other.spelling ORDER BY other.n DESC, other.en) AS place
    FROM seen other JOIN seen head ON head.spelling = other.ja AND head.en = other.en
    WHERE other.spelling <> other.ja
)
SELECT ja, spelling, en, example, head_example FROM agreed WHERE place = 1
"""
# Ranked paraphrases; a headword's commonest other spellings; a pointer to it from each spelling.
_ROWS = f"""
WITH totals AS (
    SELECT ja, CAST(greatest(sum(sightings), 1) AS BIGINT) AS total FROM headwords GROUP BY ja
), shown AS (
    SELECT spellings.*, sightings,
           row_number() OVER (PARTITION BY ja ORDER BY sightings DESC, spelling) AS place
    FROM spellings JOIN (SELECT spelling, sightings FROM headwords) USING (spelling)
), aliases AS (
    SELECT spelling, ja, sightings FROM headwords WHERE spelling <> ja
    UNION ALL
    SELECT normalised, ja, 0 FROM headwords WHERE spelling = ja
    AND NOT EXISTS (SELECT 1 FROM headwords known WHERE known.spelling = headwords.normalised)
)
SELECT phrase, paraphrase, score, pivots, variant, phrase AS headword, phrase_count, count,
       shared_count, example
FROM ranked JOIN (SELECT ja, en, example FROM phrase_table) ON paraphrase = ja AND main_pivot = en
UNION ALL
SELECT ja, spelling, CAST({{score}} AS FLOAT), substring(en, 2), true, ja, total, sightings, NULL,
       example
FROM shown JOIN totals USING (ja) WHERE place <= {_SPELLINGS_SHOWN}
UNION ALL
SELECT spelling, ja, CAST({{score}} AS FLOAT), coalesce(substring(en, 2), ''), true, ja, sightings,
       total, NULL, head_example
FROM aliases JOIN totals USING (ja)
LEFT JOIN (SELECT spelling, en, head_example FROM spellings) USING (spelling)
WHERE en IS NOT NULL OR ja IN (SELECT phrase FROM ranked)
"""
_SORTED = f"""
SELECT phrase, paraphrase, score, pivots, variant, headword, phrase_count, count, shared_count,
       example_ja, example_en
FROM unsorted LEFT JOIN examples ON example % {EXAMPLE_SENTENCE} = sentence
ORDER BY phrase, score DESC, paraphrase
"""


class Candidates(NamedTuple):
    """`pairs` `[R, 2]` of headwords, with their shared `sightings` and their `features`."""

    pairs: np.ndarray
    sightings: np.ndarray
    features: Features


def candidates(evidence: Evidence, phrases: np.ndarray, most: int) -> Candidates:
    """Of the `most` likeliest by pivoting for each of the sorted `phrases`, those not ruled out."""
    traits = evidence.traits[phrases]
    uses = (traits["sightings"] + traits["glosses"]).astype(np.int64)
    pairs = best_pairs(evidence.data, phrases, np.minimum(_CANDIDATES_A_SIGHTING * uses, most))
    pivots = SharedPivots(evidence, pairs)
    senses = SharedSenses(evidence.senses, pairs)
    features = pair_features(evidence, pairs, pivots) | senses.features
    a, b = evidence.traits[pairs.T]
    is_wrong = contradict(a, b, evidence.contrasts) | is_word_and_adverb(a, b)
    is_wrong |= (undoes(a, b) | undoes(b, a)) & ~senses.have_one_meaning
    is_wrong |= pivots.is_one & senses.meet_in_a_homonym & (features["shared kanji"] == 0)
    kept = ~(is_wrong | senses.is_off_register)
    features = {name: values[kept] for name, values in features.items()}
    return Candidates(pairs[kept], pivots.sightings[kept], features)


def _of_many_senses(phrases: np.ndarray, main_pivots: pa.Array, top: int) -> np.ndarray:
    """The places of each phrase's `top` pairs, which are best first.

    After the first few, a new pivot goes before one that better pairs have, so that a word's rarer
    senses are in its list.
    """
    senses = phrases << 32 | main_pivots.dictionary_encode().indices.to_numpy()
    can_wait = ranks(phrases) >= _KEPT_BY_SCORE
    can_wait[np.unique(senses, return_index=True)[1]] = False
    return np.sort(np.lexsort([can_wait, phrases])[ranks(phrases) < top])


def _scored(evidence: Evidence, method: WordMethod, top: int, block: np.ndarray) -> pa.Table:
    """The best paraphrases of a `block` of headwords."""
    pairs, sightings, features = candidates(evidence, block, max(method.candidates, top))
    scores = candidate_scores(features)
    phrases, paraphrases = pairs.T

    def texts(rows: np.ndarray) -> list[tuple]:
        sides = (evidence.ja.take(side).to_pylist() for side in pairs[rows].T)
        return list(zip(*sides, strict=True))

    rows = np.lexsort([paraphrases, -scores, phrases])
    rows = rows[(ranks(phrases[rows]) == 0) | (scores[rows] >= method.least_score)]
    rows = rows[[not is_vetoed(*pair) for pair in texts(rows)]]
    rows = rows[agree_with_better(texts(rows))]
    pivots = evidence.main_pivots(pairs[rows])
    kept = _of_many_senses(phrases[rows], pc.list_element(pivots, 0), top)
    rows = rows[kept]
    pivots = pivots.take(kept).cast(pa.list_(pa.string()))
    a, b = evidence.traits[pairs[rows].T]
    words = np.array(list(starmap(differing_words, texts(rows))), object).reshape(-1, 2)
    # Pivots lose their marks, and are joined by tabs: engines do not agree on how to write a list.
    columns = {
        "phrase": evidence.ja.take(phrases[rows]),
        "paraphrase": evidence.ja.take(paraphrases[rows]),
        "score": scores[rows],
        "pivots": pc.replace_substring_regex(pc.binary_join(pivots, "\t"), "(^|\t).", "\\1"),
        "variant": a["sound"] == b["sound"],
        "phrase_count": a["sightings"].astype(np.int64),
        "count": b["sightings"].astype(np.int64),
        "shared_count": sightings[rows],
        "main_pivot": pc.list_element(pivots, 0),
        "phrase_word": pa.array(words[:, 0], pa.string()),
        "paraphrase_word": pa.array(words[:, 1], pa.string()),
    }
    return pa.table(columns)


def _rank(stage: Path, method: WordMethod, top: int, output: Path, number: int) -> None:
    evidence = Evidence(stage)
    blocks = map(np.array, blocks_of(evidence.phrases_of(number), _PHRASES_AT_ONCE))
    tables = map(partial(_scored, evidence, method, top), blocks)
    write_part(pa.concat_tables(tables), output, number)


def _write_examples(folder: Path, corpus: ParallelCorpus, rows: Path) -> None:
    """The sentences that `rows` cite, from the corpus: the stages have only lower-case words."""
    is_cited = np.zeros(corpus.size, bool)
    # A table needs a row, even if nothing is cited.
    is_cited[0] = True
    for batch in read_batches(rows):
        sentences = batch["example"].drop_null().to_numpy() % EXAMPLE_SENTENCE
        # An entry of the word list has sentence -1, which wraps round.
        is_cited[sentences[sentences < corpus.size]] = True
    cited = compress(enumerate(corpus), is_cited)
    examples = ((line, pair.ja.strip(), pair.en.strip()) for line, pair in cited)
    for number, block in enumerate(blocks_of(examples, 32_768)):
        write_part(table_of(block, _EXAMPLES), folder, number)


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
    queries = Queries(engine, folder / "work", pairs=pairs, headwords=headwords, phrase_table=table)
    if tasks := PivotLists(evidence).tasks:
        rank = partial(_rank, evidence, method, top, queries.table("scored"))
        engine.map("Ranking", rank, tasks, in_python=True)
        queries.run("ranked", _RANKED)
        queries.run("spellings", _SPELLINGS)
        rows = queries.run("unsorted", _ROWS.format(score=spelling_score()))
        _write_examples(queries.table("examples"), corpus, rows)
        queries.run("sorted", _SORTED)
    counts = write_entries(folder, WITH_EXAMPLES, read_sorted(queries.table("sorted"), "\t"))
    remove(queries.folder)
    return counts
