"""Sentence pairs with their links, for training an aligner."""

import json
import logging
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.links import BAD_JSON, Link, SentenceLinks, read_links
from taiyaku.corpora.parallel.pairs import SentencePair, Splitting
from taiyaku.corpora.parallel.tokenized import TokenizedPair, tokenize_pair
from taiyaku.corpora.text import COMPRESSIONS, read_lines
from taiyaku.errors import TaiyakuError
from taiyaku.language.tokenizers import depends_on_tokenizer

log = logging.getLogger(__name__)

POSSIBLE = -1.0
"""The label of a link that is neither right nor wrong."""


@dataclass(frozen=True, slots=True)
class LabelledPair:
    """`labels` has 1 for a sure link, `POSSIBLE`, or a teacher's probability. Other cells are 0."""

    line: int
    source: list[str]
    target: list[str]
    labels: dict[Link, float]
    problem: str | None = None


def links_beside(corpus: ParallelCorpus) -> Path:
    """PREFIX.align, for the corpus PREFIX or PREFIX.tsv."""
    prefix = corpus.path.with_suffix("") if corpus.path.is_file() else corpus.path
    for compression in ("", *COMPRESSIONS):
        if (path := Path(f"{prefix}.align{compression}")).is_file():
            return path
    raise TaiyakuError(
        f"{prefix}.align does not exist. Put the gold links there, or name their file with "
        "--data.links."
    )


def check_link_count(path: Path, corpus: ParallelCorpus, one_based: bool = False) -> None:
    """Refuse a file without one line for each record. Empty lines after the last do no harm."""
    lines = last_filled = 0
    for lines, links in enumerate(read_links(path, one_based), 1):
        if links.possible:
            last_filled = lines
    if not last_filled <= corpus.size <= lines:
        raise TaiyakuError(
            f"{path} has {lines} lines but {corpus.name} has {corpus.size}. Line n of the links "
            "must belong to line n of the corpus."
        )


def check_link_range(
    links: SentenceLinks, sizes: tuple[int, int], path: Path, line: int, advice: str = ""
) -> None:
    ja, en = sizes
    for i, j in sorted(links.possible):
        if i >= ja or j >= en:
            raise TaiyakuError(
                f"{path}, line {line}: the link {i}-{j} is outside a pair of {ja} and {en} words. "
                f"Links count from 0, Japanese first, over the words that `tokenize` gives.{advice}"
            )


def _fit(links: SentenceLinks, pair: TokenizedPair) -> bool:
    if links.words:
        return links.words == (pair.ja, pair.en)
    return all(i < len(pair.ja) and j < len(pair.en) for i, j in links.possible)


def match_tokenizer(corpus: ParallelCorpus, path: Path, one_based: bool = False) -> ParallelCorpus:
    """`corpus` with the plain tokeniser, if none was chosen and the links fit only that one."""
    splitting = corpus.splitting
    if splitting.tokenized or corpus.options.tokenizer:
        return corpus
    plain = corpus.with_tokenizer("plain")
    first_misfit = None
    for number, record, links in zip(count(1), corpus, read_links(path, one_based)):
        ja_depends = depends_on_tokenizer(record.ja, splitting.japanese)
        if ja_depends or depends_on_tokenizer(record.en, False):
            pair = tokenize_pair(record, plain.splitting)
            if pair.problem:
                continue
            if not _fit(links, pair):
                return corpus
            if not (first_misfit or _fit(links, tokenize_pair(record, splitting))):
                first_misfit = number
    if not first_misfit:
        return corpus
    log.info(
        "%s, line %d: the links fit only the words of --tokenizer plain, so that is used.",
        path,
        first_misfit,
    )
    return plain


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def linked_words(
    record: SentencePair, links: SentenceLinks, splitting: Splitting, path: Path, line: int
) -> TokenizedPair:
    """The words that `links` count: those that a JSON Lines file lists, or else the record's."""
    if record.problem or not links.words:
        return tokenize_pair(record, splitting)
    ja, en = links.words
    if _letters("".join(ja)) != _letters(record.ja):
        raise TaiyakuError(
            f"{path}, line {line}: its words {' '.join(ja)[:40]!r} are not the corpus's "
            f"{record.ja[:40]!r}. Name the corpus that the links were made from."
        )
    return TokenizedPair(record.line, ja, en)


def read_linked(
    corpus: ParallelCorpus, path: Path, one_based: bool = False, advice: str = ""
) -> Iterator[tuple[TokenizedPair, SentenceLinks]]:
    """Each record's links, with the words that they count.

    `advice` ends the message about a link out of range.
    """
    check_link_count(path, corpus, one_based)
    splitting = match_tokenizer(corpus, path, one_based).splitting
    for number, record, links in zip(count(1), corpus, read_links(path, one_based)):
        pair = linked_words(record, links, splitting, path, number)
        if not pair.problem:
            check_link_range(links, (len(pair.ja), len(pair.en)), path, number, advice)
        yield pair, links


def read_gold(corpus: ParallelCorpus, path: Path, one_based: bool) -> Iterator[LabelledPair]:
    advice = "" if one_based else " If they count from 1, add --data.one_based true."
    for pair, links in read_linked(corpus, path, one_based, advice):
        labels = {link: 1.0 if link in links.sure else POSSIBLE for link in links.possible}
        yield LabelledPair(
            pair.line, pair.ja, pair.en, {} if pair.problem else labels, pair.problem
        )


def read_predicted(path: Path) -> Iterator[LabelledPair]:
    """The JSON Lines that `predict` writes."""
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            source, target = (list(map(str, record[side])) for side in ("source", "target"))
            links = zip(record["links"], record["probabilities"], strict=True)
            labels = {(int(i), int(j)): float(probability) for (i, j), probability in links}
            if not all(0 <= i < len(source) and 0 <= j < len(target) for i, j in labels):
                raise ValueError("a link is outside its sentence")
            pair = LabelledPair(int(record["line"]), source, target, labels, record.get("skipped"))
        except BAD_JSON as error:
            raise TaiyakuError(
                f"{path}, line {number}: not a line that `predict --format jsonl` writes "
                f"({error!r})."
            ) from None
        yield pair
