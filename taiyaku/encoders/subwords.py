"""Text to subword ids, where a special token's spelling is ordinary text."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

from taiyaku.errors import TaiyakuError
from taiyaku.storage.fingerprint import fingerprint

_CACHED_WORDS = 200_000
_WORD = re.compile(r"['’]?\w+|\S")
_PARTICLES = "のはをにがと"


def _template_frame(tokenizer: Any) -> Sequence[int]:
    """The ids that the template puts round a text. They need not be the class and separator."""
    bare, framed = (tokenizer.encode("a", add_special_tokens=add) for add in (False, True))
    start = next(n for n in range(len(framed) + 1) if framed[n : n + len(bare)] == bare)
    frame = framed[:start] or [tokenizer.cls_token_id]
    frame += framed[start + len(bare) :] or [tokenizer.sep_token_id]
    if len(frame) != 2 or None in frame:
        raise TaiyakuError(
            f"{tokenizer.name_or_path} cannot be used: its tokeniser must put one special token "
            "before a text and one after it, as BERT's does."
        )
    return frame


class Subwords:
    """A Hugging Face tokeniser, used without truncation and without special tokens in the text.

    `frame` has the ids that open and close a sequence.
    """

    def __init__(self, tokenizer: Any, frame: Sequence[int] | None = None) -> None:
        self.tokenizer = tokenizer
        # Tokenisers that are written in Python, such as BertJapaneseTokenizer, have no backend.
        self._backend = getattr(tokenizer, "backend_tokenizer", None)
        self.cls, self.sep = frame or _template_frame(tokenizer)
        if self._backend:
            self._backend.no_truncation()
            self._backend.no_padding()
        self.unk: int | None = tokenizer.unk_token_id
        self.mask: int | None = tokenizer.mask_token_id
        self.special: frozenset[int] = frozenset(tokenizer.all_special_ids) | {self.cls, self.sep}
        self.word_start = self._id("▁")
        self._words: dict[str, tuple[int, ...]] = {}

    def _id(self, piece: str) -> int | None:
        number = self.tokenizer.convert_tokens_to_ids(piece)
        return None if number == self.unk else number

    @cached_property
    def size(self) -> int:
        return len(self.tokenizer)

    @cached_property
    def fingerprint(self) -> str:
        if self._backend:
            return fingerprint(self._backend.to_str())
        return fingerprint(self.tokenizer.get_vocab(), self.tokenizer.init_kwargs)

    @cached_property
    def expects_spaced_japanese(self) -> bool:
        """Whether it learnt Japanese with a space before each word, as Waseda's encoders did.

        SentencePiece numbers its pieces from the most frequent, and there a particle most often
        follows a space.
        """
        ranks = [(self._id(f"▁{particle}"), self._id(particle)) for particle in _PARTICLES]
        spaced = sum(
            after is not None and (alone is None or after < alone) for after, alone in ranks
        )
        return 2 * spaced > len(_PARTICLES)

    @property
    def reads_running_japanese(self) -> bool:
        return bool(self._backend) and not self.expects_spaced_japanese

    def of_running_words(self, words: Sequence[str], anchor: int) -> list[tuple[int, ...]]:
        """The ids of words that stand together in the middle of a text.

        A subword goes with the word in which it begins, unless it reaches into word `anchor`.
        """
        # A text's first subword would be marked as following a space, so a mark that joins nothing
        # takes its place.
        starts = list(accumulate(map(len, words), initial=1))
        groups = [list[int]() for _ in words]
        for piece, (start, end) in zip(*self.with_offsets("|" + "".join(words)), strict=True):
            if end > 1:
                word = min(max(bisect_right(starts, start) - 1, 0), len(words) - 1)
                groups[anchor if start < starts[anchor] < end else word].append(piece)
        return list(map(tuple, groups))

    def as_it_learnt_japanese(self, text: str) -> str:
        """Running Japanese text, spaced by the JUMAN dictionary if the encoder expects that."""
        if not self.expects_spaced_japanese:
            return text
        from taiyaku.language.juman import split_words

        return " ".join(word.morpheme.text for word in split_words(text, (0, len(text))))

    def of_japanese(self, text: str) -> list[int]:
        return self._of_text(self.as_it_learnt_japanese(text))

    def _of_text(self, text: str) -> list[int]:
        if self._backend:
            return self.with_offsets(text)[0]
        pieces = self.tokenizer.convert_tokens_to_ids(
            self.tokenizer.tokenize(text, split_special_tokens=True)
        )
        return [letter for piece in pieces for letter in self._as_text(piece)]

    def _as_text(self, piece: int) -> list[int]:
        """Spells out `</s>` and `<mask>`, which SentencePiece finds among its own pieces."""
        if piece not in self.special or piece == self.unk:
            return [piece]
        letters = map(self._id, self.tokenizer.convert_ids_to_tokens(piece))
        return [letter for letter in letters if letter is not None]

    def with_offsets(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        """The ids of `text`, and the characters that each covers.

        A tokeniser in Python tells only its word's.
        """
        if self._backend:
            # The flag is lost when the tokeniser is pickled for a worker, so it is set on each use.
            self._backend.encode_special_tokens = True
            encoding = self._backend.encode(text, add_special_tokens=False)
            if self.special.isdisjoint(encoding.ids):
                return encoding.ids, encoding.offsets
            groups = list(zip(map(self._as_text, encoding.ids), encoding.offsets, strict=True))
        else:
            groups = [(self._of_text(word[0]), word.span()) for word in _WORD.finditer(text)]
        ids = [piece for pieces, _ in groups for piece in pieces]
        return ids, [span for pieces, span in groups for _ in pieces]

    def without_lone_start(self, word: tuple[int, ...]) -> tuple[int, ...]:
        """SentencePiece puts a lone ▁ before most Japanese words, having seen no spaces there."""
        return word[1:] if word[:1] == (self.word_start,) else word

    def of_words(self, words: Sequence[str]) -> list[tuple[int, ...]]:
        """The ids of each word, tokenised alone. A word such as U+200B has none."""
        known = self._words
        if len(known) > _CACHED_WORDS:
            known.clear()
        for word in words:
            if word not in known:
                known[word] = tuple(self._of_text(word))
        return [known[word] for word in words]
