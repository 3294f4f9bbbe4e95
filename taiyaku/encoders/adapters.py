"""Low-rank adapters (LoRA, Hu et al.): a small trained change to an encoder that otherwise stays as
it is.

peft adds and names them. Their scale is always 1, so merging needs their weights alone, and no
import of peft.
"""

import copy
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from taiyaku.encoders.pruning import PRUNING_FILE, pruning_of, widen
from taiyaku.errors import TaiyakuError
from taiyaku.shipped.models import name_and_revision

ADAPTER_FILE = "adapter_model.safetensors"
_PREFIX = "base_model.model."
_DOWN = ".lora_A.weight"
_UP = ".lora_B.weight"


@dataclass(frozen=True)
class Adapters:
    """One of this `rank` on every linear layer, from the encoder's `first_layer` on, counted from
    0.
    """

    rank: int
    first_layer: int = 0


def _layer_of(name: str) -> int:
    number = re.search(r"\.(\d+)\.", name)
    return int(number[1]) if number else -1


def add_adapters(transformer: Any, adapters: Adapters) -> None:
    """Freeze the encoder, and give it adapters that change nothing yet.

    A vocabulary head is left as it is.
    """
    from peft import LoraConfig, inject_adapter_in_model

    encoder = transformer.base_model
    linears = (name for name, module in encoder.named_modules() if isinstance(module, nn.Linear))
    if not (targets := [name for name in linears if _layer_of(name) >= adapters.first_layer]):
        raise TaiyakuError(
            f"The encoder has no layer {adapters.first_layer} for adapters to begin at. Lower it."
        )
    inject_adapter_in_model(
        LoraConfig(r=adapters.rank, lora_alpha=adapters.rank, target_modules=targets), encoder
    )


def _adapted(transformer: Any) -> dict[str, Any]:
    return {
        name: module
        for name, module in transformer.base_model.named_modules()
        if hasattr(module, "lora_A")
    }


def adapter_parameters(transformer: Any) -> dict[str, Tensor]:
    return {
        _PREFIX + name + ending: half["default"].weight
        for name, module in _adapted(transformer).items()
        for ending, half in ((_DOWN, module.lora_A), (_UP, module.lora_B))
    }


def adapter_weights(transformer: Any) -> dict[str, Tensor]:
    """The adapters in float16, under peft's names."""
    return {
        name: weight.detach().to("cpu", torch.float16)
        for name, weight in adapter_parameters(transformer).items()
    }


def save_adapters(transformer: Any, base: str, folder: Path) -> dict[str, Any]:
    """Write the two files that peft's `PeftModel.from_pretrained` reads, or the adapters and their
    base's pruning.

    Gives what the folder's manifest must record of the `base`.
    """
    (name, revision) = name_and_revision(base)
    weights = adapter_weights(transformer)
    pinned = {"revision": revision} if revision else {}
    save_file(weights, folder / ADAPTER_FILE)
    if pruning := pruning_of(transformer):
        save_file(pruning, folder / PRUNING_FILE)
    else:
        rank = len(next(iter(weights.values())))
        targets = {"target_modules": list(_adapted(transformer))}
        config = {
            "peft_type": "LORA",
            "base_model_name_or_path": name,
            "r": rank,
            "lora_alpha": rank,
        }
        (folder / "adapter_config.json").write_text(
            json.dumps(config | pinned | targets), encoding="utf-8"
        )
    return {"base": name} | pinned


@torch.no_grad()
def merge_adapters(transformer: Any, weights: Mapping[str, Tensor], times: float = 1) -> None:
    """Add `adapter_weights` to an encoder's own matrices.

    Those of layers that were cut off are passed over.
    """
    encoder = transformer.base_model
    for name, down in weights.items():
        if name.endswith(_DOWN) and _layer_of(name) < encoder.config.num_hidden_layers:
            place = name.removesuffix(_DOWN)
            linear = encoder.get_submodule(place.removeprefix(_PREFIX))
            up = weights[place + _UP].to(linear.weight)
            down = down.to(linear.weight)
            linear.weight.data = torch.addmm(linear.weight, up, down, alpha=times)


@torch.no_grad()
def take_over(transformer: Any, merged: Mapping[str, Tensor]) -> bool:
    """Move weights that were `merged` into the encoder back to its new adapters, if they have the
    same shapes.
    """
    own = adapter_parameters(transformer)
    if {name: weight.shape for name, weight in own.items()} != {
        name: weight.shape for name, weight in merged.items()
    }:
        return False
    bare = {re.sub(r"(?=\.lora_)", ".base_layer", name): weight for name, weight in merged.items()}
    merge_adapters(transformer, bare, -1)
    for name, weight in own.items():
        weight.copy_(merged[name])
    return True


def without_adapters(transformer: Any) -> Any:
    """The plain model that gives the same outputs.

    It shares every weight that has no adapter and was not pruned.
    """
    if not (_adapted(transformer) or pruning_of(transformer)):
        return transformer
    changed = {module.weight for module in _adapted(transformer).values()}
    plain = copy.deepcopy(
        transformer, {id(p): p for p in transformer.parameters() if p not in changed}
    )
    for name, module in _adapted(plain).items():
        parent, _, child = name.rpartition(".")
        setattr(plain.base_model.get_submodule(parent), child, module.base_layer)
    merge_adapters(plain, adapter_parameters(transformer))
    if pruning_of(plain):
        widen(plain)
    return plain
