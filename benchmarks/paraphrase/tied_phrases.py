"""How a build grows when many phrases tie on one pivot: 12,000 and 48,000 words that each translate
to "thing".
"""

import tempfile
import time
from itertools import islice, product
from pathlib import Path

from taiyaku.commands.main import main as taiyaku

RECIPES = {"best": ("--no-neural",), "statistical": ("--recipe", "statistical")}
KATAKANA = (
    "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワ"
)


def cpu_seconds(size: int, options: tuple[str, ...]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, "corpus.txt")
        links = Path(folder, "links")
        words = islice(map("".join, product(KATAKANA, repeat=3)), size)
        corpus.write_text("".join(f"ヴ{word} ||| thing\n" for word in words), encoding="utf-8")
        links.write_text("0-0\n" * size)
        files = (str(corpus), "--statistical-links", str(links), "--output", f"{folder}/dictionary")
        start = time.process_time()
        taiyaku(["paraphrase", "build", *files, *options, "--threads", "1"])
        return time.process_time() - start


def main() -> None:
    for name, options in RECIPES.items():
        # The first build pays for starting, which would hide the growth.
        _, small, large = (cpu_seconds(size, options) for size in (100, 12_000, 48_000))
        print(
            f"{name}: {small:.2f} and {large:.2f} CPU seconds, {large / small:.2f} times",
            flush=True,
        )


if __name__ == "__main__":
    main()
