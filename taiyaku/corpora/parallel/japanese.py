"""Japanese sentences to translate: the lines of a text file, or one side of a parallel corpus."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from taiyaku.corpora.delimited import HEAD_ROWS
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.corpora.parallel.pairs import EMPTY_LINE, SentencePair
from taiyaku.corpora.parallel.reader import CorpusReader
from taiyaku.corpora.pipes import is_pipe, regular_file
from taiyaku.corpora.text import format_suffix, read_lines


def _is_plain_text(path: Path, encoding: str) -> bool:
    if not (path.is_file() or is_pipe(path)) or format_suffix(path) not in (
        "",
        ".txt",
        ".ja",
        ".jpn",
    ):
        return False
    head = [line for line in islice(read_lines(path, encoding), HEAD_ROWS) if line.strip()]
    return 2 * sum("\t" in line or "|||" in line or line.startswith('{"') for line in head) <= len(
        head
    )


class JapaneseSentences:
    """Records whose `ja` is to be translated.

    Tokenised Japanese is joined again, as in training.
    """

    def __init__(
        self, path: str | list[str], options: ReadOptions, reader: CorpusReader | None = None
    ) -> None:
        paths = path if isinstance(path, list) else [path]
        self.path = Path(paths[0]).expanduser()
        self.encoding = options.encoding
        plain = len(paths) == 1 and reader is None and _is_plain_text(self.path, self.encoding)
        self.corpus = None if plain else ParallelCorpus(paths, options, reader)
        self.files = self.corpus.files if self.corpus else [regular_file(self.path)]
        self.tokenized = self.corpus.tokenized if self.corpus else options.tokenized

    def __iter__(self) -> Iterator[SentencePair]:
        lines = enumerate(read_lines(self.path, self.encoding), 1)
        plain = (
            SentencePair(number, line, problem=None if line.strip() else EMPTY_LINE)
            for number, line in lines
        )
        for pair in self.corpus or plain:
            yield SentencePair(
                pair.line,
                pair.ja.replace(" ", "") if self.tokenized else pair.ja,
                problem=pair.problem,
            )
