"""The last stages: each term's translations over the whole corpus, and their scores."""

import json
from pathlib import Path

import pyarrow as pa

from taiyaku.bitext.glossary.sightings import VOTES
from taiyaku.phrases.engine import ROWS, Counts, Engine, count_rows, write_part
from taiyaku.shipped import SHIPPED
from taiyaku.shipped.linear import LinearModel

# A translation is shown in its commonest form. A capital that only starts a sentence says little of
# that. An example holds its votes above 40 bits and its line below, so the highest is the best use.
_TRANSLATIONS = """
WITH terms AS (
    SELECT ja FROM sightings WHERE is_best
    GROUP BY ja HAVING count(*) >= {least_uses} AND bool_or(is_whole)
), forms AS (
    SELECT ja, key, en, count(*) AS seen, sum(votes) AS votes, count_if(is_best) AS count,
           count_if(is_best AND is_verb) AS verbs, count_if(is_best AND is_whole) AS wholes,
           sum(CASE WHEN is_whole THEN votes ELSE 0 END) AS whole_votes,
           count_if(is_best AND is_whole AND 5 * votes >= {one}) AS clear,
           max(CASE WHEN is_best THEN CAST(votes AS BIGINT) * {lines} - line END) AS example,
           sum(CAST(votes AS INT) * CASE WHEN is_initial THEN 1 ELSE 8 END
               * CASE WHEN is_inflected THEN 1 ELSE 2 END) AS weight
    FROM sightings SEMI JOIN terms USING (ja) GROUP BY ja, key, en
)
SELECT ja, key, min(struct_pack(rank := -weight, en)).en AS en,
       {lines} - max(example) % {lines} AS line,
       CAST(sum(seen) AS BIGINT) AS seen, CAST(sum(votes) AS BIGINT) AS votes,
       CAST(sum(count) AS BIGINT) AS count, CAST(sum(whole_votes) AS BIGINT) AS whole_votes,
       CAST(sum(clear) AS BIGINT) AS clear, CAST(sum(verbs) AS BIGINT) AS verbs,
       CAST(sum(wholes) AS BIGINT) AS wholes, bool_or(en = lower(en)) AS has_lower
FROM forms GROUP BY ja, key
"""
FEATURES = {
    "any": "1",
    "log uses of the term": "ln(uses)",
    "share of the term's votes": "votes / term_votes",
    "its log": "ln(votes / term_votes)",
    "share of the votes of whole uses": f"whole_votes / (term_whole_votes + {VOTES // 4})",
    "share of uses where it is best": "count / uses",
    "log share of uses where it is likely": "ln(seen / uses)",
    "log mean chance": f"ln(votes / seen / {VOTES})",
    "log share of the translation's votes": "ln(votes / key_votes)",
    "seen once": "seen = 1",
    "holds the leader": "key <> leader AND contains(key, leader)",
    "is part of the leader": "key <> leader AND contains(leader, key)",
}
CANDIDATES = f"""
WITH terms AS (
    SELECT ja, CAST(sum(count) AS BIGINT) AS uses, sum(votes) AS term_votes,
           sum(whole_votes) AS term_whole_votes,
           min(struct_pack(rank := -votes, key)).key AS leader,
           sum(verbs) AS term_verbs, sum(wholes) AS term_wholes
    FROM translations GROUP BY ja
), keys AS (SELECT key, sum(votes) AS key_votes FROM translations GROUP BY key)
SELECT ja, key, en, count, clear, line, uses, has_lower, term_verbs, term_wholes,
       {", ".join(f'CAST({value} AS DOUBLE) AS "{name}"' for name, value in FEATURES.items())}
FROM translations JOIN terms USING (ja) JOIN keys USING (key) WHERE count > 0
"""
# A softmax over a term's translations and the choice of none. Its sum is in fixed point, to be the
# same in any order. A term ranks by its uses as a whole noun, and by how much commoner it is here
# than in everyday sentences.
_SCORED = """
WITH weighed AS (
    SELECT *, CAST(exp(least({logit}, 20)) AS DECIMAL(30, 12)) AS odds FROM ({candidates})
)
SELECT ja, en, has_lower, 2 * term_verbs > uses AS is_verb,
       odds / (1 + sum(odds) OVER (PARTITION BY ja)) AS score, count, key, clear, line
FROM weighed LEFT JOIN everyday USING (ja)
ORDER BY sqrt(1 + term_wholes) * pow(1 - term_verbs / uses, 2) * least(length(ja), 3)
         * ln(1 + 1e6 * uses / {pairs} / (10 * coalesce(rate, 0) + 1000)) DESC, ja, score DESC, en
"""


def write_translations(folder: Path, sightings: Path, least_uses: int, engine: Engine) -> Counts:
    """A row for each term and translation, in any case, inflection and hyphenation.

    What never stands outside a longer compound is not a term.
    """
    sql = _TRANSLATIONS.format(least_uses=least_uses, one=VOTES, lines=2**40)
    engine.query(sql, {"sightings": sightings / ROWS}, folder / ROWS)
    return {"translations": count_rows(folder / ROWS)}


def write_scored(
    folder: Path, translations: Path, model: LinearModel, pairs: int, engine: Engine
) -> Counts:
    """The translations in order: by how specific each term is to so many `pairs`, then by score."""
    rates = json.loads((SHIPPED / "bitext/everyday_words.json").read_bytes())
    write_part(pa.table({"ja": list(rates), "rate": list(rates.values())}), folder / "everyday", 0)
    sql = _SCORED.format(logit=model.sql(FEATURES), candidates=CANDIDATES, pairs=pairs)
    tables = {"translations": translations / ROWS, "everyday": folder / "everyday"}
    engine.query(sql, tables, folder / ROWS)
    return {"translations": count_rows(folder / ROWS)}
