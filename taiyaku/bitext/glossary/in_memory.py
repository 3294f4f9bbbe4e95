"""The glossary of pairs that a program holds, by the same stages as a corpus's."""

import tempfile
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path

from taiyaku.bitext.glossary.entries import Term
from taiyaku.bitext.glossary.files import Selection
from taiyaku.bitext.glossary.pipeline import scored_terms
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.links import pharaoh
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.corpora.parallel.tokenized import tokenize_corpus
from taiyaku.corpora.text import json_line
from taiyaku.phrases.stages.aligners import HMM, LinkFile, LinkSource
from taiyaku.workers import available_cores, blocks_of

Linker = Callable[[Sequence[tuple[list[str], list[str]]]], Iterable[Iterable[tuple[int, int]]]]
"""Gives the links of each pair of word lists."""
_MEMORY = 4 * 10**9
_BLOCK = 8192


def _linked(corpus: ParallelCorpus, link: Linker, path: Path) -> LinkFile:
    with path.open("w", encoding="utf-8") as file:
        for block in blocks_of(tokenize_corpus(corpus, workers=1), _BLOCK):
            for links in link([(pair.ja, pair.en) for pair in block]):
                print(pharaoh(links), file=file)
    return LinkFile(path)


def glossary_of(
    pairs: Iterable[tuple[str, str]], link: Linker | None, selection: Selection
) -> list[Term]:
    """`pairs` are raw Japanese and English.

    The HMM aligns them, and so does `link` if it is given.
    """
    with tempfile.TemporaryDirectory(prefix="taiyaku-") as name:
        folder = Path(name)
        path = folder / "pairs.jsonl"
        records = ({"ja": ja, "en": en} for ja, en in pairs if ja.strip() and en.strip())
        with path.open("w", encoding="utf-8") as file:
            file.writelines(map(json_line, records))
        if not path.stat().st_size:
            return []
        corpus = ParallelCorpus(path, ReadOptions("utf-8", "ja", "en", tokenized=False))
        corpus.require_japanese("A glossary")
        aligners: dict[str, LinkSource] = {"statistical": HMM}
        if link:
            aligners["neural"] = _linked(corpus, link, folder / "links")
        threads = available_cores()
        stage = scored_terms(
            folder / "stages", corpus, aligners, selection.min_count, _MEMORY, threads
        )
        entries = selection.entries(stage)
        terms = chain.from_iterable(entries)
        return [Term(term.ja, term.en, term.score, term.count) for term in terms]
