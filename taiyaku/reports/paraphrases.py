"""A dictionary's build, and its most used entries with a search over them."""

import heapq
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from markupsafe import Markup

from taiyaku.paraphrase.dictionary.entries import Entries
from taiyaku.paraphrase.dictionary.folder import KIND
from taiyaku.paraphrase.dictionary.lookup import for_sharing
from taiyaku.reports.page import section
from taiyaku.storage.manifest import read_manifest

_PHRASES = 3000
_TOP = 5
_SHOWN = 100


def _merits(rows: pa.Table, starts: np.ndarray, has_evidence: bool) -> np.ndarray:
    """How likely a phrase's best paraphrase is, and how well attested.

    Spellings and pointers to them earn nothing.
    """
    scores = rows["score"].to_numpy() * ~rows["variant"].to_numpy()
    if not has_evidence:
        # Without counts, a long list is the only sign of a frequent phrase.
        return np.diff(starts, append=len(rows)) + np.maximum.reduceat(scores, starts)
    counts = rows["shared_count"].fill_null(0).to_numpy()
    return np.maximum.reduceat(scores**3 * np.log1p(counts), starts)


def _best_phrases(entries: Entries) -> tuple[list[str], int]:
    """The phrases of the page, best first, and how many the dictionary has."""
    best: list[tuple[float, str]] = []
    total = 0
    for rows in entries.groups():
        runs = pc.run_end_encode(rows["phrase"].combine_chunks())
        merits = _merits(rows, np.array([0, *runs.run_ends.to_pylist()[:-1]]), entries.has_evidence)
        best += zip(merits.tolist(), runs.values.to_pylist(), strict=True)
        best = heapq.nlargest(_PHRASES, best)
        total += len(merits)
    return [phrase for _, phrase in best], total


def dictionary_section(folder: Path, examples: bool) -> Markup:
    dictionary = for_sharing(folder, examples)
    phrases, total = _best_phrases(Entries(dictionary.folder, examples=False))
    return section(
        "paraphrases",
        name=folder.resolve().name,
        entries=[(phrase, dictionary.entries.find(phrase)[:_TOP]) for phrase in phrases],
        total=total,
        top=_TOP,
        shown=_SHOWN,
        stages=read_manifest(folder, KIND).get("stages", {}),
        settings=dictionary.settings,
    )
