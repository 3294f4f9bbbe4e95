"""The spaCy component `taiyaku_cohesion`.

spaCy imports this file whenever it starts, so it must stay light.
"""

from collections.abc import Iterable, Iterator
from itertools import tee
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Token

from taiyaku.shipped.models import ANALYZER


def _arguments(token: Token) -> list[dict[str, Any]]:
    analysis = token.doc._.cohesion or {}
    return [
        argument
        for kind in ("predicates", "mentions")
        for anaphor in analysis.get(kind, ())
        if 0 <= anaphor["start"] - token.idx < len(token)
        for argument in anaphor["arguments"]
    ]


class CohesionComponent:
    """Sets `doc._.cohesion` to `TextAnalysis.to_dict()`, which spaCy can store.

    `token._.arguments` gives those of the predicate or noun that begins in the token.
    `doc.spans["entity_N"]` has the mentions of the entity N, and its name in `attrs`.
    """

    def __init__(self, model: str) -> None:
        from taiyaku.api.analyzer import CohesionAnalyzer

        self._analyzer = CohesionAnalyzer.load(model)
        Doc.set_extension("cohesion", default=None, force=True)
        Token.set_extension("arguments", getter=_arguments, force=True)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], **_: object) -> Iterator[Doc]:
        waiting, read = tee(docs)
        analyses = self._analyzer.analyze_many(doc.text for doc in read)
        for doc, analysis in zip(waiting, analyses, strict=True):
            doc._.cohesion = analysis.to_dict()
            for entity in analysis.entities:
                if entity.mentions:
                    key = f"entity_{entity.id}"
                    spans = (
                        doc.char_span(mention.start, mention.end, alignment_mode="expand")
                        for mention in entity.mentions
                    )
                    doc.spans[key] = list(filter(None, spans))
                    doc.spans[key].attrs["name"] = entity.name
            yield doc


@Language.factory("taiyaku_cohesion", default_config={"model": ANALYZER})
def make_component(nlp: Language, name: str, model: str) -> CohesionComponent:
    return CohesionComponent(model)
