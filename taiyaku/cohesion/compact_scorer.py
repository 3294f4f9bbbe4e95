"""The compact design's scorer.

It has under a third of the paper's weights, and is told how two base phrases stand.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from taiyaku.cohesion.batches import CohesionBatch
from taiyaku.cohesion.windows import QUESTIONS, SPECIAL_REFERENTS
from taiyaku.encoders.hardware import without_autocast

_FARTHEST = 10
_MOST_SENTENCES = 4
# A relation's table of traits has the distances, then the numbers of sentences, then 8 likenesses.
_DISTANCES = 2 * _FARTHEST + 1 + len(SPECIAL_REFERENTS)
_FIRST_LIKENESS = _DISTANCES + _MOST_SENTENCES + 1
_TRAITS = _FIRST_LIKENESS + 8
# Pairs at a time: as many as stay in a CPU's cache, and as many as take about a gigabyte.
_ON_A_CPU = 2048
_ON_A_GPU = 262_144


def _pair_traits(candidates: Tensor, anaphors: Tensor) -> Tensor:
    """Two `[P, 6]` of nodes' traits to `[P, 3]` rows of a relation's table.

    Those are for the distance in base phrases, the distance in sentences, and the likeness.
    """
    referent = candidates[:, 0]
    special = referent < 0
    apart = referent - anaphors[:, 0]
    # 1, 2 and 3 are told apart, and longer distances ever more roughly.
    roughly = 2.2 * apart.abs().float().log1p()
    steps = roughly.long().clamp(max=_FARTHEST) * apart.sign()
    distance = torch.where(special, _DISTANCES + referent, _FARTHEST + steps)
    sentences = (anaphors[:, 1] - candidates[:, 1]).clamp(0, _MOST_SENTENCES - 1)
    sentences.masked_fill_(special, _MOST_SENTENCES)
    head, first, last, modifier = (candidates == anaphors).long().unbind(1)[2:]
    likeness = torch.where(head.bool(), 3, first.maximum(2 * last)) + 4 * modifier
    return torch.stack([distance, _DISTANCES + sentences, _FIRST_LIKENESS + likeness], 1)


class CompactScorer(nn.Module):
    """Scores a pair as v · tanh(W t_j + U t_i + its traits' vectors), plus a dot product.

    The dot product can measure likeness. A base phrase t is made of its head's first subword and
    of its last subword, which holds its particle or inflection.
    """

    def __init__(self, width: int, special_tokens: Tensor) -> None:
        super().__init__()
        self.special_tokens = nn.Parameter(special_tokens)
        self.centre: Tensor = nn.Buffer(torch.zeros(width))
        self.spread: Tensor = nn.Buffer(torch.ones(width))
        self.added = min(width, 128)
        self.multiplied = min(width, 64)
        node = min(width, 512)
        projected = len(QUESTIONS) * (self.added + self.multiplied)
        self.node = nn.Linear(2 * width, node)
        self.candidate = nn.Linear(node, projected)
        self.anaphor = nn.Linear(node, projected)
        self.traits = nn.Parameter(0.3 * torch.randn(len(QUESTIONS) * _TRAITS, self.added))
        self.score = nn.Parameter(0.1 * torch.randn(self.added))

    def standardise(self, states: Tensor) -> None:
        """XLM-R's last states `[T, H]` are nearly one vector.

        Learning starts far sooner on what differs among them.
        """
        self.spread, self.centre = torch.std_mean(states.float(), dim=0)

    def forward(self, states: Tensor, batch: CohesionBatch, gpu_path: bool) -> Tensor:
        """The tokens' `states` `[T, H]` to the scores `[P]` of the batch's pairs."""
        ends = torch.stack([states.index_select(0, end) for end in (batch.nodes, batch.tails)], 1)
        ends = (ends.float() - self.centre) / self.spread.clamp(min=1e-3)
        ends = F.layer_norm(ends, self.centre.shape).flatten(1)
        nodes = F.gelu(self.node(F.dropout(ends, 0.1, self.training)))
        w, u = (
            layer(nodes).float().view(-1, self.added + self.multiplied)
            for layer in (self.candidate, self.anaphor)
        )
        candidates, anaphors, relations = batch.pairs()
        traits = _pair_traits(batch.traits[candidates], batch.traits[anaphors])
        rows = [node * len(QUESTIONS) + relations for node in (candidates, anaphors)]
        rows.append(traits + _TRAITS * relations[:, None])
        # Each part would have a gradient as large as all of w and u, so training takes the pairs at
        # once.
        size = _ON_A_GPU if gpu_path or torch.is_grad_enabled() else _ON_A_CPU
        scores = []
        with without_autocast(w.device):
            for j, i, bag in zip(*(column.split(size) for column in rows), strict=True):
                added_j, multiplied_j = w.index_select(0, j).split(self.added, 1)
                added_i, multiplied_i = u.index_select(0, i).split(self.added, 1)
                hidden = (added_j + added_i + F.embedding(bag, self.traits).sum(1)).tanh()
                likeness = (multiplied_j * multiplied_i).sum(1) / self.multiplied**0.5
                scores.append(hidden @ self.score + likeness)
        return torch.cat(scores)
