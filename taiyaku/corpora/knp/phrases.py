"""A KNP document's base phrases and, through rhoknp, its arguments and coreference chains."""

import logging
import re

import rhoknp
from rhoknp.cohesion import Argument, EndophoraArgument, ExophoraArgument, ExophoraReferent
from rhoknp.cohesion.rel import RelTag

from taiyaku.corpora.knp.text import KnpDocument, morpheme_fields
from taiyaku.errors import TaiyakuError
from taiyaku.language.documents import (
    BRIDGING,
    CASES,
    COREFERENCE,
    EXOPHORA,
    Answer,
    BasePhrase,
    Document,
    Morpheme,
    Referent,
    Relations,
)

_MARKS = re.compile(r"<(用言|非用言格解析|体言)[:>]")
_BY_NAME = {name: referent for referent, name in EXOPHORA.items()}
# Relations that are right as answers to another, but are not asked for.
_ALSO_ACCEPTED = {"ガ": "判ガ", BRIDGING: "ノ？"}

# It warns of each rare relation type and of each target whose name differs from its phrase.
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


def _skeleton(source: KnpDocument) -> tuple[str, int]:
    """KNP that keeps only base phrases and sound `rel` tags, and how many tags were not sound.

    Words and sentence ids are replaced, so that nothing in them can trip rhoknp.
    """
    places = {sentence.id: (number, sentence.size) for number, sentence in enumerate(source.sentences)}
    lines, dropped = [], 0
    for number, sentence in enumerate(source.sentences):
        lines += [f"# S-ID:d-{number}", "* -1D"]
        for line in sentence.lines:
            if line.kind != "+":
                continue
            tags = ""
            for tag in RelTag.PAT.finditer(line.text):
                mode = f' mode="{tag["mode"]}"' if tag["mode"] else ""
                if tag["sid"] is None:
                    tags += tag[0]
                elif (place := places.get(tag["sid"] or sentence.id)) and int(tag["id"]) < place[1]:
                    tags += f'<rel type="{tag["type"]}"{mode} target="x" sid="d-{place[0]}" id="{tag["id"]}"/>'
            dropped += line.text.count("<rel ") - tags.count("<rel ")
            lines += [f"+ -1D {tags}".rstrip(), "x x x 名詞 6 普通名詞 1 * 0 * 0"]
        lines.append("EOS")
    return "\n".join(lines), dropped


def _exophora(referents: list[ExophoraReferent | None]) -> list[Referent]:
    """Those that CAModel knows, without their numbers: 不特定:人１ is 不特定:人."""
    names = (referent.type.value for referent in referents if referent)
    return [_BY_NAME[name] for name in names if name in _BY_NAME]


def _referents(arguments: list[Argument]) -> list[Referent]:
    referents = []
    for argument in arguments:
        if isinstance(argument, EndophoraArgument):
            referents.append(argument.base_phrase.global_index)
        elif isinstance(argument, ExophoraArgument):
            referents += _exophora([argument.exophora_referent])
    return referents


def _answers(phrase: rhoknp.BasePhrase) -> dict[str, tuple[list[Referent], list[Referent]]]:
    answers = {}
    for relation in (*CASES, BRIDGING) if phrase.rel_tags else ():
        # The labelled ones are read first: asking for more adds to rhoknp's own list.
        labelled = _referents(phrase.pas.get_arguments(relation, relax=False))
        names = (relation, _ALSO_ACCEPTED[relation]) if relation in _ALSO_ACCEPTED else (relation,)
        arguments = [found for name in names for found in phrase.pas.get_arguments(name, include_nonidentical=True)]
        answers[relation] = labelled, _referents(arguments)
    same, similar = (
        [mention.global_index for mention in phrase.get_coreferents(include_nonidentical=loosely)]
        + sorted(_exophora([entity.exophora_referent for entity in entities]))
        for loosely, entities in ((False, phrase.entities), (True, phrase.entities_all))
    )
    answers[COREFERENCE] = sorted(same, reverse=True), sorted(similar, reverse=True)
    return answers


def read_document(source: KnpDocument) -> Document:
    """The document with the relations that point at a candidate or at a known exophor."""
    document = read_phrases(source)
    skeleton, dropped = _skeleton(source)
    try:
        parsed = rhoknp.Document.from_knp(skeleton)
    except ValueError as error:
        raise TaiyakuError(f"{source.path}, document {source.id}: a rel tag cannot be read ({error}).") from None
    relations: Relations = {}
    for index, phrase in enumerate(parsed.base_phrases):
        for relation, found in _answers(phrase).items():
            labelled, accepted = (
                tuple(dict.fromkeys(other for other in referents if document.is_candidate(index, relation, other)))
                for referents in found
            )
            if accepted:
                relations[index, relation] = Answer(labelled, accepted)
    return Document(document.id, document.phrases, relations, dropped)
