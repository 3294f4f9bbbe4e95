"""Searching a whole corpus for zero pronouns."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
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
from taiyaku.jobs.parts import Notes
from taiyaku.jobs.runner import Job
from taiyaku.language.characters import without_controls
from taiyaku.progress import progress
from taiyaku.storage.fingerprint import fingerprint
from taiyaku.transfer.pronouns import may_hold_pronoun, parse
from taiyaku.transfer.tagger import tagger_version

COLUMNS = (  # noqa: SIM905
    "line pronoun role verb predicate pronoun_index predicate_index ja en document confidence"
).split()


@dataclass
class _Candidate:
    """It has no `links` until they are found, or if it is too long."""

    record: SentencePair
    words: TokenizedPair
    links: Collection[Link] | None = None


Block = tuple[int, int, list[_Candidate]]
"""Its number, how many records it has, and those of them that are wanted or bad."""


@dataclass(frozen=True)
class _Findings:
    """The result of a block."""

    index: int
    size: int
    skipped: Notes
    pronouns: list[ZeroPronoun]

    def render(self, format: str) -> bytes:
        rows = ({name: getattr(zero, name) for name in COLUMNS} for zero in self.pronouns)
        return "".join(map(json_line, rows)).encode()


def _has_english_pronoun(record: SentencePair) -> bool:
    return may_hold_pronoun(record.en)


class PronounSearch(Job):
    """Only the `wanted` pairs are parsed, and `links` is their aligner or a file.

    The results are JSON Lines.
    """

    def __init__(
        self,
        corpus: ParallelCorpus,
        links: AlignerSettings | Path,
        wanted: Callable[[SentencePair], bool] = _has_english_pronoun,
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
        chosen = set(indices)
        lines = enumerate(read_links(path) if path else ())
        stored = ((n + 1, links) for n, links in lines if n // size in chosen)
        for index, records in self.corpus.blocks(size, indices):
            candidates = []
            for record in records:
                line, links = next(stored, (0, None))
                if not (record.problem or self.wanted(record)):
                    continue
                if not path or links is None:
                    candidates.append(_Candidate(record, tokenize_pair(record, splitting)))
                    continue
                words = linked_words(record, links, splitting, path, line)
                if not words.problem:
                    check_link_range(links, (len(words.ja), len(words.en)), path, line)
                candidates.append(_Candidate(record, words, links.possible))
            yield index, len(records), candidates

    def start(self, device: torch.device) -> Callable[[Block], _Findings]:
        aligner = None
        if not isinstance(self.links, Path):
            make_block = self.links.block_maker()
            aligner = self.links.load(device)

        def search(block: Block) -> _Findings:
            index, size, candidates = block
            usable = [one for one in candidates if not one.words.problem]
            if aligner and usable:
                subwords = make_block([(one.words.ja, one.words.en) for one in usable])
                for n, links in enumerate(aligner(subwords)):
                    usable[n].links = None if n in subwords.too_long else links
            english = parse([without_controls(one.record.en) for one in usable])
            pronouns = [
                zero
                for one, parsed in zip(usable, english, strict=True)
                for zero in find_zero_pronouns(one.record, one.words, parsed, one.links or ())
            ]
            bad = (one.words for one in candidates if one.words.problem or one.links is None)
            skipped = [(words.line, words.problem or TOO_LONG) for words in bad]
            return _Findings(index, size, skipped, pronouns)

        return search

    def in_order(self, skipped: Skipped) -> Iterator[ZeroPronoun]:
        """The pronouns themselves, for a caller that may stop early. Nothing is stored."""
        device = choose_device(self.device)
        size = self.block_size(device.type)
        blocks = self.blocks(size, range(self.size // size + 1), device)
        with progress("Searching", "pairs", total=self.size) as bar:
            for findings in map(self.start(device), blocks):
                for note in findings.skipped:
                    skipped.add(*note)
                yield from findings.pronouns
                bar.update(findings.size)
