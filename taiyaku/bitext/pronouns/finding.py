"""Likely zero pronouns: English pronouns with no Japanese counterpart, and the predicates that leave them out."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from taiyaku.bitext.pronouns.cues import confidence, cues
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.labelled import check_link_count, check_link_range, linked_words, match_tokenizer
from taiyaku.corpora.parallel.links import Link, read_links
from taiyaku.corpora.parallel.pairs import TOO_LONG, SentencePair, Skipped
from taiyaku.corpora.parallel.tokenized import TokenizedPair, tokenize_pair
from taiyaku.language.characters import without_controls
from taiyaku.language.documents import Document
from taiyaku.language.offsets import locate
from taiyaku.language.parts_of_speech import Tag, tag_words
from taiyaku.language.segmentation import SegmentedText
from taiyaku.language.tokenizers import INNER_SPACE
from taiyaku.progress import progress
from taiyaku.transfer.pronouns import is_pronoun, may_hold_pronoun, parse
from taiyaku.transfer.tagger import tagger_version
from taiyaku.workers import blocks_of

_ROLES = {"nsubj": "subject", "nsubjpass": "subject", "dobj": "object", "dative": "object", "pobj": "oblique"}
Linker = Callable[[list[tuple[int, TokenizedPair]]], Sequence[Collection[Link] | None]]
"""The links of numbered records, or None for one that is too long."""


@dataclass(frozen=True)
class ZeroPronoun:
    """The indices count words from 0, as links do. `phrase` is the predicate's base phrase in `sentence`."""

    line: int
    pronoun: str
    role: str
    verb: str
    predicate: str
    pronoun_index: int
    predicate_index: int
    ja: str
    en: str
    document: str | None
    sentence: Document
    phrase: int
    cues: tuple[str, ...]

    @property
    def confidence(self) -> float:
        return confidence(self.cues)


def _is_independent(tags: list[Tag], kinds: tuple[str, ...]) -> bool:
    return bool(tags) and tags[0].pos in kinds and tags[0].subpos not in ("非自立", "接尾")


def _predicate(index: int, words: list[str], tags: list[list[Tag]]) -> str:
    """The word with its する and inflection."""
    end = index + 1
    while end < len(words) and tags[end]:
        tag = tags[end][0]
        inflects = tag.pos == "助動詞" or (tag.pos == "動詞" and (tag.subpos != "自立" or tag.lemma == "する"))
        if not (inflects or (tag.subpos == "接続助詞" and tag.text in ("て", "で", "ば"))):
            break
        end += 1
    return "".join(words[index:end])


def find_zero_pronouns(
    record: SentencePair, pair: TokenizedPair, parsed: Any, links: Collection[Link]
) -> Iterator[ZeroPronoun]:
    """A pronoun has a counterpart if it is linked to a noun or a demonstrative."""
    spans, tags = locate([word.replace(INNER_SPACE, " ") for word in pair.en], parsed.text), tag_words(pair.ja)

    text = SegmentedText.of("".join(pair.ja))
    starts = [words[0].start for words in text.words]

    def place(token: Any) -> int:
        return next((j for j, (_, end) in enumerate(spans) if end > token.idx), -1)

    def linked(token: Any, *kinds: str) -> list[int]:
        return sorted(i for i, j in links if j == place(token) and _is_independent(tags[i], kinds))

    for token in parsed:
        if not is_pronoun(token) or token.dep_ not in _ROLES or linked(token, "名詞", "連体詞"):
            continue
        verb = token.head.head if token.dep_ == "pobj" else token.head
        # Japanese has the complement of "be" as its predicate.
        heads = [*(child for child in verb.children if child.dep_ in ("acomp", "attr") and verb.pos_ == "AUX"), verb]
        found = [i for head in heads for i in linked(head, "動詞", "形容詞", "名詞")]
        if found and starts and verb.pos_ in ("VERB", "AUX"):
            role, phrase = _ROLES[token.dep_], max(bisect_right(starts, sum(map(len, pair.ja[: found[0]]))) - 1, 0)
            words = token.text, role, verb.text, _predicate(found[0], pair.ja, tags), place(token), found[0]
            holding = cues(token, verb, role, any(j == place(token) for _, j in links), text.document, phrase)
            yield ZeroPronoun(
                pair.line, *words, record.ja, parsed.text, record.document, text.document, phrase, holding
            )


def file_linker(path: Path) -> Linker:
    lines = enumerate(read_links(path))

    def links_of(number: int, pair: TokenizedPair) -> Collection[Link]:
        links = next(links for index, links in lines if index == number)
        check_link_range(links, (len(pair.ja), len(pair.en)), path, number + 1)
        return links.possible

    return lambda pairs: [links_of(*pair) for pair in pairs]


def neural_linker(encoder: str | None, device: str | None) -> Linker:
    from taiyaku.alignment.settings import DEFAULT_ENCODER, AlignerSettings

    settings = AlignerSettings(encoder or DEFAULT_ENCODER, device=device)
    maker, aligner = settings.block_maker(), settings.load()

    def align(pairs: list[tuple[int, TokenizedPair]]) -> list[Collection[Link] | None]:
        block = maker([(pair.ja, pair.en) for _, pair in pairs])
        return [None if n in block.too_long else links for n, links in enumerate(aligner(block))]

    return align


def search(
    corpus: ParallelCorpus,
    skipped: Skipped,
    links: Path | None = None,
    encoder: str | None = None,
    device: str | None = None,
    wanted: Callable[[SentencePair], bool] = lambda record: may_hold_pronoun(record.en),
) -> Iterator[ZeroPronoun]:
    """Only the `wanted` pairs are parsed and aligned. The inputs are checked at once, and searched as it is read."""
    corpus.require_japanese()
    tagger_version()
    if links:
        check_link_count(links, corpus)
    splitting = (match_tokenizer(corpus, links) if links else corpus).splitting
    linker = file_linker(links) if links else neural_linker(encoder, device)
    stored = read_links(links) if links else iter(())

    def candidates() -> Iterator[tuple[int, TokenizedPair, SentencePair]]:
        for number, record in enumerate(progress("Searching", "pairs", corpus, corpus.size)):
            own = next(stored, None)
            if record.problem or wanted(record):
                if links and own:
                    pair = linked_words(record, own, splitting, links, number + 1)
                else:
                    pair = tokenize_pair(record, splitting)
                if pair.problem:
                    skipped.add(pair.line, pair.problem)
                else:
                    yield number, pair, record

    def found() -> Iterator[ZeroPronoun]:
        for block in blocks_of(candidates(), 256):
            parses = parse([without_controls(record.en) for _, _, record in block])
            for (_, pair, record), parsed, own in zip(block, parses, linker([row[:2] for row in block]), strict=True):
                if own is None:
                    skipped.add(pair.line, TOO_LONG)
                yield from find_zero_pronouns(record, pair, parsed, own or ())

    return found()
