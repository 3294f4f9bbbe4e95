"""What a user can say about how a parallel corpus is read."""

from dataclasses import dataclass

from taiyaku.corpora.text import AUTO
from taiyaku.language.tokenizers import Tokenizer


@dataclass(frozen=True)
class ReadOptions:
    """What is left out is told from the file.

    Args:
        encoding: The text's encoding, such as cp932; auto chooses among UTF-8, UTF-16, cp932 and
            EUC-JP.
        ja_column: The Japanese column's name, or its number from 1.
        en_column: The English column's name, or its number from 1.
        document_column: The name or number of the column of document ids.
        min_score: Skip pairs with a lower score, such as JParaCrawl's Bicleaner score.
        tokenized: Whether spaces already separate the words; by default this is told from the text.
        strict: Stop at a line that cannot be used, instead of skipping it.
        tokenizer: How raw text is split: protected, the default, keeps placeholders, tags, URLs and
            numbers whole; plain is MeCab and Moses alone.
    """

    encoding: str = AUTO
    ja_column: int | str | None = None
    en_column: int | str | None = None
    document_column: int | str | None = None
    min_score: float | None = None
    tokenized: bool | None = None
    strict: bool = False
    tokenizer: Tokenizer | None = None
