"""Cut a dictionary down to be shipped: its common phrases, their best answers, no examples."""

from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from jsonargparse import auto_cli

from taiyaku.paraphrase.dictionary.entries import EVIDENCE_SCHEMA, write_entries
from taiyaku.paraphrase.dictionary.folder import check_dictionary_output, publish
from taiyaku.paraphrase.dictionary.lookup import ParaphraseDictionary
from taiyaku.paraphrase.dictionary.vetoes import points
from taiyaku.phrases.glosses import Mark, WordList

# How often the corpus must have a phrase of the word list, and any other, for it to be common.
LISTED = 2
UNLISTED = 10
# With this score, two words of the list are kept although one of them is not common.
LIKELY = 0.4
# With this one, a common phrase keeps its best answer although that is not common.
POSSIBLE = 0.2
# A rarer spelling would only take the place of an answer.
SPELLING = 5

PHRASE, HEADWORD, ANSWER, SCORE = map(pc.field, ("phrase", "headword", "paraphrase", "score"))


def headwords(rows: pa.Table, spellings: set[str]) -> pa.Array:
    known = pa.array(spellings)
    return pa.concat_arrays([known, pc.unique(rows.filter(PHRASE.isin(known))["headword"])])


def trimmed(rows: pa.Table, listed: pa.Array, marked_common: pa.Array) -> pa.Table:
    def is_common(text: pc.Expression, count: str) -> pc.Expression:
        least = pc.if_else(text.isin(listed), LISTED, UNLISTED)
        return text.isin(marked_common) | (pc.field(count) >= least)

    phrase_is_common = is_common(PHRASE, "phrase_count")
    answer_is_common = is_common(ANSWER, "count")
    is_listed = ANSWER.isin(listed)
    is_likely = PHRASE.isin(listed) & is_listed & (SCORE >= LIKELY)
    is_possible = is_listed & pc.field("is_best") & (SCORE >= POSSIBLE)
    is_wanted = phrase_is_common & (answer_is_common | is_likely | is_possible)
    is_wanted |= answer_is_common & is_likely
    is_rare_spelling = pc.field("shared_count").is_null() & (pc.field("count") < SPELLING)
    phrases = rows["phrase"].to_numpy()
    rows = rows.append_column("is_best", [np.append(True, phrases[1:] != phrases[:-1])])
    answers = rows.filter((PHRASE == HEADWORD) & is_wanted & ~is_rare_spelling)
    narrowed = pa.array(filter(points, pc.unique(answers["paraphrase"]).to_pylist()), pa.string())
    answers = answers.filter(is_listed | ~ANSWER.isin(narrowed))
    pointers = rows.filter((PHRASE != HEADWORD) & HEADWORD.isin(pc.unique(answers["phrase"])))
    rows = pa.concat_tables([answers, pointers]).drop_columns("is_best")
    rows = rows.sort_by([("phrase", "ascending"), ("score", "descending")])
    return rows.set_column(2, "score", pc.round(rows["score"].cast(pa.float64()), 2))


def main(dictionary: Path, word_list: Path, output: Path) -> None:
    check_dictionary_output(output)
    whole = ParaphraseDictionary(dictionary, examples=False)
    rows = pa.concat_tables(whole.entries.groups())
    glosses = list(WordList(word_list))
    listed = headwords(rows, {gloss.word for gloss in glosses})
    marked_common = headwords(rows, {gloss.word for gloss in glosses if gloss.marks & Mark.COMMON})
    rows = trimmed(rows, listed, marked_common)
    write = partial(write_entries, schema=EVIDENCE_SCHEMA, tables=[rows], tight=True)
    publish(output, write, whole.settings)


if __name__ == "__main__":
    auto_cli(main)
