"""A KNP document's base phrases, its arguments and its coreference chains."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from rhoknp.cohesion import ExophoraReferent, RelMode, RelTag, RelTagList
from rhoknp.cohesion.pas import normalize_case

from taiyaku.corpora.knp.entities import Entities, Entity, Referents, known_exophor
from taiyaku.corpora.knp.text import KnpDocument, morpheme_fields
from taiyaku.errors import TaiyakuError
from taiyaku.language.documents import (
    BRIDGING,
    CASES,
    COREFERENCE,
    Answer,
    BasePhrase,
    Document,
    Morpheme,
)

_MARKS = re.compile(r"<(用言|非用言格解析|体言)[:>]")
# Relations that are right as answers to another, but are not asked for.
_ALSO_ACCEPTED = {"ガ": "判ガ", BRIDGING: "ノ？"}

# It warns of each rare relation type and exophor.
logging.getLogger("rhoknp").setLevel(logging.ERROR)


def read_phrases(source: KnpDocument) -> Document:
    """The document without its relations."""
    phrases: list[BasePhrase] = []
    for number, sentence in enumerate(source.sentences):
        first, size = len(phrases), sentence.size
        lines = [line for line in sentence.lines if line.kind != "#"]
        for start, line in enumerate(lines):
            if line.kind == "+":
                end = next((i for i in range(start + 1, len(lines)) if lines[i].kind != "m"), len(lines))
                parent = int(line.text.split(" ")[1][:-1])
                phrases.append(
                    BasePhrase(
                        tuple(Morpheme(*morpheme_fields(word)) for word in lines[start + 1 : end]),
                        number,
                        # The Wikipedia corpus has parents past the end of their sentence.
                        first + parent if 0 <= parent < size else None,
                        end == len(lines) or lines[end].kind == "*",
                        tuple(_MARKS.findall(line.text)),
                    )
                )
    return Document(source.id, tuple(phrases))


@dataclass(frozen=True)
class Annotation:
    """A document without its relations, and for each relation its labelled and its accepted referents.

    `dropped` counts the `rel` tags that point at nothing in the document.
    """

    document: Document
    answers: dict[tuple[int, str], tuple[Referents, Referents]]
    dropped: int


@dataclass
class _Argument:
    """`entity` is an exophor's. An `optional` argument, such as すぐに, is no answer."""

    entity: Entity | None
    optional: bool = False


_Arguments = dict[str, dict[int | ExophoraReferent, _Argument]]
"""One base phrase's arguments by case."""


def _tags(source: KnpDocument) -> Iterator[tuple[int, RelTag, int | None]]:
    """Each `rel` tag that points at something, with its base phrase and, unless it is an exophor, its target."""
    sizes = [sentence.size for sentence in source.sentences]
    starts = accumulate(sizes, initial=0)
    places = {s.id: range(start, start + size) for s, start, size in zip(source.sentences, starts, sizes, strict=False)}
    for sentence in source.sentences:
        units = (line.text for line in sentence.lines if line.kind == "+")
        for index, text in zip(places[sentence.id], units, strict=True):
            for tag in RelTagList.from_fstring(text):
                if tag.base_phrase_index is None:
                    yield index, tag, None
                elif tag.base_phrase_index < len(place := places.get(tag.sid or sentence.id, ())):
                    yield index, tag, place[tag.base_phrase_index]


def _add_argument(arguments: _Arguments, entities: Entities, tag: RelTag, target: int | None) -> None:
    own = arguments.setdefault(normalize_case(tag.type), {})
    if target is not None:
        entities.introduce(target)
        own.setdefault(target, _Argument(None))
    elif tag.target == "なし":
        for argument in own.values():
            argument.optional = True
    else:
        exophor = ExophoraReferent(tag.target)
        own.setdefault(exophor, _Argument(entities.outside(exophor)))


def _referents(arguments: _Arguments, cases: list[str], entities: Entities) -> tuple[list[int], list[Entity]]:
    """The arguments of these cases, and their entities."""
    named, found = [], []
    for target, argument in (item for case in cases for item in arguments.get(case, {}).items()):
        if argument.optional:
            continue
        if isinstance(target, int):
            named.append(target)
            found += entities.of(target, nearly=True)
        elif argument.entity:
            named += filter(None, [known_exophor(target)])
            found.append(argument.entity.current)
    return named, found


def read_annotation(source: KnpDocument) -> Annotation:
    """The relations that point at a candidate or at a known exophor, in time proportional to the document's length."""
    document, entities, arguments = read_phrases(source), Entities(), defaultdict[int, _Arguments](dict)
    try:
        tags = list(_tags(source))
    except ValueError as error:
        raise TaiyakuError(f"{source.path}, document {source.id}: a rel tag cannot be read ({error}).") from None
    for index, tag, target in tags:
        if not tag.is_coreference():
            _add_argument(arguments[index], entities, tag, target)
        elif tag.mode not in (RelMode.OR, RelMode.AMBIGUOUS):
            entities.corefer(index, ExophoraReferent(tag.target) if target is None else target, "≒" not in tag.type)
    ends = {phrase.sentence: index + 1 for index, phrase in enumerate(document.phrases)}
    answers = {}
    for index, phrase in enumerate(document.phrases):
        own, end = arguments.get(index), ends[phrase.sentence]
        for relation in (*CASES, BRIDGING) if own else ():
            names = (relation, _ALSO_ACCEPTED[relation]) if relation in _ALSO_ACCEPTED else (relation,)
            cases = [case for name in names for case in (name, f"{name}≒")]
            if accepted := Referents(*_referents(arguments[index], cases, entities), index, end):
                labelled, _ = _referents(arguments[index], [relation], entities)
                answers[index, relation] = Referents(labelled, (), index, end), accepted
        if (near := entities.of(index, nearly=True)) and (accepted := Referents((), near, index, index)):
            answers[index, COREFERENCE] = Referents((), entities.of(index), index, index), accepted
    written = sum(line.text.count("<rel ") for s in source.sentences for line in s.lines if line.kind == "+")
    return Annotation(document, answers, written - len(tags))


def read_document(source: KnpDocument) -> Document:
    """The document with every referent of its relations listed."""
    read = read_annotation(source)
    relations = {key: Answer(tuple(labelled), tuple(accepted)) for key, (labelled, accepted) in read.answers.items()}
    return Document(source.id, read.document.phrases, relations, read.dropped)
