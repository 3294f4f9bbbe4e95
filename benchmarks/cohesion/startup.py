"""One sentence through `analyze`, beside `import torch`.

The model must have been downloaded before.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import TAIYAKU, Row, median_seconds, report, run


def main() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        text = Path(folder, "text.txt")
        text.write_text("気が向いたら行くよ。", encoding="utf-8")
        steps = (
            lambda: run(*TAIYAKU, "analyze", text),
            lambda: run(sys.executable, "-c", "import torch"),
        )
        ours, peer = median_seconds(steps, 5)
    yield {"analyze": ours, "import torch": peer, "Ratio": ours / peer}


if __name__ == "__main__":
    report(main)
