"""A KNP document's base phrases, its arguments and its coreference chains."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from rhoknp.cohesion import ExophoraReferent, RelMode, RelTag, RelTagList
from rhoknp.cohesion.pas import normalize_case

from taiyaku.corpora.knp.entities import Entities, Entity, Referents, Target, known_exophors
from taiyaku.corpora.knp.text import KnpDocument, kinds_of
from taiyaku.errors import TaiyakuError
from taiyaku.language.documents import (
    BRIDGING,
    CASES,
    COREFERENCE,
    Answer,
    BasePhrase,
    Document,
)

_MARKS = re.compile(r"<(用言|非用言格解析|体言)[:>]")
# The cases whose arguments are right as answers to each relation. Only the first is asked for.
_ACCEPTED_CASES = {case: [case, f"{case}≒"] for case in (*CASES, BRIDGING)}
_ACCEPTED_CASES["ガ"] += "判ガ", "判ガ≒"
_ACCEPTED_CASES[BRIDGING] += "ノ？", "ノ？≒"

# It warns of each rare relation type and exophor.
logging.getLogger("rhoknp").setLevel(logging.ERROR)


def read_phrases(source: KnpDocument) -> Document:
    """The document without its relations."""
    phrases: list[BasePhrase] = []
    words = source.morphemes()
    for number, sentence in enumerate(source.sentences):
        first = len(phrases)
        shapes = re.findall(r"(m+)(\+?)", kinds_of(sentence.lines))
        for text, (word_lines, goes_on) in zip(sentence.texts("+"), shapes, strict=True):
            morphemes = tuple(islice(words, len(word_lines)))
            place = int(text.split(" ")[1][:-1])
            # The Wikipedia corpus has parents past the end of their sentence.
            parent = first + place if place in range(len(shapes)) else None
            marks = tuple(_MARKS.findall(text))
            phrases.append(BasePhrase(morphemes, number, parent, not goes_on, marks))
    return Document(source.id, tuple(phrases))


class Annotation(NamedTuple):
    """The labelled and the accepted referents of each base phrase and relation.

    `dropped` counts the `rel` tags that point at nothing in the document.
    """

    answers: dict[tuple[int, str], tuple[Referents, Referents]]
    dropped: int


def _tags(source: KnpDocument, texts: list[str]) -> Iterator[tuple[int, RelTag, Target]]:
    """Each `rel` tag of the base phrases' `texts` that points at something, between the two."""
    places = source.places()
    indices = {place: index for index, place in enumerate(places)}
    for index, text in enumerate(texts):
        try:
            tags = RelTagList.from_fstring(text)
        except ValueError as error:
            raise TaiyakuError(
                f"{source.path}, document {source.id}: a rel tag cannot be read ({error})."
            ) from None
        for tag in tags:
            if tag.base_phrase_index is None:
                yield index, tag, ExophoraReferent(tag.target)
            elif (place := (tag.sid or places[index][0], tag.base_phrase_index)) in indices:
                yield index, tag, indices[place]


def _referents(by_case: dict, cases: list[str], entities: Entities) -> tuple[list, list[Entity]]:
    """The referents that the arguments in these cases name, and their entities."""
    named = []
    referred = []
    for case in cases:
        for target, argument in by_case[case].items():
            if isinstance(argument, int):
                named.append(argument)
                referred += entities.of[argument]
            elif argument:
                named += known_exophors([target])
                referred.append(argument.current)
    return named, referred


def read_annotation(source: KnpDocument) -> Annotation:
    """The relations that point at a candidate or at a known exophor, in linear time."""
    texts = []
    ends = []
    for sentence in source.sentences:
        texts += sentence.texts("+")
        ends += [len(texts)] * sentence.size
    tags = list(_tags(source, texts))
    entities = Entities()
    # By base phrase, case and target: the target's index, or its entity if it is an exophor.
    arguments: list[dict] = [defaultdict(dict) for _ in texts]
    for index, tag, target in tags:
        if tag.is_coreference():
            if tag.mode not in (RelMode.OR, RelMode.AMBIGUOUS):
                entities.corefer(index, target, "≒" not in tag.type)
            continue
        of_case = arguments[index][normalize_case(tag.type)]
        if isinstance(target, int):
            entities.introduce(target)
            of_case.setdefault(target, target)
        elif tag.target == "なし":
            # The arguments before it, such as すぐに, are optional, and so no answers.
            of_case |= dict.fromkeys(of_case)
        else:
            of_case.setdefault(target, entities.outside(target))
    answers = {}
    for index, by_case in enumerate(arguments):
        end = ends[index]
        for relation, cases in _ACCEPTED_CASES.items() if by_case else ():
            if accepted := Referents(*_referents(by_case, cases, entities), index, end):
                named, _ = _referents(by_case, [relation], entities)
                answers[index, relation] = Referents(named, (), index, end), accepted
        near = entities.of[index]
        if near and (accepted := Referents((), near, index, index)):
            labelled = Referents((), entities.identical_to(index), index, index)
            answers[index, COREFERENCE] = labelled, accepted
    return Annotation(answers, "".join(texts).count("<rel ") - len(tags))


def read_document(source: KnpDocument) -> Document:
    """The document with every referent of its relations listed."""
    answers, dropped = read_annotation(source)
    relations = {key: Answer(*map(tuple, answer)) for key, answer in answers.items()}
    return Document(source.id, read_phrases(source).phrases, relations, dropped)
