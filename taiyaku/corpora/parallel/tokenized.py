"""A parallel corpus as words."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.lines import barred_line
from taiyaku.corpora.parallel.pairs import EMPTY_SIDE, TOO_LONG, SentencePair, Splitting
from taiyaku.corpora.text import MAX_LINE_CHARACTERS
from taiyaku.language.characters import MAX_SENTENCE_CHARACTERS
from taiyaku.language.offsets import Offsets
from taiyaku.language.tokenizers import locate_side, spaced_words, split_text
from taiyaku.progress import progress
from taiyaku.storage.atomic import check_output, text_output
from taiyaku.workers import blocks_of, ordered_map

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class TokenizedPair:
    """A `SentencePair` in words. With a `problem`, both sides are empty."""

    line: int
    ja: list[str]
    en: list[str]
    problem: str | None = None


@dataclass(frozen=True, slots=True)
class LocatedPair(TokenizedPair):
    """A `TokenizedPair` with each word's start and end in its side of the record."""

    ja_offsets: Sequence[Offsets] = ()
    en_offsets: Sequence[Offsets] = ()


def _problem(pair: SentencePair, limit: int) -> str | None:
    return pair.problem or (TOO_LONG if max(len(pair.ja), len(pair.en)) > limit else None)


def tokenize_pair(
    pair: SentencePair, splitting: Splitting, limit: int = MAX_SENTENCE_CHARACTERS
) -> TokenizedPair:
    if not (problem := _problem(pair, limit)):
        if splitting.tokenized:
            ja = spaced_words(pair.ja)
            en = spaced_words(pair.en)
        else:
            ja = split_text(pair.ja, splitting.japanese, splitting.tokenizer)
            en = split_text(pair.en, False, splitting.tokenizer)
        if ja and en:
            return TokenizedPair(pair.line, ja, en)
    return TokenizedPair(pair.line, [], [], problem or EMPTY_SIDE)


def locate_pair(
    pair: SentencePair, splitting: Splitting, limit: int = MAX_SENTENCE_CHARACTERS
) -> LocatedPair:
    """The words of `tokenize_pair`, and their offsets in characters."""
    if not (problem := _problem(pair, limit)):
        tokenized = splitting.tokenized
        ja, ja_offsets = locate_side(pair.ja, splitting.japanese, tokenized, splitting.tokenizer)
        en, en_offsets = locate_side(pair.en, False, tokenized, splitting.tokenizer)
        if ja and en:
            return LocatedPair(pair.line, ja, en, None, ja_offsets, en_offsets)
    return LocatedPair(pair.line, [], [], problem or EMPTY_SIDE)


def _tokenize_block(
    pairs: list[SentencePair], splitting: Splitting, limit: int
) -> list[TokenizedPair]:
    return [tokenize_pair(pair, splitting, limit) for pair in pairs]


def tokenize_corpus(
    corpus: ParallelCorpus, workers: int | None = None, limit: int = MAX_SENTENCE_CHARACTERS
) -> Iterator[TokenizedPair]:
    """Every record of `corpus` in words, in order, with a progress bar."""
    work = partial(_tokenize_block, splitting=corpus.splitting, limit=limit)
    with progress("Tokenising", "pairs", total=corpus.size) as bar:
        for block in ordered_map(work, blocks_of(corpus, 4096), 1 if corpus.tokenized else workers):
            yield from block
            bar.update(len(block))


def write_tokenized(
    corpus: ParallelCorpus, path: Path | None, lowercase: bool, workers: int | None
) -> None:
    """One `ja ||| en` line for each record, and an empty line for one that cannot be used."""
    check_output(path, corpus.files)
    skipped = corpus.new_skipped()
    with text_output(path) as output:
        for pair in tokenize_corpus(corpus, workers, MAX_LINE_CHARACTERS):
            if pair.problem:
                skipped.add(pair.line, pair.problem)
            line = "" if pair.problem else barred_line(pair.ja, pair.en)
            output.write(f"{line.lower() if lowercase else line}\n")
    log.info("Wrote %s lines to %s; %s.", f"{corpus.size:,}", path or "stdout", skipped)
