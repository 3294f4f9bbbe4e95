"""Aligning a corpus statistically, from its files to a file of links."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter
from pathlib import Path

from safetensors.numpy import load_file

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

_MOST_WORDS = 1000
_FEWEST_PAIRS = 1000
_PAIRS_IN_A_BLOCK = 2048
Numbering = Callable[[list[str]], list[int]]
Block = list[Ragged]
"""Consecutive pairs: their source words, their target words, and the links of `shared_words`."""


def _known_words(words: list[str]) -> Numbering:
    """A saved model may know a word only in the width in which it was written."""
    numbers = {spell(word): n for spell in (fold, str) for n, word in enumerate(words)}
    return lambda sentence: [
        numbers.get(word.lower(), numbers.get(fold(word), len(words))) for word in sentence
    ]


def _new_words(vocabulary: Vocabulary) -> Numbering:
    return lambda sentence: vocabulary.numbers(map(fold, sentence))


def _read(
    corpus: ParallelCorpus, skipped: Skipped, threads: int, source: Numbering, target: Numbering
) -> Iterator[Block]:
    """A bad pair keeps its place, with no words."""

    def numbered(pair: TokenizedPair) -> Sequence[list[int]]:
        if pair.problem or max(len(pair.ja), len(pair.en)) > _MOST_WORDS:
            skipped.add(pair.line, pair.problem or TOO_LONG)
            return [], [], []
        return source(pair.ja), target(pair.en), shared_words(pair.ja, pair.en)

    for rows in blocks_of(map(numbered, tokenize_corpus(corpus, threads)), _PAIRS_IN_A_BLOCK):
        if skipped.counts.total() == corpus.size:
            raise TaiyakuError(f"{corpus.name} holds no usable sentence pair: {skipped}.")
        yield list(map(Ragged.of, zip(*rows, strict=True)))


def _store(
    corpus: ParallelCorpus, skipped: Skipped, threads: int, checkpoint: Checkpoint
) -> tuple[list[list[str]], object]:
    """Keep the corpus's blocks. Gives both sides' words, and the summary of skipped lines."""
    if record := checkpoint.load("words")[1]:
        log.info("Going on with the words that an earlier run read.")
        return record
    vocabularies = Vocabulary(), Vocabulary()
    for number, block in enumerate(_read(corpus, skipped, threads, *map(_new_words, vocabularies))):
        arrays = {
            f"{name}{n}": array
            for n, column in enumerate(block)
            for name, array in column._asdict().items()
        }
        checkpoint.save(f"block-{number}", arrays)
    record = list(map(list, vocabularies)), str(skipped)
    checkpoint.save("words", {}, record)
    return record


def _stored(checkpoint: Checkpoint, numbers: range) -> Iterator[Block]:
    for number in numbers:
        arrays = load_file(checkpoint.folder / f"block-{number}")
        yield [Ragged(arrays[f"values{n}"], arrays[f"offsets{n}"]) for n in range(3)]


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
    skipped = corpus.new_skipped()
    summary: object = skipped
    with WorkFolder(output) as work:
        if isinstance(model, str):
            if size < _FEWEST_PAIRS:
                log.warning(
                    "A corpus of %d pairs is too small for a statistical aligner, which learns "
                    "from it alone: expect missing and wrong links. Name a larger corpus after "
                    "it, or use `predict --config align`.",
                    size,
                )
            checkpoint = Checkpoint(work.folder_for(corpus.fingerprint, model))
            words, summary = _store(corpus, skipped, threads, checkpoint)
            numbers = range(math.ceil(size / _PAIRS_IN_A_BLOCK))
            stored = StoredCorpus(
                lambda share: map(itemgetter(0, 1), _stored(checkpoint, share)), numbers
            )
            cluster = OneMachine(threads)
            model = StatisticalAligner.train(model, stored, words, memory, cluster, checkpoint)
            blocks = _stored(checkpoint, numbers)
        else:
            blocks = _read(corpus, skipped, threads, *map(_known_words, model.words))
        with text_output(output) as file:
            for source, target, shared in blocks:
                for links in model.links((source, target), shared.lists(), symmetrization, threads):
                    file.write(pharaoh(unpack_links(links)) + "\n")
        if save_to:
            remove_drafts(save_to.resolve().parent, save_to.name)
            model.save(save_to)
    log.info("Wrote %s lines to %s; %s.", f"{size:,}", output or "stdout", summary)
