"""Running CAModel over documents, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch.nn import functional as F

from taiyaku.cohesion.batches import CohesionBatch
from taiyaku.cohesion.model import CAModel
from taiyaku.cohesion.windows import DEPENDENCY, Question, Window
from taiyaku.language.documents import (
    COREFERENCE,
    NA,
    NULL,
    SOMEONE,
    Answer,
    Document,
    Referent,
    Relations,
)
from taiyaku.workers import blocks_of


class Choice(NamedTuple):
    """The chosen candidate. `referent` is None for [NULL] and [NA]."""

    referent: Referent | None
    probability: float

    @classmethod
    def of(cls, candidate: Referent, probability: float) -> "Choice":
        return cls(None if candidate in (NULL, NA) else candidate, probability)


@dataclass(frozen=True)
class Analysis:
    """A model's answers for a document.

    Attributes:
        choices: One for each question that was asked.
        parents: The base phrase that each one depends on, if the model finds that.
        likeliest: The probabilities of each question's few best candidates.
    """

    document: Document
    choices: dict[Question, Choice] = field(default_factory=dict)
    parents: dict[int, int] = field(default_factory=dict)
    likeliest: dict[Question, dict[Referent, float]] = field(default_factory=dict)

    def referents(self) -> dict[Question, Referent]:
        """Those of the questions that have one."""
        return {
            question: referent
            for question, (referent, _) in self.choices.items()
            if referent is not None
        }

    def relations(self) -> Relations:
        """The choices as a corpus would hold them: a mention corefers with its whole chain."""
        relations = {}
        chains: dict[Referent, list[Referent]] = {}
        for (index, relation), referent in sorted(self.referents().items()):
            mentions: tuple[Referent, ...] = (referent,)
            if relation == COREFERENCE:
                # The author and the reader are each one entity. Two 不特定:人 need not be.
                chains.pop(SOMEONE, None)
                chain = chains[index] = chains.setdefault(referent, [referent])
                mentions = tuple(reversed(chain))
                chain.append(index)
            relations[index, relation] = Answer(mentions, mentions)
        return relations


def windows_in_a_batch(device: torch.device) -> int:
    """As many as keep the device busy."""
    return 8 if device.type == "cpu" else 64


@torch.no_grad()
def analyze(
    model: CAModel, documents: Sequence[Sequence[Window]], batch_size: int, likeliest: int = 4
) -> list[Analysis]:
    """One analysis for each document's windows, which run `batch_size` at a time.

    It keeps so many of each question's `likeliest` candidates.
    """
    analyses = [
        Analysis(windows[0].document if windows else Document("", ())) for windows in documents
    ]
    work = [
        (window, analysis)
        for windows, analysis in zip(documents, analyses, strict=True)
        for window in windows
    ]
    if not work:
        return analyses
    work.sort(key=lambda item: len(item[0].ids))
    referents = []
    probabilities = []
    for block in blocks_of(work, batch_size):
        batch = CohesionBatch.of([window for window, _ in block]).to(model.device)
        scores = F.pad(model(batch), (0, likeliest), value=-torch.inf)
        candidates = F.pad(batch.referents, (0, likeliest), value=NA)
        chosen = (scores - model.penalty(candidates)).argmax(1, keepdim=True)
        columns = torch.cat([chosen, scores.topk(likeliest).indices], 1)
        referents.append(candidates.gather(1, columns))
        probabilities.append(scores.gather(1, columns).exp())
    asked = ((analysis, question) for window, analysis in work for question in window.questions)
    # Only here does the host wait for the device.
    answers = zip(torch.cat(referents).tolist(), torch.cat(probabilities).tolist(), strict=True)
    for (analysis, question), answer in zip(asked, answers, strict=True):
        (referent, *others), (probability, *shares) = answer
        if question[1] == DEPENDENCY:
            analysis.parents[question[0]] = referent
        else:
            analysis.choices[question] = Choice.of(referent, probability)
            analysis.likeliest[question] = dict(zip(others, shares, strict=True))
    return analyses
