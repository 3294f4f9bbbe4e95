"""Aligning a corpus statistically, from its files to a file of links."""

import logging
from collections.abc import Callable
from pathlib import Path

from taiyaku.alignment.statistical.model import KIND, StatisticalAligner
from taiyaku.corpora.indexed import Ragged, RaggedBuilder, Vocabulary, unpack_links
from taiyaku.corpora.links import pharaoh
from taiyaku.corpora.pairs import TOO_LONG, Skipped
from taiyaku.corpora.parallel import ParallelCorpus
from taiyaku.corpora.words import tokenize_corpus
from taiyaku.errors import TaiyakuError
from taiyaku.storage.atomic import check_output, text_output
from taiyaku.storage.manifest import check_folder_output

log = logging.getLogger(__name__)

MAX_WORDS = 1000
Numbering = Callable[[list[str]], list[int]]


def _known_words(words: list[str]) -> Numbering:
    numbers = {word: number for number, word in enumerate(words)}
    return lambda sentence: [numbers.get(word, len(words)) for word in sentence]


def _read(corpus: ParallelCorpus, numberings: list[Numbering], skipped: Skipped, threads: int) -> list[Ragged]:
    """Both sides in lower case. A pair that cannot be used keeps its place, with no words."""
    builders = RaggedBuilder(), RaggedBuilder()
    for pair in tokenize_corpus(corpus, threads):
        problem = pair.problem or (TOO_LONG if max(len(pair.ja), len(pair.en)) > MAX_WORDS else None)
        if problem:
            skipped.add(pair.line, problem)
        for builder, numbering, words in zip(builders, numberings, (pair.ja, pair.en), strict=True):
            builder.append(() if problem else numbering([word.lower() for word in words]))
    if skipped.counts.total() == corpus.size:
        raise TaiyakuError(f"{corpus.path} holds no usable sentence pair: {skipped}.")
    return [builder.build() for builder in builders]


def align_corpus(
    corpus: ParallelCorpus,
    output: Path | None,
    model: str | StatisticalAligner,
    symmetrization: str | None,
    save_to: Path | None,
    threads: int,
) -> None:
    """Write one line of links for each record, training first if `model` is the name of a model."""
    check_output(output, corpus.files)
    if save_to:
        check_folder_output(save_to, KIND)
    skipped = Skipped(corpus.path, corpus.options.strict)
    with text_output(output) as file:
        if isinstance(model, str):
            left, right = Vocabulary(), Vocabulary()
            source, target = _read(corpus, [left.numbers, right.numbers], skipped, threads)
            model = StatisticalAligner.train(model, source, target, list(left), list(right), threads)
        else:
            numberings = [_known_words(model.source_words), _known_words(model.target_words)]
            source, target = _read(corpus, numberings, skipped, threads)
        for links in model.align(source, target, symmetrization, threads):
            file.writelines(f"{pharaoh(unpack_links(packed))}\n" for packed in links.lists())
    if save_to:
        model.save(save_to)
    log.info("Wrote %s lines to %s; %s.", f"{corpus.size:,}", output or "stdout", skipped)
