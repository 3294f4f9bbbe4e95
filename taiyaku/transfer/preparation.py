"""From a parallel corpus to a memory-mapped table of tagged, tokenised chunks."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import pyarrow as pa

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.pairs import EMPTY_SIDE, LOW_SCORE, TOO_LONG, SentencePair, Skipped
from taiyaku.encoders.loading import load_subwords
from taiyaku.encoders.subwords import Subwords
from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import MAX_SENTENCE_CHARACTERS
from taiyaku.progress import progress
from taiyaku.storage.cache import cached_folder, entry_path
from taiyaku.transfer.annotation import pairs_as_json
from taiyaku.transfer.chunks import Chunk, encode_pair, join_sentences, with_documents
from taiyaku.transfer.tagger import tagger_version
from taiyaku.transfer.tagging import TaggedPair, tag_pairs
from taiyaku.workers import blocks_of, ordered_map

CHUNKS_FILE = "chunks.arrow"
SKIPPED_FILE = "skipped.txt"
_SCHEMA = pa.schema(
    {
        "line": pa.int64(),
        "document": pa.string(),
        "ja": pa.list_(pa.int32()),
        "en": pa.list_(pa.int32()),
        "pronouns": pa.list_(pa.int16()),
        "pairs": pa.string(),
    }
)


@dataclass(frozen=True)
class Chunking:
    """`max_tokens` includes a side's two special tokens.

    With `annotate`, chunks have their `pairs`.
    """

    max_tokens: int
    lines_per_document: int
    max_pairs: int | None
    tag_english: bool
    annotate: bool


def _encode(tagged: TaggedPair, subwords: Subwords, spaced_japanese: bool) -> Chunk | SentencePair:
    pair = tagged.record
    if pair.problem:
        return pair
    if max(len(pair.ja), len(pair.en)) > MAX_SENTENCE_CHARACTERS:
        return SentencePair(pair.line, problem=TOO_LONG)
    chunk = encode_pair(subwords, tagged, spaced_japanese)
    return chunk if len(chunk.ja) and len(chunk.en) else SentencePair(pair.line, problem=EMPTY_SIDE)


def _unless_rejected(pair: SentencePair, passes: int) -> SentencePair:
    return pair if passes or pair.problem else SentencePair(pair.line, problem=LOW_SCORE)


def _build(
    folder: Path,
    corpus: ParallelCorpus,
    subwords: Subwords,
    chunking: Chunking,
    passing: bytes | None,
) -> None:
    total = min(corpus.size, chunking.max_pairs or corpus.size)
    skipped = Skipped(corpus.name, corpus.options.strict)

    def sentences() -> Iterator[Chunk | SentencePair]:
        # Documents are settled first, so that a threshold moves no pair to another one.
        pairs = with_documents(islice(corpus, total), chunking.lines_per_document)
        blocks = blocks_of(pairs if passing is None else map(_unless_rejected, pairs, passing), 512)
        spaced = corpus.has_spaced_japanese
        splitting = corpus.splitting if chunking.annotate else None
        tag = partial(tag_pairs, english=chunking.tag_english, splitting=splitting)
        with progress("Preparing", "pairs", total=total) as bar:
            for block in ordered_map(tag, blocks, None if chunking.tag_english or splitting else 1):
                yield from (_encode(tagged, subwords, spaced) for tagged in block)
                bar.update(len(block))

    with pa.ipc.new_stream(str(folder / CHUNKS_FILE), _SCHEMA) as writer:
        for chunks in blocks_of(
            join_sentences(sentences(), chunking.max_tokens - 2, skipped), 1000
        ):
            rows = [vars(chunk) | {"pairs": pairs_as_json(chunk.pairs)} for chunk in chunks]
            writer.write_batch(pa.RecordBatch.from_pylist(rows, _SCHEMA))
    if skipped.counts.total() == total:
        raise TaiyakuError(
            f"{corpus.name} has no pair that fits {chunking.max_tokens} tokens a side: {skipped}."
        )
    (folder / SKIPPED_FILE).write_text(str(skipped), encoding="utf-8")


def prepare_chunks(
    corpus: ParallelCorpus,
    encoder: str,
    chunking: Chunking,
    cache_dir: str | None,
    passing: bytes | None = None,
) -> Path:
    """The cache folder for this corpus, tokeniser, tagger and chunking, built if it is new.

    `passing` says of each record whether it may be used.
    """
    subwords = load_subwords(encoder)
    tagger = tagger_version() if chunking.tag_english else None
    entry = entry_path(
        cache_dir, "chunks", (corpus.fingerprint, subwords.fingerprint, chunking, tagger, passing)
    )
    return cached_folder(entry, lambda folder: _build(folder, corpus, subwords, chunking, passing))
