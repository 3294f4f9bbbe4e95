"""Which records of a corpus pass a threshold, for the commands that build or train on it."""

import json
from itertools import islice
from pathlib import Path

import torch

from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.bitext.quality.files import scored_corpus
from taiyaku.bitext.quality.scorer import PairScore
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.text import json_line
from taiyaku.errors import TaiyakuError
from taiyaku.storage.cache import cached_folder, entry_path

_SCORES = "scores.jsonl"


# Loading an aligner draws random numbers. Training must get the same ones with a threshold and
# without.
@torch.random.fork_rng(devices=[])
def passing_records(
    corpus: ParallelCorpus,
    threshold: float,
    cache_dir: str | None = None,
    most: int | None = None,
    device: str | None = None,
    devices: int = 1,
) -> bytes:
    """For each record, or for the first `most`: 1 if `filter` would keep it, and else 0.

    The scores are cached for every threshold. One process scores while others wait, and goes on if
    it was stopped.
    """
    settings = AlignerSettings(device=device)
    size = min(corpus.size, most or corpus.size)
    # The weights were fitted on the default tokeniser's words, whichever a recipe takes for itself.
    corpus = corpus.with_tokenizer("protected")
    entry = entry_path(cache_dir, "pair-scores", (corpus.fingerprint, size, settings.identity))

    def build(folder: Path) -> None:
        with (
            scored_corpus(corpus, settings, entry.with_suffix(".jsonl"), devices, size) as scores,
            (folder / _SCORES).open("w", encoding="utf-8") as file,
        ):
            file.writelines(
                json_line([result.score, result.reason]) for _, result in islice(scores, size)
            )

    with (cached_folder(entry, build) / _SCORES).open(encoding="utf-8") as file:
        passing = bytes(PairScore(*json.loads(line)).passes(threshold) for line in file)
    if not any(passing):
        raise TaiyakuError(
            f"No pair of {corpus.name} scores {threshold} or more. `score-pairs` shows the scores."
        )
    return passing
