"""What the main process of `predict` spends on a pair when the device's work is left out, in CPU
microseconds.

It receives a block from a worker, renders its links, stores them as a part and joins the parts. The
peer does the same in plain Python, with a dictionary for each pair and `json.dumps`. The text is
real, with the HMM's links.
"""

import pickle
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import TAIYAKU, kyoto_rows, run
from taiyaku.alignment.block_links import WORD_BITS, BlockLinks
from taiyaku.alignment.neural.corpus_block import AlignedBlock, CorpusBlock
from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.alignment.neural.stream import default_buffer_size
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.links import pharaoh, read_links
from taiyaku.corpora.parallel.tokenized import locate_pair
from taiyaku.corpora.text import json_line
from taiyaku.jobs.parts import BlockWriter, Parts

PAIRS = default_buffer_size("cuda")
BLOCKS = 8


class PlainBlock:
    def __init__(self, index: int, sides: list[tuple[str, str]], links: BlockLinks) -> None:
        self.index = index
        self.size = PAIRS
        self.skipped = []
        self.sides = sides
        self.links = links.by_pair()

    def render(self, format: str) -> bytes:
        if format == "pharaoh":
            return "".join(f"{pharaoh(links)}\n" for links in self.links).encode()
        records = (
            {"line": line, "source": ja.split(" "), "target": en.split(" "), "links": list(links)}
            | {"probabilities": [round(probability, 3) for probability in links.values()]}
            for line, ((ja, en), links) in enumerate(zip(self.sides, self.links, strict=True))
        )
        return "".join(map(json_line, records)).encode()


def microseconds(format: str, receive: Callable[[int], Any]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        with BlockWriter(
            Parts(Path(folder), PAIRS * BLOCKS, PAIRS, "pairs"), format, shown=False
        ) as writer:
            for index in range(BLOCKS):
                writer.add(receive(index))
        writer.parts.join(Path(folder, "links"))
        return (time.process_time() - start) / (PAIRS * BLOCKS) * 1e6


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        corpus = kyoto_rows(Path(folder, "rows.tsv"), 50, PAIRS)
        path = Path(folder, "links")
        run(*TAIYAKU, "align-statistical", corpus, "--output", path)
        pairs = ParallelCorpus(corpus)
        records = [locate_pair(pair, pairs.splitting) for pair in pairs]
        keys = [
            (n << WORD_BITS | i) << WORD_BITS | j
            for n, own in enumerate(read_links(path))
            for i, j in own.sure
        ]
    links = BlockLinks(
        PAIRS, np.sort(keys), np.random.default_rng(0).uniform(0.4, 1, len(keys)).astype(np.float32)
    )
    block = CorpusBlock.of(0, records, AlignerSettings().block_maker())
    # A DataLoader passes tensors through shared memory, and pickles the rest.
    block = replace(block, subwords=replace(block.subwords, tokens=None, words=None))
    sides = pickle.dumps([(" ".join(record.ja), " ".join(record.en)) for record in records])
    print(f"{len(keys) / PAIRS:.0f} links a pair")
    for format, sent in (
        ("pharaoh", pickle.dumps(replace(block, json_parts=b""))),
        ("jsonl", pickle.dumps(block)),
    ):
        ours = microseconds(
            format,
            lambda n, sent=sent: AlignedBlock.of(replace(pickle.loads(sent), index=n), links),
        )
        plain = microseconds(format, lambda n: PlainBlock(n, pickle.loads(sides), links))
        print(f"{format}: {ours:.1f} µs a pair, plain Python {plain:.1f}, ratio {ours / plain:.2f}")


if __name__ == "__main__":
    main()
