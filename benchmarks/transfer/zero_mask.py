"""How long `tlm_zero` prepares a corpus, beside `tlm_pr`, and a sample of the pronouns that it puts
first.
"""

import argparse
import random
import tempfile
import time

from taiyaku.datamodules.yomiuri import YomiuriDataModule
from taiyaku.transfer.masking import Masking
from taiyaku.transfer.zero_masking import ZeroPronounsFirst, zero_pronouns

ENCODER = "FacebookAI/xlm-roberta-base"


def prepared(
    corpus: str, most: int | None, rule: Masking | None, cache: str
) -> tuple[YomiuriDataModule, float]:
    data = YomiuriDataModule(corpus, ENCODER, max_pairs=most, masking=rule, cache_dir=cache)
    start = time.perf_counter()
    data.prepare_data()
    return data, time.perf_counter() - start


def marked_sentences(data: YomiuriDataModule) -> list[str]:
    pairs = (pair for row in range(len(data.table.chunks)) for pair in data.table[row].pairs)
    return [
        f"{pair.ja}\t{' '.join(f'[{word.text}]' if word is pronoun else word.text for word in pair.en_words)}"
        for pair in pairs
        for pronoun in zero_pronouns(pair)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--max-pairs", type=int)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as cache:
        _, paper = prepared(given.corpus, given.max_pairs, None, cache)
        data, ours = prepared(given.corpus, given.max_pairs, ZeroPronounsFirst(), cache)
        sentences = marked_sentences(data)
    random.Random(1).shuffle(sentences)
    print(*sentences[:100], sep="\n")
    print(
        f"tlm_pr {paper:.0f} s, tlm_zero {ours:.0f} s: {ours / paper:.1f} times; {len(sentences):,} pronouns"
    )


if __name__ == "__main__":
    main()
