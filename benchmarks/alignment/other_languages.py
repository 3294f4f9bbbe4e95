"""`align` beside `align_pmi` on the English-French gold set, where the shipped decoder must do no
harm.
"""

import tempfile
from pathlib import Path

from benchmarks.measure import DATA, TAIYAKU, run, scores


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        links = Path(folder, "links")
        for config in ("align", "align_pmi"):
            run(
                *TAIYAKU,
                "predict",
                "--config",
                config,
                "--data.corpus",
                DATA / "en-fr-gold/enfr.src-tgt",
                stdout=links,
            )
            found = scores("score-links", DATA / "en-fr-gold/enfr.gold", links, "--one-based")
            print(f"{config}: pooled F {found['f1']:.3f}, AER {found['aer']:.3f}")


if __name__ == "__main__":
    main()
