"""What `project` reads, as records: a corpus with inline tags, JSON Lines with spans, or a
translators' file.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from taiyaku.bitext.tags.labels import is_bio, with_spans
from taiyaku.bitext.tags.pairs import MarkedPair
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.formats.records import JsonLines
from taiyaku.corpora.parallel.formats.translations import TranslationFile
from taiyaku.corpora.parallel.pairs import EMPTY_SIDE, SentencePair
from taiyaku.corpora.pipes import regular_file
from taiyaku.corpora.segments.elements import of_content
from taiyaku.corpora.segments.inline import Markup, of_text
from taiyaku.corpora.segments.marked import Marked
from taiyaku.corpora.segments.units import Content, Edit, Segment, Unit
from taiyaku.corpora.text import EVERY_LINE, TextFile
from taiyaku.errors import TaiyakuError
from taiyaku.jobs.runner import chosen_blocks
from taiyaku.language.scripts import is_japanese_side
from taiyaku.storage.fingerprint import fingerprint
from taiyaku.storage.watch import Watch

Language = Literal["en", "ja"]
LOCKED = "locked or final"


@dataclass(frozen=True)
class Record:
    """A pair, or the `problem` that it has."""

    line: int
    pair: MarkedPair | None
    problem: str | None = None
    bio: bool = False


Blocks = Iterator[tuple[int, list[Record]]]


class TaggedCorpus:
    """Any corpus, with inline tags on the side of the `language`."""

    def __init__(
        self, corpus: ParallelCorpus, language: Language, markup: Markup | None = None
    ) -> None:
        corpus.require_japanese("Moving tags")
        self.corpus = corpus
        self.language = language
        self._parse = partial(of_text, markup=markup or "html")
        self.name = corpus.name
        self.files = corpus.files
        self.size = corpus.size
        self.fingerprint = fingerprint(corpus.fingerprint, language, markup)

    def _record(self, pair: SentencePair) -> Record:
        if pair.problem:
            return Record(pair.line, None, pair.problem)
        splitting = self.corpus.splitting
        step = 1 if self.language == "ja" else -1
        source, target = map(self._parse, (pair.ja, pair.en)[::step])
        japanese = (
            (splitting.japanese, False) if self.language == "ja" else (False, splitting.japanese)
        )
        tokenized = splitting.tokenized, splitting.tokenized
        return Record(pair.line, MarkedPair(source, target, japanese, tokenized, self._parse))

    def blocks(self, size: int, indices: Iterable[int]) -> Blocks:
        return (
            (index, list(map(self._record, pairs)))
            for index, pairs in self.corpus.blocks(size, indices)
        )


class LabelledCorpus(TaggedCorpus):
    """JSON Lines whose `field` has the spans. All of them are checked before any work."""

    def __init__(self, corpus: ParallelCorpus, language: Language, field: str) -> None:
        super().__init__(corpus, language)
        if len(corpus.files) > 1:
            raise TaiyakuError(
                f"{self.name} is several files, but --spans takes one of JSON Lines. Join them."
            )
        self.field, self.fingerprint = field, fingerprint(self.fingerprint, field)
        for _ in self._records():
            pass

    def _records(self) -> Iterator[Record]:
        objects = JsonLines(TextFile(self.files[0], self.corpus.options.encoding)).records(
            [EVERY_LINE]
        )
        for record in map(self._record, self.corpus):
            fields = next((value for line, value in objects if line == record.line), None)
            if record.pair is None:
                yield record
            elif isinstance(fields, dict):
                yield self._labelled(record.line, record.pair, fields)
            else:
                raise TaiyakuError(
                    f"{self.name}, line {record.line}: not a JSON object. --spans takes JSON Lines."
                )

    def _labelled(self, line: int, pair: MarkedPair, fields: dict[str, object]) -> Record:
        given = fields.get(self.field)
        texts = (pair.source.raw, pair.target.raw)
        try:
            # The corpus drops the spaces at a side's end, which offsets may count.
            whole = (v for v in fields.values() if isinstance(v, str) and v.rstrip(" ") == texts[0])
            source = with_spans(next(whole, texts[0]), given)
        except ValueError as error:
            raise TaiyakuError(
                f"{self.name}, line {line}, field {self.field!r}: {error}."
            ) from None
        listed = [
            any(isinstance(v, list) and is_bio(v) and " ".join(v) == t for v in fields.values())
            for t in texts
        ]
        tokenized = (listed[0], listed[1]) if any(listed) else pair.tokenized
        target = Marked(texts[1], texts[1])
        return Record(
            line,
            replace(pair, source=source, target=target, tokenized=tokenized, parse=None),
            bio=is_bio(given),
        )

    def blocks(self, size: int, indices: Iterable[int]) -> Blocks:
        return chosen_blocks(self._records(), size, indices, self.corpus.watch)


@dataclass
class UnitRecord:
    """What is to be done in a unit.

    Attributes:
        pairs: Each with the content that is its translation.
        problems: Those of its other segments.
        outer_codes: These copy the codes that stand between its segments.
        new_targets: These are wanted only if a translation gains a code, whose partner they may
            hold.
        fault: Why it must stay as it is.
    """

    line: int
    unit: Unit
    pairs: list[tuple[Content, MarkedPair]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    outer_codes: Sequence[Edit] = ()
    new_targets: list[Edit] = field(default_factory=list)
    fault: str | None = None


def _spare_codes(pairs: list[MarkedPair]) -> frozenset[str | None]:
    """The codes that a translator moved to another segment, and the ends of marks that are not
    copied.
    """
    spare: set[str | None] = set()
    opened = {code.key for pair in pairs for code in pair.source.codes if code.role == "opening"}
    for pair in pairs:
        spare |= {code.identity for code in pair.target.codes} - {
            code.identity for code in pair.source.codes
        }
        spare |= {
            code.identity
            for code in pair.source.codes
            if code.label == "em" and code.key not in opened
        }
    return frozenset(spare - {None})


class TranslatedFile:
    """A record for each unit, and a last one for the end of the file."""

    def __init__(self, table: TranslationFile, language: Language, markup: Markup | None) -> None:
        self._table = table
        self._language = language
        self._markup = markup
        self.name = table.name
        self.files = [regular_file(table.text.path)]
        self._watch, self.fingerprint = (
            Watch(self.files),
            fingerprint(language, markup, table.text.encoding, files=self.files),
        )
        translated = [any(self._sides(own)[1] for own in unit.segments) for unit in table.units()]
        if not any(translated):
            raise TaiyakuError(
                f"{self.name} has no segment with a source and a target. Translate it first."
            )
        self.size = len(translated) + 1

    def _sides(self, segment: Segment) -> tuple[Content | None, Content | None]:
        if not self._table.format.has_source:
            return segment.contents.get(self._language), segment.contents.get(
                "ja" if self._language == "en" else "en"
            )
        (name, source), *others = segment.contents.items()
        if name not in (self._language, "source"):
            raise TaiyakuError(
                f"{self.name}: the source language is {name}, but --from is {self._language}. "
                "Tags move from the source to its translation, so give --from the source's language."
            )
        return source, others[0][1] if others else None

    def _pair(self, segment: Segment) -> MarkedPair:
        source, target = self._sides(segment)
        parse = partial(source.parse if source else of_content, markup=self._markup)
        a, b = (parse(side.text if side else "") for side in (source, target))
        japanese = (
            self._language == "ja",
            self._language == "en" and is_japanese_side(b.plain, a.plain),
        )
        return MarkedPair(a, b, japanese, parse=parse, is_written_back=True)

    def _record(self, line: int, unit: Unit) -> UnitRecord:
        record = UnitRecord(line, unit)
        pairs = list(map(self._pair, unit.segments))
        spare = _spare_codes(pairs)
        orders = [segment.order for segment in unit.segments]
        for segment, alone in zip(unit.segments, pairs, strict=True):
            pair = replace(alone, elsewhere=spare)
            content = self._sides(segment)[1]
            has_text = bool(pair.source.plain.strip())
            if orders != sorted(orders) and any(span.unpaired for span in pair.missing()):
                record.fault = "a pair lies across segments whose order has changed"
            if segment.new_target:
                if 0 < len(pair.missing()) == len(pair.source.spans):
                    record.new_targets.append(segment.new_target)
            elif not content or (has_text and not (pair.target.plain.strip() or pair.target.codes)):
                record.problems += [EMPTY_SIDE] * has_text
            elif segment.status == "locked":
                record.problems += [LOCKED] * bool(pair.missing())
            else:
                record.pairs.append((content, pair))
        if (
            record.pairs
            and not spare
            and all(segment.status != "locked" for segment in unit.segments)
        ):
            record.outer_codes = unit.outer_codes
        return record

    def blocks(self, size: int, indices: Iterable[int]) -> Iterator[tuple[int, list[UnitRecord]]]:
        units = enumerate(self._table.format.units(self._table.text), 1)
        for index, block in chosen_blocks(units, size, indices, self._watch):
            yield index, [self._record(*own) for own in block]
