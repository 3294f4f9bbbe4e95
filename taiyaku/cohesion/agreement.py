"""Choosing a predicate's cases together, so that they agree with each other and with its
honorifics.
"""

import math
import re
from collections.abc import Callable, Hashable, Mapping
from functools import partial
from itertools import filterfalse, product

from taiyaku.cohesion.analysis import Analysis, Choice
from taiyaku.cohesion.scores import ZERO_KINDS, kind_of
from taiyaku.language.documents import AUTHOR, CASES, NULL, READER, SOMEONE, Document, Referent

# For "no argument", where that is not among a case's likeliest answers.
_LEAST_PROBABILITY = 1e-6
# Nobody shows respect for what they do themselves, or is humble about what the listener does.
_NEVER_THE_SUBJECT = {
    AUTHOR: re.compile(
        "([てで]くれ|くださ|下さ|いらっしゃ|おっしゃ|なさ[いるっ]|召し上が)(?!.*(いただ|頂|もら))"
    ),
    READER: re.compile(
        "いたし[まて]|^[おご御].+致し|申し上げ|^伺|^拝[見読借聴]|せて(いただ|頂)(?!.*(くださ|下さ))"
    ),
}


def _clash(
    document: Document,
    predicate: int,
    entity: Callable[[Referent], Hashable],
    arguments: Mapping[str, Referent],
) -> bool:
    """Whether one mention fills two cases, or an omitted argument is the subject or another omitted
    one.

    A stated object, such as 自分を, may be the same entity as another argument. Two 不特定:人 are
    not one. A subject also clashes with an honorific that rules it out.
    """
    impolite = _NEVER_THE_SUBJECT.get(arguments.get("ガ", NULL))
    if impolite and impolite.search(document.phrases[predicate].text):
        return True
    named = {
        case: referent for case, referent in arguments.items() if referent not in (NULL, SOMEONE)
    }
    entities = [
        entity(referent)
        for case, referent in named.items()
        if case == "ガ" or kind_of(document, predicate, case, referent) in ZERO_KINDS
    ]
    return len(set(named.values())) < len(named) or len(set(entities)) < len(entities)


def _by_likelihood(likeliest: Mapping[str, Mapping[Referent, float]]) -> list[dict[str, Referent]]:
    """Every combination of the cases' likeliest answers, the best first."""
    shares = {case: {NULL: _LEAST_PROBABILITY, **answers} for case, answers in likeliest.items()}
    combinations = (
        dict(zip(shares, referents, strict=True)) for referents in product(*shares.values())
    )
    return sorted(
        combinations,
        key=lambda arguments: -math.prod(shares[case][one] for case, one in arguments.items()),
    )


def make_cases_agree(
    analysis: Analysis, document: Document, entity: Callable[[int, Referent], Hashable]
) -> None:
    """A predicate whose arguments clash gets the likeliest that do not.

    `entity` is that of a predicate's referent.
    """
    for predicate in {index for index, relation in analysis.choices if relation in CASES}:
        clash = partial(_clash, document, predicate, partial(entity, predicate))
        referents = {case: analysis.choices[predicate, case].referent for case in CASES}
        if clash({case: referent for case, referent in referents.items() if referent is not None}):
            likeliest = {case: analysis.likeliest[predicate, case] for case in CASES}
            for case, referent in next(filterfalse(clash, _by_likelihood(likeliest))).items():
                probability = likeliest[case].get(referent, 0.0)
                analysis.choices[predicate, case] = Choice(
                    None if referent == NULL else referent, probability
                )
