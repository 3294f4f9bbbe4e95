"""Opening Hugging Face models and tokenisers. No code that comes with a model is ever run."""

import logging
import pickle
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from safetensors.torch import load_file
from transformers import AutoConfig, AutoModel, AutoModelForMaskedLM, AutoTokenizer, PreTrainedModel

from taiyaku.errors import TaiyakuError
from taiyaku.storage.manifest import MANIFEST, read_manifest

log = logging.getLogger(__name__)


@contextmanager
def _opening(name: str) -> Iterator[None]:
    folder = Path(name)
    if (folder / MANIFEST).is_file():
        read_manifest(folder)
    if folder.is_dir() and not (folder / "config.json").is_file():
        hint = f" Use {folder / 'model'}." if (folder / "model").is_dir() else ""
        raise TaiyakuError(f"{name} is not a model folder: it has no config.json.{hint}")
    if not folder.is_dir() and not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name):
        raise TaiyakuError(f"The model folder {name} does not exist.")
    verbosity = transformers.logging.get_verbosity()
    # The load report lists every head and layer that we leave out on purpose.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError, SafetensorError, pickle.UnpicklingError) as error:
        raise TaiyakuError(
            f"Cannot open the encoder {name}: give a model folder, or a Hugging Face name while online. "
            f"({str(error).splitlines()[0]})"
        ) from None
    finally:
        transformers.logging.set_verbosity(verbosity)


def load_config(name: str) -> Any:
    with _opening(name):
        return AutoConfig.from_pretrained(name, trust_remote_code=False)


@lru_cache(maxsize=2)
def _cached_tokenizer(name: str, _: object) -> Any:
    with _opening(name):
        tokenizer: Any = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    if not hasattr(tokenizer, "backend_tokenizer") or None in (
        tokenizer.cls_token_id,
        tokenizer.sep_token_id,
    ):
        raise TaiyakuError(f"{name} needs a tokenizer.json with class and separator tokens, as BERT's has.")
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise TaiyakuError(f"{name} has no tokeniser files. Save the tokeniser beside the model.")
    return tokenizer


def load_tokenizer(name: str) -> Any:
    """The tokeniser, shared between the model and its data because building one takes seconds."""
    return _cached_tokenizer(name, model_identity(name))


def model_identity(name: str) -> object:
    """What tells one model from another: the name, and for a folder its files' sizes and times."""
    files = sorted(Path(name).iterdir()) if Path(name).is_dir() else []
    return name, tuple((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files)


def _load(loader: Any, name: str, **overrides: object) -> tuple[PreTrainedModel, list[str]]:
    with _opening(name):
        model, report = loader.from_pretrained(
            name, dtype=torch.float32, trust_remote_code=False, output_loading_info=True, **overrides
        )
    if getattr(model.base_model, "pooler", None) is not None:
        # DDP waits for the gradient of every parameter, and nothing here uses the pooler.
        model.base_model.pooler = None
    missing = [key for key in report["missing_keys"] if "pooler" not in key]
    prefix = "" if model.base_model is model else f"{model.base_model_prefix}."
    if lost := [key for key in missing if key.startswith(prefix)]:
        raise TaiyakuError(f"{name} lacks {len(lost)} of its encoder's weights, such as {min(lost)}.")
    # `from_pretrained` leaves eval mode on and Lightning keeps it, which would turn dropout off.
    return model.train(), missing


def load_transformer(name: str, layers: int | None = None) -> PreTrainedModel:
    """The bare encoder, or its first `layers` layers, in training mode."""
    return _load(AutoModel, name, **({} if layers is None else {"num_hidden_layers": layers}))[0]


def load_masked_lm(name: str, trained: bool = False) -> PreTrainedModel:
    """The encoder with its vocabulary head, in training mode. The head may be new, unless it must be `trained`."""
    model, missing = _load(AutoModelForMaskedLM, name)
    if missing and trained:
        raise TaiyakuError(f"{name} comes without a masked-word head. Name an encoder that has one.")
    if missing:
        log.info("%s comes without a masked-word head, so a new one is trained.", name)
    return model


def load_weights(module: torch.nn.Module, path: Path) -> None:
    """Fill the layers that a model folder keeps beside its encoder."""
    try:
        module.load_state_dict(load_file(path))
    except (SafetensorError, RuntimeError):
        raise TaiyakuError(f"{path} is damaged. Copy the folder again.") from None
