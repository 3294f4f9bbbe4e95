"""Training an encoder and a link decoder on labelled pairs."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchmetrics import Metric

from taiyaku.alignment.neural.batching import BlockMaker, SubwordBlock, padded_width
from taiyaku.alignment.neural.decoder import DEFAULT_THRESHOLD, LinkDecoder, link_probabilities
from taiyaku.alignment.neural.languages import Scope
from taiyaku.alignment.neural.sides import Sides
from taiyaku.alignment.scores import LinkCounts
from taiyaku.corpora.parallel.labelled import POSSIBLE, LabelledPair
from taiyaku.encoders.batch import Batch
from taiyaku.encoders.encoder import encode
from taiyaku.encoders.hardware import ComputePath, takes_gpu_path, without_autocast
from taiyaku.errors import TaiyakuError

# A pair counts as its words and so many more, or a step of short pairs would weigh too much.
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
        words = [(pair.source, pair.target) for pair in pairs]
        block = self.maker(words)
        if unusable := set(range(len(pairs))).difference(block.pairs):
            raise TaiyakuError(
                f"The pair of line {pairs[min(unusable)].line} is empty or too long. Leave it out."
            )
        labels = torch.zeros(len(pairs), *np.max([list(map(len, pair)) for pair in words], 0))
        for cells, pair in zip(labels.numpy(), pairs, strict=True):
            for link, label in pair.labels.items():
                cells[link] = label
        if weight is None:
            weight = 1 / sum(map(pair_weight, pairs))
        return LinkBatch(block, labels, tuple(map(repr, words)), self.scope, weight)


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

    def _subwords(self, block: SubwordBlock) -> Sides:
        if self.frozen:
            self.transformer.eval()
        vectors = encode(self.transformer, block.tokens, self.decoder.shape.layers, path=self.path)
        return block.sides(vectors, np.arange(len(block.pairs)))

    def padded_words(self, block: SubwordBlock) -> Sides:
        return self._subwords(block).by_word(int(padded_width(block.word_counts.max())))

    def _pair_by_pair(self, batch: LinkBatch) -> list[Sides]:
        """A frozen encoder reads each pair once."""
        if all(text in self._known for text in batch.texts):
            return [self._known[text] for text in batch.texts]
        source, target = self._subwords(batch.block).by_word()
        pairs = list(map(Sides, source.apart(), target.apart()))
        if self.frozen:
            self._known |= zip(batch.texts, pairs, strict=True)
        return pairs

    def logits(self, words: Sides) -> Tensor:
        device = words.source.real.device
        with without_autocast(device):
            return self.decoder(words, takes_gpu_path(self.path, device))

    def _cells(self, words: Sides, labels: Tensor) -> tuple[Tensor, Tensor]:
        padding = ~words.real()
        logits = self.logits(words).masked_fill(padding[..., None], -1e4)
        return logits.flatten(0, 2), labels[words.places()].masked_fill(padding, POSSIBLE).flatten()

    def forward(self, batch: LinkBatch) -> tuple[Tensor, Tensor]:
        """The members' logits `[N, M]` and the labels `[N]` of pairs of words.

        The CPU path decodes pair by pair, unpadded. The GPU path's padding is never a link, and
        costs nothing.
        """
        if takes_gpu_path(self.path, batch.labels.device):
            return self._cells(self.padded_words(batch.block), batch.labels)
        pairs = map(self._cells, self._pair_by_pair(batch), batch.labels[:, None])
        logits, labels = map(torch.cat, zip(*pairs, strict=True))
        return logits, labels


def link_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """The summed binary cross-entropy of the mean member. A possible link costs nothing."""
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
        right = found + (chosen == POSSIBLE).sum()
        sure = (all_labels >= DEFAULT_THRESHOLD).sum()
        self.counts += torch.stack([found.new_tensor(len(chosen)), right, found, sure])

    def compute(self) -> dict[str, float]:
        return asdict(LinkCounts(*self.counts.tolist()).accuracy())
