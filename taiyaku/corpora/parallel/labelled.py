"""Sentence pairs with their links, for training an aligner."""

import json
import logging
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.links import Link, SentenceLinks, read_links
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
        f"{prefix}.align does not exist. Put the gold links there, or name their file with --data.links."
    )


def check_link_count(path: Path, corpus: ParallelCorpus, one_based: bool = False) -> None:
    """Refuse a file that has not one line for each record.

    Empty lines after the last do no harm.
    """
    count = last_filled = 0
    for count, links in enumerate(read_links(path, one_based), 1):
        last_filled = count if links.possible else last_filled
    if not last_filled <= corpus.size <= count:
        raise TaiyakuError(
            f"{path} has {count} lines but {corpus.name} has {corpus.size}. Line n of the links must belong to "
            "line n of the corpus."
        )


def check_link_range(
    links: SentenceLinks, sizes: tuple[int, int], path: Path, line: int, advice: str = ""
) -> None:
    for i, j in sorted(links.possible):
        if i >= sizes[0] or j >= sizes[1]:
            raise TaiyakuError(
                f"{path}, line {line}: the link {i}-{j} is outside a pair of {sizes[0]} and {sizes[1]} words. "
                f"Links count from 0, Japanese first, over the words that `tokenize` gives.{advice}"
            )


def match_tokenizer(corpus: ParallelCorpus, path: Path, one_based: bool = False) -> ParallelCorpus:
    """`corpus` with the plain tokeniser if none was chosen and the links in `path` fit only that
    one.
    """
    splitting = corpus.splitting
    if splitting.tokenized or corpus.options.tokenizer:
        return corpus
    plain = corpus.with_tokenizer("plain")
    first_misfit = None

    def fits(links: SentenceLinks, pair: TokenizedPair) -> bool:
        return links.words == (pair.ja, pair.en) if links.words else links.fit(pair.ja, pair.en)

    for number, (record, links) in enumerate(
        zip(corpus, read_links(path, one_based), strict=False), 1
    ):
        if depends_on_tokenizer(record.ja, splitting.japanese) or depends_on_tokenizer(
            record.en, False
        ):
            if (pair := tokenize_pair(record, plain.splitting)).problem:
                continue
            if not fits(links, pair):
                return corpus
            if not first_misfit and not fits(links, tokenize_pair(record, splitting)):
                first_misfit = number
    if first_misfit:
        log.info(
            "%s, line %d: the links fit only the words of --tokenizer plain, so that is used.",
            path,
            first_misfit,
        )
    return plain if first_misfit else corpus


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def linked_words(
    record: SentencePair, links: SentenceLinks, splitting: Splitting, path: Path, line: int
) -> TokenizedPair:
    """The words that `links` count: those that a JSON Lines file lists, or else the record's."""
    if record.problem or not links.words:
        return tokenize_pair(record, splitting)
    if _letters("".join(links.words[0])) != _letters(record.ja):
        raise TaiyakuError(
            f"{path}, line {line}: its words {' '.join(links.words[0])[:40]!r} are not the corpus's "
            f"{record.ja[:40]!r}. Name the corpus that the links were made from."
        )
    return TokenizedPair(record.line, *links.words)


def read_linked(
    corpus: ParallelCorpus, path: Path, one_based: bool = False, advice: str = ""
) -> Iterator[tuple[TokenizedPair, SentenceLinks]]:
    """Each record's links, with the words that they count.

    `advice` ends the message about a link out of range.
    """
    check_link_count(path, corpus, one_based)
    splitting = match_tokenizer(corpus, path, one_based).splitting
    for number, (record, links) in enumerate(
        zip(corpus, read_links(path, one_based), strict=False), 1
    ):
        pair = linked_words(record, links, splitting, path, number)
        if not pair.problem:
            check_link_range(links, (len(pair.ja), len(pair.en)), path, number, advice)
        yield pair, links


def read_gold(corpus: ParallelCorpus, path: Path, one_based: bool) -> Iterator[LabelledPair]:
    advice = "" if one_based else " If they count from 1, add --data.one_based true."
    for pair, links in read_linked(corpus, path, one_based, advice):
        labels = (
            {}
            if pair.problem
            else {link: 1.0 if link in links.sure else POSSIBLE for link in links.possible}
        )
        yield LabelledPair(pair.line, pair.ja, pair.en, labels, pair.problem)


def read_predicted(path: Path) -> Iterator[LabelledPair]:
    """The JSON Lines that `predict` writes."""
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            source, target = ([str(word) for word in record[side]] for side in ("source", "target"))
            links = zip(record["links"], record["probabilities"], strict=True)
            labels = {(int(i), int(j)): float(probability) for (i, j), probability in links}
            if not all(0 <= i < len(source) and 0 <= j < len(target) for i, j in labels):
                raise ValueError("a link is outside its sentence")
            pair = LabelledPair(int(record["line"]), source, target, labels, record.get("skipped"))
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
            raise TaiyakuError(
                f"{path}, line {number}: not a line that `predict --format jsonl` writes ({error!r})."
            ) from None
        yield pair
