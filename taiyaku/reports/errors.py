"""Cohesion scores against gold KNP, and the zero-anaphora errors by kind."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from markupsafe import Markup

from taiyaku.cohesion.corpus_scores import paired_documents, score_corpora
from taiyaku.cohesion.scores import ZERO_KINDS, kind_of, scored_roles
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.language.documents import CASES, EXOPHORA, Answer, Document, Referent
from taiyaku.reports.page import section

_NO_ANSWER = Answer((), ())

Group = tuple[str, str]
"""The kind of the gold argument, or without one of the predicted, and the fault."""


def _errors(gold: Document, predicted: Document) -> Iterator[tuple[Group, dict[str, object]]]:
    texts = [phrase.text for phrase in gold.phrases]

    def named(referents: tuple[Referent, ...]) -> str:
        return " / ".join(EXOPHORA.get(one) or texts[one] for one in referents) or "none"

    verbal = (index for index, roles in enumerate(scored_roles(gold)) if roles.verbal)
    for index, case in product(verbal, CASES):
        labelled, accepted = gold.relations.get((index, case), _NO_ANSWER)
        answer = predicted.relations.get((index, case), _NO_ANSWER).labelled[:1]
        is_right = answer[0] in accepted if answer else not labelled
        kind = None if is_right else kind_of(gold, index, case, (labelled or answer)[0])
        if kind not in ZERO_KINDS:
            continue
        fault = "missed"
        if answer:
            fault = "wrong referent" if labelled else "spurious"
        context = "".join(texts[:index])[-120:], texts[index], "".join(texts[index + 1 :])[:40]
        error: dict[str, object] = {
            "document": gold.id,
            "context": context,
            "case": case,
            "gold": named(labelled),
            "predicted": named(answer),
        }
        yield (kind, fault), error


def errors_section(gold: KnpCorpus, predicted: KnpCorpus, limit: int) -> Markup:
    by_group = defaultdict(list)
    for pair in paired_documents(gold, predicted):
        for group, error in _errors(*pair):
            by_group[group].append(error)
    commonest_first = sorted(by_group.items(), key=lambda item: -len(item[1]))
    groups = [(*group, len(errors), errors[:limit]) for group, errors in commonest_first]
    result = score_corpora(gold, predicted)
    return section("errors", name=predicted.path.name, result=result, groups=groups)
