"""Make a KNP corpus of dialogue_sentences.txt, for the shipped analyser to learn from.

Its sentences are model-written and model-labelled. An A stands before a predicate whose dropped
subject is the speaker, and an R before one whose subject is the listener. After it, n or o makes
the other of the two its ニ or ヲ argument. An analyser gives every other relation, but neither
person is an ヲ without a mark.
"""

import argparse
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from taiyaku import CohesionAnalyzer
from taiyaku.api.analyzer import read_texts
from taiyaku.cohesion.analysis import Analysis, Choice
from taiyaku.cohesion.output import to_knp
from taiyaku.cohesion.scores import kind_of
from taiyaku.corpora.knp.segmented import as_knp
from taiyaku.language.documents import AUTHOR, CASES, READER
from taiyaku.language.segmentation import SegmentedText

_MARK = re.compile("([AR])([no]?)")
_PERSONS = {"A": (AUTHOR, READER), "R": (READER, AUTHOR)}
_OTHER_CASES = {"n": "ニ", "o": "ヲ"}


def marks(line: str) -> Iterator[tuple[int, str, str]]:
    for mark in _MARK.finditer(line):
        yield len(_MARK.sub("", line[: mark.start()])), mark[1], mark[2]


def labelled(line: str, text: SegmentedText, analysis: Analysis) -> Analysis:
    """A mark belongs to the first predicate from there on.

    Beside a ガ that is written, the person is ガ２.
    """
    choices = dict(analysis.choices)
    ends = [words[-1].end for words in text.words]
    for (phrase, case), choice in analysis.choices.items():
        if case == "ヲ" and choice.referent in (AUTHOR, READER):
            choices[phrase, case] = Choice(None, 1)
    for offset, subject, other in marks(line):
        first = bisect_right(ends, offset)
        index = next(
            (n for n in range(first, min(first + 2, len(ends))) if (n, "ガ") in choices), None
        )
        if index is None:
            continue
        for case in CASES:
            if choices[index, case].referent in (AUTHOR, READER):
                choices[index, case] = Choice(None, 1)
        found = choices[index, "ガ"].referent
        written = found is not None and kind_of(text.document, index, "ガ", found) == "overt"
        choices[index, "ガ２" if written else "ガ"] = Choice(_PERSONS[subject][0], 1)
        if other:
            choices[index, _OTHER_CASES[other]] = Choice(_PERSONS[subject][1], 1)
    return replace(analysis, choices=choices)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument(
        "output", type=Path, help="a new folder; every sentence is in its training split"
    )
    given = parser.parse_args()
    lines = (
        Path(__file__).with_name("dialogue_sentences.txt").read_text(encoding="utf-8").splitlines()
    )
    results = read_texts(
        CohesionAnalyzer.load(given.model), (_MARK.sub("", line) for line in lines)
    )
    names = [f"line{number}" for number in range(1, len(lines) + 1)]
    (given.output / "id").mkdir(parents=True)
    for split, members in (("train", names), ("dev", []), ("test", [])):
        (given.output / f"id/{split}.id").write_text(
            "".join(f"{name}\n" for name in members), encoding="utf-8"
        )
    with (given.output / "sentences.knp").open("w", encoding="utf-8") as file:
        for name, line, own in zip(names, lines, results, strict=True):
            file.write(
                to_knp(as_knp(own.segmented, name), labelled(line, own.segmented, own.analysis))
            )


if __name__ == "__main__":
    main()
