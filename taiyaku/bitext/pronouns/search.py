"""Searching a whole corpus for zero pronouns."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import torch

from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.alignment.neural.stream import default_buffer_size
from taiyaku.bitext.pronouns.finding import ZeroPronoun, find_zero_pronouns
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.labelled import (
    check_link_count,
    check_link_range,
    linked_words,
    match_tokenizer,
)
from taiyaku.corpora.parallel.links import Link, read_links
from taiyaku.corpora.parallel.pairs import TOO_LONG, SentencePair, Skipped
from taiyaku.corpora.parallel.tokenized import TokenizedPair, tokenize_pair
from taiyaku.corpora.text import json_line
from taiyaku.encoders.hardware import choose_device
from taiyaku.jobs.parts import Notes, TextResult
from taiyaku.jobs.runner import Job
from taiyaku.language.characters import without_controls
from taiyaku.progress import progress
from taiyaku.storage.fingerprint import fingerprint
from taiyaku.transfer.pronouns import may_hold_pronoun, parse
from taiyaku.transfer.tagger import tagger_version

COLUMNS = "line pronoun role verb predicate pronoun_index predicate_index ja en document confidence".split()  # noqa: SIM905


@dataclass
class _Candidate:
    """It has no `links` until they are found, or if it is too long."""

    record: SentencePair
    words: TokenizedPair
    links: Collection[Link] | None = None


Block = tuple[int, int, list[_Candidate]]
"""Its number, how many records it has, and those of them that are wanted or bad."""


def _may_hold_one(record: SentencePair) -> bool:
    return may_hold_pronoun(record.en)


class PronounSearch(Job):
    """Only the `wanted` pairs are parsed, and `links` is their aligner or a file.

    The results are JSON Lines.
    """

    def __init__(
        self,
        corpus: ParallelCorpus,
        links: AlignerSettings | Path,
        wanted: Callable[[SentencePair], bool] = _may_hold_one,
    ) -> None:
        corpus.require_japanese("Finding zero pronouns")
        tagger = tagger_version()
        if isinstance(links, Path):
            check_link_count(links, corpus)
            corpus = match_tokenizer(corpus, links)
            self.device = "cpu"
            source = fingerprint(files=[links])
        else:
            self.device = links.device
            source = links.identity
        self.corpus = corpus
        self.links = links
        self.wanted = wanted
        self.size = corpus.size
        self.identity = ("pronouns", corpus.fingerprint, source, tagger)

    def block_size(self, device_type: str) -> int:
        """Most pairs have no pronoun."""
        return 4 * default_buffer_size(device_type)

    def blocks(self, size: int, indices: Sequence[int], device: torch.device) -> Iterator[Block]:
        path = self.links if isinstance(self.links, Path) else None
        splitting = self.corpus.splitting
        stored = read_links(path) if path else iter(())
        read = 0
        for index, records in self.corpus.blocks(size, indices):
            first = index * size
            candidates = []
            lines = list(islice(stored, first - read, first - read + size))
            read = first + size
            for n, record in enumerate(records):
                if not (record.problem or self.wanted(record)):
                    continue
                if path:
                    words = linked_words(record, lines[n], splitting, path, first + n + 1)
                    if not words.problem:
                        check_link_range(
                            lines[n], (len(words.ja), len(words.en)), path, first + n + 1
                        )
                    candidates.append(_Candidate(record, words, lines[n].possible))
                else:
                    candidates.append(_Candidate(record, tokenize_pair(record, splitting)))
            yield index, len(records), candidates

    def _finder(
        self, device: torch.device
    ) -> Callable[[list[_Candidate]], tuple[list[ZeroPronoun], Notes]]:
        loaded = (
            None
            if isinstance(self.links, Path)
            else (self.links.block_maker(), self.links.load(device))
        )

        def find(candidates: list[_Candidate]) -> tuple[list[ZeroPronoun], Notes]:
            usable = [one for one in candidates if not one.words.problem]
            if loaded and usable:
                block = loaded[0]([(one.words.ja, one.words.en) for one in usable])
                for n, links in enumerate(loaded[1](block)):
                    usable[n].links = None if n in block.too_long else links
            found = [
                zero
                for one, parsed in zip(
                    usable, parse([without_controls(one.record.en) for one in usable]), strict=True
                )
                for zero in find_zero_pronouns(one.record, one.words, parsed, one.links or ())
            ]
            bad = (one.words for one in candidates if one.words.problem or one.links is None)
            return found, [(words.line, words.problem or TOO_LONG) for words in bad]

        return find

    def start(self, device: torch.device) -> Callable[[Block], TextResult]:
        find = self._finder(device)

        def rows(block: Block) -> TextResult:
            found, notes = find(block[2])
            text = "".join(
                json_line({name: getattr(zero, name) for name in COLUMNS}) for zero in found
            )
            return TextResult(*block[:2], text, notes)

        return rows

    def in_order(self, skipped: Skipped) -> Iterator[ZeroPronoun]:
        """The pronouns themselves, for a caller that may stop early. Nothing is stored."""
        device = choose_device(self.device)
        find = self._finder(device)
        size = self.block_size(device.type)
        with progress("Searching", "pairs", total=self.size) as bar:
            for _, count, candidates in self.blocks(size, range(self.size), device):
                found, notes = find(candidates)
                for note in notes:
                    skipped.add(*note)
                yield from found
                bar.update(count)
