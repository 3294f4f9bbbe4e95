"""Write the Japanese WordNet as a word list for `paraphrase build --word-list`, with synsets."""

from itertools import product
from pathlib import Path

from jsonargparse import auto_cli

from taiyaku.storage.atomic import text_output


def main(senses: Path, output: Path) -> None:
    """`senses` has rows of a synset's id, its Japanese words and its English words."""
    with text_output(output) as file:
        file.write("ja\tgloss\tsynset\n")
        for line in senses.read_text(encoding="utf-8").splitlines():
            synset, japanese, english = line.split("\t")
            # WordNet writes 解約する as 解約+する.
            for word, gloss in product(japanese.replace("+", "").split("|"), english.split("|")):
                file.write(f"{word}\t{gloss}\t{synset}\n")


if __name__ == "__main__":
    auto_cli(main)
