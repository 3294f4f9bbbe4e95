"""Training an encoder and a link decoder on labelled pairs, and the model folder that results."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchmetrics import Metric

from taiyaku.alignment.batching import BlockMaker, SubwordBlock
from taiyaku.alignment.decoder import DECODER_FILE, DEFAULT_THRESHOLD, KIND, LinkDecoder, link_probabilities
from taiyaku.alignment.word_vectors import Rows, real_cells
from taiyaku.corpora.parallel.labelled import POSSIBLE, LabelledPair
from taiyaku.encoders.encoder import encode_layers
from taiyaku.storage.manifest import write_manifest


@dataclass
class LinkBatch:
    """B pairs with `labels` `[B, S, T]` for their words. `weight` times the summed loss is their share of a step."""

    block: SubwordBlock
    labels: Tensor
    lines: tuple[int, ...]
    weight: float

    @classmethod
    def of(cls, pairs: Sequence[LabelledPair], maker: BlockMaker, weight: float) -> "LinkBatch":
        labels = torch.zeros(len(pairs), max(len(p.source) for p in pairs), max(len(p.target) for p in pairs))
        for cells, pair in zip(labels.numpy(), pairs, strict=True):
            for link, label in pair.labels.items():
                cells[link] = label
        block = maker([(pair.source, pair.target) for pair in pairs])
        return cls(block, labels, tuple(pair.line for pair in pairs), weight)


class TrainedAligner(nn.Module):
    def __init__(self, transformer: Any, decoder: LinkDecoder, frozen: bool) -> None:
        super().__init__()
        self.transformer, self.decoder, self.frozen = transformer, decoder, frozen
        self._known: dict[int, tuple[Rows, Rows]] = {}

    def _encoded(self, block: SubwordBlock) -> list[tuple[Rows, Rows]]:
        vectors = encode_layers(self.transformer, block.tokens, self.decoder.shape.layers)
        sides = (
            [Rows.of_subwords(vectors, block.words, starts[[side]], lengths[[side]]).by_word() for side in (0, 1)]
            for starts, lengths in zip(block.starts, block.lengths, strict=True)
        )
        return [(source, target) for source, target in sides]

    def _words(self, batch: LinkBatch) -> list[tuple[Rows, Rows]]:
        """A frozen encoder reads each pair once, without dropout."""
        if not self.frozen:
            return self._encoded(batch.block)
        if not all(line in self._known for line in batch.lines):
            self.transformer.eval()
            with torch.no_grad():
                self._known.update(zip(batch.lines, self._encoded(batch.block), strict=True))
        return [self._known[line] for line in batch.lines]

    def forward(self, batch: LinkBatch) -> tuple[Tensor, Tensor]:
        """The logits `[N, M]` and labels `[N]` of the real cells. Pairs go through the decoder one by one, unpadded."""
        logits, labels = [], []
        for (source, target), cells in zip(self._words(batch), batch.labels, strict=True):
            with torch.autocast(cells.device.type, enabled=False):
                logits.append(self.decoder(source, target)[real_cells(source, target)])
            labels.append(cells[source.words[0]][:, target.words[0]].flatten())
        return torch.cat(logits), torch.cat(labels)

    def save(self, folder: Path, tokenizer: Any, settings: dict[str, Any]) -> None:
        self.transformer.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        self.decoder.save(folder / DECODER_FILE)
        write_manifest(folder, KIND, settings)


def link_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """The summed binary cross-entropy of the mean member. A possible link costs nothing either way."""
    labels = labels[:, None].expand_as(logits)
    loss = F.binary_cross_entropy_with_logits(logits, labels.clamp(min=0), labels != POSSIBLE, reduction="sum")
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
        found, sure = (chosen >= DEFAULT_THRESHOLD).sum(), (all_labels >= DEFAULT_THRESHOLD).sum()
        self.counts += torch.stack([found.new_tensor(len(chosen)), found + (chosen == POSSIBLE).sum(), found, sure])

    def compute(self) -> dict[str, float]:
        links, right, found, sure = self.counts.tolist()
        precision, recall = right / max(links, 1), found / max(sure, 1)
        return {"precision": precision, "recall": recall, "f1": 2 * precision * recall / (precision + recall or 1)}
