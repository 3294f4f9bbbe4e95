"""The evidence that two sentences translate each other, wholly."""

import numpy as np

from taiyaku.bitext.grids import WordGrid
from taiyaku.corpora.parallel.tokenized import TokenizedPair
from taiyaku.language.word_kinds import MARK, is_content, word_kinds
from taiyaku.shipped.linear import Features

_ENDS = set(".!?。．！？｡")


def _ends_sentence(words: list[str]) -> bool:
    return bool(_ENDS.intersection("".join(words[-2:])[-2:]))


def _longest_run(flags: np.ndarray) -> int:
    return int(np.diff(np.flatnonzero(np.r_[True, ~flags, True])).max()) - 1


def signals(pair: TokenizedPair, grid: WordGrid) -> Features:
    """Each `[1]`: how well each side's words are matched, and how the lengths and the endings compare."""
    found = {"bias": 1.0}
    sides = word_kinds(pair.ja, japanese=True), word_kinds(pair.en, japanese=False)
    for name, kinds, axis in zip(("ja", "en"), sides, (1, 0), strict=True):
        content = is_content(kinds) if is_content(kinds).any() else np.ones(len(kinds), bool)
        links, cosines = grid.links.max(axis), grid.cosines.max(axis)
        found |= {
            f"{name} linked": links.mean(),
            f"{name} content linked": links[content].mean(),
            f"{name} cosine": 4 * cosines.mean(),
            f"{name} content cosine": 4 * cosines[content].mean(),
            f"{name} worst cosines": 4 * np.quantile(cosines[content], 0.2),
            f"{name} unlinked run": np.log1p(_longest_run(links[content] < 0.3)),
            f"{name} words": np.log(len(kinds)),
        }
    # English is about twice as long as Japanese.
    ratio = np.log((len("".join(pair.en)) + 4) / (2 * len("".join(pair.ja)) + 4))
    spoken = np.flatnonzero(sides[1] != MARK)
    last = spoken[-1] if len(spoken) else -1
    found |= {
        "mean cosine": 4 * grid.cosines.sum() / max(np.count_nonzero(grid.cosines), 1),
        "en longer": max(ratio, 0),
        "en shorter": max(-ratio, 0),
        "en ends on grammar": not is_content(sides[1])[last],
        "last word's cosine": 4 * grid.cosines[:, last].max(),
        "one side ends": _ends_sentence(pair.ja) != _ends_sentence(pair.en),
    }
    return {name: np.array([value], np.float64) for name, value in found.items()}
