"""A stand-in for JParaCrawl, grown from real corpora. It tests load, and says nothing of quality.

The first copy is the real text. Each later copy renames rare words, so that the vocabulary goes on
growing by the power law that it follows in the real text (Heaps' law).
"""

import argparse
import lzma
import random
import string
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.measure import DATA
from taiyaku.language.tokenizers import split_text

CORPORA = "kyoto-wikipedia", "tatoeba", "libreoffice-help", "libreoffice-ui", "python-docs"
KATAKANA = "カキクケコサシセソタチツテナニヌネノハヒヘホマミムメモヤユヨラレワガギゲゴザゼゾダデバビベボパピペポ"
RARE = 3


class Side:
    """One language's sentences, and the places of the words that are in at most `RARE` of them."""

    def __init__(self, sentences: list[str], japanese: bool) -> None:
        places = defaultdict(list)
        for number, sentence in enumerate(sentences):
            for word in dict.fromkeys(split_text(sentence, japanese)):
                if len(places[word]) <= RARE:
                    places[word].append(number)
        self.sentences = sentences
        self.letters = KATAKANA if japanese else string.ascii_lowercase
        self.rare = [
            (word, own) for word, own in places.items() if len(own) <= RARE and word.isalnum()
        ]
        self.words = len(places)
        self.exponent = np.log2(
            self.words / sum(own[0] < len(sentences) // 2 for own in places.values())
        )

    def copy(self, number: int, chance: random.Random) -> list[str]:
        sentences = self.sentences.copy()
        new_words = (
            round(self.words * ((number + 1) ** self.exponent - number**self.exponent))
            if number
            else 0
        )
        for word, places in chance.sample(self.rare, min(new_words, len(self.rare))):
            name = "".join(chance.choices(self.letters, k=6))
            for place in places:
                sentences[place] = sentences[place].replace(word, name)
        return sentences


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--pairs", type=int, default=20_000_000)
    arguments = parser.parse_args()
    chance = random.Random(0)
    rows = []
    for name in CORPORA:
        with lzma.open(DATA / f"{name}.tsv.xz", "rt", encoding="utf-8", newline="\n") as file:
            rows += (line.rstrip("\n").split("\t")[-2:] for line in file)
    chance.shuffle(rows)
    sides = [Side([row[column] for row in rows], japanese=column == 0) for column in (0, 1)]
    for side in sides:
        print(
            f"{len(rows):,} sentences have {side.words:,} words, which grow with exponent {side.exponent:.2f}"
        )
    with arguments.output.open("w", encoding="utf-8", newline="\n") as output:
        for number, done in enumerate(range(0, arguments.pairs, len(rows))):
            copies = (side.copy(number, chance)[: arguments.pairs - done] for side in sides)
            output.writelines(f"{ja}\t{en}\n" for ja, en in zip(*copies, strict=True))


if __name__ == "__main__":
    main()
