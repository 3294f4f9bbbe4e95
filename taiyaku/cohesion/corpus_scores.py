"""Scoring a file of predictions against a gold corpus."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from taiyaku.cohesion.scores import KINDS, TASKS, ZERO_KINDS, count_answers, summarize
from taiyaku.cohesion.targets import marked_roles
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.corpora.knp.phrases import read_annotation, read_document
from taiyaku.corpora.knp.text import KnpDocument
from taiyaku.errors import TaiyakuError
from taiyaku.language.documents import (
    Document,
)
from taiyaku.signature import signature
from taiyaku.storage.fingerprint import fingerprint


def _paired_sources(
    gold: KnpCorpus, predicted: KnpCorpus
) -> Iterator[tuple[KnpDocument, KnpDocument] | None]:
    answers = {source.id: source for source in predicted}
    for source in gold:
        if (answer := answers.pop(source.id, None)) is None:
            yield None
            continue
        sizes = [sum(sentence.size for sentence in side.sentences) for side in (source, answer)]
        if sizes[0] != sizes[1]:
            raise TaiyakuError(
                f"Document {source.id} has {sizes[0]} base phrases in {gold.path} but {sizes[1]} in "
                f"{predicted.path}. Predict from the gold segmentation."
            )
        yield source, answer
    if answers:
        raise TaiyakuError(
            f"{gold.path} lacks {len(answers)} of the predicted documents, such as {min(answers)}."
        )


def paired_documents(
    gold: KnpCorpus, predicted: KnpCorpus
) -> Iterator[tuple[Document, Document] | None]:
    """For each gold document: it and its prediction, or None if it was not predicted."""
    return (
        pair and (read_document(pair[0]), read_document(pair[1]))
        for pair in _paired_sources(gold, predicted)
    )


def _counted(gold: KnpDocument, predicted: KnpDocument) -> tuple[Document, np.ndarray]:
    expected = read_annotation(gold)
    return expected.document, count_answers(
        expected.document, expected.answers, read_annotation(predicted).answers
    )


def score_corpora(gold: KnpCorpus, predicted: KnpCorpus) -> dict[str, Any]:
    """`summarize` for the documents that were predicted, with how many they are."""
    available = [pair and _counted(*pair) for pair in _paired_sources(gold, predicted)]
    documents, counts = zip(*filter(None, available), strict=True)
    targets = "marks" if any(map(marked_roles, documents)) else "parts of speech"
    sizes = {"documents": len(documents), "gold_documents": len(available)}
    digest = fingerprint(gold.fingerprint, sorted(document.id for document in documents))[:8]
    made = signature(gold=digest, documents=len(documents), targets=targets.replace(" ", "-"))
    return {**sizes, "targets": targets, "signature": made, **summarize(np.sum(counts, axis=0))}


def zero_counts_by_document(gold: KnpCorpus, predicted: KnpCorpus) -> dict[str, list[list[int]]]:
    """Each predicted document's right, predicted and gold answers for each of `ZERO_KINDS`."""
    kinds = [KINDS.index(kind) for kind in ZERO_KINDS]
    counted = (_counted(*pair) for pair in _paired_sources(gold, predicted) if pair)
    return {
        document.id: counts[TASKS.index("verbal")].sum(0)[kinds].tolist()
        for document, counts in counted
    }
