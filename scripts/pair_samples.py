"""Good pairs from either half of a corpus, and ways to spoil them."""

import random
import re
from functools import cache
from itertools import islice

from scripts.corpora import DATA
from taiyaku.corpora.parallel.corpus import ParallelCorpus

Pair = tuple[str, str]


@cache
def corpus_half(name: str, tuning: bool) -> list[Pair]:
    """The first half is for tuning, and the second is held out."""
    corpus = ParallelCorpus(DATA / name)
    pairs = [(pair.ja, pair.en) for pair in corpus if not pair.problem and len(pair.en) < 300]
    middle = len(pairs) // 2
    return pairs[:middle] if tuning else pairs[middle:]


def runs_of(pairs: list[Pair], count: int, length: int, chance: random.Random) -> list[list[Pair]]:
    """Runs of consecutive pairs that all differ."""
    starts = range(len(pairs) - length)
    runs = (pairs[start : start + length] for start in chance.sample(starts, len(starts)))
    usable = (
        run for run in runs if all(len(set(side)) == length for side in zip(*run, strict=True))
    )
    return list(islice(usable, count))


def joined(run: list[Pair], without: tuple[int, int] | None = None) -> Pair:
    """As one pair, `without` a sentence on one side."""
    ja, en = ([pair[side] for n, pair in enumerate(run) if (n, side) != without] for side in (0, 1))
    return "".join(ja), " ".join(en)


def halved(pair: Pair, way: int) -> Pair:
    """With the first half of the English words, the same with the final stop, or the second."""
    ja, en = pair
    words = en.split()
    middle = len(words) // 2
    kept = words[middle:] if way % 3 == 2 else words[:middle]
    stop = re.findall(" ?[.!?]$", en) if way % 3 == 1 else []
    return ja, " ".join(kept) + "".join(stop)
