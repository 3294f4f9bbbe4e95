"""What `paraphrase adapt` and `lookup --context` give, for a dictionary of every fourth row of
kyoto-wikipedia.

Domain: the dictionary is adapted to the first half of a text, and scored on the references whose
paraphrase is used in the second half. Context: a reference's paraphrase is found in a sentence that
the dictionary has not seen, and replaced by the query. MRR is that of the references, within the
top 10.
"""

import argparse
import json
import lzma
import tempfile
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path
from statistics import fmean

from benchmarks.measure import DATA
from benchmarks.paraphrase.references import reference_half
from taiyaku import ParaphraseDictionary
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.language.words import japanese_words
from taiyaku.paraphrase.dictionary.domain import adapt_dictionary, count_phrases
from taiyaku.paraphrase.evaluation.recall import Reference, score_dictionary


def domain_texts() -> dict[str, list[str]]:
    dialogues = json.loads((DATA / "bsd/dev.json").read_text(encoding="utf-8"))
    return {
        "BSD": [turn["ja_sentence"] for dialogue in dialogues for turn in dialogue["conversation"]],
        "Tanaka": lzma.decompress((DATA / "tanaka/train.ja.xz").read_bytes())
        .decode()
        .replace(" ", "")
        .splitlines(),
    }


def domains(folder: Path, references: list[Reference]) -> None:
    for name, lines in domain_texts().items():
        used = count_phrases(lines[len(lines) // 2 :], {row.paraphrase for row in references}, 5)
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "text.txt").write_text(
                "\n".join(lines[: len(lines) // 2]), encoding="utf-8"
            )
            adapt_dictionary(folder, f"{scratch}/text.txt", ReadOptions(), Path(scratch, "adapted"))
            for part, rows in (
                ("used there", [row for row in references if used[row.paraphrase]]),
                ("all", references),
            ):
                before, after = (
                    score_dictionary(ParaphraseDictionary.open(d), rows)["mrr"]
                    for d in (folder, f"{scratch}/adapted")
                )
                print(
                    f"{name}, {len(rows)} references ({part}): MRR {before:.3f} to {after:.3f}",
                    flush=True,
                )


def in_context(references: list[Reference]) -> dict[Reference, str]:
    wanted = {row.paraphrase for row in references}
    places = dict[str, tuple[str, str]]()
    for row in (
        lzma.decompress((DATA / "kyoto-wikipedia.tsv.xz").read_bytes()).decode().split("\n")[2::4]
    ):
        words = japanese_words(row.split("\t")[1]) if 150 < len(row) < 300 else []
        for start in range(len(words)):
            for end, phrase in enumerate(accumulate(words[start : start + 5]), start + 1):
                if phrase in wanted and phrase not in places:
                    places[phrase] = "".join(words[:start]), "".join(words[end:])
    usable = (
        row
        for row in references
        if row.paraphrase in places and row.query not in places[row.paraphrase][0]
    )
    return {row: row.query.join(places[row.paraphrase]) for row in usable}


def contexts(folder: Path, references: list[Reference]) -> None:
    dictionary = ParaphraseDictionary.open(folder)
    sentences = in_context(references)

    def mrr(context: Callable[[Reference], str | None]) -> float:
        ranks = []
        for row in sentences:
            # Reranking cannot bring in a paraphrase that the dictionary lacks.
            known = row.paraphrase in [hit.paraphrase for hit in dictionary.lookup(row.query, 1000)]
            hits = dictionary.lookup(row.query, context=context(row)) if known else []
            ranks.append(
                sum(1 / n for n, hit in enumerate(hits, 1) if hit.paraphrase == row.paraphrase)
            )
        return fmean(ranks)

    print(
        f"Context, {len(sentences)} references: MRR {mrr(lambda _: None):.3f} to {mrr(sentences.get):.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dictionary", type=Path)
    parser.add_argument("--tuning", action="store_true", help="use the references' tuning half")
    given = parser.parse_args()
    domains(given.dictionary, reference_half(given.tuning))
    contexts(given.dictionary, reference_half(given.tuning))


if __name__ == "__main__":
    main()
