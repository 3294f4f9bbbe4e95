"""Count the words of everyday Japanese, against which `glossary` tells how specific a term is."""

import argparse
import json
from collections import Counter
from pathlib import Path

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.language.parts_of_speech import tag_text

_LEAST_COUNT = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("output", type=Path)
    given = parser.parse_args()
    corpus = ParallelCorpus(given.corpus)
    counts = Counter(
        tag.text
        for pair in corpus
        for tag in tag_text(pair.ja)
        if tag.pos in ("名詞", "副詞", "接頭詞")
    )
    rates = {
        word: round(1e6 * count / corpus.size)
        for word, count in sorted(counts.items())
        if count >= _LEAST_COUNT
    }
    given.output.write_text(
        json.dumps(rates, ensure_ascii=False, separators=(",", ":")) + "\n", encoding="utf-8"
    )


if __name__ == "__main__":
    main()
