"""Random words with the lengths of real text, for benchmarks that may download nothing."""

from collections.abc import Sequence

import numpy as np
from transformers import BertTokenizer

from taiyaku.encoders.subwords import Subwords
from taiyaku.language.documents import BasePhrase, Document, Morpheme
from taiyaku.transfer.chunks import Chunk

_PERCENTS = (0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 99, 100)
# Those percentiles of XLM-R's subwords in kyoto-wikipedia, in Japanese and in English.
_SENTENCES = (
    (1, 7, 12, 16, 20, 24, 29, 34, 42, 54, 89, 184),
    (1, 9, 15, 20, 25, 30, 36, 44, 53, 69, 127, 217),
)
_CHUNKS = (
    (13, 65, 83, 94, 104, 110, 119, 127, 136, 148, 166, 168),
    (16, 94, 117, 129, 137, 144, 150, 154, 160, 164, 168, 168),
)
# And of the base phrases in a document of KWDLC, which has three sentences.
_DOCUMENTS = ((6, 11, 14, 16, 18, 21, 23, 26, 30, 34, 42, 47),)
_SPECIAL = ("[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]")


class RandomText:
    """Each word is one subword of a tokeniser with `vocabulary` entries.

    No two calls give the same.
    """

    def __init__(self, vocabulary: int) -> None:
        self.words = np.array([*_SPECIAL, *(f"w{n}" for n in range(vocabulary - len(_SPECIAL)))])
        self.subwords = Subwords(
            BertTokenizer(vocab={word: n for n, word in enumerate(self.words.tolist())})
        )
        self.random = np.random.default_rng(0)

    def _lengths(self, count: int, tables: Sequence[Sequence[int]]) -> list[list[int]]:
        """A pair's sides are of like rank."""
        ranks = self.random.uniform(0, 100, count)
        sides = [
            np.interp(ranks + self.random.normal(0, 0.5, count), _PERCENTS, table)
            for table in tables
        ]
        return np.rint(sides).astype(int).T.tolist()

    def _ids(self, length: int) -> np.ndarray:
        return self.random.integers(len(_SPECIAL), len(self.words), length)

    def pair_lengths(self, count: int) -> list[list[int]]:
        return self._lengths(count, _SENTENCES)

    def pairs(self, count: int) -> list[tuple[list[str], ...]]:
        return [
            tuple(self.words[self._ids(n)].tolist() for n in pair)
            for pair in self.pair_lengths(count)
        ]

    def chunks(self, count: int) -> list[Chunk]:
        return [
            Chunk(0, "", self._ids(ja), self._ids(en), np.zeros(en, int))
            for ja, en in self._lengths(count, _CHUNKS)
        ]

    def _phrase(self, sentence: int) -> BasePhrase:
        head = ("動詞", "*") if self.random.random() < 0.3 else ("名詞", "普通名詞")
        kinds = [head, *[("助詞", "格助詞")] * self.random.integers(1, 3)]
        words = zip(self.words[self._ids(len(kinds))].tolist(), kinds, strict=True)
        return BasePhrase(
            tuple(Morpheme(word, word, *kind, "*") for word, kind in words), sentence, None, True
        )

    def documents(self, count: int) -> list[Document]:
        sizes = (size for (size,) in self._lengths(count, _DOCUMENTS))
        return [
            Document("", tuple(self._phrase(3 * n // size) for n in range(size)), {})
            for size in sizes
        ]
