"""Japanese sentences to translate: the lines of a text file, or one side of a parallel corpus."""

import re
from itertools import islice
from pathlib import Path

from taiyaku.corpora.delimited import HEAD_ROWS
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.corpora.parallel.pairs import EMPTY_LINE, Pairs, SentencePair
from taiyaku.corpora.parallel.reader import CorpusReader
from taiyaku.corpora.parallel.sides import share
from taiyaku.corpora.pipes import is_pipe, regular_file
from taiyaku.corpora.text import TextFile, format_suffix

_SIGN_OF_A_PAIR = re.compile(r'\t|\|\|\||^{"')


def _is_plain_text(text: TextFile) -> bool:
    is_file = text.path.is_file() or is_pipe(text.path)
    if not is_file or format_suffix(text.path) not in ("", ".txt", ".ja", ".jpn"):
        return False
    head = list(filter(str.strip, islice(text, HEAD_ROWS)))
    return share(head, _SIGN_OF_A_PAIR.search) <= 0.5


class JapaneseSentences:
    """Records whose `ja` is to be translated. Tokenised Japanese is joined, as in training."""

    def __init__(
        self, path: str | list[str], options: ReadOptions, reader: CorpusReader | None = None
    ) -> None:
        first, *others = path if isinstance(path, list) else [path]
        self._text = text = TextFile(Path(first).expanduser(), options.encoding)
        is_plain = not others and reader is None and _is_plain_text(text)
        self.corpus = corpus = None if is_plain else ParallelCorpus(path, options, reader)
        self.files = corpus.files if corpus else [regular_file(text.path)]
        self.tokenized = (corpus or options).tokenized

    def _lines(self) -> Pairs:
        for number, line in enumerate(self._text, 1):
            yield SentencePair(number, line, problem=None if line.strip() else EMPTY_LINE)

    def __iter__(self) -> Pairs:
        for pair in self.corpus or self._lines():
            ja = pair.ja.replace(" ", "") if self.tokenized else pair.ja
            yield SentencePair(pair.line, ja, problem=pair.problem)
