"""A parallel corpus in any of the formats that Taiyaku reads."""

import copy
import logging
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice, pairwise, takewhile
from pathlib import Path

from taiyaku import sample
from taiyaku.corpora.parallel.formats.files import Source, find_sources
from taiyaku.corpora.parallel.opening import check_japanese, check_raw_text, is_tokenized, open_parts
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.corpora.parallel.pairs import SentencePair, Skipped, Splitting
from taiyaku.corpora.parallel.parts import Part, ReaderPart, TablePart
from taiyaku.corpora.parallel.reader import CorpusReader
from taiyaku.corpora.pipes import name_of, regular_file
from taiyaku.errors import TaiyakuError
from taiyaku.language.scripts import has_chinese_side, language_of
from taiyaku.language.tokenizers import TOKENIZERS, Tokenizer
from taiyaku.storage.fingerprint import fingerprint, object_identity
from taiyaku.storage.watch import Watch

log = logging.getLogger(__name__)

# Unfinished training runs know their data by the fingerprint, so raising this makes them start again.
_REVISION = 2


def _shifted(pairs: Iterable[SentencePair], lines: int) -> Iterable[SentencePair]:
    return (SentencePair(p.line + lines, p.ja, p.en, p.document, p.problem) for p in pairs) if lines else pairs


class ParallelCorpus:
    """A stream of sentence pairs that can be read any number of times.

    Opening it reads only the first lines of each file, to settle the format and the columns. Several files are one
    corpus, and the line numbers of each go on from the last record of the one before.

    Attributes:
        path: The first path that was named.
        files: Every file that is read.
        watch: Tells if they have changed since.
        tables: The records of each table, beside the files that hold it. A user's reader has none.
        tokenized: Whether spaces already separate the words.
        chinese: Whether a side is Chinese.
    """

    def __init__(
        self,
        path: str | Path | Sequence[str | Path],
        options: ReadOptions | None = None,
        reader: CorpusReader | None = None,
    ) -> None:
        names = [path] if isinstance(path, str | Path) else path
        paths = [sample.PARALLEL if str(name) == sample.SAMPLE else Path(name).expanduser() for name in names]
        self.path, self.options, self.reader = paths[0], options or ReadOptions(), reader
        self.name = name_of(self.path) + f" and {len(paths) - 1} more" * (len(paths) > 1)
        if self.options.tokenizer not in (None, *TOKENIZERS):
            raise TaiyakuError(f"The tokenizer is {' or '.join(TOKENIZERS)}, not {self.options.tokenizer!r}.")
        self._parts: Sequence[Part]
        self.tables: list[tuple[Source, TablePart]] = []
        if reader is None:
            sources = find_sources(paths, self.options.encoding)
            self.files = [regular_file(file) for source in sources for file in source.files]
            self.tables = [(source, part) for source in sources for part in open_parts(source.tables, self.options)]
            self._parts = [part for _, part in self.tables]
        else:
            self._open_with(reader, list(map(regular_file, paths)))
        self.watch = Watch(self.files)
        self._parts_with_pairs = parts = [part for part in self._parts if part.head]
        self.tokenized = is_tokenized(parts, self.options)
        for part in () if self.tokenized else parts:
            check_raw_text(part, self.options)
        for part in parts if self.tokenized and self.options.tokenized is None else ():
            if not part.in_any_languages:
                check_japanese(part)
        self._japanese = not parts or any(language_of([pair.ja for pair in p.head]) == "japanese" for p in parts)
        for _, table in self.tables if self._japanese else ():
            table.japanese_first = not (self.tokenized and table.in_any_languages)
            table.seems_split = self.tokenized and self.options.tokenized is None and not table.holds_words
        self.chinese = has_chinese_side((pair.ja, pair.en) for part in parts for pair in part.head)

    def _open_with(self, reader: CorpusReader, paths: list[Path]) -> None:
        options = self.options
        if (options.ja_column, options.en_column, options.document_column, options.min_score) != (None,) * 4:
            raise TaiyakuError(
                f"{type(reader).__name__} reads {self.name}, so drop the options for columns and scores."
            )
        if missing := [path for path in paths if not path.exists()]:
            raise TaiyakuError(f"{missing[0]} does not exist.")
        self.files = [file for path in paths for file in (path, *sorted(path.rglob("*"))) if file.is_file()]
        self._parts = [ReaderPart(reader, path) for path in paths]

    def __iter__(self) -> Iterator[SentencePair]:
        lines = 0
        with self.watch:
            for part in self._parts:
                pair = None
                for pair in _shifted(part, lines):
                    yield pair
                lines = pair.line if pair else lines

    def refuse_swapped_sides(self) -> None:
        """For a job that takes any two languages, but Japanese only as the first."""
        for part in self._parts_with_pairs:
            check_japanese(part, only_order=True)

    def require_japanese(self, job: str) -> None:
        """For a `job` that knows no other language, whatever the options say of tokenising."""
        self.refuse_swapped_sides()
        for part in self._parts_with_pairs:
            if language_of([pair.ja for pair in part.head]) != "japanese":
                first = part.head[0]
                raise TaiyakuError(
                    f"{job} relies on Japanese grammar and dictionaries, but {part.name} is in another language: "
                    f"line {first.line} has {first.ja[:40]!r}."
                )

    @property
    def has_spaced_japanese(self) -> bool:
        """Whether the first side has spaces that a tokeniser put in, and that its language does not write."""
        first_sides = [pair.ja for part in self._parts_with_pairs for pair in part.head]
        return self.tokenized and language_of(first_sides) == "japanese"

    @property
    def splitting(self) -> Splitting:
        """How its records become words."""
        return Splitting(self.tokenized, self.options.tokenizer or "protected", self._japanese)

    def with_tokenizer(self, tokenizer: Tokenizer) -> "ParallelCorpus":
        """The same records, split by another tokeniser. Nothing is read again."""
        other = copy.copy(self)
        other.options = replace(self.options, tokenizer=tokenizer)
        vars(other).pop("fingerprint", None)
        return other

    @cached_property
    def _starts(self) -> list[tuple[int, int]]:
        """How many records and lines come before each part, and before the end."""
        starts, skipped = [(0, 0)], Skipped(self.name)
        for part in self._parts:
            (size, lines), last, own = starts[-1], 0, Skipped(part.name, self.options.strict)
            for pair in part.scan():
                size, last = size + 1, pair.line
                if pair.problem:
                    own.add(pair.line, pair.problem)
                    skipped.add(lines + pair.line, pair.problem)
            starts.append((size, lines + last))
        size = starts[-1][0]
        if size == 0:
            raise TaiyakuError(f"{self.name} is empty: it holds no sentence pairs.")
        if size == skipped.counts.total():
            raise TaiyakuError(f"{self.name} holds no usable sentence pair: {skipped}.")
        self._log_decisions(size)
        return starts

    def _log_decisions(self, size: int) -> None:
        log.info("%s: %s lines of %s text", self.name, f"{size:,}", "tokenised" if self.tokenized else "raw")
        layouts: dict[str, list[Part]] = {}
        for part in self._parts:
            if layout := part.layout():
                layouts.setdefault(layout, []).append(part)
        for layout, (first, *others) in layouts.items():
            log.info("%s%s: %s", first.name, f" and {len(others)} more" * bool(others), layout)

    @property
    def size(self) -> int:
        """The number of records. Counting reads everything, so a fault shows now and not hours into a run."""
        return self._starts[-1][0]

    def blocks(self, size: int, indices: Iterable[int]) -> Iterator[tuple[int, list[SentencePair]]]:
        """The blocks with these rising numbers, where block n is records `n * size` up to `(n + 1) * size`.

        Other blocks' records are not parsed, and in a plain file not even read. That takes the offsets which counting
        notes, so ask for `size` before copying the corpus to workers. The first number past the end stops the blocks.
        """
        wanted = list(takewhile(lambda index: index * size < self.size, indices))
        if any(before >= after for before, after in pairwise([-1, *wanted])):
            raise ValueError("block numbers must rise, from 0 or above")
        spans = [range(index * size, min((index + 1) * size, self.size)) for index in wanted]
        pairs = self._select(spans)
        for index, span in zip(wanted, spans, strict=True):
            with self.watch:
                block = list(islice(pairs, len(span)))
            yield index, block

    def _select(self, spans: list[range]) -> Iterator[SentencePair]:
        for part, ((first, lines), (after, _)) in zip(self._parts, pairwise(self._starts), strict=True):
            near = spans[bisect_right(spans, first, key=lambda span: span.stop) :]
            near = near[: bisect_left(near, after, key=lambda span: span.start)]
            if near and after > first:
                own = [range(max(span.start, first) - first, min(span.stop, after) - first) for span in near]
                yield from _shifted(part.select(own, after - first), lines)

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever the pairs that are read, or their words, could."""
        options = replace(self.options, tokenizer=self.splitting.tokenizer)
        reader = None if self.reader is None else object_identity(self.reader)
        return fingerprint(_REVISION, options, reader, files=self.files)
