"""Running CAModel over documents, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch.nn import functional as F

from taiyaku.cohesion.batches import CohesionBatch
from taiyaku.cohesion.model import CAModel
from taiyaku.cohesion.windows import DEPENDENCY, Window
from taiyaku.language.documents import (
    AUTHOR,
    COREFERENCE,
    NA,
    NULL,
    READER,
    Answer,
    Document,
    Referent,
    Relations,
)
from taiyaku.workers import blocks_of

_LIKELIEST = 4


class Choice(NamedTuple):
    """The chosen candidate. `referent` is None for [NULL] and [NA]."""

    referent: Referent | None
    probability: float


@dataclass(frozen=True)
class Analysis:
    """A choice for each (base phrase, relation) that was asked, and the `parents` of base phrases
    if those were.

    `likeliest` has the probabilities of each question's few best candidates.
    """

    document: Document
    choices: dict[tuple[int, str], Choice] = field(default_factory=dict)
    parents: dict[int, int] = field(default_factory=dict)
    likeliest: dict[tuple[int, str], dict[Referent, float]] = field(default_factory=dict)

    def relations(self) -> Relations:
        """The choices as a corpus would hold them: a mention corefers with its whole chain."""
        relations: Relations = {}
        chain_of: dict[int, list[Referent]] = {}
        # The author and the reader are each one entity; two mentions of 不特定:人 need not be.
        chains: dict[Referent, list[Referent]] = {AUTHOR: [AUTHOR], READER: [READER]}
        for (index, relation), (referent, _) in sorted(self.choices.items()):
            if referent is None:
                continue
            referents: tuple[Referent, ...] = (referent,)
            if relation == COREFERENCE:
                chain = (
                    chain_of.setdefault(referent, [referent])
                    if referent >= 0
                    else chains.get(referent, [referent])
                )
                referents = tuple(reversed(chain))
                chain.append(index)
                chain_of[index] = chain
            relations[index, relation] = Answer(referents, referents)
        return relations


@torch.no_grad()
def analyze(
    model: CAModel, documents: Sequence[Sequence[Window]], batch_size: int
) -> list[Analysis]:
    """One analysis for each document's windows, running `batch_size` windows at a time."""
    analyses = [Analysis(windows[0].document) for windows in documents]
    work = [
        (window, analysis)
        for windows, analysis in zip(documents, analyses, strict=True)
        for window in windows
    ]
    device = model.scorer.special_tokens.device
    work.sort(key=lambda item: len(item[0].ids))
    referents = []
    probabilities = []
    for block in blocks_of(work, batch_size):
        batch = CohesionBatch.of([window for window, _ in block]).to(device)
        scores = model(batch)
        penalties = model.null_penalty * (batch.referents == NULL) + model.na_penalty * (
            batch.referents == NA
        )
        columns = (scores - penalties).argmax(1, keepdim=True)
        padded = F.pad(scores, (0, _LIKELIEST), value=-torch.inf)
        columns = torch.cat([columns, padded.topk(_LIKELIEST).indices], 1)
        referents.append(F.pad(batch.referents, (0, _LIKELIEST), value=NULL).gather(1, columns))
        probabilities.append(padded.gather(1, columns).exp())
    if work:
        # Only here does the host wait for the device.
        answers = (torch.cat(column).tolist() for column in (referents, probabilities))
        questions = (
            (analysis, question) for window, analysis in work for question in window.questions
        )
        for (analysis, question), (referent, *others), (probability, *theirs) in zip(
            questions, *answers, strict=True
        ):
            if question[1] == DEPENDENCY:
                analysis.parents[question[0]] = referent
            else:
                analysis.choices[question] = Choice(
                    None if referent in (NULL, NA) else referent, probability
                )
                analysis.likeliest[question] = dict(zip(others, theirs, strict=True))
    return analyses
