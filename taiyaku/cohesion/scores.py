"""Precision, recall and F of cohesion analysis, counted as the CAModel authors count them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from taiyaku.cohesion.targets import Roles, find_roles, marked_roles
from taiyaku.language.documents import BRIDGING, CASES, COREFERENCE, RELATIONS, Document, Referent

PARTICLES = {"ガ": "が", "ヲ": "を", "ニ": "に"}
ZERO_KINDS = ("intra", "inter", "exophora")
_KINDS = ("overt", "dep", *ZERO_KINDS)
_TASKS = ("verbal", "nominal", BRIDGING, COREFERENCE)
COUNTS_SHAPE = (len(_TASKS), len(_KINDS), len(RELATIONS), 3)
"""Counts have these axes; the last holds the right, predicted and gold answers."""
# The task and the kinds that each score covers. Overt arguments, being trivial, stand apart.
_SCORES = {
    "zero": ("verbal", ZERO_KINDS),
    "case": ("verbal", ("dep",)),
    "overt": ("verbal", ("overt",)),
    "verbal": ("verbal", _KINDS[1:]),
    "nominal": ("nominal", _KINDS[1:]),
    "bridging": (BRIDGING, _KINDS),
    "coreference": (COREFERENCE, _KINDS),
}

Answers = Mapping[tuple[int, str], Sequence[Iterable[Referent]]]
"""The labelled and the accepted referents of a base phrase and a relation."""


def kind_of(document: Document, anaphor: int, relation: str, referent: Referent) -> str:
    """How an argument stands to its predicate. The last three kinds are zero anaphora."""
    if referent < 0:
        return "exophora"
    predicate = document.phrases[anaphor]
    argument = document.phrases[referent]
    if argument.parent == anaphor:
        last = argument.morphemes[-1]
        is_marked = last.subpos == "格助詞" and last.text in (relation, PARTICLES.get(relation))
        return "overt" if is_marked else "dep"
    if predicate.parent == referent:
        return "dep"
    return "intra" if predicate.sentence == argument.sentence else "inter"


def is_omitted(document: Document, anaphor: int, referent: Referent) -> bool:
    return kind_of(document, anaphor, "", referent) in ZERO_KINDS


def scored_roles(gold: Document) -> list[Roles]:
    """The gold corpus's marked targets or, if it has no marks, ours."""
    return marked_roles(gold) or find_roles(gold)


def count_document(
    gold: Document, predicted: Answers, expected: Answers | None = None
) -> np.ndarray:
    """Counts of `COUNTS_SHAPE`, against the `expected` answers or else the document's relations.

    An answer is right if any coreferent mention of it is labelled. It then counts toward recall
    even where the gold relation is one that is accepted but not asked for.
    """
    counts = np.zeros(COUNTS_SHAPE, np.int64)
    for index, roles in enumerate(scored_roles(gold)):
        case_task = "verbal" if roles.verbal else "nominal"
        for relation in roles.relations:
            labelled, accepted = (expected or gold.relations).get((index, relation), ((), ()))
            answers, _ = predicted.get((index, relation), ((), ()))
            task = relation if relation in _TASKS else case_task
            if relation != COREFERENCE:
                answers = list(islice(answers, 1))
            matches = (answer for answer in answers if answer in accepted)
            right = list(islice(matches, 1)) if accepted else []
            for column, referents in enumerate([right, right or answers, right or labelled]):
                for referent in islice(referents, 1):
                    kind = _KINDS.index(kind_of(gold, index, relation, referent))
                    counts[_TASKS.index(task), kind, RELATIONS.index(relation), column] += 1
    return counts


def select(
    counts: np.ndarray, task: str, kinds: Sequence[str], relations: Sequence[str] = RELATIONS
) -> list[int]:
    """The right, predicted and gold answers of these kinds and relations."""
    cells = np.outer(np.isin(_KINDS, kinds), np.isin(RELATIONS, relations))
    return counts[_TASKS.index(task), cells].sum(0).tolist()


@dataclass(frozen=True)
class Score:
    precision: float
    recall: float
    f1: float
    right: int
    predicted: int
    gold: int


def _score(right: int, predicted: int, gold: int) -> Score:
    f1 = 2 * right / max(predicted + gold, 1)
    return Score(right / max(predicted, 1), right / max(gold, 1), f1, right, predicted, gold)


def summarize(counts: np.ndarray) -> dict[str, dict[str, Score]]:
    """Each score for `all`, and then by kind and by case where it has those."""
    scores = {}
    for name, (task, kinds) in _SCORES.items():
        parts = {"all": select(counts, task, kinds)}
        if name == "zero":
            parts |= {kind: select(counts, task, [kind]) for kind in kinds}
        if task not in RELATIONS:
            parts |= {case: select(counts, task, kinds, [case]) for case in CASES}
        scores[name] = {part: _score(*numbers) for part, numbers in parts.items()}
    return scores
