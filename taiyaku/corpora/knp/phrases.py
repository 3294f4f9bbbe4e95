"""A KNP document's base phrases, its arguments and its coreference chains."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from rhoknp.cohesion import ExophoraReferent, RelMode, RelTag, RelTagList
from rhoknp.cohesion.pas import normalize_case

from taiyaku.corpora.knp.entities import Entities, Entity, Referents, known_exophors
from taiyaku.corpora.knp.text import KnpDocument, kinds_of, morpheme_fields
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
    for number, sentence in enumerate(source.sentences):
        first = len(phrases)
        size = sentence.size
        words = (morpheme_fields(line) for line in sentence.lines if line.kind == "m")
        shapes = re.findall(r"(m+)(\+?)", kinds_of(sentence.lines))
        for text, (morphemes, next_in_phrase) in zip(sentence.texts("+"), shapes, strict=True):
            parent = int(text.split(" ")[1][:-1])
            phrases.append(
                BasePhrase(
                    tuple(islice(words, len(morphemes))),
                    number,
                    # The Wikipedia corpus has parents past the end of their sentence.
                    first + parent if 0 <= parent < size else None,
                    not next_in_phrase,
                    tuple(_MARKS.findall(text)),
                )
            )
    return Document(source.id, tuple(phrases))


@dataclass(frozen=True)
class Annotation:
    """A document without its relations, and for each relation its labelled and its accepted
    referents.

    `dropped` counts the `rel` tags that point at nothing in the document.
    """

    document: Document
    answers: dict[tuple[int, str], tuple[Referents, Referents]]
    dropped: int


def _tags(source: KnpDocument) -> Iterator[tuple[int, RelTag, int | None]]:
    """Each `rel` tag that points at something, with its base phrase and, unless it is an exophor,
    its target.
    """
    units = [
        (sentence.id, number, text)
        for sentence in source.sentences
        for number, text in enumerate(sentence.texts("+"))
    ]
    indices = {(sentence_id, number): index for index, (sentence_id, number, _) in enumerate(units)}
    for index, (sentence_id, _, text) in enumerate(units):
        try:
            tags = RelTagList.from_fstring(text)
        except ValueError as error:
            raise TaiyakuError(
                f"{source.path}, document {source.id}: a rel tag cannot be read ({error})."
            ) from None
        for tag in tags:
            if tag.base_phrase_index is None:
                yield index, tag, None
            elif (place := (tag.sid or sentence_id, tag.base_phrase_index)) in indices:
                yield index, tag, indices[place]


def _add_argument(arguments: dict, entities: Entities, tag: RelTag, target: int | None) -> None:
    """An optional argument, such as すぐに, is no answer, and has None."""
    if target is not None:
        entities.introduce(target)
        arguments.setdefault(target, target)
    elif tag.target == "なし":
        arguments |= dict.fromkeys(arguments)
    else:
        exophor = ExophoraReferent(tag.target)
        arguments.setdefault(exophor, entities.outside(exophor))


def _referents(arguments: Iterable[dict], entities: Entities) -> tuple[list[int], list[Entity]]:
    """The referents that these arguments name, and their entities."""
    named = []
    referred = []
    for target, argument in chain(*map(dict.items, arguments)):
        if isinstance(argument, int):
            named.append(argument)
            referred += entities.of(argument, nearly=True)
        elif argument:
            named += known_exophors([target])
            referred.append(argument.current)
    return named, referred


def read_annotation(source: KnpDocument) -> Annotation:
    """The relations that point at a candidate or at a known exophor, in time proportional to the
    document's length.
    """
    document = read_phrases(source)
    entities = Entities()
    tags = list(_tags(source))
    # By base phrase, case and target: the target's index, or its entity if it is an exophor.
    arguments: dict = defaultdict(lambda: defaultdict(dict))
    for index, tag, target in tags:
        if not tag.is_coreference():
            _add_argument(arguments[index][normalize_case(tag.type)], entities, tag, target)
        elif tag.mode not in (RelMode.OR, RelMode.AMBIGUOUS):
            entities.corefer(
                index,
                ExophoraReferent(tag.target) if target is None else target,
                "≒" not in tag.type,
            )
    ends = {phrase.sentence: end for end, phrase in enumerate(document.phrases, 1)}
    answers = {}
    for index, phrase in enumerate(document.phrases):
        by_case = arguments[index]
        end = ends[phrase.sentence]
        for relation, cases in _ACCEPTED_CASES.items() if by_case else ():
            if accepted := Referents(
                *_referents([by_case[case] for case in cases], entities), index, end
            ):
                labelled, _ = _referents([by_case[relation]], entities)
                answers[index, relation] = Referents(labelled, (), index, end), accepted
        if (near := entities.of(index, nearly=True)) and (
            accepted := Referents((), near, index, index)
        ):
            answers[index, COREFERENCE] = Referents((), entities.of(index), index, index), accepted
    written = sum(
        text.count("<rel ") for sentence in source.sentences for text in sentence.texts("+")
    )
    return Annotation(document, answers, written - len(tags))


def read_document(source: KnpDocument) -> Document:
    """The document with every referent of its relations listed."""
    read = read_annotation(source)
    relations = {
        key: Answer(tuple(labelled), tuple(accepted))
        for key, (labelled, accepted) in read.answers.items()
    }
    return Document(source.id, read.document.phrases, relations, read.dropped)
