"""Make a KNP corpus of dialogue_sentences.txt, for the shipped analyser to learn from.

Its sentences are model-written and model-labelled. An A stands before a predicate whose dropped
subject is the speaker, and an R before one whose subject is the listener. After it, n or o makes
the other of the two its ニ or ヲ argument. An analyser gives every other relation, but neither
person is an ヲ without a mark.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from jsonargparse import auto_cli

from taiyaku import CohesionAnalyzer
from taiyaku.api.analyzer import read_texts
from taiyaku.cohesion.analysis import Analysis, Choice
from taiyaku.cohesion.output import to_knp
from taiyaku.cohesion.reading import Reading
from taiyaku.cohesion.scores import kind_of
from taiyaku.corpora.knp.segmented import as_knp
from taiyaku.language.documents import AUTHOR, CASES, READER
from taiyaku.language.segmentation import SegmentedText

_MARK = re.compile("([AR])([no]?)")
_PERSONS = {"A": (AUTHOR, READER), "R": (READER, AUTHOR)}
_OTHER_CASES = {"n": "ニ", "o": "ヲ"}

Labelled = tuple[int, SegmentedText, Analysis]
"""A sentence with its line's number."""


def write_corpus(folder: Path, split: str, sentences: Iterable[Labelled]) -> None:
    """A new KNP corpus, all of whose sentences are in one split."""
    (folder / "id").mkdir(parents=True)
    for name in ("train", "dev", "test"):
        (folder / f"id/{name}.id").touch()
    with (
        (folder / f"id/{split}.id").open("w") as ids,
        (folder / "sentences.knp").open("w", encoding="utf-8") as file,
    ):
        for line, text, analysis in sentences:
            print(f"line{line}", file=ids)
            file.write(to_knp(as_knp(text, f"line{line}"), analysis))


def phrase_at(text: SegmentedText, offset: int) -> int:
    return bisect_right(text.words, offset, key=lambda words: words[-1].end)


def labelled(number: int, line: str, reading: Reading) -> Labelled:
    """A mark belongs to the first predicate from there on.

    Beside a ガ that is written, the person is ガ２.
    """
    text = reading.segmented
    choices = reading.analysis.choices

    def forget_persons(questions: Iterable[tuple[int, str]]) -> None:
        for question in questions:
            if choices[question].referent in (AUTHOR, READER):
                choices[question] = Choice(None, 1)

    forget_persons(question for question in choices if question[1] == "ヲ")
    for mark in _MARK.finditer(line):
        index = phrase_at(text, len(_MARK.sub("", line[: mark.start()])))
        if (index, "ガ") not in choices:
            index += 1
        if (index, "ガ") in choices:
            forget_persons((index, case) for case in CASES)
            ga = choices[index, "ガ"].referent
            written = ga is not None and kind_of(text.document, index, "ガ", ga) == "overt"
            person, other = _PERSONS[mark[1]]
            choices[index, "ガ２" if written else "ガ"] = Choice(person, 1)
            if mark[2]:
                choices[index, _OTHER_CASES[mark[2]]] = Choice(other, 1)
    return number, text, reading.analysis


def main(model: str, output: Path) -> None:
    """Make a KNP corpus of dialogue_sentences.txt, for the shipped analyser to learn from.

    Args:
        model: The analyser that gives the relations which are not marked.
        output: A new folder. Every sentence is in its training split.
    """
    lines = Path(__file__).with_name("dialogue_sentences.txt").read_text("utf-8").splitlines()
    readings = read_texts(CohesionAnalyzer.load(model), (_MARK.sub("", line) for line in lines))
    write_corpus(output, "train", map(labelled, count(1), lines, readings))


if __name__ == "__main__":
    auto_cli(main)
