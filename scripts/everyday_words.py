"""Count the words of everyday Japanese, against which `glossary` tells how specific a term is."""

import json
from collections import Counter
from pathlib import Path

from jsonargparse import auto_cli

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.language.parts_of_speech import tag_text

_LEAST_COUNT = 5


def main(corpus: str, output: Path) -> None:
    pairs = ParallelCorpus(corpus)
    counts = Counter(
        tag.text
        for pair in pairs
        for tag in tag_text(pair.ja)
        if tag.pos in ("名詞", "副詞", "接頭詞")
    )
    rates = {
        word: round(1e6 * count / pairs.size)
        for word, count in sorted(counts.items())
        if count >= _LEAST_COUNT
    }
    text = json.dumps(rates, ensure_ascii=False, separators=(",", ":"))
    output.write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    auto_cli(main)
