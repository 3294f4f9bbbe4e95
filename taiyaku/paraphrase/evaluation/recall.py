"""Recall@10 and mean reciprocal rank against reference paraphrases."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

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


@dataclass(frozen=True)
class Reference:
    query: str
    paraphrase: str
    domain: str


def read_references(path: Path, encoding: str = "utf-8") -> list[Reference]:
    references = []
    for row in read_sheet(path, _COLUMNS, 2, encoding):
        query = as_phrase(row.cells["query"])
        paraphrase = as_phrase(row.cells["paraphrase"])
        if not query or not paraphrase:
            raise TaiyakuError(
                f"{path}, line {row.line}: a reference needs both a query and a paraphrase."
            )
        references.append(Reference(query, paraphrase, row.cells.get("domain", "")))
    for column in ("query", "paraphrase"):
        if not any(JAPANESE.search(getattr(reference, column)) for reference in references):
            raise TaiyakuError(
                f"{path}: the {column} column holds no Japanese. Add the header query, paraphrase, domain."
            )
    return references


def score_dictionary(
    dictionary: ParaphraseDictionary, references: Sequence[Reference]
) -> dict[str, Any]:
    """Each reference counts once.

    One that is not in its query's top 10 adds nothing to either score.
    """
    answers = {
        query: [hit.paraphrase for hit in dictionary.lookup(query, TOP)]
        for query in {reference.query for reference in references}
    }
    reciprocal: dict[str, list[float]] = defaultdict(list)
    for reference in references:
        ranked = answers[reference.query]
        found = reference.paraphrase in ranked
        reciprocal[reference.domain].append(
            1 / (ranked.index(reference.paraphrase) + 1) if found else 0.0
        )

    def scores(values: list[float]) -> dict[str, float]:
        return {
            "references": len(values),
            "recall_at_10": fmean(value > 0 for value in values),
            "mrr": fmean(values),
        }

    by_domain = {domain: scores(values) for domain, values in sorted(reciprocal.items()) if domain}
    digest = fingerprint(sorted((row.query, row.paraphrase) for row in references))[:8]
    made = signature(references=digest, rows=len(references), top=TOP)
    overall = scores([value for values in reciprocal.values() for value in values])
    return {**overall, "by_domain": by_domain, "signature": made}
