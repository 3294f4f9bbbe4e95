"""What a question may be answered with, and which answers are learnt."""

import numpy as np

from taiyaku.cohesion.scores import is_omitted
from taiyaku.cohesion.windows import DEPENDENCY, QUESTIONS, Window
from taiyaku.language.documents import COREFERENCE, NA, NULL, Referent


def candidate_cells(window: Window) -> np.ndarray:
    """`[Q, N]`: for each question, which of the window's `referents` may answer it.

    Earlier base phrases may, and but for coreference, later ones of the same sentence. Only those
    later ones can be depended on.
    """
    sentences = np.array([window.document.phrases[index].sentence for index in window.phrases])
    nodes = np.arange(len(sentences))
    anaphors, relations = np.hsplit(window.asked, 2)
    is_anaphora = relations != QUESTIONS.index(DEPENDENCY)
    is_coreference = relations == QUESTIONS.index(COREFERENCE)
    earlier = (nodes < anaphors) & is_anaphora
    later = (nodes > anaphors) & (sentences == sentences[anaphors]) & ~is_coreference
    exophora = is_anaphora.repeat(3, 1)
    return np.hstack([earlier | later, exophora, is_anaphora & ~is_coreference, is_coreference])


def labels(window: Window, anaphor: int, relation: str) -> list[Referent]:
    """The referents to learn.

    If every labelled one lies outside the window, a coreferent mention inside it stands in. If
    there is none, the question teaches nothing: "no argument" would be wrong. The compact design
    also takes any other mention of an argument that is omitted, as scoring does.
    """
    document = window.document
    if relation == DEPENDENCY:
        parent = document.phrases[anaphor].parent or 0
        return [parent] if parent > anaphor and parent in window.referents else []
    answer = document.relations.get((anaphor, relation))
    if not (answer and answer.labelled):
        return [NA if relation == COREFERENCE else NULL]
    labelled, accepted = (list(filter(window.referents.__contains__, side)) for side in answer)
    if window.design == "compact":
        omitted = {other for other in labelled + accepted if is_omitted(document, anaphor, other)}
        if omitted.issuperset(labelled) and omitted:
            return sorted(omitted)
    return labelled or accepted[:1]


def count_labels(window: Window) -> int:
    """The terms of the loss: one for each label, or in the compact design for each question's."""
    answers = (labels(window, *question) for question in window.questions)
    return sum(map(bool if window.design == "compact" else len, answers))
