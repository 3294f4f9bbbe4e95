"""Recall@10 and mean reciprocal rank against reference paraphrases."""

from collections.abc import Sequence
from functools import cache
from itertools import compress
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from taiyaku.errors import TaiyakuError
from taiyaku.language.characters import JAPANESE
from taiyaku.paraphrase.dictionary.entries import as_phrase
from taiyaku.paraphrase.dictionary.lookup import ParaphraseDictionary
from taiyaku.paraphrase.evaluation.sheets import read_sheet
from taiyaku.signature import signature
from taiyaku.storage.fingerprint import fingerprint

TOP = 10
_COLUMNS = {
    "query": ("query", "phrase", "source", "語句"),
    "paraphrase": ("paraphrase", "reference", "target", "言い換え"),
    "domain": ("domain", "ドメイン", "分野"),
}


class Reference(NamedTuple):
    query: str
    paraphrase: str
    domain: str


def read_references(path: Path, encoding: str = "utf-8") -> list[Reference]:
    references = []
    for where, cells in read_sheet(path, _COLUMNS, 2, encoding):
        phrases = as_phrase(cells["query"]), as_phrase(cells["paraphrase"])
        if not all(phrases):
            raise TaiyakuError(f"{where}: a reference needs both a query and a paraphrase.")
        references.append(Reference(*phrases, cells.get("domain", "")))
    for column in ("query", "paraphrase"):
        if not any(JAPANESE.search(getattr(reference, column)) for reference in references):
            raise TaiyakuError(
                f"{path}: the {column} column holds no Japanese. "
                "Add the header query, paraphrase, domain."
            )
    return references


def reciprocal_ranks(
    dictionary: ParaphraseDictionary, references: Sequence[Reference]
) -> list[float]:
    """0 for a reference that is not in its query's top 10."""
    lookup = cache(dictionary.lookup)
    return [
        sum(1 / n for n, hit in enumerate(lookup(query, TOP), 1) if hit.paraphrase == paraphrase)
        for query, paraphrase, _ in references
    ]


def _scores(ranks: list[float]) -> dict[str, Any]:
    return {"references": len(ranks), "recall_at_10": fmean(map(bool, ranks)), "mrr": fmean(ranks)}


def score_dictionary(
    dictionary: ParaphraseDictionary, references: Sequence[Reference]
) -> dict[str, Any]:
    """Each reference counts once."""
    ranks = reciprocal_ranks(dictionary, references)
    domains = [row.domain for row in references]
    by_domain = {
        domain: _scores(list(compress(ranks, map(domain.__eq__, domains))))
        for domain in sorted(set(domains) - {""})
    }
    digest = fingerprint(sorted(row[:2] for row in references))[:8]
    made = signature(references=digest, rows=len(references), top=TOP)
    return _scores(ranks) | {"by_domain": by_domain, "signature": made}
