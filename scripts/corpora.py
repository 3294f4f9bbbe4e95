"""Where the real corpora are, for the scripts and the benchmarks."""

import os
from pathlib import Path

DATA = Path(os.environ.get("TAIYAKU_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
