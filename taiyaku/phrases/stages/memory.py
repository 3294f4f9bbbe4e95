"""What `--memory` bounds, and what a build needs beyond it."""

import re
from itertools import islice
from statistics import fmean

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.errors import TaiyakuError

_UNITS = {"M": 10**6, "G": 10**9, "T": 10**12, "MI": 2**20, "GI": 2**30, "TI": 2**40}
_PAIRS_SAMPLED = 2000
# Python, its libraries and the analysers' dictionaries. This and the figures below are peaks that
# the benchmark `dictionary_scale` measured, but for the encoder's, which is `predict`'s with its whole table read.
PROGRAM_GB = 0.6
ENCODER_GB = 3.0
# The statistical model holds the pairs of words that meet in a sentence pair, which repeat as a corpus grows.
_MODEL_GB, _AT_CHARACTER_PAIRS, _GROWTH = 1.5, 3.2e9, 0.8


def parse_memory(text: str) -> int:
    """Bytes, from a size such as `4GB` or `512MiB`."""
    match = re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) ?([MGT]I?)B?", text.strip().upper())
    if not match:
        raise TaiyakuError(f"--memory {text} is not a size. Write it like 4GB or 500MB.")
    return int(float(match[1]) * _UNITS[match[2]])


def statistical_model_gb(corpus: ParallelCorpus) -> float:
    """An estimate from the number of pairs and the lengths of the first ones."""
    cells = corpus.size * fmean(len(pair.ja) * len(pair.en) for pair in islice(corpus, _PAIRS_SAMPLED))
    return _MODEL_GB * (cells / _AT_CHARACTER_PAIRS) ** _GROWTH


def memory_notice(limit: int, aligners: dict[str, float]) -> str:
    """`aligners` has the gigabytes that each one takes beside the program. They run one at a time, before counting."""
    notice = f"--memory keeps counting and joins within {limit / 1e9:.3g} GB. The program itself takes {PROGRAM_GB} GB."
    for name, gigabytes in aligners.items():
        if gigabytes:
            total = PROGRAM_GB + gigabytes
            notice += f" The {name} aligner is not bounded: while it runs, the build needs about {total:.1f} GB."
    return notice
