"""Sentence pairs, and the record of those that could not be used."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from taiyaku.errors import TaiyakuError
from taiyaku.language.tokenizers import Tokenizer

EMPTY_LINE = "empty line"
EMPTY_SIDE = "empty side"
MALFORMED = "malformed line"
LOW_SCORE = "score below the threshold"
TOO_LONG = "too long"
SWAPPED = "sides swapped"
NOT_TOKENIZED = "not tokenised"

_LINES_SHOWN = 5


@dataclass(frozen=True, slots=True)
class SentencePair:
    """One record of a parallel corpus. One that is unusable keeps its place, with a `problem`.

    `line` is where a person finds it in the input, from 1, and `id` is what its file calls it. In
    `a ||| b` lines, `ja` and `en` are the left and right sides, in any language.
    """

    line: int
    ja: str = ""
    en: str = ""
    document: str | None = None
    problem: str | None = None
    id: str | None = None

    @classmethod
    def of(
        cls, line: int, ja: str, en: str, document: str | None = None, id: str | None = None
    ) -> "SentencePair":
        """The pair, marked if a side holds nothing but white space."""
        if ja.strip() and en.strip():
            return cls(line, ja, en, document, None, id)
        return cls(line, "", "", document, EMPTY_SIDE if (ja + en).strip() else EMPTY_LINE, id)


Pairs = Iterator[SentencePair]


@dataclass(frozen=True, slots=True)
class Splitting:
    """How a corpus's records become words: at spaces if `tokenized`, and else by `tokenizer`.

    Without `japanese`, the first side too is in a language with spaces.
    """

    tokenized: bool
    tokenizer: Tokenizer = "protected"
    japanese: bool = True


class Skipped:
    """Counts of unused lines by cause, with the first few line numbers of each."""

    def __init__(self, corpus: object, strict: bool = False) -> None:
        self.corpus = corpus
        self.strict = strict
        self.counts = Counter[str]()
        self._first_lines = defaultdict[str, list](list)

    def add(self, line: int, cause: str) -> None:
        if self.strict and cause != LOW_SCORE:
            raise TaiyakuError(
                f"{self.corpus}, line {line}: {cause}. Mend it, or drop the strict option to skip "
                "such lines."
            )
        self.counts[cause] += 1
        if self.counts[cause] <= _LINES_SHOWN:
            self._first_lines[cause].append(str(line))

    def __str__(self) -> str:
        causes = []
        for cause, count in self.counts.items():
            lines = ", ".join(self._first_lines[cause]) + ", ..." * (count > _LINES_SHOWN)
            causes.append(f"{cause}: {count:,} ({'lines' if count > 1 else 'line'} {lines})")
        if not causes:
            return "none skipped"
        return f"{self.counts.total():,} skipped ({'; '.join(causes)})"
