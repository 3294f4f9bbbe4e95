"""Scoring a file of predictions against a gold corpus."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from taiyaku.cohesion.scores import ZERO_KINDS, count_document, select, summarize
from taiyaku.cohesion.targets import marked_roles
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.corpora.knp.phrases import read_annotation, read_document, read_phrases
from taiyaku.corpora.knp.text import KnpDocument
from taiyaku.errors import TaiyakuError
from taiyaku.language.documents import Document
from taiyaku.signature import signature
from taiyaku.storage.fingerprint import fingerprint


def _paired(gold: KnpCorpus, predicted: KnpCorpus) -> Iterator[tuple[KnpDocument, KnpDocument]]:
    answers = {source.id: source for source in predicted}
    for source in gold:
        if answer := answers.pop(source.id, None):
            size = len(source.places())
            answered = len(answer.places())
            if size != answered:
                raise TaiyakuError(
                    f"Document {source.id} has {size} base phrases in {gold.path} but "
                    f"{answered} in {predicted.path}. Predict from the gold segmentation."
                )
            yield source, answer
    if answers:
        raise TaiyakuError(
            f"{gold.path} lacks {len(answers)} of the predicted documents, such as {min(answers)}."
        )


def paired_documents(gold: KnpCorpus, predicted: KnpCorpus) -> Iterator[tuple[Document, Document]]:
    """Each gold document that was predicted, and its prediction."""
    for source, answer in _paired(gold, predicted):
        yield read_document(source), read_document(answer)


def _counted(gold: KnpCorpus, predicted: KnpCorpus) -> Iterator[tuple[Document, np.ndarray]]:
    for source, answer in _paired(gold, predicted):
        document = read_phrases(source)
        expected = read_annotation(source).answers
        yield document, count_document(document, read_annotation(answer).answers, expected)


def score_corpora(gold: KnpCorpus, predicted: KnpCorpus) -> dict[str, Any]:
    """`summarize` for the documents that were predicted, with how many they are."""
    documents, counts = zip(*_counted(gold, predicted), strict=True)
    targets = "marks" if any(map(marked_roles, documents)) else "parts of speech"
    digest = fingerprint(gold.fingerprint, sorted(document.id for document in documents))[:8]
    signed = signature(gold=digest, documents=len(documents), targets=targets.replace(" ", "-"))
    return {
        "documents": len(documents),
        "gold_documents": gold.size,
        "targets": targets,
        "signature": signed,
        **summarize(np.sum(counts, 0)),
    }


def zero_counts_by_document(gold: KnpCorpus, predicted: KnpCorpus) -> dict[str, list[list[int]]]:
    """Each predicted document's right, predicted and gold answers for each of `ZERO_KINDS`."""
    return {
        document.id: [select(counts, "verbal", [kind]) for kind in ZERO_KINDS]
        for document, counts in _counted(gold, predicted)
    }
