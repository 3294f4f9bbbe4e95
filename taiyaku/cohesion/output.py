"""Analyses as KNP and as JSON Lines."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from taiyaku.cohesion.analysis import Analysis
from taiyaku.cohesion.scores import kind_of
from taiyaku.cohesion.targets import head_index, head_word
from taiyaku.corpora.knp.text import KnpDocument
from taiyaku.corpora.text import json_line
from taiyaku.encoders.batch import Batch
from taiyaku.language.documents import EXOPHORA


def to_knp(source: KnpDocument, analysis: Analysis) -> str:
    """A target is named as the source writes it, which may be in half-width characters."""
    relations = defaultdict(list)
    for (index, relation), referent in analysis.referents().items():
        relations[index].append((relation, referent))
    words = source.morphemes()
    names = [
        list(islice(words, len(phrase.morphemes)))[head_index(phrase)].text
        for phrase in analysis.document.phrases
    ]
    return source.with_relations(relations, names)


def to_json(source: KnpDocument, analysis: Analysis) -> str:
    """`referent` is a base phrase's index, an exophor's name, or null for no argument."""
    document = analysis.document
    relations: dict[int, dict] = defaultdict(dict)
    for (index, relation), (referent, probability) in analysis.choices.items():
        relations[index][relation] = {
            "referent": referent and EXOPHORA.get(referent, referent),
            "kind": None if referent is None else kind_of(document, index, relation, referent),
            "probability": round(probability, 4),
        }
    phrases = [
        {
            "sentence": source.sentences[phrase.sentence].id,
            "text": phrase.text,
            "head": head_word(phrase).text,
            "relations": relations[index],
        }
        for index, phrase in enumerate(document.phrases)
    ]
    return json_line({"document": document.id, "phrases": phrases})


@dataclass
class AnalysedBlock(Batch):
    """Consecutive documents of the input, numbered `index`."""

    index: int
    sources: Sequence[KnpDocument]
    analyses: list[Analysis]
    skipped = ()

    def render(self, format: str) -> bytes:
        write = to_knp if format == "knp" else to_json
        return "".join(map(write, self.sources, self.analyses)).encode()
