"""An encoder that is made faster by taking out some attention heads and feed-forward units.

A pruning has two tensors for each block, such as `3.attention`. `gains` scales each inner channel,
and 0 takes it out. `bias` replaces that of the block's output, and so stands in for the mean of
what was taken out.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from taiyaku.encoders.families import has_bert_layers, layer_modules

PRUNING_FILE = "pruning.safetensors"


@dataclass(frozen=True)
class Block:
    """Attention or a feed-forward network. `inlets` make its channels, and `outlet` reads them."""

    inlets: Sequence[nn.Linear]
    outlet: nn.Linear

    @property
    def width(self) -> int:
        return self.outlet.weight.shape[1]

    def narrow(self, kept: Tensor) -> None:
        self._change(lambda weight, axis: weight.index_select(axis, kept.nonzero()[:, 0]))

    def resize(self, width: int) -> None:
        """Channels are cut off the end, or added there as zeros."""
        margins = 0, width - self.width

        def padded(weight: Tensor, axis: int) -> Tensor:
            later_axes = weight.ndim - 1 - axis
            return F.pad(weight, (0, 0) * later_axes + margins)

        self._change(padded)

    def _change(self, change: Callable[[Tensor, int], Tensor]) -> None:
        """Replace each weight that has an axis of channels, an adapter's too."""
        for linear in (*self.inlets, self.outlet):
            axis, outer_half = (1, "lora_B") if linear is self.outlet else (0, "lora_A")
            for name, weight in list(linear.named_parameters()):
                if weight.ndim > axis and outer_half not in name:
                    owner, _, key = name.rpartition(".")
                    changed = nn.Parameter(change(weight.detach(), axis), weight.requires_grad)
                    setattr(linear.get_submodule(owner), key, changed)
            linear.out_features, linear.in_features = linear.weight.shape


def blocks_of_encoder(transformer: Any) -> dict[str, Block]:
    """Only BERT's layers have any."""
    blocks = {}
    if has_bert_layers(transformer.config):
        for number, layer in enumerate(layer_modules(transformer.base_model)):
            blocks[f"{number}.attention"] = Block(layer.projections, layer.merge)
            blocks[f"{number}.feed_forward"] = Block([layer.expand], layer.contract)
    return blocks


def prune(transformer: Any, pruning: Mapping[str, Tensor]) -> None:
    """The encoder remembers its pruning, so that adapters over it can be saved.

    Layers above those of the pruning stay whole.
    """
    for name, block in blocks_of_encoder(transformer).items():
        if (gains := pruning.get(f"{name}.gains")) is not None:
            block.narrow(gains != 0)
            block.outlet.weight.data *= gains[gains != 0]
            block.outlet.bias.data = pruning[f"{name}.bias"].clone()
    transformer.base_model.pruning = dict(pruning)


def pruning_of(transformer: Any) -> dict[str, Tensor]:
    return vars(transformer.base_model).setdefault("pruning", {})


def take_widths(transformer: Any, owner: nn.Module, saved: Mapping[str, Tensor]) -> bool:
    """Make room for the `saved` weights of the transformer's `owner`, if they are pruned otherwise.

    Says if any width differed.
    """
    shapes: dict[Tensor, torch.Size] = {
        weight: saved.get(name, weight).shape for name, weight in owner.named_parameters()
    }
    differed = False
    for name, block in blocks_of_encoder(transformer).items():
        width = shapes[block.outlet.weight][1]
        if width != block.width:
            # Only the whole number of gains matters from now on, which `widen` needs.
            pruning_of(transformer).setdefault(f"{name}.gains", torch.ones(block.width))
            block.resize(width)
            differed = True
    return differed


def widen(transformer: Any) -> None:
    """Give a pruned encoder the shapes that its config names. Its outputs stay as they are."""
    pruning = pruning_of(transformer)
    for name, block in blocks_of_encoder(transformer).items():
        if f"{name}.gains" in pruning:
            block.resize(len(pruning[f"{name}.gains"]))
    pruning.clear()
