"""Text to subword ids, where a special token's spelling is ordinary text."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any

_CACHED_WORDS = 200_000


class Subwords:
    """A Hugging Face tokeniser, used without truncation and without special tokens in the text."""

    def __init__(self, tokenizer: Any) -> None:
        self._backend = tokenizer.backend_tokenizer
        self._backend.no_truncation()
        self._backend.no_padding()
        self.cls: int = tokenizer.cls_token_id
        self.sep: int = tokenizer.sep_token_id
        self.unk: int | None = tokenizer.unk_token_id
        self.mask: int | None = tokenizer.mask_token_id
        self.size: int = len(tokenizer)
        self.special: frozenset[int] = frozenset(tokenizer.all_special_ids)
        self.word_start: int | None = self._backend.token_to_id("▁")
        self._words: dict[str, tuple[int, ...]] = {}

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(self._backend.to_str().encode()).hexdigest()

    def with_offsets(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        """The ids of `text`, and the characters that each covers."""
        # The flag is lost when the tokeniser is pickled for a worker, so it is set on each use.
        self._backend.encode_special_tokens = True
        encoding = self._backend.encode(text, add_special_tokens=False)
        if self.special.isdisjoint(encoding.ids):
            return encoding.ids, encoding.offsets
        ids, offsets = [], []
        for piece, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
            # SentencePiece still finds `</s>` and `<mask>` among its own pieces: spell those out.
            pieces = [piece]
            if piece in self.special and piece != self.unk:
                letters = (self._backend.token_to_id(letter) for letter in self._backend.id_to_token(piece))
                pieces = [letter for letter in letters if letter is not None]
            ids += pieces
            offsets += [(start, end)] * len(pieces)
        return ids, offsets

    def without_lone_start(self, word: tuple[int, ...]) -> tuple[int, ...]:
        """Pretraining saw no spaces between Japanese words, so SentencePiece has a lone ▁ before most of them."""
        return word[1:] if word[:1] == (self.word_start,) else word

    def of_words(self, words: Sequence[str]) -> list[tuple[int, ...]]:
        """The ids of each word, tokenised alone. A word such as U+200B has none."""
        known = self._words
        if len(known) > _CACHED_WORDS:
            known.clear()
        for word in words:
            if word not in known:
                known[word] = tuple(self.with_offsets(word)[0])
        return [known[word] for word in words]
