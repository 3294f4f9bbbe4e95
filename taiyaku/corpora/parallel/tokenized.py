"""A parallel corpus as words."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.lines import barred_line
from taiyaku.corpora.parallel.pairs import EMPTY_SIDE, TOO_LONG, SentencePair, Skipped
from taiyaku.language.characters import split_words
from taiyaku.language.words import english_words, japanese_words
from taiyaku.progress import progress
from taiyaku.storage.atomic import check_output, text_output
from taiyaku.workers import blocks_of, ordered_map

log = logging.getLogger(__name__)

MAX_SENTENCE_CHARACTERS = 20_000
_LINE_ENDS = re.compile("[\r\n]")


@dataclass(frozen=True, slots=True)
class TokenizedPair:
    """A `SentencePair` in words. With a `problem`, both sides are empty."""

    line: int
    ja: list[str]
    en: list[str]
    problem: str | None = None


def tokenize_pair(pair: SentencePair, tokenized: bool) -> TokenizedPair:
    if pair.problem:
        return TokenizedPair(pair.line, [], [], pair.problem)
    if max(len(pair.ja), len(pair.en)) > MAX_SENTENCE_CHARACTERS:
        return TokenizedPair(pair.line, [], [], TOO_LONG)
    if tokenized:
        ja, en = (split_words(_LINE_ENDS.sub(" ", side)) for side in (pair.ja, pair.en))
    else:
        ja, en = japanese_words(pair.ja), english_words(pair.en)
    return TokenizedPair(pair.line, ja, en) if ja and en else TokenizedPair(pair.line, [], [], EMPTY_SIDE)


def _tokenize_block(pairs: list[SentencePair], tokenized: bool) -> list[TokenizedPair]:
    return [tokenize_pair(pair, tokenized) for pair in pairs]


def tokenize_corpus(corpus: ParallelCorpus, workers: int | None = None) -> Iterator[TokenizedPair]:
    """Every record of `corpus` in words, in order, with a progress bar."""
    work = partial(_tokenize_block, tokenized=corpus.tokenized)
    with progress("Tokenising", "pairs", total=corpus.size) as bar:
        for block in ordered_map(work, blocks_of(corpus, 4096), 1 if corpus.tokenized else workers):
            yield from block
            bar.update(len(block))


def write_tokenized(corpus: ParallelCorpus, path: Path | None, lowercase: bool, workers: int | None) -> None:
    """One `ja ||| en` line for each record, and an empty line for one that cannot be used."""
    check_output(path, corpus.files)
    skipped = Skipped(corpus.path, corpus.options.strict)
    with text_output(path) as output:
        for pair in tokenize_corpus(corpus, workers):
            if pair.problem:
                skipped.add(pair.line, pair.problem)
            line = "" if pair.problem else barred_line(pair.ja, pair.en)
            output.write(f"{line.lower() if lowercase else line}\n")
    log.info("Wrote %s lines to %s; %s.", f"{corpus.size:,}", path or "stdout", skipped)
