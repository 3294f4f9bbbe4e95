"""How long `tlm_zero` prepares a corpus beside `tlm_pr`, and 100 pronouns that it puts first."""

import random
from collections.abc import Iterator

from benchmarks.measure import SCRATCH, XLMR, Row, report, seconds_of
from taiyaku.datamodules.yomiuri import YomiuriDataModule
from taiyaku.transfer.zero_masking import ZeroPronounsFirst, zero_pronouns


def main(corpus: str) -> Iterator[Row]:
    paper = YomiuriDataModule(corpus, XLMR, cache_dir=str(SCRATCH))
    ours = YomiuriDataModule(corpus, XLMR, masking=ZeroPronounsFirst(), cache_dir=str(SCRATCH))
    paper_seconds = seconds_of(paper.prepare_data)
    seconds = seconds_of(ours.prepare_data)
    pairs = (pair for row in range(len(ours.table.chunks)) for pair in ours.table[row].pairs)
    pronouns = [(pair, pronoun) for pair in pairs for pronoun in zero_pronouns(pair)]
    yield {"Seconds": seconds, "Times tlm_pr's": seconds / paper_seconds, "Pronouns": len(pronouns)}
    random.Random(1).shuffle(pronouns)
    for pair, pronoun in pronouns[:100]:
        words = (f"[{word.text}]" if word is pronoun else word.text for word in pair.en_words)
        yield {"Japanese": pair.ja, "English": " ".join(words)}


if __name__ == "__main__":
    report(main)
