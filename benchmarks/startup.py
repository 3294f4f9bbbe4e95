"""A tiny input through a command, beside importing the libraries that the command needs.

The models must have been downloaded, and each command's first run is not counted.
"""

import sys
from collections.abc import Iterator
from functools import partial

from benchmarks.measure import SCRATCH, Row, kyoto_rows, median_seconds, report, run, taiyaku

LIGHTNING = "import lightning.pytorch.cli; from transformers import AutoTokenizer, BertModel"


def main() -> Iterator[Row]:
    text = SCRATCH / "text.txt"
    text.write_text("気が向いたら行くよ。", encoding="utf-8")
    pairs = kyoto_rows(SCRATCH / "pairs.tsv", every=1000, limit=3)
    for command, path, imports in (
        ("analyze {}", text, "import torch"),
        ("predict --config align --data.corpus {}", pairs, LIGHTNING),
    ):
        steps = partial(taiyaku, command, path), partial(run, sys.executable, "-c", imports)
        ours, peer = median_seconds(steps, 3)
        yield {"Command": command, "Seconds": ours, "Imports": peer, "Ratio": ours / peer}


if __name__ == "__main__":
    report(main)
