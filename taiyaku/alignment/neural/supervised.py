"""Training an encoder and a link decoder on labelled pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchmetrics import Metric

from taiyaku.alignment.neural.batching import BlockMaker, SubwordBlock, padded_width
from taiyaku.alignment.neural.decoder import DEFAULT_THRESHOLD, LinkDecoder, link_probabilities
from taiyaku.alignment.neural.languages import Scope
from taiyaku.alignment.neural.sides import PaddedSide, Sides, real_cells
from taiyaku.corpora.parallel.labelled import POSSIBLE, LabelledPair
from taiyaku.encoders.batch import Batch
from taiyaku.encoders.encoder import encode
from taiyaku.encoders.hardware import ComputePath, takes_gpu_path, without_autocast
from taiyaku.errors import TaiyakuError

# A pair counts as its words and this many more, so that a step of short pairs does not weigh too
# much.
_PAIR_WEIGHT = 10


def pair_weight(pair: LabelledPair) -> int:
    return len(pair.source) + _PAIR_WEIGHT


@dataclass
class LinkBatch(Batch):
    """The batch of `AlignerTrainingModule`.

    Attributes:
        block: B pairs' subwords.
        labels: `[B, S, T]` for their words.
        texts: Each pair's words, by which a frozen encoder knows the pairs that it has read.
        scope: The pairs that the trained decoder will be given.
        weight: The summed loss times this is the batch's share of a step.
    """

    block: SubwordBlock
    labels: Tensor
    texts: tuple[str, ...]
    scope: Scope
    weight: float


@dataclass(frozen=True)
class LinkCollator:
    """Makes a `LinkBatch` of `LabelledPair`s. Without a `weight`, its loss is a mean."""

    maker: BlockMaker
    scope: Scope = "all"

    def __call__(self, pairs: Sequence[LabelledPair], weight: float | None = None) -> LinkBatch:
        block = self.maker([(pair.source, pair.target) for pair in pairs])
        if unusable := set(range(len(pairs))) - set(block.pairs.tolist()):
            raise TaiyakuError(
                f"The pair of line {pairs[min(unusable)].line} is empty or too long. Leave it out."
            )
        labels = torch.zeros(
            len(pairs), max(len(p.source) for p in pairs), max(len(p.target) for p in pairs)
        )
        for cells, pair in zip(labels.numpy(), pairs, strict=True):
            for link, label in pair.labels.items():
                cells[link] = label
        texts = tuple(repr((pair.source, pair.target)) for pair in pairs)
        return LinkBatch(
            block,
            labels,
            texts,
            self.scope,
            1 / sum(map(pair_weight, pairs)) if weight is None else weight,
        )


class TrainedAligner(nn.Module):
    def __init__(
        self, transformer: Any, decoder: LinkDecoder, frozen: bool, path: ComputePath | None = None
    ) -> None:
        super().__init__()
        self.transformer = transformer
        self.decoder = decoder
        self.frozen = frozen
        self.path = path
        self._known: dict[str, Sides] = {}

    def _vectors(self, block: SubwordBlock) -> Tensor:
        if self.frozen:
            self.transformer.eval()
        return encode(self.transformer, block.tokens, self.decoder.shape.layers, path=self.path)

    def _pair_by_pair(self, batch: LinkBatch) -> list[Sides]:
        """A frozen encoder reads each pair once."""
        if all(text in self._known for text in batch.texts):
            return [self._known[text] for text in batch.texts]
        sides = batch.block.sides(self._vectors(batch.block), np.arange(len(batch.texts)))
        words = list(zip(*(side.by_word().apart() for side in sides), strict=True))
        if self.frozen:
            self._known.update(zip(batch.texts, words, strict=True))
        return words

    def padded_words(self, block: SubwordBlock) -> Sides:
        width = int(padded_width(block.word_counts.max()))
        source, target = block.sides(self._vectors(block), np.arange(len(block.pairs)))
        return source.by_word(width), target.by_word(width)

    def logits(self, source: PaddedSide, target: PaddedSide) -> Tensor:
        with without_autocast(source.real.device):
            return self.decoder(source, target, takes_gpu_path(self.path, source.real.device))

    def _cells(
        self, source: PaddedSide, target: PaddedSide, labels: Tensor
    ) -> tuple[Tensor, Tensor]:
        logits = self.logits(source, target)
        pairs = torch.arange(len(labels), device=labels.device)
        padding = ~real_cells(source, target)
        labels = labels[pairs[:, None, None], source.words[:, :, None], target.words[:, None, :]]
        return logits.masked_fill(padding[..., None], -1e4).flatten(0, 2), labels.masked_fill(
            padding, POSSIBLE
        ).flatten()

    def forward(self, batch: LinkBatch) -> tuple[Tensor, Tensor]:
        """The members' logits `[N, M]` and the labels `[N]` of pairs of words.

        The CPU path decodes pair by pair, unpadded. The GPU path's padding is never a link, and
        costs nothing.
        """
        if takes_gpu_path(self.path, batch.labels.device):
            return self._cells(*self.padded_words(batch.block), batch.labels)
        pairs = zip(self._pair_by_pair(batch), batch.labels[:, None], strict=True)
        logits, labels = map(
            torch.cat, zip(*(self._cells(*sides, cells) for sides, cells in pairs), strict=True)
        )
        return logits, labels


def link_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """The summed binary cross-entropy of the mean member.

    A possible link costs nothing either way.
    """
    labels = labels[:, None].expand_as(logits)
    loss = F.binary_cross_entropy_with_logits(
        logits, labels.clamp(min=0), labels != POSSIBLE, reduction="sum"
    )
    return loss / logits.shape[1]


class LinkAccuracy(Metric):
    """Pooled precision, recall and F at the default threshold, exact on any number of ranks."""

    full_state_update = False
    counts: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.add_state("counts", torch.zeros(4, dtype=torch.long), dist_reduce_fx="sum")

    def update(self, logits: Tensor, labels: Tensor, all_labels: Tensor) -> None:
        """`all_labels` also has the links of words without subwords, which cannot be found."""
        chosen = labels[link_probabilities(logits) >= DEFAULT_THRESHOLD]
        found = (chosen >= DEFAULT_THRESHOLD).sum()
        sure = (all_labels >= DEFAULT_THRESHOLD).sum()
        self.counts += torch.stack(
            [found.new_tensor(len(chosen)), found + (chosen == POSSIBLE).sum(), found, sure]
        )

    def compute(self) -> dict[str, float]:
        links, right, found, sure = self.counts.tolist()
        precision = right / max(links, 1)
        recall = found / max(sure, 1)
        return {
            "precision": precision,
            "recall": recall,
            "f1": 2 * precision * recall / (precision + recall or 1),
        }
