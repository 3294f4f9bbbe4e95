"""Precision, recall and F of cohesion analysis, counted as the CAModel authors count them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from taiyaku.cohesion.targets import Roles, find_roles, marked_roles
from taiyaku.language.documents import (
    BRIDGING,
    CASES,
    COREFERENCE,
    RELATIONS,
    Answer,
    Document,
    Referent,
    Relations,
)

if TYPE_CHECKING:
    from taiyaku.corpora.knp.entities import Referents

TASKS = ("verbal", "nominal", "bridging", "coreference")
KINDS = ("overt", "dep", "intra", "inter", "exophora")
ZERO_KINDS = ("intra", "inter", "exophora")
COUNTS_SHAPE = (len(TASKS), len(RELATIONS), len(KINDS), 3)
"""Counts have these axes; the last holds the right, predicted and gold answers."""
_RIGHT, _PREDICTED, _GOLD = range(3)
Answers = Mapping[tuple[int, str], Answer | tuple["Referents", "Referents"]]
_NO_ANSWER = Answer((), ())
PARTICLES = {"ガ": "が", "ヲ": "を", "ニ": "に"}


def kind_of(document: Document, anaphor: int, relation: str, referent: Referent) -> str:
    """How an argument stands to its predicate. The last three kinds are zero anaphora."""
    if referent < 0:
        return "exophora"
    own = document.phrases[anaphor]
    other = document.phrases[referent]
    if other.parent == anaphor:
        last = other.morphemes[-1]
        return (
            "overt"
            if last.subpos == "格助詞" and last.text in (relation, PARTICLES.get(relation))
            else "dep"
        )
    if own.parent == referent:
        return "dep"
    return "intra" if own.sentence == other.sentence else "inter"


def _task(roles: Roles, relation: str) -> int:
    if relation in CASES:
        return TASKS.index("verbal" if roles.verbal else "nominal")
    return TASKS.index("bridging" if relation == BRIDGING else "coreference")


def scored_roles(gold: Document) -> list[Roles]:
    return marked_roles(gold) or find_roles(gold)


def count_document(gold: Document, predicted: Relations) -> np.ndarray:
    return count_answers(gold, gold.relations, predicted)


def count_answers(gold: Document, expected: Answers, predicted: Answers) -> np.ndarray:
    """Counts over the gold corpus's marked targets or, if it has no marks, over ours.

    An answer is right if any coreferent mention of it is labelled. It then counts toward recall
    even where the gold relation is one that is accepted but not asked for.
    """
    counts = np.zeros(COUNTS_SHAPE, np.int64)
    for index, roles in enumerate(scored_roles(gold)):
        for relation in roles.relations:
            labelled, accepted = expected.get((index, relation), _NO_ANSWER)
            given, _ = predicted.get((index, relation), _NO_ANSWER)
            answers = given if relation == COREFERENCE else tuple(islice(given, 1))
            right = (
                next((answer for answer in answers if answer in accepted), None)
                if accepted
                else None
            )
            if right is not None:
                outcomes = [(right, column) for column in (_RIGHT, _PREDICTED, _GOLD)]
            else:
                outcomes = [
                    (next(iter(r)), column)
                    for r, column in ((answers, _PREDICTED), (labelled, _GOLD))
                    if r
                ]
            for referent, column in outcomes:
                kind = KINDS.index(kind_of(gold, index, relation, referent))
                counts[_task(roles, relation), RELATIONS.index(relation), kind, column] += 1
    return counts


@dataclass(frozen=True)
class Score:
    precision: float
    recall: float
    f1: float
    right: int
    predicted: int
    gold: int


def _score(counts: np.ndarray, task: str, relations: Iterable[str], kinds: Iterable[str]) -> Score:
    cells = np.ix_(
        [RELATIONS.index(relation) for relation in relations], [KINDS.index(kind) for kind in kinds]
    )
    right, predicted, gold = counts[TASKS.index(task)][cells].sum((0, 1)).tolist()
    return Score(
        right / max(predicted, 1),
        right / max(gold, 1),
        2 * right / max(predicted + gold, 1),
        right,
        predicted,
        gold,
    )


def summarize(counts: np.ndarray) -> dict[str, dict[str, Score]]:
    """Scores by task, each for `all` and by case or kind.

    Overt arguments, being trivial, stand apart.
    """

    def by_case(task: str, kinds: tuple[str, ...]) -> dict[str, Score]:
        return {"all": _score(counts, task, CASES, kinds)} | {
            c: _score(counts, task, [c], kinds) for c in CASES
        }

    zero = by_case("verbal", ZERO_KINDS)
    by_kind = {kind: _score(counts, "verbal", CASES, [kind]) for kind in ZERO_KINDS}
    return {
        "zero": {"all": zero["all"]} | by_kind | zero,
        "case": by_case("verbal", ("dep",)),
        "overt": by_case("verbal", ("overt",)),
        "verbal": by_case("verbal", KINDS[1:]),
        "nominal": by_case("nominal", KINDS[1:]),
        "bridging": {"all": _score(counts, "bridging", [BRIDGING], KINDS)},
        "coreference": {"all": _score(counts, "coreference", [COREFERENCE], KINDS)},
    }
