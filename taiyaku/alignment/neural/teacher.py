"""A teacher's link probabilities on a sample of a corpus, computed once."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from taiyaku.alignment.neural.bulk import cached_links
from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.labelled import LabelledPair
from taiyaku.corpora.parallel.lines import barred_line
from taiyaku.corpora.parallel.links import Link
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.corpora.parallel.tokenized import tokenize_pair
from taiyaku.storage.atomic import text_output
from taiyaku.storage.cache import cached_folder, entry_path

log = logging.getLogger(__name__)

# Doubtful links tell a student more than a bare yes or no.
_LOWEST_PROBABILITY = 0.02


def teacher_links(
    corpus: ParallelCorpus, teacher: str, max_pairs: int, cache_dir: str | None, device: str | None
) -> Path:
    """JSON Lines as `predict` writes them, for pairs that are spread evenly over the corpus."""

    def write_sample(folder: Path) -> None:
        size = corpus.size
        skipped = corpus.new_skipped()
        with text_output(folder / "sample.txt") as sample:
            for number, record in enumerate(corpus):
                if number * max_pairs % size < max_pairs:
                    pair = tokenize_pair(record, corpus.splitting)
                    if pair.problem:
                        skipped.add(pair.line, pair.problem)
                    else:
                        sample.write(barred_line(pair.ja, pair.en) + "\n")
        count = min(size, max_pairs) - skipped.counts.total()
        log.info("The teacher labels %s pairs; %s.", f"{count:,}", skipped)

    settings = AlignerSettings(teacher, threshold=_LOWEST_PROBABILITY, device=device)
    entry = entry_path(cache_dir, "sample", (corpus.fingerprint, max_pairs))
    path = cached_folder(entry, write_sample) / "sample.txt"
    sample = ParallelCorpus(path, ReadOptions("utf-8", tokenized=True))
    return cached_links(sample, settings, cache_dir, "jsonl")


def mean_of_teachers(answers: Sequence[LabelledPair]) -> LabelledPair:
    """One pair with the mean of their probabilities. It has a problem if any of them found one."""
    labels: dict[Link, float] = defaultdict(float)
    for answer in answers:
        for link, probability in answer.labels.items():
            labels[link] += probability / len(answers)
    problem = next((answer.problem for answer in answers if answer.problem), None)
    return replace(answers[0], labels=dict(labels), problem=problem)
