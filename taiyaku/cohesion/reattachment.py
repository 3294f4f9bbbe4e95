"""Mending guessed dependencies by CAModel's answers, so that an argument is called omitted only if
it is.
"""

from collections import defaultdict
from dataclasses import replace

from taiyaku.cohesion.analysis import Analysis
from taiyaku.cohesion.scores import PARTICLES
from taiyaku.language.dependencies import is_topic, modifies_noun
from taiyaku.language.documents import CASES, Document


def reattached(analysis: Analysis) -> Document:
    """A base phrase depends on a predicate whose argument it is, if its particle allows that.

    A model that finds dependencies itself is simply believed.
    """
    phrases = list(analysis.document.phrases)
    if analysis.parents:
        found = (
            replace(one, parent=analysis.parents.get(n, one.parent))
            for n, one in enumerate(phrases)
        )
        return replace(analysis.document, phrases=tuple(found))
    takers: dict[int, list[tuple[int, str]]] = defaultdict(list)
    for (index, case), (referent, _) in sorted(analysis.choices.items()):
        if case not in CASES or referent is None or referent < 0:
            continue
        own = phrases[index]
        other = phrases[referent]
        if own.sentence != other.sentence or not (own.ends_phrase and other.ends_phrase):
            continue
        if referent < index:
            takers[referent].append((index, case))
        elif modifies_noun(own.morphemes) and own.morphemes[-1].form != "*":
            phrases[index] = replace(own, parent=referent)
    for index, predicates in takers.items():
        words = phrases[index].morphemes
        particle = next((word.text for word in reversed(words) if word.pos != "特殊"), "")
        if is_topic(words) or particle == "も":
            main = [
                other
                for other, _ in predicates
                if not modifies_noun(phrases[other].morphemes) or phrases[other].parent is None
            ]
            fitting = main[::-1] if is_topic(words) else [other for other, _ in predicates]
        else:
            fitting = [other for other, case in predicates if PARTICLES.get(case) == particle]
        if fitting:
            phrases[index] = replace(phrases[index], parent=fitting[0])
    return replace(analysis.document, phrases=tuple(phrases))
