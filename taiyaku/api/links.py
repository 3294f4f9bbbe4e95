"""Jobs that tokenise a corpus, align it, and score the links."""

import logging
from dataclasses import asdict
from typing import Any, Literal, Unpack

from taiyaku.api.options import Count, File, Files, Reading, Score, checked, path_of, refuse_unused
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.corpora.parallel.tokenized import write_tokenized
from taiyaku.corpora.text import AUTO, asks_for_json_lines
from taiyaku.shipped.models import ALIGNER
from taiyaku.storage.atomic import check_output
from taiyaku.workers import available_cores

log = logging.getLogger(__name__)

Method = Literal["argmax", "itermax", "match", "pmi"]
Model = Literal["hmm", "ibm1", "ibm2"]
Symmetrization = Literal[
    "intersection", "union", "grow-diag", "grow-diag-final", "grow-diag-final-and"
]


@checked
def tokenize(
    corpus: Files,
    output: File | None = None,
    *,
    lowercase: bool = False,
    threads: Count | None = None,
    **reading: Unpack[Reading],
) -> None:
    """Write a parallel corpus as `ja ||| en` lines, tokenised with MeCab (IPADIC) and Moses.

    Args:
        lowercase: Write every word in lower case.
    """
    pairs = ParallelCorpus(corpus, ReadOptions(**reading))
    write_tokenized(pairs, path_of(output), lowercase, threads)


@checked
def align_corpus(
    corpus: Files,
    output: File | None = None,
    *,
    encoder: File = ALIGNER,
    method: Method | None = None,
    threshold: Score | None = None,
    format: Literal["pharaoh", "jsonl"] | None = None,
    device: str | None = None,
    devices: Count = 1,
    **reading: Unpack[Reading],
) -> None:
    """Write the links of `predict --config align`, without a Trainer.

    Args:
        method: How similarities become links. By default the encoder's decoder does that.
        threshold: The lowest probability of a link.
        format: By default pharaoh, unless the output is named .jsonl.
    """
    from taiyaku.alignment.neural.bulk import AlignmentJob
    from taiyaku.alignment.neural.settings import AlignerSettings
    from taiyaku.jobs.runner import finished_parts

    pairs = ParallelCorpus(corpus, ReadOptions(**reading))
    path = path_of(output)
    check_output(path, pairs.files)
    settings = AlignerSettings(str(encoder), method, threshold=threshold, device=device)
    format = format or ("jsonl" if asks_for_json_lines(path) else "pharaoh")
    skipped = pairs.new_skipped()
    with finished_parts(AlignmentJob(pairs, settings, format), path, devices) as parts:
        parts.join(path, on_note=skipped.add)
    log.info("Wrote %s pairs to %s; %s.", f"{pairs.size:,}", path or "stdout", skipped)


@checked
def align_statistical(
    corpus: Files,
    output: File | None = None,
    *,
    model: Model | None = None,
    load_model: File | None = None,
    save_model: File | None = None,
    symmetrize: Symmetrization | None = None,
    memory: str | None = None,
    threads: Count | None = None,
    **reading: Unpack[Reading],
) -> None:
    """Train a statistical word aligner on a corpus, in both directions, and write its links.

    Args:
        model: The model to train. By default it is hmm.
        load_model: The folder of a saved model, which is applied without training.
        save_model: A folder to keep the model in.
        symmetrize: By default grow-diag-final-and for hmm, and the paper's grow-diag-final for ibm1
            and ibm2.
        memory: The limit for training. By default it is 4GB.
    """
    from taiyaku.alignment.statistical.files import write_statistical_links
    from taiyaku.alignment.statistical.model import StatisticalAligner
    from taiyaku.phrases.stages.memory import parse_memory

    if load_model:
        refuse_unused("beside --load-model", model=model, memory=memory)
    aligner = StatisticalAligner.load(path_of(load_model)) if load_model else model or "hmm"
    pairs = ParallelCorpus(corpus, ReadOptions(**reading))
    cores = threads or available_cores()
    limit = parse_memory(memory or "4GB")
    write_statistical_links(
        pairs, path_of(output), aligner, symmetrize, path_of(save_model), limit, cores
    )


@checked
def score_links(
    gold: File, links: File, *, one_based: bool = False, encoding: str = AUTO
) -> dict[str, Any]:
    """Score word links against gold links, with all links pooled and per sentence.

    Args:
        gold: Gold links, where i-j is sure and ipj possible.
        links: Links that count from 0, as Pharaoh lines or JSON Lines.
    """
    from taiyaku.alignment.scores import score_files

    return asdict(score_files(path_of(gold), path_of(links), one_based, encoding))
