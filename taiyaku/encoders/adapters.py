"""Low-rank adapters (LoRA, Hu et al.): a small trained change to an encoder that stays as it is.

peft adds and names them. Their scale is always 1, so merging needs their weights alone, and no
import of peft.
"""

import copy
import json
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


@dataclass(frozen=True)
class Adapters:
    """One of this `rank` on every linear layer from `first_layer` on, counted from 0."""

    rank: int
    first_layer: int = 0


def _layer_of(name: str) -> int:
    return next((int(part) for part in name.split(".") if part.isdecimal()), -1)


def add_adapters(transformer: Any, adapters: Adapters) -> None:
    """Freeze the encoder, and add adapters that change nothing yet. A vocabulary head is left."""
    from peft import LoraConfig, inject_adapter_in_model

    targets = [
        name
        for name, module in transformer.base_model.named_modules()
        if isinstance(module, nn.Linear) and _layer_of(name) >= adapters.first_layer
    ]
    if not targets:
        raise TaiyakuError(
            f"The encoder has no layer {adapters.first_layer} for adapters to begin at. Lower it."
        )
    config = LoraConfig(r=adapters.rank, lora_alpha=adapters.rank, target_modules=targets)
    inject_adapter_in_model(config, transformer.base_model)


def _adapted(transformer: Any) -> dict[str, Any]:
    modules = transformer.base_model.named_modules()
    return {name: module for name, module in modules if hasattr(module, "lora_A")}


def adapter_parameters(transformer: Any) -> dict[str, Tensor]:
    """Under the names that they have in peft's files."""
    return {
        _PREFIX + name.replace(".default", ""): weight
        for name, weight in transformer.base_model.named_parameters()
        if ".lora_" in name
    }


def save_adapters(transformer: Any, base: str, folder: Path) -> dict[str, Any]:
    """Write the adapters in float16, and their base's pruning or else the config that peft reads.

    Gives what the folder's manifest must record of the `base`.
    """
    name, revision = name_and_revision(base)
    pinned = {"revision": revision} if revision else {}
    weights = {
        key: weight.detach().cpu().half() for key, weight in adapter_parameters(transformer).items()
    }
    save_file(weights, folder / ADAPTER_FILE)
    if pruning := pruning_of(transformer):
        save_file(pruning, folder / PRUNING_FILE)
    else:
        rank = len(next(iter(weights.values())))
        config = {
            "peft_type": "LORA",
            "base_model_name_or_path": name,
            "r": rank,
            "lora_alpha": rank,
            **pinned,
            "target_modules": list(_adapted(transformer)),
        }
        (folder / "adapter_config.json").write_text(json.dumps(config), "utf-8")
    return {"base": name} | pinned


@torch.no_grad()
def merge_adapters(transformer: Any, weights: Mapping[str, Tensor], times: float = 1) -> None:
    """W becomes W + `times` × B A. The adapters of layers that were cut off are passed over."""
    for name, down in weights.items():
        place, is_down, _ = name.removeprefix(_PREFIX).partition(".lora_A")
        if is_down and _layer_of(place) < transformer.config.num_hidden_layers:
            matrix = transformer.base_model.get_submodule(place).weight
            up = weights[name.replace("lora_A", "lora_B")]
            matrix.data = matrix.addmm(up.to(matrix), down.to(matrix), alpha=times)


@torch.no_grad()
def take_over(transformer: Any, merged: Mapping[str, Tensor]) -> bool:
    """Move weights that were `merged` into the encoder to its new adapters, if the shapes agree."""
    new = adapter_parameters(transformer)
    if new.keys() != merged.keys() or any(new[name].shape != merged[name].shape for name in new):
        return False
    merge_adapters(transformer, merged, -1)
    for name, weight in new.items():
        weight.copy_(merged[name])
    return True


def without_adapters(transformer: Any) -> Any:
    """The plain model that gives the same outputs.

    It shares every weight that has no adapter and was not pruned.
    """
    if not (_adapted(transformer) or pruning_of(transformer)):
        return transformer
    changed = {module.weight for module in _adapted(transformer).values()}
    shared = {id(weight): weight for weight in transformer.parameters() if weight not in changed}
    plain = copy.deepcopy(transformer, shared)
    for name, module in _adapted(plain).items():
        plain.base_model.set_submodule(name, module.base_layer)
    merge_adapters(plain, adapter_parameters(transformer))
    widen(plain)
    return plain
