"""Times one aligner of whichever Taiyaku is on the path. It reads JSON with `settings` and `pairs`, and writes JSON."""

import json
import sys
import time
from statistics import median

import torch

from taiyaku.encoders.allocator import keep_freed_memory
from taiyaku.encoders.hardware import fastest_dtype
from taiyaku.workers import blocks_of

try:
    from taiyaku.alignment.neural.settings import AlignerSettings
    from taiyaku.alignment.neural.stream import default_buffer_size
except ModuleNotFoundError:  # The checkout is of version 0.1.
    from taiyaku.alignment.settings import AlignerSettings
    from taiyaku.alignment.stream import default_buffer_size


def main() -> None:
    given, seconds = json.load(sys.stdin), []
    keep_freed_memory()
    settings, pairs = AlignerSettings(**given["settings"]), given["pairs"]
    maker, aligner = settings.block_maker(), settings.load(torch.device("cpu"), fastest_dtype("cpu"))
    aligner(maker(pairs[::20]))
    for _ in range(3):
        start = time.perf_counter()
        links = [list(own) for block in blocks_of(pairs, default_buffer_size("cpu")) for own in aligner(maker(block))]
        seconds.append(time.perf_counter() - start)
    json.dump({"seconds": median(seconds), "links": links}, sys.stdout)


if __name__ == "__main__":
    main()
