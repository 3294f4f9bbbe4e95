"""Write the Japanese WordNet as a word list for `paraphrase build --word-list`, with each word's
synsets.
"""

import argparse
from itertools import product
from pathlib import Path

from taiyaku.storage.atomic import text_output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "senses", type=Path, help="rows of a synset's id, its Japanese words and its English words"
    )
    parser.add_argument("output", type=Path)
    given = parser.parse_args()
    with text_output(given.output) as output:
        output.write("ja\tgloss\tsynset\n")
        for line in given.senses.read_text(encoding="utf-8").splitlines():
            synset, japanese, english = line.split("\t")
            # WordNet writes 解約する as 解約+する.
            for word, gloss in product(japanese.replace("+", "").split("|"), english.split("|")):
                output.write(f"{word}\t{gloss}\t{synset}\n")


if __name__ == "__main__":
    main()
