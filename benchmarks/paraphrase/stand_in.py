"""A stand-in for JParaCrawl, grown from real corpora. It tests load, and says nothing of quality.

The first copy is the real text. Each later copy renames rare words, so that the vocabulary goes on
growing by the power law that it follows in the real text (Heaps' law).
"""

import lzma
import math
import random
import string
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

from jsonargparse import auto_cli

from scripts.corpora import DATA
from taiyaku.language.tokenizers import split_text
from taiyaku.storage.atomic import text_output

CORPORA = "kyoto-wikipedia", "tatoeba", "libreoffice-help", "libreoffice-ui", "python-docs"
KATAKANA = (
    "カキクケコサシセソタチツテナニヌネノハヒヘホマミムメモヤユヨラレワ"
    "ガギゲゴザゼゾダデバビベボパピペポ"
)
RARE = 3


def copies(sentences: list[str], japanese: bool, chance: random.Random) -> Iterator[str]:
    """One language's sentences again and again, with new names for some of the rare words."""
    places = defaultdict(list)
    for number, sentence in enumerate(sentences):
        for word in dict.fromkeys(split_text(sentence, japanese)):
            if len(places[word]) <= RARE:
                places[word].append(number)
    rare = [word for word, lines in places.items() if len(lines) <= RARE and word.isalnum()]
    in_first_half = sum(lines[0] < len(sentences) // 2 for lines in places.values())
    exponent = math.log2(len(places) / in_first_half)
    yield from sentences
    for number in count(1):
        copy = sentences.copy()
        new_words = round(len(places) * ((number + 1) ** exponent - number**exponent))
        for word in chance.sample(rare, min(new_words, len(rare))):
            name = "".join(chance.choices(KATAKANA if japanese else string.ascii_lowercase, k=6))
            for place in places[word]:
                copy[place] = copy[place].replace(word, name)
        yield from copy


def main(output: Path, pairs: int = 20_000_000) -> None:
    chance = random.Random(0)
    rows = []
    for name in CORPORA:
        with lzma.open(DATA / f"{name}.tsv.xz", "rt", encoding="utf-8", newline="\n") as file:
            rows += (line.rstrip("\n").split("\t")[-2:] for line in file)
    chance.shuffle(rows)
    ja, en = map(list, zip(*rows, strict=True))
    lines = map("{}\t{}\n".format, copies(ja, True, chance), copies(en, False, chance))
    with text_output(output) as file:
        file.writelines(islice(lines, pairs))


if __name__ == "__main__":
    auto_cli(main)
