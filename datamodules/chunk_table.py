"""A corpus's prepared chunks, with the links and the weights that a masking rule asks for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import datasets
import numpy as np
import pyarrow as pa

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.lines import barred_line
from taiyaku.corpora.parallel.links import Link, read_links
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.encoders.loading import model_identity
from taiyaku.errors import TaiyakuError
from taiyaku.shipped.models import FAST_ALIGNER
from taiyaku.storage.cache import cached_folder, entry_path
from taiyaku.storage.fingerprint import object_identity
from taiyaku.transfer.annotation import AnnotatedPair, pairs_from_json
from taiyaku.transfer.chunks import Chunk
from taiyaku.transfer.preparation import CHUNKS_FILE
from taiyaku.workers import blocks_of

_ANSWERS_FILE = "answers.arrow"
_ANSWERS = pa.schema({"links": pa.list_(pa.list_(pa.list_(pa.int32()))), "weight": pa.float64()})


@dataclass(frozen=True)
class ChunkTable:
    """Both tables are memory-mapped, and have a row for each chunk.

    `answers` has its pairs' links and its weight.
    """

    chunks: datasets.Dataset
    answers: datasets.Dataset | None = None

    @classmethod
    def open(
        cls, folder: Path, rule: Any, cache_dir: str | None, device: str | None
    ) -> "ChunkTable":
        """The chunks in `folder`.

        The `rule` is asked about them once, and again only after it has been changed.
        """
        chunks = datasets.Dataset.from_file(str(folder / CHUNKS_FILE))
        if not (hasattr(rule, "wants_links") or hasattr(rule, "weight")):
            return cls(chunks)
        aligner = model_identity(FAST_ALIGNER) if hasattr(rule, "wants_links") else None
        entry = entry_path(cache_dir, "masking", (folder.name, object_identity(rule), aligner))
        cached_folder(entry, lambda draft: _write_answers(draft, chunks, rule, cache_dir, device))
        return cls(chunks, datasets.Dataset.from_file(str(entry / _ANSWERS_FILE)))

    def __getitem__(self, row: int) -> Chunk:
        stored = self.chunks[row]
        ja, en, pronouns = (np.array(stored[name], np.int64) for name in ("ja", "en", "pronouns"))
        chunk = Chunk(
            stored["line"], stored["document"], ja, en, pronouns, pairs_from_json(stored["pairs"])
        )
        if self.answers is None:
            return chunk
        return replace(chunk, pairs=_with_links(chunk.pairs, self.answers[row]["links"]))

    def column(self, name: str) -> pa.ChunkedArray:
        return self.chunks.data[name]

    @property
    def weights(self) -> np.ndarray | None:
        """None if every chunk has the same."""
        if self.answers is None:
            return None
        weights = self.answers.data["weight"].to_numpy()
        return weights if np.ptp(weights) or not weights.any() else None


def _with_links(pairs: tuple[AnnotatedPair, ...], links: list[Any]) -> tuple[AnnotatedPair, ...]:
    return tuple(
        pair._replace(links=stored and list(map(tuple, stored)))
        for pair, stored in zip(pairs, links, strict=True)
    )


def _pairs_by_chunk(chunks: datasets.Dataset) -> Iterator[tuple[AnnotatedPair, ...]]:
    return (pairs_from_json(text.as_py()) for text in chunks.data["pairs"])


def _links_by_pair(
    scratch: Path, chunks: datasets.Dataset, rule: Any, cache_dir: str | None, device: str | None
) -> Iterator[list[Link] | None]:
    """The aligner's cache is keyed by the wanted pairs alone, so it outlives most changes to the
    rule.
    """
    from taiyaku.alignment.neural.bulk import cached_links
    from taiyaku.alignment.neural.settings import AlignerSettings

    wants_links = getattr(rule, "wants_links", lambda _: False)
    wanted = bytearray()
    with scratch.open("w", encoding="utf-8") as file:
        for pair in (pair for pairs in _pairs_by_chunk(chunks) for pair in pairs):
            wanted.append(bool(pair.ja_words and pair.en_words and wants_links(pair)))
            if wanted[-1]:
                ja = [word.text for word in pair.ja_words]
                en = [word.text for word in pair.en_words]
                print(barred_line(ja, en), file=file)
    lines: Iterator[Any] = iter(())
    if any(wanted):
        corpus = ParallelCorpus(scratch, ReadOptions("utf-8", tokenized=True))
        lines = read_links(
            cached_links(corpus, AlignerSettings(FAST_ALIGNER, device=device), cache_dir)
        )
    scratch.unlink()
    return (sorted(next(lines).possible) if is_wanted else None for is_wanted in wanted)


def _write_answers(
    folder: Path, chunks: datasets.Dataset, rule: Any, cache_dir: str | None, device: str | None
) -> None:
    links = _links_by_pair(folder / "pairs-to-align.txt", chunks, rule, cache_dir, device)

    def answer(pairs: tuple[AnnotatedPair, ...]) -> dict[str, Any]:
        chunk_links = [next(links) for _ in pairs]
        weight = (
            float(rule.weight(_with_links(pairs, chunk_links))) if hasattr(rule, "weight") else 1.0
        )
        if not 0 <= weight < np.inf:
            raise TaiyakuError(
                f"{type(rule).__name__}.weight gave {weight}. A weight is a finite number, 0 or more."
            )
        return {"links": chunk_links, "weight": weight}

    with pa.ipc.new_stream(str(folder / _ANSWERS_FILE), _ANSWERS) as writer:
        for answers in blocks_of(map(answer, _pairs_by_chunk(chunks)), 1000):
            writer.write_batch(pa.RecordBatch.from_pylist(answers, _ANSWERS))
