"""Cut a dictionary down to the size that is shipped: its common phrases, their best answers, and no
examples.
"""

import argparse
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from taiyaku.paraphrase.dictionary.entries import EVIDENCE_SCHEMA, write_entries
from taiyaku.paraphrase.dictionary.folder import check_dictionary_output, publish
from taiyaku.paraphrase.dictionary.lookup import ParaphraseDictionary
from taiyaku.paraphrase.dictionary.vetoes import points
from taiyaku.phrases.glosses import Mark, WordList

# How often the corpus must have a phrase of the word list, and any other phrase, for it to be
# common.
LISTED = 2
UNLISTED = 10
# With this score, two words of the list are kept although one of them is not common.
LIKELY = 0.4
# With this one, a common phrase keeps its best answer although that is not common.
POSSIBLE = 0.2
# A rarer spelling would only take the place of an answer.
SPELLING = 5

PHRASE, HEADWORD, ANSWER = map(pc.field, ("phrase", "headword", "paraphrase"))


def headwords(rows: pa.Table, spellings: set[str]) -> pa.Array:
    known = pa.array(spellings)
    return pa.concat_arrays([known, pc.unique(rows.filter(PHRASE.isin(known))["headword"])])


def trimmed(rows: pa.Table, listed: pa.Array, marked_common: pa.Array) -> pa.Table:
    def is_common(text: pc.Expression, count: str) -> pc.Expression:
        return text.isin(marked_common) | (
            pc.field(count) >= pc.if_else(text.isin(listed), LISTED, UNLISTED)
        )

    phrase_is_common = is_common(PHRASE, "phrase_count")
    answer_is_common = is_common(ANSWER, "count")
    is_likely = PHRASE.isin(listed) & ANSWER.isin(listed) & (pc.field("score") >= LIKELY)
    is_wanted = (phrase_is_common & answer_is_common) | (
        is_likely & (phrase_is_common | answer_is_common)
    )
    is_wanted |= (
        phrase_is_common
        & ANSWER.isin(listed)
        & pc.field("is_best")
        & (pc.field("score") >= POSSIBLE)
    )
    is_rare_spelling = pc.field("shared_count").is_null() & (pc.field("count") < SPELLING)
    phrases = rows["phrase"].to_numpy()
    ranked = rows.append_column("is_best", [np.append(True, phrases[1:] != phrases[:-1])])
    answers = ranked.filter((PHRASE == HEADWORD) & is_wanted & ~is_rare_spelling).drop_columns(
        "is_best"
    )
    narrowed = pa.array(filter(points, pc.unique(answers["paraphrase"]).to_pylist()), pa.string())
    answers = answers.filter(ANSWER.isin(listed) | ~ANSWER.isin(narrowed))
    pointers = rows.filter((PHRASE != HEADWORD) & HEADWORD.isin(pc.unique(answers["phrase"])))
    rows = pa.concat_tables([answers, pointers]).sort_by(
        [("phrase", "ascending"), ("score", "descending")]
    )
    return rows.set_column(2, "score", pc.round(rows["score"].cast(pa.float64()), 2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("dictionary", "word_list", "output"):
        parser.add_argument(name, type=Path)
    given = parser.parse_args()
    check_dictionary_output(given.output)
    dictionary = ParaphraseDictionary(given.dictionary, examples=False)
    rows = pa.concat_tables(dictionary.entries.groups())
    glosses = list(WordList(given.word_list))
    listed = headwords(rows, {gloss.word for gloss in glosses})
    marked_common = headwords(rows, {gloss.word for gloss in glosses if gloss.marks & Mark.COMMON})
    rows = trimmed(rows, listed, marked_common)

    def write(folder: Path) -> None:
        print(write_entries(folder, EVIDENCE_SCHEMA, [rows], tight=True))

    publish(given.output, write, dictionary.settings)


if __name__ == "__main__":
    main()
