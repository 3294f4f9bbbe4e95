"""How a build's CPU time grows when 12,000 and 48,000 words all tie on the pivot "thing"."""

import tempfile
import time
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path

from benchmarks.measure import Row, report
from taiyaku import build_dictionary

KANA = "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワ"


def cpu_seconds(size: int, **options: object) -> float:
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, "corpus.txt")
        links = Path(folder, "links")
        words = islice(map("".join, product(KANA, repeat=3)), size)
        corpus.write_text("".join(f"ヴ{word} ||| thing\n" for word in words), encoding="utf-8")
        links.write_text("0-0\n" * size)
        start = time.process_time()
        build_dictionary(corpus, f"{folder}/dict", statistical_links=links, threads=1, **options)
        return time.process_time() - start


def main() -> Iterator[Row]:
    for options in ({"neural": False}, {"recipe": "statistical"}):
        # The first build pays for starting, which would hide the growth.
        _, small, large = (cpu_seconds(size, **options) for size in (100, 12_000, 48_000))
        yield {"Options": options, "12,000": small, "48,000": large, "Ratio": large / small}


if __name__ == "__main__":
    report(main)
