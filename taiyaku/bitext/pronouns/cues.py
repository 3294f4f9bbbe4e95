"""Signs that an English pronoun is, or is not, an argument that a Japanese predicate leaves out."""

import re
from typing import Any

from taiyaku.cohesion.targets import find_roles, head_index
from taiyaku.language.documents import BasePhrase, Document

LEAST_CONFIDENCE = 0.7

_PERSONS = {
    "I": "i me myself",
    "we": "we us 's ’s ourselves",
    "you": "you yourself yourselves",
    "he": "he him she her himself herself",
    "they": "they them themselves",
    "it": "it itself",
}
_FIRST = "私|わたし|わたくし|あたし|僕|ぼく|俺|おれ|自分|我々|われわれ|我ら|弊社|当社"
WRITTEN = {
    "I": re.compile(_FIRST),
    "we": re.compile(_FIRST),
    "you": re.compile("あなた|貴方|君|きみ|お前|おまえ|あんた|皆さん|御社|お客様"),
    "he": re.compile("彼|かれ"),
    "they": re.compile("彼|かれら|それら|これら"),
    "it": re.compile("それ|これ|あれ"),
    "this": re.compile("それ|これ|あれ|こちら"),
}
"""The Japanese pronouns of each person."""
# These take as their subject what English has as its object, or have no subject that is a person.
_STATIVE = re.compile(
    "大?好きだ|嫌いだ|欲しい|ほしい|必要だ|要る|いる|ある|ない|ございます|分かる|わかる|解る"
    "|できる|出来る|見える|聞こえる|良い|よい|いい|得意だ|上手だ"
)
_RECEIVING = re.compile("(て|で|[ごお].+)(いただ|頂|もら|貰|ほし|欲し)")
_LIGHT = re.compile(
    "has|have|had|having|'ve|get|gets|got|getting|need|needs|see|know|mean|guess|thank"
)


def person_of(pronoun: str) -> str:
    """I, we, you, he, they, it, or for any other pronoun, this."""
    persons = (person for person, words in _PERSONS.items() if pronoun.lower() in words.split())
    return next(persons, "this")


def head_lemma(phrase: BasePhrase) -> str:
    return phrase.morphemes[head_index(phrase)].lemma


def _particle(phrase: BasePhrase) -> str:
    return next((word.text for word in reversed(phrase.morphemes) if word.pos != "特殊"), "")


def particles_on(document: Document, predicate: int) -> set[str]:
    """The endings of the base phrases that depend on `predicate`."""
    return {_particle(phrase) for phrase in document.phrases if phrase.parent == predicate}


def cues(
    token: Any, verb: Any, role: str, linked: bool, document: Document, predicate: int
) -> dict[str, bool]:
    """Whether each holds for a spaCy `token` and its `verb`.

    It may be `linked` to a word that is no counterpart.
    """
    phrase = document.phrases[predicate]
    person = person_of(token.text)
    subject = role == "subject"
    on_it = particles_on(document, predicate)
    earlier = document.phrases[:predicate]
    relations = {child.dep_ for child in verb.children}
    has_a_clause = bool(relations & {"ccomp", "xcomp", "advcl"})
    return {
        "bias": True,
        **{name: name == person for name in WRITTEN},
        **{name: name == role for name in ("subject", "object", "oblique")},
        "linked": linked,
        "no predicate": not find_roles(document)[predicate].verbal,
        "stative": bool(_STATIVE.fullmatch(head_lemma(phrase))),
        "receiving": bool(_RECEIVING.search(phrase.text)),
        "has a subject": subject and "が" in on_it,
        "has an object": role == "object" and "を" in on_it,
        "takes an object": subject and "を" in on_it,
        "has a topic": subject and bool(on_it & {"は", "も"}),
        "after a topic": subject and "は" in map(_particle, earlier),
        "written before": bool(WRITTEN[person].search("".join(other.text for other in earlier))),
        "voices differ": phrase.is_passive != ("auxpass" in relations),
        "last": predicate + 1 == len(document.phrases),
        "be": verb.pos_ == "AUX",
        "light verb": bool(_LIGHT.fullmatch(verb.text.lower())),
        "may be a dummy": person == "it" and subject and has_a_clause,
        "long": len(token.doc) > 20,
    }
