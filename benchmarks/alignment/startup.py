"""Three pairs through `predict --config align`, beside importing the libraries that it needs.

The first run fills an empty cache of Taiyaku's. The model itself must have been downloaded before.
"""

import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.measure import TAIYAKU, kyoto_rows, run

IMPORTS = (
    sys.executable,
    "-c",
    "import lightning.pytorch.cli; from transformers import AutoTokenizer, BertModel",
)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        predict = (
            *TAIYAKU,
            "predict",
            "--config",
            "align",
            "--data.corpus",
            kyoto_rows(Path(folder, "a.tsv"), 1000, 3),
        )
        first, *later = (
            (run(*IMPORTS), run(*predict, env={"TAIYAKU_CACHE": folder})) for _ in range(4)
        )
    peer = median(imports.seconds for imports, _ in later)
    print(f"Imports: {peer:.1f} s")
    for name, costs in (("First run", [first[1]]), ("Later runs", [own for _, own in later])):
        seconds = median(cost.seconds for cost in costs)
        memory = max(cost.peak_gb for cost in costs)
        print(f"{name}: {seconds:.1f} s, {seconds / peer:.2f}x the imports, {memory:.2f} GB")


if __name__ == "__main__":
    main()
