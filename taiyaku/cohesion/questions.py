"""What a question may be answered with, and which answers are learnt."""

from taiyaku.cohesion.scores import ZERO_KINDS, kind_of
from taiyaku.cohesion.windows import DEPENDENCY, Window
from taiyaku.language.documents import COREFERENCE, EXOPHORA, NA, NULL, Referent


def no_referent(relation: str) -> Referent:
    return NA if relation == COREFERENCE else NULL


def candidates(window: Window, anaphor: int, relation: str) -> list[Referent]:
    """Base phrases of the window, the exophora, or nothing. Only a later base phrase can be depended on."""
    if relation == DEPENDENCY:
        later = range(anaphor + 1, window.phrases.stop)
        return [other for other in later if window.document.is_candidate(anaphor, relation, other)]
    phrases = (other for other in window.phrases if window.document.is_candidate(anaphor, relation, other))
    return [*phrases, *EXOPHORA, no_referent(relation)]


def labels(window: Window, anaphor: int, relation: str) -> list[Referent]:
    """The referents to learn.

    If every labelled one lies outside the window, a coreferent mention inside it stands in. If there is
    none, the question teaches nothing: "no argument" would be wrong. The compact design also takes any other
    mention of an argument that is omitted, as scoring does.
    """
    document = window.document
    if relation == DEPENDENCY:
        parent = document.phrases[anaphor].parent
        return [parent] if parent is not None and anaphor < parent < window.phrases.stop else []
    answer = document.relations.get((anaphor, relation))
    if answer is None or not answer.labelled:
        return [no_referent(relation)]
    labelled, accepted = ([r for r in referents if r < 0 or r in window.phrases] for referents in answer)
    if window.design == "compact":
        omitted = {r for r in labelled + accepted if kind_of(document, anaphor, relation, r) in ZERO_KINDS}
        if omitted and omitted.issuperset(labelled):
            return sorted(omitted)
    return labelled or accepted[:1]


def count_labels(window: Window) -> int:
    """The terms of the loss: one for each label in the paper's design, and one for all of a question's in ours."""
    counts = (len(labels(window, *question)) for question in window.questions)
    return sum(map(bool, counts) if window.design == "compact" else counts)
