"""Choosing a predicate's cases together, to agree with each other and with its honorifics."""

import math
import re
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import filterfalse, product, starmap

from taiyaku.cohesion.analysis import Analysis, Choice
from taiyaku.cohesion.scores import is_omitted
from taiyaku.language.documents import AUTHOR, CASES, NULL, READER, SOMEONE, Document, Referent

# "No argument" is always an option, even where it is not among a case's likeliest answers.
_LAST_RESORT = {NULL: 1e-6}
# Nobody shows respect for what they do themselves, or is humble about what the listener does.
_NEVER_THE_SUBJECT = {
    AUTHOR: re.compile(
        "([てで]くれ|くださ|下さ|いらっしゃ|おっしゃ|なさ[いるっ]|召し上が)(?!.*(いただ|頂|もら))"
    ),
    READER: re.compile(
        "いたし[まて]|^[おご御].+致し|申し上げ|^伺|^拝[見読借聴]|せて(いただ|頂)(?!.*(くださ|下さ))"
    ),
}


def _weight(choices: Sequence[Choice]) -> float:
    """The subject, which is first, counts twice: to change it is to change who acts."""
    return choices[0].probability * math.prod(choice.probability for choice in choices)


def make_cases_agree(
    analysis: Analysis, document: Document, entity: Callable[[int, Referent], Hashable]
) -> None:
    """A predicate whose arguments clash gets the likeliest that do not.

    They clash if one mention fills two cases, if an omitted argument is the subject or another
    omitted one, or if an honorific rules the subject out. A stated object, such as 自分を, may be
    the same entity as another argument. Two 不特定:人 are not one.

    `entity` gives that of a predicate's referent.
    """

    def clash(predicate: int, choices: Sequence[Choice]) -> bool:
        named = {
            case: referent
            for case, (referent, _) in zip(CASES, choices, strict=True)
            if referent is not None and referent != SOMEONE
        }
        honorific = _NEVER_THE_SUBJECT.get(named.get("ガ", NULL))
        if honorific and honorific.search(document.phrases[predicate].text):
            return True
        entities = [
            entity(predicate, referent)
            for case, referent in named.items()
            if case == "ガ" or is_omitted(document, predicate, referent)
        ]
        return len(set(named.values())) < len(named) or len(set(entities)) < len(entities)

    for predicate in [index for index, relation in analysis.choices if relation == "ガ"]:
        questions = [(predicate, case) for case in CASES]
        if clash(predicate, [analysis.choices[question] for question in questions]):
            options = [
                starmap(Choice.of, (_LAST_RESORT | analysis.likeliest[question]).items())
                for question in questions
            ]
            ranked = sorted(product(*options), key=_weight, reverse=True)
            best = next(filterfalse(partial(clash, predicate), ranked))
            analysis.choices.update(zip(questions, best, strict=True))
