"""Write FreeDict's Japanese dictionaries as one word list for `paraphrase build --word-list`."""

import argparse
import gzip
import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from taiyaku.language.characters import JAPANESE
from taiyaku.storage.atomic import text_output

# An entry's first line has each spelling and then each reading, with its sound between slashes.
_SPELLING = re.compile(r"(\S+) /[^/]+/(?:,|$)")
_SENSE_NUMBER = re.compile(r"\(\d+\)|^\d+\. ")
_NOTE = re.compile(r"\([^()]*\)|\[[^][]*\]|\{[^{}]*\}")
_KANJI = re.compile("[\u3400-\u9fff]")


def entries(path: Path) -> Iterator[tuple[str, list[str]]]:
    """The first line of each, and its other lines."""
    head = ""
    lines = []
    with gzip.open(path, "rt", encoding="utf-8") as file:
        for line in map(str.rstrip, file):
            if _SPELLING.search(line) and JAPANESE.search(line):
                yield head, lines
                head = line
                lines = []
            else:
                lines.append(line)
    yield head, lines


def forms(head: str, text: str) -> list[str]:
    """A reading is a spelling only of a word that is usually in kana, or that has no other."""
    spellings = _SPELLING.findall(head)
    if "usually written using kana" not in text:
        spellings = list(filter(_KANJI.search, spellings)) or spellings
    endings = ["", *["する"] * ("aux. verb suru" in text), *["な"] * ("keiyodoshi" in text)]
    return [spelling + ending for spelling in spellings for ending in endings]


def senses(lines: list[str]) -> Iterator[list[str]]:
    for line in lines:
        if not line.lstrip().startswith(("see:", "Note:", "Synonym", "Antonym")):
            for sense in _SENSE_NUMBER.split(line):
                bare = _NOTE.sub("", _NOTE.sub("", sense))
                glosses = (" ".join(gloss.split()) for gloss in bare.split(","))
                if kept := [gloss for gloss in glosses if gloss and not JAPANESE.search(gloss)]:
                    yield kept


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dictionaries", type=Path, nargs="+", help="freedict-jpn-*.dict.dz")
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    with text_output(options.output) as output:
        output.write("ja\tgloss\tlanguage\tsense\n")
        for path in options.dictionaries:
            language = path.name.split(".")[0][-3:]
            for entry, (head, lines) in enumerate(entries(path)):
                for number, glosses in enumerate(senses(lines)):
                    for word, gloss in product(forms(head, " ".join(lines)), glosses):
                        output.write(f"{word}\t{gloss}\t{language}\t{entry}.{number}\n")


if __name__ == "__main__":
    main()
