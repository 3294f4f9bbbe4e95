"""The rows that `align-documents` writes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from taiyaku.alignment.sentences.job import AlignedDocument
from taiyaku.alignment.sentences.layout import Sentences
from taiyaku.language.characters import JAPANESE, without_controls


class Row(NamedTuple):
    """What is not kept as a pair has one side empty and no score.

    Attributes:
        sides: The two documents of a pair. A row that is no pair may outlive them, and has none.
        spans: The numbers of its sentences in each.
    """

    document: str
    ja: str
    en: str
    score: float | None = None
    sides: Sequence[Sentences] = ()
    spans: Sequence[range] = ()

    def fields(self) -> dict[str, str | float | None]:
        return {"document": self.document, "ja": self.ja, "en": self.en, "score": self.score}


def rows_of(
    documents: Iterable[AlignedDocument], threshold: float, counts: Counter[str]
) -> Iterator[Row]:
    for document in documents:
        counts["documents"] += document.steps is not None
        name = " ".join(without_controls(document.name.encode(errors="replace").decode()).split())
        for step in document.every_step():
            spans = step.ja, step.en
            ja, en = map(Sentences.joined, document.sides, spans)
            # A sentence that was left in English is no translation of itself.
            if step.is_pair and step.score >= threshold and (JAPANESE.search(ja) or ja != en):
                counts["pairs"] += 1
                yield Row(name, ja, en, round(step.score, 3), document.sides, spans)
                continue
            counts.update(unpaired_ja=len(step.ja), unpaired_en=len(step.en))
            if ja:
                yield Row(name, ja, "")
            if en:
                yield Row(name, "", en)
