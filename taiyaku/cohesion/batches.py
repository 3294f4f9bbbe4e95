"""Windows as tensors: only base phrases' ends, and only real (question, candidate) pairs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import chain

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from taiyaku.cohesion.design import Design
from taiyaku.cohesion.questions import candidate_cells, count_labels, labels
from taiyaku.cohesion.targets import head_word
from taiyaku.cohesion.windows import MAX_TOKENS, SPECIAL_REFERENTS, Window, WindowMaker
from taiyaku.corpora.knp.text import KnpDocument
from taiyaku.encoders.batch import Batch
from taiyaku.encoders.packed import Packed
from taiyaku.language.documents import Document, Referent


def _node_traits(windows: Sequence[Window]) -> np.ndarray:
    """`[N, 6]`: each node's referent and sentence, and numbers that stand for four spellings.

    Those are its head word, that word's first and last characters, and the word that modifies it.
    """
    numbers: dict[object, int] = {}
    rows = []
    for window in windows:
        modifier = None
        for index in window.phrases:
            phrase = window.document.phrases[index]
            head = head_word(phrase)
            spellings = head.lemma, head.text[:1], head.text[-1:], modifier
            spelled = [numbers.setdefault(spelling, len(numbers)) for spelling in spellings]
            rows.append([index, phrase.sentence, *spelled])
            modifier = None if phrase.ends_phrase else head.lemma
        rows += [[referent] + [-1] * 5 for referent in SPECIAL_REFERENTS]
    return np.array(rows, np.int64)


def _by_candidate(referents: np.ndarray, values: Iterable[Mapping[Referent, float]]) -> Tensor:
    """`[Q, C]`: the value that each question gives each of its `referents`, or else 0."""
    table = np.zeros(referents.shape, np.float32)
    for row, candidates, value_of in zip(table, referents.tolist(), values, strict=True):
        for referent, value in value_of.items():
            if referent in candidates:
                row[candidates.index(referent)] = value
    return torch.from_numpy(table)


@dataclass
class DocumentBlock(Batch):
    """The batch of `CohesionModule` for scoring and prediction.

    It has whole documents, since a chain can span windows.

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
    sources: Sequence[KnpDocument] = ()


@dataclass
class CohesionBatch(Batch):
    """The training batch of `CohesionModule`.

    It has Q questions with up to C candidates, over N nodes: base phrases and special tokens.

    Attributes:
        design: The design that the windows were made for.
        labels: `[Q, C]` the candidates to learn.
        specials: `[W, 5]` the positions of each window's special tokens among the tokens.
        nodes: `[N]` the position of each node's head among the tokens.
        tails: `[N]` the position of its last subword.
        traits: `[N, 6]` what the compact design is told of it.
        anaphors: `[Q]` the node that each question is about.
        relations: `[Q]` its relation, as an index of `QUESTIONS`.
        candidates: `[Q, C]` its candidates' nodes, then -1.
        cells: `[P]` the places of the real candidates in a flat `[Q, C]`.
        referents: `[Q, C]` the candidates as referents in the document, then [NA].
        weight: The summed loss times this is the batch's share of a step.
        max_tokens: The length that the windows were made for, which a trained analyser keeps.
        documents: The whole documents, if the batch is to be scored too.
        beliefs: `[Q, C]` a teacher's probabilities, if any question has those to learn in place of
            its labels.
    """

    tokens: Packed
    design: Design
    labels: Tensor
    specials: Tensor
    nodes: Tensor
    tails: Tensor
    traits: Tensor
    anaphors: Tensor
    relations: Tensor
    candidates: Tensor
    cells: Tensor
    referents: Tensor
    _: KW_ONLY
    weight: float = 1.0
    max_tokens: int = MAX_TOKENS
    documents: DocumentBlock | None = None
    beliefs: Tensor | None = None

    @classmethod
    def of(cls, windows: Sequence[Window]) -> "CohesionBatch":
        """Questions keep the order of `windows`, which are quickest if sorted by length."""
        parts = []
        first_token = first_node = 0
        for window in windows:
            allowed = candidate_cells(window)
            asked = np.add(window.asked, (first_node, 0))
            nodes = first_node + allowed.nonzero()[1]
            parts.append((first_token + window.ends, asked, nodes, allowed.sum(1)))
            first_token += len(window.ids)
            first_node += len(window.referents)
        ends, asked, nodes, counts = map(np.concatenate, zip(*parts, strict=True))
        is_real = np.arange(counts.max(initial=1)) < counts[:, None]
        candidates = np.full(is_real.shape, -1, np.int32)
        candidates[is_real] = nodes
        traits = _node_traits(windows)
        # The padding, -1, is the last window's [NA].
        referents = traits[candidates, 0].astype(np.int32)
        specials = ends[traits[:, 0] < 0, 0].reshape(len(windows), -1)
        arrays = specials, *ends.T, traits, *asked.T, candidates, np.flatnonzero(is_real), referents
        questions = [(window, question) for window in windows for question in window.questions]
        labelled = (dict.fromkeys(labels(window, *question), 1) for window, question in questions)
        batch = cls(
            Packed.of([window.ids for window in windows]),
            windows[0].design,
            _by_candidate(referents, labelled).bool(),
            *map(torch.tensor, arrays),
        )
        if any(window.document.beliefs for window in windows):
            beliefs = (window.document.beliefs.get(question, {}) for window, question in questions)
            batch.beliefs = F.normalize(_by_candidate(referents, beliefs), p=1)
        return batch

    def pairs(self) -> tuple[Tensor, Tensor, Tensor]:
        """Three `[P]`: the candidate's node, the anaphor's node and the relation of each cell."""
        questions = self.cells // self.candidates.shape[1]
        candidates = self.candidates.flatten()[self.cells].long()
        return candidates, self.anaphors[questions], self.relations[questions]


class CohesionCollator(WindowMaker):
    """Makes a `CohesionBatch` of `Document`s to train on or to score."""

    def of_windows(self, windows: Iterable[Window], weight: float) -> CohesionBatch:
        batch = CohesionBatch.of(sorted(windows, key=lambda window: len(window.ids)))
        batch.weight = weight
        batch.max_tokens = self.max_tokens
        return batch

    def __call__(self, documents: Sequence[Document]) -> CohesionBatch:
        """The loss is the batch's mean."""
        block = DocumentBlock(list(map(self.windows, documents)), [0] * len(documents))
        windows = list(chain(*block.windows))
        batch = self.of_windows(windows, 1 / max(sum(map(count_labels, windows)), 1))
        batch.documents = block
        return batch
