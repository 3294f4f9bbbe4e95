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


@dataclass(frozen=True, slots=True)
class SentencePair:
    """One record of a parallel corpus. A record that cannot be used keeps its place, with a
    `problem`.

    `line` is where a person finds it in the input, from 1. In `a ||| b` lines, `ja` and `en` are
    the left and right sides, in any language.
    """

    line: int
    ja: str = ""
    en: str = ""
    document: str | None = None
    problem: str | None = None

    @classmethod
    def of(cls, line: int, ja: str, en: str, document: str | None = None) -> "SentencePair":
        """The pair, marked if a side holds nothing but white space."""
        has_ja = bool(ja.strip())
        has_en = bool(en.strip())
        if has_ja and has_en:
            return cls(line, ja, en, document)
        return cls(line, document=document, problem=EMPTY_SIDE if has_ja or has_en else EMPTY_LINE)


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

    SHOWN = 5

    def __init__(self, corpus: object, strict: bool = False) -> None:
        self.corpus = corpus
        self.strict = strict
        self.counts: Counter[str] = Counter()
        self.first_lines: dict[str, list[int]] = defaultdict(list)

    def add(self, line: int, cause: str) -> None:
        if self.strict and cause != LOW_SCORE:
            raise TaiyakuError(
                f"{self.corpus}, line {line}: {cause}. Mend it, or drop the strict option to skip such lines."
            )
        self.counts[cause] += 1
        if self.counts[cause] <= self.SHOWN:
            self.first_lines[cause].append(line)

    def __str__(self) -> str:
        causes = [
            f"{cause}: {count:,} (line{'s' * (count > 1)} {', '.join(map(str, self.first_lines[cause]))}"
            f"{', ...' * (count > self.SHOWN)})"
            for cause, count in self.counts.items()
        ]
        return (
            f"{self.counts.total():,} skipped ({'; '.join(causes)})" if causes else "none skipped"
        )
