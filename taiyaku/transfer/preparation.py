"""From a parallel corpus to a memory-mapped table of tagged, tokenised chunks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice, repeat
from pathlib import Path

import pyarrow as pa
from pydantic import TypeAdapter

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.pairs import EMPTY_SIDE, LOW_SCORE, TOO_LONG, SentencePair
from taiyaku.encoders.subwords import Subwords
from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import MAX_SENTENCE_CHARACTERS
from taiyaku.progress import progress
from taiyaku.storage.cache import cached_folder, entry_path
from taiyaku.transfer.annotation import AnnotatedPair
from taiyaku.transfer.chunks import Chunk, encode_pair, join_sentences, with_documents
from taiyaku.transfer.tagger import tagger_version
from taiyaku.transfer.tagging import tag_pairs
from taiyaku.workers import blocks_of, ordered_map

CHUNKS_FILE = "chunks.arrow"
SKIPPED_FILE = "skipped.txt"
PAIRS = TypeAdapter(tuple[AnnotatedPair, ...])
"""A chunk's pairs are stored as JSON."""


def write_chunks(folder: Path, chunks: Iterable[Chunk]) -> None:
    ids = pa.list_(pa.int32())
    columns = {"line": "int64", "document": "string", "pairs": "binary", "weight": "double"}
    schema = pa.schema({**columns, "ja": ids, "en": ids, "pronouns": pa.list_(pa.int16())})
    rows = (vars(chunk) | {"pairs": PAIRS.dump_json(chunk.pairs)} for chunk in chunks)
    with pa.ipc.new_stream(folder / CHUNKS_FILE, schema) as writer:
        for block in blocks_of(rows, 1000):
            writer.write(pa.RecordBatch.from_pylist(block, schema))


def _checked(pair: SentencePair, passes: int) -> SentencePair:
    """A pair that is left out loses its text, so that no time goes on it."""
    if pair.problem or not passes:
        return SentencePair(pair.line, problem=pair.problem or LOW_SCORE)
    if max(len(pair.ja), len(pair.en)) > MAX_SENTENCE_CHARACTERS:
        return SentencePair(pair.line, problem=TOO_LONG)
    return pair


@dataclass(frozen=True)
class Chunking:
    """How a corpus becomes chunks.

    `max_tokens` includes a side's two special tokens. With `annotate`, chunks have their `pairs`.
    """

    max_tokens: int
    lines_per_document: int
    max_pairs: int | None
    tag_english: bool
    annotate: bool

    def prepare(
        self,
        corpus: ParallelCorpus,
        subwords: Subwords,
        cache_dir: str | None,
        passing: bytes | None,
    ) -> Path:
        """The cache's folder of these chunks, which is built if it is new.

        `passing` says of each record whether it may be used.
        """
        skipped = corpus.new_skipped()

        def sentences(total: int) -> Iterator[Chunk | None]:
            # Documents are settled first, so that a threshold moves no pair to another one.
            pairs = with_documents(islice(corpus, total), self.lines_per_document)
            blocks = blocks_of(map(_checked, pairs, passing or repeat(True)), 512)
            splitting = corpus.splitting if self.annotate else None
            tag = partial(tag_pairs, english=self.tag_english, splitting=splitting)
            tagged = ordered_map(tag, blocks, None if self.tag_english or splitting else 1)
            spaced = corpus.has_spaced_japanese
            for pair in progress("Preparing", "pairs", chain.from_iterable(tagged), total):
                chunk = encode_pair(subwords, pair, spaced)
                has_both = len(chunk.ja) and len(chunk.en)
                if has_both and chunk.fits(self.max_tokens):
                    yield chunk
                else:
                    cause = pair.record.problem or (TOO_LONG if has_both else EMPTY_SIDE)
                    skipped.add(chunk.line, cause)
                    yield None

        def build(folder: Path) -> None:
            total = min(corpus.size, self.max_pairs or corpus.size)
            write_chunks(folder, join_sentences(sentences(total), self.max_tokens))
            if skipped.counts.total() == total:
                raise TaiyakuError(
                    f"{corpus.name} has no pair that fits {self.max_tokens} tokens a side: "
                    f"{skipped}."
                )
            (folder / SKIPPED_FILE).write_text(str(skipped), "utf-8")

        tagger = self.tag_english and tagger_version()
        identity = corpus.fingerprint, subwords.fingerprint, self, tagger, passing
        return cached_folder(entry_path(cache_dir, "chunks", identity), build)
