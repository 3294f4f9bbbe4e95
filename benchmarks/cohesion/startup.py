"""One sentence through `analyze`, beside `import torch`.

The model must have been downloaded before.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.measure import TAIYAKU, median_seconds, run


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        text = Path(folder, "text.txt")
        text.write_text("気が向いたら行くよ。", encoding="utf-8")
        steps = (
            lambda: run(*TAIYAKU, "analyze", text),
            lambda: run(sys.executable, "-c", "import torch"),
        )
        own, peer = median_seconds(steps, 5)
    print(f"analyze {own:.2f} s, import torch {peer:.2f} s, ratio {own / peer:.2f}")


if __name__ == "__main__":
    main()
