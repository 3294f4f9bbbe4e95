"""The rows that `align-documents` writes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from taiyaku.alignment.sentences.documents import Step
from taiyaku.alignment.sentences.splitting import Sentences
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


def rows_of(
    name: str,
    sides: Sequence[Sentences],
    steps: list[Step] | None,
    threshold: float,
    counts: Counter[str],
) -> Iterator[Row]:
    """Each sentence without a partner has a row of its own, as all have if there are no `steps`."""
    name = " ".join(without_controls(name.encode(errors="replace").decode()).split())
    ja_side, en_side = sides
    for step in steps or [Step(range(len(ja_side.texts)), range(len(en_side.texts)))]:
        if steps and step.is_pair:
            ja = ja_side.joined(step.ja)
            en = en_side.joined(step.en)
            # A sentence that was left in English is no translation of itself.
            if step.score >= threshold and (JAPANESE.search(ja) or ja != en):
                counts["pairs"] += 1
                yield Row(name, ja, en, round(step.score, 3), sides, step[:2])
                continue
            yield Row(name, ja, "")
            yield Row(name, "", en)
        else:
            yield from (Row(name, ja_side.joined([n]), "") for n in step.ja)
            yield from (Row(name, "", en_side.joined([n])) for n in step.en)
        counts.update(unpaired_ja=len(step.ja), unpaired_en=len(step.en))
