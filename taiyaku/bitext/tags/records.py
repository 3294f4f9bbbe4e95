"""What `project` reads, as records: a corpus with inline tags, JSON Lines with spans, or XLIFF."""

import html
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from taiyaku.bitext.tags.labels import is_bio, with_spans
from taiyaku.bitext.tags.markup import Marked
from taiyaku.bitext.tags.projector import MarkedPair
from taiyaku.bitext.tags.xliff import XliffDocument, marked
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.formats.records import JsonLines
from taiyaku.corpora.parallel.pairs import EMPTY_SIDE, SentencePair
from taiyaku.corpora.pipes import regular_file
from taiyaku.corpora.text import EVERY_LINE, TextFile
from taiyaku.errors import TaiyakuError
from taiyaku.jobs.runner import chosen_blocks
from taiyaku.storage.fingerprint import fingerprint
from taiyaku.storage.watch import Watch

Language = Literal["en", "ja"]


@dataclass(frozen=True)
class Record:
    """A pair, or the `problem` that it has. In XLIFF, `before` is the document's text up to its translation."""

    line: int
    pair: MarkedPair | None
    problem: str | None = None
    before: str = ""
    bio: bool = False


Blocks = Iterator[tuple[int, list[Record]]]


class TaggedCorpus:
    """Any corpus, with inline tags on the side of the `language`."""

    def __init__(self, corpus: ParallelCorpus, language: Language) -> None:
        corpus.require_japanese()
        self.corpus, self.language = corpus, language
        self.name, self.files, self.size = corpus.name, corpus.files, corpus.size
        self.fingerprint = fingerprint(corpus.fingerprint, language)

    def _record(self, pair: SentencePair) -> Record:
        if pair.problem:
            return Record(pair.line, None, pair.problem)
        splitting, step = self.corpus.splitting, 1 if self.language == "ja" else -1
        source, target = map(Marked.of_tags, (pair.ja, pair.en)[::step])
        japanese = (splitting.japanese, False) if self.language == "ja" else (False, splitting.japanese)
        return Record(pair.line, MarkedPair(source, target, japanese, (splitting.tokenized, splitting.tokenized)))

    def blocks(self, size: int, indices: Iterable[int]) -> Blocks:
        return ((index, list(map(self._record, pairs))) for index, pairs in self.corpus.blocks(size, indices))


class LabelledCorpus(TaggedCorpus):
    """JSON Lines whose `field` has the spans. All of them are checked before any work."""

    def __init__(self, corpus: ParallelCorpus, language: Language, field: str) -> None:
        super().__init__(corpus, language)
        if len(corpus.files) > 1:
            raise TaiyakuError(f"{self.name} is several files, but --spans takes one of JSON Lines. Join them.")
        self.field, self.fingerprint = field, fingerprint(self.fingerprint, field)
        for _ in self._records():
            pass

    def _records(self) -> Iterator[Record]:
        objects = JsonLines(TextFile(self.files[0], self.corpus.options.encoding)).records([EVERY_LINE])
        for record in map(self._record, self.corpus):
            fields = next((value for line, value in objects if line == record.line), None)
            if record.pair is None:
                yield record
            elif isinstance(fields, dict):
                yield self._labelled(record.line, record.pair, fields)
            else:
                raise TaiyakuError(f"{self.name}, line {record.line}: not a JSON object. --spans takes JSON Lines.")

    def _labelled(self, line: int, pair: MarkedPair, fields: dict[str, object]) -> Record:
        given, texts = fields.get(self.field), (pair.source.raw, pair.target.raw)
        try:
            # The corpus drops the spaces at a side's end, which offsets may count.
            whole = (v for v in fields.values() if isinstance(v, str) and v.rstrip(" ") == texts[0])
            source = with_spans(next(whole, texts[0]), given)
        except ValueError as error:
            raise TaiyakuError(f"{self.name}, line {line}, field {self.field!r}: {error}.") from None
        listed = [any(isinstance(v, list) and is_bio(v) and " ".join(v) == t for v in fields.values()) for t in texts]
        tokenized = (listed[0], listed[1]) if any(listed) else pair.tokenized
        target = Marked(texts[1], texts[1])
        return Record(line, replace(pair, source=source, target=target, tokenized=tokenized), bio=is_bio(given))

    def blocks(self, size: int, indices: Iterable[int]) -> Blocks:
        return chosen_blocks(self._records(), size, indices, self.corpus.watch)


class XliffCorpus:
    """A record for each translated segment."""

    def __init__(self, path: Path, language: Language, encoding: str) -> None:
        self._watch = Watch([regular_file(path)])
        self.document, self.language = XliffDocument(TextFile(path, encoding), language), language
        self.name, self.size, self.files = self.document.name, sum(1 for _ in self.document), [regular_file(path)]
        if not self.size:
            raise TaiyakuError(f"{self.name} has no segment with a source and a target. Translate it first.")
        self.fingerprint = fingerprint(language, encoding, files=self.files)

    def _records(self) -> Iterator[Record]:
        japanese = self.language == "ja", self.language != "ja"
        for segment in self.document:
            source, target = marked(segment.source), marked(segment.target)
            if source.spans and html.unescape(target.plain).strip():
                yield Record(segment.line, MarkedPair(source, target, japanese), before=segment.before)
            else:
                problem = EMPTY_SIDE if source.plain.strip() and not target.plain.strip() else None
                yield Record(segment.line, None, problem, segment.before + segment.target)

    def blocks(self, size: int, indices: Iterable[int]) -> Blocks:
        return chosen_blocks(self._records(), size, indices, self._watch)
