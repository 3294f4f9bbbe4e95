"""An encoder with some of its attention heads and feed-forward units taken out, which makes it
faster.

A pruning has two tensors for each block, such as `3.attention`. `gains` scales each inner channel,
and 0 takes it out. `bias` replaces that of the block's output, and so stands in for the mean of
what was taken out.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from taiyaku.encoders.families import has_bert_layers, layer_modules

PRUNING_FILE = "pruning.safetensors"


def _part(weight: Tensor, kept: Tensor, axis: int) -> nn.Parameter:
    return nn.Parameter(
        weight.detach().index_select(axis, kept.nonzero()[:, 0]), weight.requires_grad
    )


@dataclass(frozen=True)
class Block:
    """Attention or a feed-forward network.

    The `inlets` make its inner channels, and the `outlet` reads them.
    """

    inlets: Sequence[nn.Linear]
    outlet: nn.Linear

    def narrow(self, kept: Tensor) -> None:
        for inlet in self.inlets:
            inlet.weight = _part(inlet.weight, kept, 0)
            inlet.bias = _part(inlet.bias, kept, 0)
            inlet.out_features = len(inlet.weight)
        self.outlet.weight = _part(self.outlet.weight, kept, 1)
        self.outlet.in_features = self.outlet.weight.shape[1]


def blocks_of_encoder(transformer: Any) -> dict[str, Block]:
    found = {}
    for number, layer in enumerate(layer_modules(transformer.base_model)):
        found[f"{number}.attention"] = Block(layer.projections, layer.merge)
        found[f"{number}.feed_forward"] = Block([layer.expand], layer.contract)
    return found


def _pruned_blocks(transformer: Any, pruning: Mapping[str, Tensor]) -> dict[str, Block]:
    """Layers above those of the pruning stay whole."""
    return {
        name: block
        for name, block in blocks_of_encoder(transformer).items()
        if f"{name}.gains" in pruning
    }


def prune(transformer: Any, pruning: Mapping[str, Tensor]) -> None:
    """The encoder remembers its pruning, so that adapters over it can be saved."""
    for name, block in _pruned_blocks(transformer, pruning).items():
        gains = pruning[f"{name}.gains"]
        block.narrow(gains != 0)
        block.outlet.weight.data *= gains[gains != 0]
        block.outlet.bias.data = pruning[f"{name}.bias"].clone()
    transformer.base_model.pruning = dict(pruning)


def pruning_of(transformer: Any) -> dict[str, Tensor]:
    return getattr(transformer.base_model, "pruning", {})


def take_widths(transformer: Any, shapes: Mapping[Any, torch.Size]) -> bool:
    """Make room for weights of another pruning, given the `shapes` that will replace its own.

    Says if any differed.
    """
    differed = False
    pruning = dict(pruning_of(transformer))
    for name, block in (
        blocks_of_encoder(transformer).items() if has_bert_layers(transformer.config) else ()
    ):
        present = block.outlet.weight.shape[1]
        width = shapes.get(block.outlet.weight, block.outlet.weight.shape)[1]
        if width == present:
            continue
        for key, weight in (named for inlet in block.inlets for named in inlet.named_parameters()):
            if "lora_A" not in key:
                weight.data = weight.new_zeros(width, *weight.shape[1:])
        for key, weight in block.outlet.named_parameters():
            if weight.ndim == 2 and "lora_B" not in key:
                weight.data = weight.new_zeros(len(weight), width)
        # Only the number of channels that stay is known, which is all that `widen` needs.
        whole = len(pruning[f"{name}.gains"]) if f"{name}.gains" in pruning else present
        pruning[f"{name}.gains"] = torch.arange(whole) < width
        transformer.base_model.pruning = pruning
        differed = True
    return differed


def widen(transformer: Any) -> None:
    """Give a pruned encoder the shapes that its config names, with zeros.

    Its outputs stay as they are.
    """
    for name, block in _pruned_blocks(transformer, pruning_of(transformer)).items():
        lost = int(torch.sum(pruning_of(transformer)[f"{name}.gains"] == 0))
        for inlet in block.inlets:
            inlet.weight = nn.Parameter(F.pad(inlet.weight, (0, 0, 0, lost)))
            inlet.bias = nn.Parameter(F.pad(inlet.bias, (0, lost)))
        block.outlet.weight = nn.Parameter(F.pad(block.outlet.weight, (0, lost)))
    del transformer.base_model.pruning
