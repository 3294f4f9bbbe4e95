"""Whole `predict` commands, from raw pairs to links on disk, beside simalign on the same device.

The peer's rate is that of a loaded model on KFTT's tokenised test set. Ours include starting and
tokenising.
"""

import lzma
import sys
from collections.abc import Iterator
from itertools import cycle, islice, product
from pathlib import Path

from benchmarks.alignment.neural_speed import peer, timed_on_kftt
from benchmarks.measure import DATA, SCRATCH, Row, report, run
from taiyaku.encoders.hardware import choose_device


def main(
    config: str = "align_fast", pairs: int = 10_000, beside: Path | None = None
) -> Iterator[Row]:
    """`beside` is a checkout of another version to time too. Three pairs give the time to start."""
    peer_rate, _ = timed_on_kftt(peer(choose_device()))
    corpus = SCRATCH / "pairs.tsv"
    files = "--data.corpus", corpus, "--output", SCRATCH / "links.txt"
    for count, checkout in product((3, pairs), filter(None, (Path(__file__).parents[2], beside))):
        # Every seventh row of kyoto-wikipedia, round and round.
        with lzma.open(DATA / "kyoto-wikipedia.tsv.xz") as file:
            corpus.write_bytes(b"".join(islice(cycle(file), 0, 7 * count, 7)))
        cost = run(sys.executable, checkout / "cli.py", "predict", "--config", config, *files)
        rate = count / cost.seconds
        yield {"Checkout": checkout.name, "Pairs": count, **vars(cost), "Ratio": rate / peer_rate}


if __name__ == "__main__":
    report(main)
