"""What a question may be answered with, and which answers are learnt."""

import numpy as np

from taiyaku.cohesion.scores import ZERO_KINDS, kind_of
from taiyaku.cohesion.windows import DEPENDENCY, SPECIAL_REFERENTS, Window
from taiyaku.language.documents import COREFERENCE, EXOPHORA, NA, NULL, Referent


def no_referent(relation: str) -> Referent:
    return NA if relation == COREFERENCE else NULL


def candidate_cells(window: Window) -> np.ndarray:
    """`[Q, N]`: for each question, which of the window's base phrases and special tokens may answer
    it.

    Earlier base phrases may, and but for coreference, later ones of the same sentence. Only those
    can be depended on.
    """
    phrases = window.document.phrases
    anaphors = np.array([anaphor for anaphor, _ in window.questions], int)[:, None]
    relations = np.array([relation for _, relation in window.questions], str)[:, None]
    own_sentences = np.array([phrases[anaphor].sentence for anaphor, _ in window.questions], int)[
        :, None
    ]
    others = np.array(window.phrases)
    sentences = np.array([phrases[other].sentence for other in window.phrases])
    earlier = (others < anaphors) & (relations != DEPENDENCY)
    later = (others > anaphors) & (sentences == own_sentences) & (relations != COREFERENCE)
    nothing = np.where(relations == COREFERENCE, NA, NULL) == SPECIAL_REFERENTS
    special = (np.isin(SPECIAL_REFERENTS, list(EXOPHORA)) | nothing) & (relations != DEPENDENCY)
    return np.hstack([earlier | later, special])


def labels(window: Window, anaphor: int, relation: str) -> list[Referent]:
    """The referents to learn.

    If every labelled one lies outside the window, a coreferent mention inside it stands in. If
    there is none, the question teaches nothing: "no argument" would be wrong. The compact design
    also takes any other mention of an argument that is omitted, as scoring does.
    """
    document = window.document
    if relation == DEPENDENCY:
        parent = document.phrases[anaphor].parent
        return [parent] if parent is not None and anaphor < parent <= window.phrases[-1] else []
    answer = document.relations.get((anaphor, relation))
    if answer is None or not answer.labelled:
        return [no_referent(relation)]
    labelled, accepted = (
        [r for r in referents if r < 0 or r in window.phrases] for referents in answer
    )
    if window.design == "compact":
        omitted = {
            r for r in labelled + accepted if kind_of(document, anaphor, relation, r) in ZERO_KINDS
        }
        if omitted and omitted.issuperset(labelled):
            return sorted(omitted)
    return labelled or accepted[:1]


def count_labels(window: Window) -> int:
    """The terms of the loss: one for each label in the paper's design, and one for all of a
    question's in ours.
    """
    counts = (len(labels(window, *question)) for question in window.questions)
    return sum(map(bool, counts) if window.design == "compact" else counts)
