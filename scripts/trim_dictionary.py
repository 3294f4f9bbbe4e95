"""Cut a dictionary down to the size that is shipped: its common phrases, their best answers, and no examples."""

import argparse
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.paraphrase.dictionary.entries import EVIDENCE_SCHEMA, write_entries
from taiyaku.paraphrase.dictionary.folder import check_dictionary_output, publish
from taiyaku.paraphrase.dictionary.lookup import ParaphraseDictionary
from taiyaku.paraphrase.dictionary.vetoes import points

# How often the corpus must have a phrase of the word list, and any other phrase.
LISTED, UNLISTED = 2, 10
# With this score, two words of the list are kept although one of them is rarer.
LIKELY = 0.5
# A rarer spelling would only take the place of an answer.
SPELLING = 5
TOP = 10


def trimmed(rows: pa.Table, listed: pa.Array) -> pa.Table:
    # A word is listed if any of its spellings is.
    listed = pc.unique(rows.filter(pc.field("phrase").isin(listed))["headword"])
    phrase, answer, count = map(pc.field, ("phrase", "paraphrase", "count"))
    is_common, has_common = (
        seen >= pc.if_else(text.isin(listed), LISTED, UNLISTED)
        for text, seen in ((phrase, pc.field("phrase_count")), (answer, count))
    )
    is_likely = phrase.isin(listed) & answer.isin(listed) & (pc.field("score") >= LIKELY)
    is_pointer, is_spelling = phrase != pc.field("headword"), pc.field("shared_count").is_null()
    is_wanted = (is_common & has_common) | (is_likely & (is_common | has_common))
    own = rows.filter(~is_pointer & is_wanted & (~is_spelling | (count >= SPELLING)))
    narrowed = pa.array(filter(points, pc.unique(own["paraphrase"]).to_pylist()), pa.string())
    own = own.filter(answer.isin(listed) | ~answer.isin(narrowed))
    pointers = rows.filter(is_pointer & pc.field("headword").isin(pc.unique(own["phrase"])))
    rows = pa.concat_tables([own, pointers]).sort_by([("phrase", "ascending"), ("score", "descending")])
    phrases = rows["phrase"].to_pylist()
    rows = rows.filter([n < TOP or phrase != phrases[n - TOP] for n, phrase in enumerate(phrases)])
    return rows.set_column(2, "score", pc.round(rows["score"], 2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("dictionary", "word_list", "output"):
        parser.add_argument(name, type=Path)
    given = parser.parse_args()
    check_dictionary_output(given.output)
    dictionary = ParaphraseDictionary(given.dictionary, examples=False)
    listed = pa.array({pair.ja for pair in ParallelCorpus(given.word_list)})
    rows = trimmed(pa.concat_tables(dictionary.entries.groups()), listed)
    settings = dictionary.settings | {"top": TOP}
    publish(given.output, lambda made: print(write_entries(made, EVIDENCE_SCHEMA, [rows], tight=True)), settings)


if __name__ == "__main__":
    main()
