"""Windows as tensors: only base-phrase heads, and only real (question, candidate) pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from taiyaku.cohesion.windows import SPECIAL_REFERENTS, Window
from taiyaku.corpora.knp.text import KnpDocument
from taiyaku.encoders.packed import Packed
from taiyaku.language.documents import COREFERENCE, EXOPHORA, NA, NULL, RELATIONS, Referent


def no_referent(relation: str) -> Referent:
    return NA if relation == COREFERENCE else NULL


def candidates(window: Window, anaphor: int, relation: str) -> list[Referent]:
    """What a question may be answered with: base phrases of the window, the exophora, or nothing."""
    phrases = (other for other in window.phrases if window.document.is_candidate(anaphor, relation, other))
    return [*phrases, *EXOPHORA, no_referent(relation)]


def labels(window: Window, anaphor: int, relation: str) -> list[Referent]:
    """The referents to learn.

    If every labelled one lies outside the window, a coreferent mention inside it stands in. If there is
    none, the question teaches nothing: "no argument" would be wrong.
    """
    answer = window.document.relations.get((anaphor, relation))
    if answer is None or not answer.labelled:
        return [no_referent(relation)]
    labelled, accepted = ([r for r in referents if r < 0 or r in window.phrases] for referents in answer)
    return labelled or accepted[:1]


def count_labels(window: Window) -> int:
    return sum(len(labels(window, *question)) for question in window.questions)


@dataclass
class CohesionBatch:
    """Q questions with up to C candidates, over N nodes: base-phrase heads and special tokens.

    Attributes:
        specials: `[W, 5]` the positions of each window's special tokens among the tokens.
        nodes: `[N]` the position of each node among the tokens.
        anaphors: `[Q]` the node that each question is about.
        relations: `[Q]` its relation, as an index of `RELATIONS`.
        candidates: `[Q, C]` its candidates' nodes, then -1.
        referents: `[Q, C]` the same as referents in the document.
        labels: `[Q, C]` the candidates to learn.
        weight: The summed loss times this is the batch's share of a step.
    """

    tokens: Packed
    specials: Tensor
    nodes: Tensor
    anaphors: Tensor
    relations: Tensor
    candidates: Tensor
    referents: Tensor
    labels: Tensor
    weight: float

    @classmethod
    def of(cls, windows: Sequence[Window], weight: float = 1.0) -> "CohesionBatch":
        """Questions keep the order of `windows`, which are quickest if sorted by length."""
        specials, nodes, asked, rows = [], [], [], []
        start = first_node = 0
        for window in windows:
            end = start + len(window.ids)
            specials.append(np.arange(end - 1 - len(SPECIAL_REFERENTS), end - 1))
            nodes += [start + window.heads, specials[-1]]
            node = {referent: first_node + i for i, referent in enumerate((*window.phrases, *SPECIAL_REFERENTS))}
            for anaphor, relation in window.questions:
                right = labels(window, anaphor, relation)
                asked.append((node[anaphor], RELATIONS.index(relation)))
                rows.append([(node[r], r, r in right) for r in candidates(window, anaphor, relation)])
            start, first_node = end, first_node + len(node)
        table = np.full((len(rows), max(map(len, rows), default=1), 3), (-1, NULL, 0))
        for cells, row in zip(table, rows, strict=True):
            cells[: len(row)] = row
        anaphors, relations = torch.tensor(asked, dtype=torch.long).view(-1, 2).unbind(1)
        choices, referents, chosen = torch.from_numpy(table).unbind(2)
        return cls(
            Packed.of([window.ids for window in windows]),
            torch.from_numpy(np.stack(specials)),
            torch.from_numpy(np.concatenate(nodes)),
            anaphors,
            relations,
            choices,
            referents,
            chosen.bool(),
            weight,
        )


class DocumentBlock:
    """Whole documents, for scoring or prediction: a coreference chain can span a document's windows.

    It is no dataclass, so that Lightning passes it through as it is.
    """

    def __init__(self, index: int, windows: list[list[Window]], corpora: list[str], sources: list[KnpDocument]) -> None:
        self.index, self.windows, self.corpora, self.sources = index, windows, corpora, sources
