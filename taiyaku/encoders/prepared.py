"""An 8-bit encoder in the cache, with its adapters merged and its pruning done.

It opens without transformers.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor, nn

from taiyaku.encoders.families import has_bert_layers, has_exact_gelu
from taiyaku.encoders.frozen import Calibration, FrozenEncoder
from taiyaku.encoders.hardware import cpu_has, fastest_dtype
from taiyaku.encoders.loading import (
    base_encoder,
    load_subwords,
    load_transformer,
    model_identity,
    weights_file,
)
from taiyaku.encoders.packed import Packed
from taiyaku.encoders.subwords import Subwords
from taiyaku.storage.cache import cached_folder, entry_path
from taiyaku.storage.permissions import open_like_folder

_LAYOUT = "layout.json"
_FLOATS = "floats.safetensors"
_INTEGERS = "int8.safetensors"
_TOKENIZER = "tokenizer.json"
_WORDS = "embeddings.word_embeddings"
_SPECIAL_IDS = "unk_token_id", "mask_token_id", "all_special_ids"


@dataclass(frozen=True)
class Prepared:
    """`outline` has the transformer's config, tables and norms, but none of its matrices."""

    outline: Any
    subwords: Subwords
    integers: Path


def _word_table(name: str) -> Tensor | None:
    """It is most of a multilingual encoder, so it stays mapped from the model's own file."""
    if not (path := weights_file(name)):
        return None
    with safe_open(path, "pt") as file:
        return next(
            (file.get_tensor(key) for key in list(file.keys()) if key.endswith(f"{_WORDS}.weight")),
            None,
        )


def _write(folder: Path, name: str, typical: Callable[[Subwords], Packed]) -> None:
    """An encoder that cannot be prepared leaves no layout."""
    transformer = load_transformer(name)
    subwords = load_subwords(name)
    table = _word_table(name)
    config = transformer.config
    backend = getattr(subwords.tokenizer, "backend_tokenizer", None)
    if (
        not (backend and has_bert_layers(config) and has_exact_gelu(config))
        or table is None
        or table.dtype != torch.float32
    ):
        return
    modules = dict(transformer.named_modules(remove_duplicate=False))
    kept = {
        path: own
        for path, own in modules.items()
        if isinstance(own, nn.LayerNorm | nn.Embedding) and path != _WORDS
    }
    floats = {
        f"{path}.{key}": value.clone()
        for path, own in kept.items()
        for key, value in own.state_dict().items()
    }
    sizes = {
        key: getattr(config, key)
        for key in ("hidden_size", "num_attention_heads", "num_hidden_layers")
    }
    layout = {
        "config": config.to_dict() | sizes,
        "modules": {path: getattr(own, "eps", None) for path, own in modules.items() if path},
        "tokens": {key: getattr(subwords.tokenizer, key) for key in _SPECIAL_IDS},
        "frame": (subwords.cls, subwords.sep),
    }
    calibration = Calibration(typical(subwords), name, folder / _INTEGERS)
    FrozenEncoder(
        transformer,
        [config.num_hidden_layers],
        torch.device("cpu"),
        fastest_dtype("cpu"),
        calibration,
    )
    if load_file(folder / _INTEGERS):
        save_file(floats, folder / _FLOATS)
        backend.save(str(folder / _TOKENIZER), pretty=False)
        (folder / _LAYOUT).write_text(json.dumps(layout, default=str), encoding="utf-8")
    open_like_folder(folder.iterdir())


def _outline(layout: dict[str, Any], floats: dict[str, Tensor]) -> Any:
    root: Any = nn.Module()
    for path, eps in layout["modules"].items():
        own: Any = nn.ModuleList() if f"{path}.0" in layout["modules"] else nn.Module()
        if eps is not None:
            own = nn.LayerNorm(len(floats[f"{path}.weight"]), eps)
            own.load_state_dict({key: floats[f"{path}.{key}"] for key in ("weight", "bias")})
        elif f"{path}.weight" in floats:
            own = nn.Embedding.from_pretrained(floats[f"{path}.weight"])
        own.gradient_checkpointing = False
        parent, _, name = path.rpartition(".")
        root.get_submodule(parent).add_module(name, own)
    root.config, table = SimpleNamespace(**layout["config"]), root.get_submodule(_WORDS)
    root.get_input_embeddings = lambda: table
    return root


def prepared(name: str, typical: Callable[[Subwords], Packed]) -> Prepared | None:
    """For an x86 CPU. `typical` gives the text that calibrates it.

    None if the encoder must be loaded as usual.
    """
    base = base_encoder(name)
    identity = (
        model_identity(name),
        model_identity(base),
        fastest_dtype("cpu"),
        cpu_has("avx512_vnni"),
    )
    try:
        folder = cached_folder(
            entry_path(None, "prepared", identity), lambda draft: _write(draft, name, typical)
        )
    except (OSError, SafetensorError):
        # The cache only saves time, and a cluster's home folder may be full or read-only.
        return None
    if not (folder / _LAYOUT).exists() or (table := _word_table(name)) is None:
        return None
    layout = json.loads((folder / _LAYOUT).read_bytes())
    backend = Tokenizer.from_file(str(folder / _TOKENIZER))
    names = {
        "convert_tokens_to_ids": backend.token_to_id,
        "convert_ids_to_tokens": backend.id_to_token,
    }
    subwords = Subwords(
        SimpleNamespace(backend_tokenizer=backend, **names, **layout["tokens"]),
        tuple(layout["frame"]),
    )
    return Prepared(
        _outline(layout, load_file(folder / _FLOATS) | {f"{_WORDS}.weight": table}),
        subwords,
        folder / _INTEGERS,
    )
