"""A parallel corpus in any of the formats that Taiyaku reads."""

import copy
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice, pairwise, takewhile
from pathlib import Path

from taiyaku import sample
from taiyaku.corpora.parallel.formats.table import spans_within
from taiyaku.corpora.parallel.languages import check_japanese, check_raw_text, is_tokenized
from taiyaku.corpora.parallel.opening import open_parts
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.corpora.parallel.pairs import Pairs, SentencePair, Skipped, Splitting
from taiyaku.corpora.parallel.parts import Part, ReaderPart, TablePart
from taiyaku.corpora.parallel.reader import CorpusReader
from taiyaku.corpora.pipes import name_of, regular_file
from taiyaku.corpora.text import Spans
from taiyaku.errors import TaiyakuError
from taiyaku.language.scripts import has_chinese_side
from taiyaku.language.tokenizers import TOKENIZERS, Tokenizer
from taiyaku.storage.fingerprint import fingerprint, object_identity
from taiyaku.storage.watch import Watch

log = logging.getLogger(__name__)

# Unfinished training runs know their data by the fingerprint, so raising this makes them start
# again.
_REVISION = 2


def _shifted(pairs: Iterable[SentencePair], lines: int) -> Iterable[SentencePair]:
    if not lines:
        return pairs
    return (SentencePair(p.line + lines, p.ja, p.en, p.document, p.problem, p.id) for p in pairs)


def _and_more(name: str, count: int) -> str:
    return f"{name} and {count - 1} more" if count > 1 else name


class ParallelCorpus:
    """A stream of sentence pairs that can be read any number of times.

    Opening it reads only the first lines of each file, to settle the format and the columns.
    Several files are one corpus, and the line numbers of each go on from the last record of the one
    before.

    Attributes:
        path: The first path that was named.
        files: Every file that is read.
        watch: Tells if they have changed since.
        tables: Each table beside its records. A user's reader has none.
        tokenized: Whether spaces already separate the words.
        has_spaced_japanese: Whether they do so in Japanese, which does not write them.
        splitting: How its records become words.
        chinese: Whether a side is Chinese.
    """

    def __init__(
        self,
        path: str | Path | Sequence[str | Path],
        options: ReadOptions | None = None,
        reader: CorpusReader | None = None,
    ) -> None:
        names = [path] if isinstance(path, str | Path) else path
        paths = [
            sample.PARALLEL if str(name) == sample.SAMPLE else Path(name).expanduser()
            for name in names
        ]
        self.options = options = options or ReadOptions()
        self.path = paths[0]
        self.name = _and_more(name_of(self.path), len(paths))
        self.files: list[Path] = []
        self.tables: list[TablePart] = []
        self._reader = reader
        if options.tokenizer not in (None, *TOKENIZERS):
            raise TaiyakuError(
                f"The tokenizer is {' or '.join(TOKENIZERS)}, not {options.tokenizer!r}."
            )
        self._parts = self._open(paths) if reader is None else self._open_with(reader, paths)
        self.watch = Watch(self.files)
        self._settle_languages([part for part in self._parts if part.head], options.tokenized)

    def _open(self, paths: list[Path]) -> list[Part]:
        # The modules import this one on GPU machines that lack the formats' libraries.
        from taiyaku.corpora.parallel.formats.files import find_sources

        for files, tables in find_sources(paths, self.options.encoding):
            self.files += map(regular_file, files)
            self.tables += open_parts(tables, self.options)
        return list(self.tables)

    def _open_with(self, reader: CorpusReader, paths: list[Path]) -> list[Part]:
        options = self.options
        unused = {options.ja_column, options.en_column, options.document_column, options.min_score}
        if unused != {None}:
            raise TaiyakuError(
                f"{type(reader).__name__} reads {self.name}, so drop the options for columns and "
                "scores."
            )
        paths = list(map(regular_file, paths))
        for path in paths:
            self.files += filter(Path.is_file, [path, *sorted(path.rglob("*"))])
        return [ReaderPart(reader, path) for path in paths]

    def _settle_languages(self, parts: list[Part], option: bool | None) -> None:
        """Other languages need the `option`, unless the format is one for any two."""
        self.tokenized = tokenized = is_tokenized(parts, option)
        for part in parts:
            if not tokenized:
                check_raw_text(part)
            if not (tokenized and (option or part.in_any_languages)):
                check_japanese(part, only_order=option is False)
        japanese = not parts or any(part.language == "japanese" for part in parts)
        self.has_spaced_japanese = japanese and tokenized
        for part in self.tables:
            part.japanese_first = japanese and not (tokenized and part.in_any_languages)
            part.seems_split = self.has_spaced_japanese and not (option or part.holds_words)
        self.splitting = Splitting(tokenized, self.options.tokenizer or "protected", japanese)
        self.chinese = has_chinese_side((pair.ja, pair.en) for part in parts for pair in part.head)

    def __iter__(self) -> Pairs:
        lines = 0
        with self.watch:
            for part in self._parts:
                for pair in _shifted(part, lines):
                    lines = pair.line
                    yield pair

    def new_skipped(self) -> Skipped:
        """For the records that a job cannot use. With the strict option, the first is an error."""
        return Skipped(self.name, self.options.strict)

    def refuse_swapped_sides(self) -> None:
        """For a job that takes any two languages, but Japanese only as the first."""
        for part in self._parts:
            check_japanese(part, only_order=True)

    def require_japanese(self, job: str) -> None:
        """For a `job` that knows no other language, whatever the options say of tokenising."""
        self.refuse_swapped_sides()
        for part in self._parts:
            if part.head and part.language != "japanese":
                raise TaiyakuError(
                    f"{job} relies on Japanese grammar and dictionaries, but {part.name} is in "
                    f"another language: {part.example(part.ja)}."
                )

    def with_tokenizer(self, tokenizer: Tokenizer) -> "ParallelCorpus":
        """The same records, split by another tokeniser. Nothing is read again."""
        other = copy.copy(self)
        other.options = replace(self.options, tokenizer=tokenizer)
        other.splitting = replace(self.splitting, tokenizer=tokenizer)
        vars(other).pop("fingerprint", None)
        return other

    @cached_property
    def size(self) -> int:
        """The number of records.

        Counting reads everything, so a fault shows now and not hours into a run.
        """
        size = 0
        skipped = self.new_skipped()
        names_by_layout = defaultdict(list)
        for part in self._parts:
            skipped.corpus = part.name
            for number, pair in enumerate(part, 1):
                part.size = number
                part.last_line = pair.line
                if pair.problem:
                    skipped.add(pair.line, pair.problem)
            size += part.size
            names_by_layout[part.layout].append(part.name)
        if size == 0:
            raise TaiyakuError(f"{self.name} is empty: it holds no sentence pairs.")
        if size == skipped.counts.total():
            raise TaiyakuError(f"{self.name} holds no usable sentence pair: {skipped}.")
        kind = "tokenised" if self.tokenized else "raw"
        log.info("%s: %s lines of %s text", self.name, f"{size:,}", kind)
        for layout, names in names_by_layout.items():
            if layout:
                log.info("%s: %s", _and_more(names[0], len(names)), layout)
        return size

    def blocks(self, size: int, indices: Iterable[int]) -> Iterator[tuple[int, list[SentencePair]]]:
        """The blocks with these rising numbers. Block n starts after `n * size` records.

        Other blocks' records are not parsed, and in a plain file not even read. That takes the
        offsets which counting notes, so ask for `size` before copying the corpus to workers. The
        first number past the end stops the blocks.
        """
        wanted = list(takewhile(lambda index: index * size < self.size, indices))
        if any(before >= after for before, after in pairwise([-1, *wanted])):
            raise ValueError("block numbers must rise, from 0 or above")
        pairs = self._select([range(index * size + 1, (index + 1) * size + 1) for index in wanted])
        for index in wanted:
            with self.watch:
                block = list(islice(pairs, size))
            yield index, block

    def _select(self, spans: Spans) -> Pairs:
        records = lines = 0
        for part in self._parts:
            yield from _shifted(part.select(spans_within(spans, records, part.size)), lines)
            records += part.size
            lines += part.last_line

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever the pairs that are read, or their words, could."""
        options = replace(self.options, tokenizer=self.splitting.tokenizer)
        reader = None if self._reader is None else object_identity(self._reader)
        return fingerprint(_REVISION, options, reader, files=self.files)
