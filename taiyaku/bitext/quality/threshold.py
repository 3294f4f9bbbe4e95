"""Which records of a corpus pass a threshold, for the commands that build or train on it."""

from collections.abc import Iterator
from itertools import islice

import torch

from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.bitext.quality.files import scored_corpus
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.errors import TaiyakuError
from taiyaku.storage.cache import cached_records, entry_path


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

    def scores() -> Iterator[float]:
        """A record that cannot be scored gets -1, which passes no threshold."""
        with scored_corpus(corpus, settings, entry.with_suffix(".jsonl"), devices, size) as results:
            for _, result in islice(results, size):
                yield result.score if result.is_scored else -1

    passing = bytes(score >= threshold for score in cached_records(entry, scores))
    if not any(passing):
        raise TaiyakuError(
            f"No pair of {corpus.name} scores {threshold} or more. `score-pairs` shows the scores."
        )
    return passing
