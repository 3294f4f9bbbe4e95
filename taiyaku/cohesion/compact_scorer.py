"""The compact design's scorer.

It has under a third of the paper's weights, and is told how two base phrases stand.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from taiyaku.cohesion.targets import head_index
from taiyaku.cohesion.windows import QUESTIONS, SPECIAL_REFERENTS, Window
from taiyaku.encoders.hardware import without_autocast

_NODE = 512
_ADDED = 128
_MULTIPLIED = 64
_FARTHEST = 10
_MOST_SENTENCES = 4
_LIKENESSES = 8
_DISTANCES = 2 * _FARTHEST + 1 + len(SPECIAL_REFERENTS)
_TRAITS = _DISTANCES + _MOST_SENTENCES + 1 + _LIKENESSES
# Pairs at a time: as many as stay in a CPU's cache, and as many as take about a gigabyte.
_ON_A_CPU = 2**11
_ON_A_GPU = 2**18


def node_traits(windows: Sequence[Window]) -> Tensor:
    """`[N, 6]`: each node's referent and sentence, and numbers for its head, that word's two ends
    and its modifier.
    """
    numbers: dict[object, int] = {}
    rows = []
    for window in windows:
        modifier = None
        for index in window.phrases:
            phrase = window.document.phrases[index]
            head = phrase.morphemes[head_index(phrase)]
            spellings = head.lemma, head.text[:1], head.text[-1:], modifier
            rows.append(
                (
                    index,
                    phrase.sentence,
                    *(numbers.setdefault(one, len(numbers)) for one in spellings),
                )
            )
            modifier = None if phrase.ends_phrase else head.lemma
        rows += [(referent, -1, -1, -1, -1, -1) for referent in SPECIAL_REFERENTS]
    return torch.from_numpy(np.array(rows, np.int64))


def _pair_traits(candidates: Tensor, anaphors: Tensor) -> Tensor:
    """Two `[P, 6]` of `node_traits` to `[P, 3]`: the distance in base phrases and in sentences, and
    the likeness.
    """
    special = candidates[:, 0] < 0
    apart = candidates[:, 0] - anaphors[:, 0]
    # 1, 2 and 3 are told apart, and longer distances ever more roughly.
    steps = (2.2 * apart.abs().float().log1p()).long().clamp(max=_FARTHEST) * apart.sign()
    distance = torch.where(special, _DISTANCES + candidates[:, 0], _FARTHEST + steps)
    sentences = (
        (anaphors[:, 1] - candidates[:, 1])
        .clamp(0, _MOST_SENTENCES - 1)
        .masked_fill(special, _MOST_SENTENCES)
    )
    head, first, last, modifier = (candidates[:, 2:] == anaphors[:, 2:]).long().unbind(1)
    likeness = torch.where(head.bool(), 3, torch.maximum(first, 2 * last)) + 4 * modifier
    return torch.stack([distance, _DISTANCES + sentences, _TRAITS - _LIKENESSES + likeness], 1)


class CompactScorer(nn.Module):
    """A base phrase is its head's first subword and its own last, which holds its particle or
    inflection.

    A pair's score is v · tanh(W t_j + U t_i + its traits' vectors), plus a dot product that can
    measure likeness.
    """

    centre: Tensor
    spread: Tensor

    def __init__(self, width: int, special_tokens: Tensor) -> None:
        super().__init__()
        self.special_tokens = nn.Parameter(special_tokens)
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))
        node, self.added, self.multiplied = (
            min(size, width) for size in (_NODE, _ADDED, _MULTIPLIED)
        )
        self.node = nn.Linear(2 * width, node)
        self.candidate, self.anaphor = (
            nn.Linear(node, len(QUESTIONS) * (self.added + self.multiplied)) for _ in "wu"
        )
        self.traits = nn.Parameter(0.3 * torch.randn(len(QUESTIONS) * _TRAITS, self.added))
        self.score = nn.Parameter(0.1 * torch.randn(self.added))

    def standardise(self, states: Tensor) -> None:
        """XLM-R's last states `[T, H]` are nearly one vector.

        Learning starts far sooner on what differs among them.
        """
        self.spread, self.centre = torch.std_mean(states.float(), dim=0)

    def forward(self, ends: Tensor, traits: Tensor, pairs: Tensor, gpu_path: bool) -> Tensor:
        """`[P]` from the nodes' `ends` `[N, 2, H]` and `pairs` `[P, 3]` of candidate, anaphor and
        relation.
        """
        ends = F.layer_norm(
            (ends.float() - self.centre) / self.spread.clamp(min=1e-3), ends.shape[-1:]
        )
        nodes = F.gelu(self.node(F.dropout(ends.flatten(1), 0.1, self.training)))
        w, u = (
            layer(nodes).float().view(-1, self.added + self.multiplied)
            for layer in (self.candidate, self.anaphor)
        )
        candidates, anaphors, relations = pairs.unbind(1)
        bags = _pair_traits(traits[candidates], traits[anaphors]) + _TRAITS * relations[:, None]
        rows = [node * len(QUESTIONS) + relations for node in (candidates, anaphors)]
        # Each part would have a gradient as large as all of w and u, so training takes the pairs at
        # once.
        size = _ON_A_GPU if gpu_path or torch.is_grad_enabled() else _ON_A_CPU
        scores = []
        with without_autocast(w.device):
            for rows_w, rows_u, bag in zip(
                *(column.split(size) for column in (*rows, bags)), strict=True
            ):
                a, b = w.index_select(0, rows_w).split(self.added, 1)
                c, d = u.index_select(0, rows_u).split(self.added, 1)
                hidden = (a + c + F.embedding(bag, self.traits).sum(1)).tanh()
                scores.append(hidden @ self.score + (b * d).sum(1) / self.multiplied**0.5)
        return torch.cat(scores)
