"""Whole `predict` commands, from raw pairs to links on disk, beside the simalign package on the
same device.

The peer's rate is that of a loaded model on KFTT's tokenised test set. Ours include starting and
tokenising.
"""

import argparse
import lzma
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from benchmarks.alignment.neural_speed import peer
from benchmarks.measure import DATA, run
from taiyaku.encoders.hardware import choose_device

HERE = Path(__file__).parents[2]


def write_pairs(path: Path, count: int) -> None:
    """Every seventh row of kyoto-wikipedia, round and round."""
    with lzma.open(DATA / "kyoto-wikipedia.tsv.xz") as file:
        path.write_bytes(b"".join(islice(cycle(file), 0, 7 * count, 7)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--configs", nargs="+", default=["align", "align_fast"])
    parser.add_argument("--pairs", type=int, nargs="+", default=[3, 10_000])
    parser.add_argument(
        "--beside", type=Path, nargs="*", default=[], metavar="CHECKOUT", help="others to time too"
    )
    given = parser.parse_args()
    seconds, links = peer(choose_device())
    baseline = len(links) / seconds
    print(f"simalign: {baseline:.1f} pairs/s", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for count in given.pairs:
            write_pairs(Path(folder, "pairs.tsv"), count)
            for config in given.configs:
                for checkout in (HERE, *given.beside):
                    files = (
                        "--data.corpus",
                        Path(folder, "pairs.tsv"),
                        "--output",
                        Path(folder, "links.txt"),
                    )
                    cost = run(
                        sys.executable, checkout / "cli.py", "predict", "--config", config, *files
                    )
                    rate = count / cost.seconds
                    figures = f"{cost.seconds:.1f} s, {cost.peak_gb:.2f} GB, {rate:.0f}/s, {rate / baseline:.1f}x"
                    print(f"{checkout.name}, {config}, {count:,} pairs: {figures}", flush=True)


if __name__ == "__main__":
    main()
