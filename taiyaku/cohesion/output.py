"""Analyses as KNP and as JSON Lines."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from taiyaku.cohesion.analysis import Analysis
from taiyaku.cohesion.scores import kind_of
from taiyaku.cohesion.targets import head_index
from taiyaku.corpora.knp.text import KnpDocument, morpheme_fields
from taiyaku.corpora.text import json_line
from taiyaku.encoders.batch import Batch
from taiyaku.language.documents import EXOPHORA, Referent


def _heads(analysis: Analysis) -> list[str]:
    return [phrase.morphemes[head_index(phrase)].text for phrase in analysis.document.phrases]


def to_knp(source: KnpDocument, analysis: Analysis) -> str:
    """A target is named as the source writes it, which for raw text may be in half-width
    characters.
    """
    relations: dict[int, list[tuple[str, Referent]]] = defaultdict(list)
    for (index, relation), (referent, _) in analysis.choices.items():
        if referent is not None:
            relations[index].append((relation, referent))
    words = (
        morpheme_fields(line)[0]
        for own in source.sentences
        for line in own.lines
        if line.kind == "m"
    )
    names = [
        list(islice(words, len(phrase.morphemes)))[head_index(phrase)]
        for phrase in analysis.document.phrases
    ]
    return source.with_relations(relations, names)


def to_record(source: KnpDocument, analysis: Analysis) -> dict[str, object]:
    """`referent` is a base phrase's index, an exophor's name, or null for no argument."""
    document = analysis.document
    relations: dict[int, dict[str, object]] = defaultdict(dict)
    for (index, relation), (referent, probability) in analysis.choices.items():
        relations[index][relation] = {
            "referent": None if referent is None else EXOPHORA.get(referent, referent),
            "kind": None if referent is None else kind_of(document, index, relation, referent),
            "probability": round(probability, 4),
        }
    phrases = [
        {
            "sentence": source.sentences[phrase.sentence].id,
            "text": phrase.text,
            "head": head,
            "relations": relations[i],
        }
        for i, (phrase, head) in enumerate(zip(document.phrases, _heads(analysis), strict=True))
    ]
    return {"document": document.id, "phrases": phrases}


@dataclass
class AnalysedBlock(Batch):
    """Consecutive documents of the input, numbered `index`."""

    index: int
    sources: Sequence[KnpDocument]
    analyses: list[Analysis]

    @property
    def size(self) -> int:
        return len(self.sources)

    @property
    def skipped(self) -> list[tuple[int, str]]:
        return []

    def render(self, format: str) -> bytes:
        pairs = zip(self.sources, self.analyses, strict=True)
        return "".join(
            to_knp(*pair) if format == "knp" else json_line(to_record(*pair)) for pair in pairs
        ).encode()
