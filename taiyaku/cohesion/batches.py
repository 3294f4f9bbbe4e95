"""Windows as tensors: only base-phrase heads, and only real (question, candidate) pairs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from taiyaku.cohesion.compact_scorer import node_traits
from taiyaku.cohesion.design import Design
from taiyaku.cohesion.questions import candidate_cells, labels
from taiyaku.cohesion.windows import (
    FRAME,
    MAX_TOKENS,
    QUESTIONS,
    SPECIAL_REFERENTS,
    Window,
    make_windows,
)
from taiyaku.encoders.batch import Batch
from taiyaku.encoders.packed import Packed
from taiyaku.encoders.subwords import Subwords
from taiyaku.errors import TaiyakuError
from taiyaku.language.documents import NULL, Document

if TYPE_CHECKING:
    from taiyaku.corpora.knp.text import KnpDocument


# One candidate of a question: its node in the batch, its referent, whether it is a label, and a
# teacher's belief in it.
_CELL = np.dtype(
    [("node", np.int32), ("referent", np.int32), ("label", bool), ("belief", np.float32)]
)
_NO_CELL = np.array((-1, NULL, False, 0), _CELL)


def windows_in_a_batch(device: torch.device) -> int:
    """As many as keep the device busy in analysis."""
    return 8 if device.type == "cpu" else 64


def _cells(window: Window, first_node: int) -> tuple[np.ndarray, np.ndarray]:
    """The cells of all its questions end to end, and how many each question has."""
    referents = (*window.phrases, *SPECIAL_REFERENTS)
    columns = {referent: column for column, referent in enumerate(referents)}
    cells = np.zeros((len(window.questions), len(referents)), _CELL)
    cells["node"] = first_node + np.arange(len(referents))
    cells["referent"] = referents
    for question, is_label, beliefs in zip(
        window.questions, cells["label"], cells["belief"], strict=True
    ):
        for referent in labels(window, *question):
            is_label[columns[referent]] = True
        for referent, belief in window.document.beliefs.get(question, {}).items():
            if referent in columns:
                beliefs[columns[referent]] = belief
    is_candidate = candidate_cells(window)
    return cells[is_candidate], is_candidate.sum(1)


@dataclass
class CohesionBatch(Batch):
    """The training batch of `CohesionModule`.

    It has Q questions with up to C candidates, over N nodes: base-phrase heads and special tokens.

    Attributes:
        specials: `[W, 5]` the positions of each window's special tokens among the tokens.
        nodes: `[N]` the position of each node among the tokens.
        tails: `[N]` the position of its last subword.
        traits: `[N, 6]` what the compact design is told of it.
        anaphors: `[Q]` the node that each question is about.
        relations: `[Q]` its relation, as an index of `QUESTIONS`.
        candidates: `[Q, C]` its candidates' nodes, then -1.
        cells: `[P]` the places of the real candidates in a flat `[Q, C]`.
        referents: `[Q, C]` the same as referents in the document.
        labels: `[Q, C]` the candidates to learn.
        weight: The summed loss times this is the batch's share of a step.
        max_tokens: The length that the windows were made for, which a trained analyser keeps.
        design: The design that they were made for.
        documents: The whole documents, if the batch is to be scored too.
        beliefs: `[Q, C]` a teacher's probabilities, if any question has those to learn in place of
            its labels.
    """

    tokens: Packed
    specials: Tensor
    nodes: Tensor
    tails: Tensor
    traits: Tensor
    anaphors: Tensor
    relations: Tensor
    candidates: Tensor
    cells: Tensor
    referents: Tensor
    labels: Tensor
    weight: float
    max_tokens: int
    design: Design
    documents: "DocumentBlock | None" = None
    beliefs: Tensor | None = None

    @classmethod
    def of(
        cls, windows: Sequence[Window], weight: float | None = None, max_tokens: int = MAX_TOKENS
    ) -> "CohesionBatch":
        """Questions keep the order of `windows`, which are quickest if sorted by length.

        Without a `weight`, the loss is the batch's mean.
        """
        specials = []
        nodes = []
        tails = []
        asked = []
        rows = []
        start = first_node = 0
        for window in windows:
            end = start + len(window.ids)
            specials.append(np.arange(end - 1 - len(SPECIAL_REFERENTS), end - 1))
            nodes += [start + window.heads, specials[-1]]
            tails += [start + window.tails, specials[-1]]
            node_of = {phrase: node for node, phrase in enumerate(window.phrases, first_node)}
            asked += [
                (node_of[anaphor], QUESTIONS.index(relation))
                for anaphor, relation in window.questions
            ]
            rows.append(_cells(window, first_node))
            start = end
            first_node += len(window.phrases) + len(SPECIAL_REFERENTS)
        cells, counts = map(np.concatenate, zip(*rows, strict=True))
        is_real = np.arange(counts.max(initial=1)) < counts[:, None]

        def table(name: str) -> Tensor:
            values = np.full(is_real.shape, _NO_CELL[name])
            values[is_real] = cells[name]
            return torch.from_numpy(values)

        anaphors, relations = torch.tensor(asked, dtype=torch.long).view(-1, 2).T.contiguous()
        design = windows[0].design
        chosen = table("label")
        terms = chosen.any(1) if design == "compact" else chosen
        is_taught = any(window.document.beliefs for window in windows)
        return cls(
            Packed.of([window.ids for window in windows]),
            torch.from_numpy(np.stack(specials)),
            torch.from_numpy(np.concatenate(nodes)),
            torch.from_numpy(np.concatenate(tails)),
            node_traits(windows),
            anaphors,
            relations,
            table("node"),
            torch.from_numpy(np.flatnonzero(is_real)),
            table("referent"),
            chosen,
            1 / max(int(terms.sum()), 1) if weight is None else weight,
            max_tokens,
            design,
            beliefs=F.normalize(table("belief"), p=1) if is_taught else None,
        )


@dataclass
class DocumentBlock(Batch):
    """The batch of `CohesionModule` for scoring and prediction: whole documents, since a chain can
    span windows.

    Attributes:
        windows: Each document's.
        corpora: Each document's corpus, as an index of `corpus_names`.
        corpus_names: Every corpus that is scored, the same in each block.
        batch_size: The most windows in one forward pass.
        index: The block's number in `predict`.
        sources: The documents' KNP text, for `predict`.
    """

    windows: list[list[Window]]
    corpora: list[int]
    corpus_names: Sequence[str] = ("corpus",)
    batch_size: int = 8
    index: int = 0
    sources: Sequence["KnpDocument"] = ()


@dataclass(frozen=True)
class CohesionCollator:
    """Makes a `CohesionBatch` of `Document`s to train on or to score."""

    subwords: Subwords
    encoder_limit: int
    max_tokens: int = MAX_TOKENS
    design: Design = "paper"

    def __post_init__(self) -> None:
        if self.max_tokens <= FRAME:
            raise TaiyakuError(
                f"data.max_tokens must be above {FRAME}, the number of special tokens."
            )

    def windows(self, document: Document) -> list[Window]:
        return make_windows(
            document, self.subwords, self.max_tokens, self.encoder_limit, self.design
        )

    def of_windows(self, windows: Sequence[Window], weight: float | None = None) -> CohesionBatch:
        return CohesionBatch.of(
            sorted(windows, key=lambda window: len(window.ids)), weight, self.max_tokens
        )

    def __call__(self, documents: Sequence[Document]) -> CohesionBatch:
        block = DocumentBlock(
            [self.windows(document) for document in documents], [0] * len(documents)
        )
        return replace(
            self.of_windows([window for windows in block.windows for window in windows]),
            documents=block,
        )
