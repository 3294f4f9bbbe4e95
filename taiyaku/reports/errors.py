"""Cohesion scores against gold KNP, and the zero-anaphora errors by kind."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from markupsafe import Markup

from taiyaku.cohesion.corpus_scores import paired_documents, score_corpora
from taiyaku.cohesion.scores import ZERO_KINDS, kind_of, scored_roles
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.language.documents import CASES, EXOPHORA, Answer, Document, Referent
from taiyaku.reports.page import section


def _name(document: Document, referents: tuple[Referent, ...]) -> str:
    return (
        " / ".join(
            EXOPHORA.get(referent) or document.phrases[referent].text for referent in referents
        )
        or "none"
    )


def _errors(
    gold: Document, predicted: Document
) -> Iterator[tuple[tuple[str, str], dict[str, Any]]]:
    """Each has the kind of its gold argument, or without one, of the predicted."""
    for index, roles in enumerate(scored_roles(gold)):
        for case in CASES if roles.verbal else ():
            labelled, accepted = gold.relations.get((index, case), Answer((), ()))
            answer = predicted.relations.get((index, case), Answer((), ())).labelled[:1]
            if (answer and answer[0] in accepted) or not (answer or labelled):
                continue
            kind = kind_of(gold, index, case, (labelled or answer)[0])
            if kind in ZERO_KINDS:
                texts = [phrase.text for phrase in gold.phrases]
                context = (
                    "".join(texts[:index])[-120:],
                    texts[index],
                    "".join(texts[index + 1 :])[:40],
                )
                names = {"gold": _name(gold, labelled), "predicted": _name(gold, answer)}
                fault = (
                    "wrong referent" if answer and labelled else "spurious" if answer else "missed"
                )
                yield (
                    (kind, fault),
                    {"document": gold.id, "context": context, "case": case, **names},
                )


def errors_section(gold: KnpCorpus, predicted: KnpCorpus, limit: int) -> Markup:
    counts: Counter[tuple[str, str]] = Counter()
    examples = defaultdict(list)
    for pair in filter(None, paired_documents(gold, predicted)):
        for group, error in _errors(*pair):
            counts[group] += 1
            if counts[group] <= limit:
                examples[group].append(error)
    groups = [(*group, count, examples[group]) for group, count in counts.most_common()]
    return section(
        "errors", name=predicted.path.name, result=score_corpora(gold, predicted), groups=groups
    )
