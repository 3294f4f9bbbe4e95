"""The records of `project`: of a tagged corpus, JSON Lines with spans, or a translators' file."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import starmap
from typing import Any, Literal

from taiyaku.bitext.tags.labels import bio_words, with_spans
from taiyaku.bitext.tags.pairs import MarkedPair
from taiyaku.bitext.tags.projector import Projection
from taiyaku.bitext.tags.words import word_places
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.formats.records import RecordTable, is_list_of
from taiyaku.corpora.parallel.formats.translations import TranslationFile
from taiyaku.corpora.parallel.pairs import EMPTY_SIDE, SentencePair
from taiyaku.corpora.pipes import regular_file
from taiyaku.corpora.segments.elements import of_content
from taiyaku.corpora.segments.inline import Markup, of_text
from taiyaku.corpora.segments.marked import Marked
from taiyaku.corpora.segments.units import Content, Segment, Unit
from taiyaku.corpora.text import EVERY_LINE, json_line
from taiyaku.errors import TaiyakuError
from taiyaku.jobs.runner import chosen_blocks
from taiyaku.language.offsets import Edit, edited
from taiyaku.language.scripts import is_japanese_side
from taiyaku.storage.fingerprint import fingerprint
from taiyaku.storage.watch import Watch

Language = Literal["en", "ja"]
LOCKED = "locked or final"


@dataclass
class Record:
    """The pairs of one record, and how their results are written.

    Attributes:
        write: Gives its output from the result of each pair.
        problems: Why it, or some of its segments, have no pair.
        id: What its file calls it.
        fault: Why it must stay as it is.
    """

    line: int
    pairs: list[MarkedPair]
    problems: list[str]
    write: Callable[..., str]
    id: str = ""
    fault: str | None = None


Blocks = Iterator[tuple[int, list[Record]]]


def _text_line(result: Projection) -> str:
    return re.sub("[\r\n]", " ", result.text) + "\n"


def _json_line(line: int, bio_pair: MarkedPair | None, result: Projection) -> str:
    """A pair that had BIO labels gets them back."""
    fields = {"line": line, **asdict(result)}
    if result.fault is None:
        del fields["fault"]
    if bio_pair:
        words = word_places(result.text, bio_pair.japanese[1], bio_pair.tokenized[1])
        fields["words"], fields["labels"] = bio_words(result.text, words, result.spans)
    return json_line(fields)


class TaggedCorpus:
    """Any corpus, with inline tags on the side of the `language`."""

    def __init__(
        self, corpus: ParallelCorpus, language: Language, markup: Markup | None, as_json: bool
    ) -> None:
        corpus.require_japanese("Moving tags")
        self.corpus = corpus
        self._from_ja = language == "ja"
        self._as_json = as_json
        self._parse = partial(of_text, markup=markup or "html")
        self.name = corpus.name
        self.files = corpus.files
        self.size = corpus.size
        self.fingerprint = fingerprint(corpus.fingerprint, language, markup, as_json)

    def _record(self, pair: SentencePair) -> Record:
        line = pair.line
        if pair.problem:
            fields = {"line": line, "text": "", "spans": [], "skipped": pair.problem}
            output = json_line(fields) if self._as_json else "\n"
            return Record(line, [], [pair.problem], lambda: output)
        sides = (pair.ja, pair.en) if self._from_ja else (pair.en, pair.ja)
        source, target = map(self._parse, sides)
        japanese = self._from_ja, not self._from_ja
        tokenized = self.corpus.tokenized
        marked = MarkedPair(source, target, japanese, (tokenized, tokenized), self._parse)
        write = partial(_json_line, line, None) if self._as_json else _text_line
        return Record(line, [marked], [], write)

    def blocks(self, size: int, indices: Iterable[int]) -> Blocks:
        for index, pairs in self.corpus.blocks(size, indices):
            yield index, list(map(self._record, pairs))


class LabelledCorpus(TaggedCorpus):
    """JSON Lines whose `field` has the spans. All of them are checked before any work."""

    def __init__(self, corpus: ParallelCorpus, language: Language, field: str) -> None:
        super().__init__(corpus, language, None, as_json=True)
        table = corpus.tables[0].table
        if len(corpus.files) > 1 or not (isinstance(table, RecordTable) and table.fields):
            raise TaiyakuError(f"--spans takes one file of JSON objects, which {self.name} is not.")
        self._table = table
        self._field = field
        self.fingerprint += field
        for _ in self._records():
            pass

    def _records(self) -> Iterator[Record]:
        objects = self._table.records([EVERY_LINE])
        for record, (_, fields) in zip(map(self._record, self.corpus), objects, strict=False):
            try:
                yield self._labelled(record, fields) if record.pairs else record
            except ValueError as error:
                raise TaiyakuError(
                    f"{self.name}, line {record.line}, field {self._field!r}: {error}."
                ) from None

    def _labelled(self, record: Record, fields: dict[str, Any]) -> Record:
        (pair,) = record.pairs
        source = pair.source.raw
        target = pair.target.raw
        spans = fields.get(self._field)
        word_lists = {" ".join(value) for value in fields.values() if is_list_of(str, value)}
        listed = source in word_lists, target in word_lists
        # The corpus drops the spaces at a side's end, which offsets may count.
        texts = (value for value in fields.values() if isinstance(value, str))
        source = next((text for text in texts if text.rstrip(" ") == source), source)
        tokenized = listed if any(listed) else pair.tokenized
        pair = MarkedPair(
            with_spans(source, spans), Marked(target, target), pair.japanese, tokenized
        )
        write = partial(_json_line, record.line, pair if is_list_of(str, spans) else None)
        return Record(record.line, [pair], [], write)

    def blocks(self, size: int, indices: Iterable[int]) -> Blocks:
        return chosen_blocks(self._records(), size, indices, self.corpus.watch)


def _spare_codes(pairs: list[MarkedPair]) -> frozenset[str | None]:
    """The codes that a translator moved to another segment, and the ends of uncopied marks."""
    spare = set[str | None]()
    sources = [code for pair in pairs for code in pair.source.codes]
    for pair in pairs:
        identities = {code.identity for code in pair.source.codes}
        spare |= {code.identity for code in pair.target.codes} - identities
    opened = {code.key for code in sources if code.role == "opening"}
    spare |= {code.identity for code in sources if code.label == "em" and code.key not in opened}
    return frozenset(spare - {None})


class TranslatedFile:
    """A record for each unit, and a last one for the end of the file."""

    def __init__(self, table: TranslationFile, language: Language, markup: Markup | None) -> None:
        self._table = table
        self._language = language
        self._markup = markup
        self.name = table.name
        self.files = [regular_file(table.text.path)]
        self._watch = Watch(self.files)
        self.fingerprint = fingerprint(language, markup, table.text.encoding, files=self.files)
        translated = [
            any(self._sides(segment)[1] for segment in unit.segments) for unit in table.units()
        ]
        if not any(translated):
            raise TaiyakuError(
                f"{self.name} has no segment with a source and a target. Translate it first."
            )
        self.size = len(translated) + 1

    def _sides(self, segment: Segment) -> tuple[Content | None, Content | None]:
        source: str = self._language
        target = "ja" if source == "en" else "en"
        if self._table.format.has_source:
            source, target, *_ = *segment.contents, ""
            if source not in (self._language, "source"):
                raise TaiyakuError(
                    f"{self.name}: the source language is {source}, but --from is "
                    f"{self._language}. Tags move from the source to its translation, so give "
                    "--from the source's language."
                )
        return segment.contents.get(source), segment.contents.get(target)

    def _pair(self, segment: Segment) -> MarkedPair:
        sides = self._sides(segment)
        parse = partial(sides[0].parse if sides[0] else of_content, markup=self._markup)
        source, target = (parse(side.text if side else "") for side in sides)
        from_ja = self._language == "ja"
        japanese = from_ja, not from_ja and is_japanese_side(target.plain, source.plain)
        return MarkedPair(source, target, japanese, parse=parse, is_written_back=True)

    def _record(self, line: int, unit: Unit) -> Record:
        translations: list[Content] = []
        new_targets: list[Edit] = []

        def write(*results: Projection) -> str:
            """A unit changes whole or not at all."""
            if record.fault:
                return unit.text
            changed = zip(translations, results, strict=True)
            edits = [content.replaced_by(new.text) for content, new in changed if new.spans]
            # A new target is wanted only if it may hold the partner of a code that was added.
            if edits:
                edits += new_targets
            is_locked = any(segment.status == "locked" for segment in unit.segments)
            if results and not (spare or is_locked):
                edits[:0] = unit.outer_codes
            return edited(unit.text, edits)

        record = Record(line, [], [], write, unit.id)
        pairs = list(map(self._pair, unit.segments))
        spare = _spare_codes(pairs)
        orders = [segment.order for segment in unit.segments]
        for segment, alone in zip(unit.segments, pairs, strict=True):
            pair = replace(alone, elsewhere=spare)
            _, content = self._sides(segment)
            has_text = bool(pair.source.plain.strip())
            if orders != sorted(orders) and any(span.unpaired for span in pair.missing()):
                record.fault = "a pair lies across segments whose order has changed"
            if segment.new_target:
                if 0 < len(pair.missing()) == len(pair.source.spans):
                    new_targets.append(segment.new_target)
            elif not content or (has_text and not (pair.target.plain.strip() or pair.target.codes)):
                record.problems += [EMPTY_SIDE] * has_text
            elif segment.status == "locked":
                record.problems += [LOCKED] * bool(pair.missing())
            else:
                record.pairs.append(pair)
                translations.append(content)
        return record

    def blocks(self, size: int, indices: Iterable[int]) -> Blocks:
        units = enumerate(self._table.format.units(self._table.text), 1)
        for index, block in chosen_blocks(units, size, indices, self._watch):
            yield index, list(starmap(self._record, block))
