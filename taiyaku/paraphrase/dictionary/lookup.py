"""Searching a dictionary."""

import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from taiyaku.errors import TaiyakuError
from taiyaku.paraphrase.dictionary.entries import ENTRIES_FILE, EntriesFile, Paraphrase, as_phrase
from taiyaku.paraphrase.dictionary.folder import KIND, dictionary_path
from taiyaku.storage.manifest import read_manifest

CONTEXT_ENCODER = "FacebookAI/xlm-roberta-base"


class ParaphraseDictionary:
    """A dictionary that `paraphrase build` made.

    >>> dictionary = ParaphraseDictionary.open("dict")
    >>> [(hit.paraphrase, hit.pivots) for hit in dictionary.lookup("不気味な", top=1)]
    [('奇妙な', ('eerie',))]
    >>> dictionary.lookup("知らない語")
    []
    """

    def __init__(self, folder: str | Path) -> None:
        self.folder = dictionary_path(folder)
        if not self.folder.exists():
            raise TaiyakuError(f"{self.folder} does not exist. Make a dictionary with `paraphrase build`.")
        self.settings: dict[str, Any] = read_manifest(self.folder, KIND)["settings"]
        self.entries = EntriesFile(self.folder / ENTRIES_FILE)

    @classmethod
    def open(cls, folder: str | Path) -> "ParaphraseDictionary":
        """Open the dictionary in `folder`, reading only its index."""
        return cls(folder)

    def lookup(
        self, phrase: str, top: int = 10, *, context: str | None = None, encoder: str = CONTEXT_ENCODER
    ) -> list[Paraphrase]:
        """The best paraphrases of `phrase`, at most as many as the build kept; none if it is unknown.

        Spaces are ignored, and half-width kana or full-width letters are tried in their usual forms too.
        `context` is a sentence that holds the phrase: the masked language model `encoder` then ranks what fits there.
        """
        if top < 1:
            raise ValueError(f"top must be at least 1, not {top}")
        spellings = dict.fromkeys(map(as_phrase, (phrase, unicodedata.normalize("NFKC", phrase))))
        hits = next(filter(None, map(self.entries.find, spellings)), [])
        if context is not None:
            from taiyaku.paraphrase.dictionary.context import fits

            hits = reranked(hits, fits(as_phrase(phrase), [hit.paraphrase for hit in hits], context, encoder))
        return hits[:top]


def reranked(hits: list[Paraphrase], factors: Iterable[float]) -> list[Paraphrase]:
    """The same total score, shared out in proportion to each score times its factor."""
    products = [hit.score * factor for hit, factor in zip(hits, factors, strict=True)]
    scale = sum(hit.score for hit in hits) / (sum(products) or 1)
    rescored = (replace(hit, score=scale * product) for hit, product in zip(hits, products, strict=True))
    return sorted(rescored, key=lambda hit: -hit.score)
