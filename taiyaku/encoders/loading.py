"""Opening Hugging Face models and tokenisers.

No code that comes with a model is run, and nothing else is fetched.
"""

import logging
import os
import pickle
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from huggingface_hub import constants, try_to_load_from_cache
from safetensors import SafetensorError
from safetensors.torch import load_file

from taiyaku.encoders.adapters import (
    ADAPTER_FILE,
    Adapters,
    add_adapters,
    merge_adapters,
    take_over,
)
from taiyaku.encoders.pruning import PRUNING_FILE, prune
from taiyaku.encoders.subwords import Subwords
from taiyaku.errors import TaiyakuError
from taiyaku.shipped.models import model_path, name_and_revision
from taiyaku.storage.fingerprint import folder_identity
from taiyaku.storage.model_folder import check_model_folder

if TYPE_CHECKING:
    from transformers import PreTrainedModel

log = logging.getLogger(__name__)

_HUB_NAME = re.compile(
    r"\w[\w.-]*"  # the owner, or a model without one
    r"(/[\w.-]+)?"  # the model
    r"(@[\w.-]+)?"  # the revision
)


def _manifest(name: str) -> dict[str, Any]:
    """Nothing for a model that is not ours."""
    folder = model_path(name)
    return (folder.is_dir() and check_model_folder(folder)) or {}


def base_encoder(name: str) -> str:
    """The public encoder under a folder of adapters, with its revision if that is known.

    Any other model is its own.
    """
    manifest = _manifest(name)
    return "@".join(filter(None, (manifest.get("base", name), manifest.get("revision"))))


def cached_file(name: str, *files: str) -> Path | None:
    """The first of `files` that an earlier download of the Hub's model `name` left."""
    name, revision = name_and_revision(name)
    # Not every string is a name that the Hub allows.
    with suppress(ValueError):
        for file in files:
            if isinstance(path := try_to_load_from_cache(name, file, revision=revision), str):
                return Path(path)
    return None


def _from_pretrained(kind: str, name: str, *needs: str, **options: object) -> Any:
    """The Hub is not asked about a model of which the cache has one of the files that it `needs`.

    That is quicker, and on a node with no network each question would wait for a time-out.
    """
    # It takes seconds to import, and a prepared encoder does not need it.
    import transformers

    name = base_encoder(name)
    if not Path(name).is_dir() and not _HUB_NAME.fullmatch(name):
        raise TaiyakuError(f"The model folder {name} does not exist.")
    source, revision = name_and_revision(name)
    if revision:
        options["revision"] = revision
    load = partial(getattr(transformers, kind).from_pretrained, trust_remote_code=False, **options)
    verbosity = transformers.logging.get_verbosity()
    telemetry_disabled = constants.HF_HUB_DISABLE_TELEMETRY
    # The load report lists every head and layer that we leave out on purpose.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    # For a model without safetensors, transformers would ask a service of the Hub to convert it.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    try:
        if not Path(name).is_dir() and cached_file(name, *needs):
            # To fill in its reports, the Hub's client fetches a list even for a local file.
            constants.HF_HUB_DISABLE_TELEMETRY = True
            # With peft, a model's loader also looks for adapters, and does not pass the switch on.
            adapters = {"adapter_kwargs": {"local_files_only": True}} if "config" in options else {}
            with suppress(OSError):
                return load(source, local_files_only=True, **adapters)
        return load(source)
    except ImportError as error:
        cause = " ".join(str(error).split())
        raise TaiyakuError(f"The encoder {name} needs another package. {cause}") from None
    except (OSError, ValueError, SafetensorError, pickle.UnpicklingError) as error:
        raise TaiyakuError(
            f"Cannot open the encoder {name}: give a model folder, or a Hugging Face name while "
            f"online. ({str(error).splitlines()[0]})"
        ) from None
    finally:
        transformers.logging.set_verbosity(verbosity)
        constants.HF_HUB_DISABLE_TELEMETRY = telemetry_disabled


def load_config(name: str) -> Any:
    return _from_pretrained("AutoConfig", name, "config.json")


@lru_cache(maxsize=2)
def _cached_tokenizer(name: str, _: object) -> Any:
    tokenizer = _from_pretrained(
        "AutoTokenizer", name, "tokenizer.json", "vocab.txt", "spiece.model"
    )
    if tokenizer.vocab_size <= len(tokenizer.all_special_ids):
        raise TaiyakuError(f"{name} has no tokeniser files. Save the tokeniser beside the model.")
    return tokenizer


def load_tokenizer(name: str) -> Any:
    """The tokeniser, shared between the model and its data because building one takes seconds."""
    base = base_encoder(name)
    return _cached_tokenizer(base, model_identity(base))


def load_subwords(name: str) -> Subwords:
    """A model that we trained keeps the special tokens that it was trained with."""
    tokenizer = load_tokenizer(name)
    if manifest := _manifest(name):
        frame = manifest.get("frame", (tokenizer.cls_token_id, tokenizer.sep_token_id))
        return Subwords(tokenizer, frame)
    return Subwords(tokenizer)


def _revision(name: str) -> str | None:
    """The commit of the Hub's model `name` that is loaded."""
    if not cached_file(name, "config.json"):
        load_config(name)
    config = cached_file(name, "config.json")
    return config.parent.name if config else None


def model_identity(name: str) -> object:
    """What tells models apart: a folder's files by size and time, or the Hub's revision."""
    if model_path(name).is_dir():
        return name, folder_identity(model_path(name))
    return name_and_revision(name)[0], _revision(name)


@contextmanager
def reading(path: Path) -> Iterator[Path]:
    """Names the file of weights that the block cannot make sense of."""
    try:
        yield path
    except (SafetensorError, RuntimeError, ValueError, KeyError, TypeError, FileNotFoundError):
        raise TaiyakuError(f"{path} is missing or damaged. Copy the folder again.") from None


def _tensors(name: str, file: str) -> dict[str, torch.Tensor]:
    with reading(model_path(name) / file) as path:
        return load_file(path)


def adapt(transformer: Any, name: str, adapters: Adapters) -> str | None:
    """Give adapters to the encoder that was loaded from `name`.

    Those that it came with go on learning, if they have that shape. Gives the public encoder that
    differs from it by the adapters alone, if there is one, as `NAME@REVISION`.
    """
    add_adapters(transformer, adapters)
    if not model_path(name).is_dir():
        return f"{name_and_revision(name)[0]}@{_revision(name)}"
    base = base_encoder(name)
    return base if base != name and take_over(transformer, _tensors(name, ADAPTER_FILE)) else None


def _load(kind: str, name: str, config: Any) -> tuple["PreTrainedModel", list[str]]:
    """The model, and the weights that its files lack."""
    model, report = _from_pretrained(
        kind,
        name,
        "model.safetensors",
        "pytorch_model.bin",
        "model.safetensors.index.json",
        config=config,
        dtype=torch.float32,
        # With kernels, transformers fetches one from the Hub when a model on CUDA changes its mode.
        use_kernels=False,
        output_loading_info=True,
    )
    if hasattr(model.base_model, "pooler"):
        # DDP waits for the gradient of every parameter, and nothing here uses the pooler.
        model.base_model.pooler = None
    missing = [key for key in report["missing_keys"] if "pooler" not in key]
    prefix = "" if model.base_model is model else f"{model.base_model_prefix}."
    if lost := [key for key in missing if key.startswith(prefix)]:
        raise TaiyakuError(
            f"{name} lacks {len(lost)} of its encoder's weights, such as {min(lost)}."
        )
    if PRUNING_FILE in _manifest(name).get("files", ()):
        prune(model, _tensors(name, PRUNING_FILE))
    if base_encoder(name) != name:
        merge_adapters(model, _tensors(name, ADAPTER_FILE))
    # `from_pretrained` leaves eval mode on and Lightning keeps it, which would turn dropout off.
    return model.train(), missing


def load_transformer(name: str, layers: int | None = None) -> "PreTrainedModel":
    """The bare encoder, or its first `layers` layers, in training mode."""
    config = load_config(name)
    if layers is not None:
        config.num_hidden_layers = layers
        if getattr(config, "layer_types", None):
            config.layer_types = config.layer_types[:layers]
    return _load("AutoModel", name, config)[0]


def load_masked_lm(name: str, trained: bool = False) -> "PreTrainedModel":
    """The encoder with its vocabulary head, in training mode.

    The head may be new, unless it must be `trained`.
    """
    model, missing = _load("AutoModelForMaskedLM", name, load_config(name))
    if missing and trained:
        raise TaiyakuError(
            f"{name} comes without a masked-word head. Name an encoder that has one."
        )
    if missing:
        log.info("%s comes without a masked-word head, so a new one is trained.", name)
    return model


def load_weights(module: torch.nn.Module, path: Path) -> None:
    """Fill the layers that a model folder keeps beside its encoder."""
    with reading(path):
        module.load_state_dict(load_file(path))
