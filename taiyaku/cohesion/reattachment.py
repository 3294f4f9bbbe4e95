"""Mending guessed dependencies by CAModel's answers, so that only omitted arguments seem so."""

from dataclasses import replace

from taiyaku.cohesion.analysis import Analysis
from taiyaku.cohesion.scores import PARTICLES
from taiyaku.language.dependencies import last_word, modifies_noun
from taiyaku.language.documents import CASES, Document


def _parents_by_arguments(analysis: Analysis) -> dict[int, int]:
    """A base phrase depends on a predicate whose argument it is, if its particle allows that.

    A topic takes the last such predicate that modifies no noun, and any other phrase the first.
    """
    phrases = analysis.document.phrases
    modified = {}
    predicates = {}
    for (index, case), referent in sorted(analysis.referents().items()):
        if case not in CASES or referent < 0:
            continue
        predicate = phrases[index]
        argument = phrases[referent]
        are_phrases = predicate.ends_phrase and argument.ends_phrase
        if predicate.sentence != argument.sentence or not are_phrases:
            continue
        is_modifier = modifies_noun(predicate.morphemes) and predicate.parent is not None
        particle = last_word(argument.morphemes).text
        if referent > index:
            if is_modifier and predicate.morphemes[-1].form != "*":
                modified[index] = referent
        elif particle == "は" and not is_modifier:
            predicates[referent] = index
        elif particle in ("も", PARTICLES.get(case)):
            predicates.setdefault(referent, index)
    return modified | predicates


def reattached(analysis: Analysis) -> Document:
    """The document with mended dependencies. A model that finds them itself is simply believed."""
    phrases = list(analysis.document.phrases)
    for index, parent in (analysis.parents or _parents_by_arguments(analysis)).items():
        phrases[index] = replace(phrases[index], parent=parent)
    return replace(analysis.document, phrases=tuple(phrases))
