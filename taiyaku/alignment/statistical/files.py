"""Aligning a corpus statistically, from its files to a file of links."""

import logging
from collections.abc import Callable
from pathlib import Path

from taiyaku.alignment.statistical.checkpoint import Checkpoint
from taiyaku.alignment.statistical.model import StatisticalAligner, check_model_output
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.indexed import Ragged, RaggedBuilder, Vocabulary, unpack_links
from taiyaku.corpora.parallel.links import pharaoh
from taiyaku.corpora.parallel.pairs import TOO_LONG, Skipped
from taiyaku.corpora.parallel.tokenized import tokenize_corpus
from taiyaku.errors import TaiyakuError
from taiyaku.storage.atomic import check_output, remove_drafts, text_output
from taiyaku.storage.fingerprint import fingerprint
from taiyaku.storage.parts import WorkFolder, folder_for
from taiyaku.version import __version__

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


def _numbered(
    corpus: ParallelCorpus, checkpoint: Checkpoint, threads: int
) -> tuple[list[Ragged], list[list[str]], str]:
    """Both sides, their words, and the summary of skipped lines."""
    if saved := checkpoint.load("corpus"):
        log.info("Going on with the words that an earlier run read.")
        arrays, (words, summary) = saved
        return [Ragged(arrays[f"values{side}"], arrays[f"offsets{side}"]) for side in (0, 1)], words, summary
    skipped, vocabularies = Skipped(corpus.path, corpus.options.strict), (Vocabulary(), Vocabulary())
    sides = _read(corpus, [vocabulary.numbers for vocabulary in vocabularies], skipped, threads)
    words = [list(vocabulary) for vocabulary in vocabularies]
    arrays = {f"{name}{n}": array for n, side in enumerate(sides) for name, array in side._asdict().items()}
    checkpoint.save("corpus", arrays, [words, str(skipped)])
    return sides, words, str(skipped)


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
        check_model_output(save_to)
        if output and output.resolve().is_relative_to(save_to.resolve()):
            raise TaiyakuError(f"The model replaces all of {save_to}. Put --output outside it.")
    size, work = corpus.size, WorkFolder(output)
    if isinstance(model, str):
        checkpoint = Checkpoint(folder_for(work.path, fingerprint(corpus.fingerprint, model, __version__)))
        (source, target), (left, right), summary = _numbered(corpus, checkpoint, threads)
        model = StatisticalAligner.train(model, source, target, left, right, threads, checkpoint)
    else:
        skipped = Skipped(corpus.path, corpus.options.strict)
        numberings = [_known_words(model.source_words), _known_words(model.target_words)]
        (source, target), summary = _read(corpus, numberings, skipped, threads), str(skipped)
    with text_output(output) as file:
        for links in model.align(source, target, symmetrization, threads):
            file.writelines(f"{pharaoh(unpack_links(packed))}\n" for packed in links.lists())
    if save_to:
        remove_drafts(save_to.resolve().parent, save_to.name)
        model.save(save_to)
    work.finish()
    log.info("Wrote %s lines to %s; %s.", f"{size:,}", output or "stdout", summary)
