"""Aligning a corpus statistically, from its files to a file of links."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path

from taiyaku.alignment.statistical.checkpoint import Checkpoint
from taiyaku.alignment.statistical.expectation import StoredCorpus
from taiyaku.alignment.statistical.model import StatisticalAligner, model_output
from taiyaku.alignment.statistical.spelling import fold, shared_words
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.indexed import Ragged, Vocabulary, unpack_links
from taiyaku.corpora.parallel.links import pharaoh
from taiyaku.corpora.parallel.pairs import TOO_LONG, Skipped
from taiyaku.corpora.parallel.tokenized import TokenizedPair, tokenize_corpus
from taiyaku.errors import TaiyakuError
from taiyaku.storage.atomic import check_output, remove_drafts, text_output
from taiyaku.storage.work_folder import WorkFolder
from taiyaku.workers import OneMachine, blocks_of

log = logging.getLogger(__name__)

MAX_WORDS = 1000
_FEWEST_PAIRS = 1000
_PAIRS_IN_A_BLOCK = 2048
Numbering = Callable[[list[str]], list[int]]


def _known_words(words: list[str]) -> Numbering:
    """A saved model may know a word only in the width in which it was written."""
    numbers = {fold(word): number for number, word in enumerate(words)} | {
        word: n for n, word in enumerate(words)
    }
    return lambda sentence: [
        numbers.get(word.lower(), numbers.get(fold(word), len(words))) for word in sentence
    ]


def _new_words(vocabulary: Vocabulary) -> Numbering:
    return lambda sentence: vocabulary.numbers(map(fold, sentence))


def _read(
    corpus: ParallelCorpus, numberings: list[Numbering], skipped: Skipped, threads: int
) -> Iterator[list[Ragged]]:
    """Blocks of both sides and the links of `shared_words`.

    A bad pair keeps its place, with no words.
    """

    def numbered(pair: TokenizedPair) -> tuple[list[int], ...]:
        problem = pair.problem or (
            TOO_LONG if max(len(pair.ja), len(pair.en)) > MAX_WORDS else None
        )
        if problem:
            skipped.add(pair.line, problem)
        ja, en = ([], []) if problem else (pair.ja, pair.en)
        return numberings[0](ja), numberings[1](en), shared_words(ja, en)

    for rows in blocks_of(map(numbered, tokenize_corpus(corpus, threads)), _PAIRS_IN_A_BLOCK):
        if skipped.counts.total() == corpus.size:
            raise TaiyakuError(f"{corpus.name} holds no usable sentence pair: {skipped}.")
        yield list(map(Ragged.of, zip(*rows, strict=True)))


def _store(
    corpus: ParallelCorpus, checkpoint: Checkpoint, threads: int
) -> tuple[list[list[str]], str]:
    """Keep what `_read` gives. Returns both sides' words, and the summary of skipped lines."""
    if saved := checkpoint.load("words"):
        log.info("Going on with the words that an earlier run read.")
        return saved[1]
    skipped = Skipped(corpus.name, corpus.options.strict)
    vocabularies = (Vocabulary(), Vocabulary())
    for number, block in enumerate(
        _read(corpus, list(map(_new_words, vocabularies)), skipped, threads)
    ):
        checkpoint.save_block(number, block)
    record = [list(vocabulary) for vocabulary in vocabularies], str(skipped)
    checkpoint.save("words", {}, record)
    return record


def write_statistical_links(
    corpus: ParallelCorpus,
    output: Path | None,
    model: str | StatisticalAligner,
    symmetrization: str | None,
    save_to: Path | None,
    memory: int,
    threads: int,
) -> None:
    """Write one line of links for each record, training first if `model` is the name of a model."""
    check_output(output, corpus.files)
    if save_to:
        model_output(save_to).check()
        if output and output.resolve().is_relative_to(save_to.resolve()):
            raise TaiyakuError(f"The model replaces all of {save_to}. Put --output outside it.")
    size = corpus.size
    summary: str | Skipped
    with WorkFolder(output) as work:
        if isinstance(model, str):
            if size < _FEWEST_PAIRS:
                log.warning(
                    "A corpus of %s pairs is too small for a statistical aligner, which learns from it alone: expect "
                    "missing and wrong links. Name a larger corpus after it, or use `predict --config align`.",
                    f"{size:,}",
                )
            checkpoint = Checkpoint(work.folder_for(corpus.fingerprint, model))
            words, summary = _store(corpus, checkpoint, threads)
            numbers = range(-(-size // _PAIRS_IN_A_BLOCK))
            stored = StoredCorpus(
                lambda own: ((source, target) for source, target, _ in checkpoint.blocks(own)),
                numbers,
            )
            model = StatisticalAligner.train(
                model, stored, words, memory, OneMachine(threads), checkpoint
            )
            blocks = checkpoint.blocks(numbers)
        else:
            summary = skipped = Skipped(corpus.name, corpus.options.strict)
            numberings = [_known_words(model.source_words), _known_words(model.target_words)]
            blocks = _read(corpus, numberings, skipped, threads)
        with text_output(output) as file:
            for source, target, shared in blocks:
                for links in model.links((source, target), shared.lists(), symmetrization, threads):
                    file.write(f"{pharaoh(unpack_links(links))}\n")
        if save_to:
            remove_drafts(save_to.resolve().parent, save_to.name)
            model.save(save_to)
    log.info("Wrote %s lines to %s; %s.", f"{size:,}", output or "stdout", summary)
