"""What a user can say about how a parallel corpus is laid out."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """A column is a header's name or a number from 1. What is left as None is told from the file."""

    encoding: str = "utf-8"
    ja_column: int | str | None = None
    en_column: int | str | None = None
    document_column: int | str | None = None
    min_score: float | None = None
    tokenized: bool | None = None
    strict: bool = False
