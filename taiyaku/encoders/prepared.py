"""An 8-bit encoder in the cache, with its adapters merged and its pruning done.

It opens without transformers.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn

from taiyaku.encoders.families import has_fusable_layers
from taiyaku.encoders.frozen import INTEGERS_FILE, Calibration, FrozenEncoder
from taiyaku.encoders.hardware import cpu_has, fastest_dtype
from taiyaku.encoders.loading import (
    base_encoder,
    cached_file,
    load_subwords,
    load_transformer,
    model_identity,
)
from taiyaku.encoders.packed import Packed
from taiyaku.encoders.subwords import Subwords
from taiyaku.shipped.models import model_path
from taiyaku.storage.cache import cached_folder, entry_path

_OUTLINE_FILE = "outline.pt"
_SIZES = "hidden_size", "num_attention_heads", "num_hidden_layers"
_SPECIAL_IDS = "unk_token_id", "mask_token_id", "all_special_ids"
Typical = Callable[[Subwords], Packed]


@dataclass(frozen=True)
class Prepared:
    """`outline` has the transformer's config, tables and norms, but none of its matrices."""

    outline: Any
    subwords: Subwords
    integers: Path


def _word_table(base: str) -> Tensor | None:
    """It is most of a multilingual encoder, so it stays mapped from the model's own file."""
    file_name = "model.safetensors"
    folder = model_path(base)
    path = folder / file_name if folder.is_dir() else cached_file(base, file_name)
    if path and path.is_file():
        with safe_open(path, "pt") as file:
            for key in list(file.keys()):
                if key.endswith("embeddings.word_embeddings.weight"):
                    table = file.get_tensor(key)
                    return table if table.dtype == torch.float32 else None
    return None


def _outline(module: nn.Module) -> Any:
    """The same tree in torch's plain modules, with only its norms and tables."""
    if isinstance(module, nn.LayerNorm | nn.Embedding):
        return module
    outline: Any = nn.ModuleList() if isinstance(module, nn.ModuleList) else nn.Module()
    outline.gradient_checkpointing = False
    for name, child in module.named_children():
        outline.add_module(name, _outline(child))
    return outline


def _attributes(source: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(source, name) for name in names}


def _write(folder: Path, name: str, typical: Typical) -> None:
    """An encoder that cannot be prepared leaves no outline."""
    transformer = load_transformer(name)
    subwords = load_subwords(name)
    config = transformer.config
    backend = getattr(subwords.tokenizer, "backend_tokenizer", None)
    if not (backend and has_fusable_layers(config)) or _word_table(base_encoder(name)) is None:
        return
    calibration = Calibration(typical(subwords), name, folder / INTEGERS_FILE)
    cpu = torch.device("cpu")
    FrozenEncoder(transformer, [config.num_hidden_layers], cpu, fastest_dtype(cpu), calibration)
    if load_file(folder / INTEGERS_FILE):
        outline = _outline(transformer)
        del outline.embeddings.word_embeddings
        outline.config = SimpleNamespace(**config.to_dict() | _attributes(config, _SIZES))
        special_ids = _attributes(subwords.tokenizer, _SPECIAL_IDS)
        frame = subwords.cls, subwords.sep
        torch.save((outline, backend.to_str(), special_ids, frame), folder / _OUTLINE_FILE)


def prepared(name: str, typical: Typical) -> Prepared | None:
    """For an x86 CPU, or None if the encoder must be loaded as usual.

    `typical` gives the text that calibrates it.
    """
    base = base_encoder(name)
    hardware = fastest_dtype("cpu"), cpu_has("avx512_vnni")
    folder = entry_path(None, "prepared", (model_identity(name), model_identity(base), hardware))
    plain: list = [nn.Module, nn.ModuleList, nn.LayerNorm, nn.Embedding, SimpleNamespace]
    try:
        cached_folder(folder, lambda draft: _write(draft, name, typical))
        with torch.serialization.safe_globals(plain):
            stored = torch.load(folder / _OUTLINE_FILE, weights_only=True)
    except (OSError, RuntimeError, SafetensorError):
        # There is no outline, or the cache is full or read-only, as on some clusters.
        return None
    if (table := _word_table(base)) is None:
        return None
    outline, tokenizer_json, special_ids, frame = stored
    words = nn.Embedding.from_pretrained(table)
    outline.get_input_embeddings = lambda: words
    backend = Tokenizer.from_str(tokenizer_json)
    tokenizer = SimpleNamespace(
        backend_tokenizer=backend,
        convert_tokens_to_ids=backend.token_to_id,
        convert_ids_to_tokens=backend.id_to_token,
        **special_ids,
    )
    return Prepared(outline, Subwords(tokenizer, frame), folder / INTEGERS_FILE)
