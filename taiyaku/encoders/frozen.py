"""An encoder arranged for inference: cut at one layer, cast once, with fused and prepacked
matrices.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional as F

from taiyaku.encoders.encoder import (
    Layer,
    bert_states,
    chosen_layers,
    embed,
    encode,
    fused,
    token_vectors,
)
from taiyaku.encoders.families import (
    DropoutRates,
    LayerModules,
    has_bert_layers,
    has_exact_gelu,
    head_size,
    layer_modules,
)
from taiyaku.encoders.hardware import (
    ComputePath,
    cpu_has,
    has_x86_kernels,
    takes_gpu_path,
    without_autocast,
)
from taiyaku.encoders.linear import Function, constant_linear
from taiyaku.encoders.packed import Packed
from taiyaku.encoders.threads import threads_limited
from taiyaku.storage.cache import cached_folder, entry_path
from taiyaku.storage.permissions import open_like_folder

log = logging.getLogger(__name__)

LinearMaker = Callable[[str, Sequence[nn.Linear]], Function]
"""Makes one function of linear layers that read the same input, given the name of their place, such
as `3.expand`.
"""

# At this mean cosine to the floating-point vectors, F begins to fall.
_LEAST_INT8_COSINE = 0.99
_INT8_FILE = "int8.safetensors"


@dataclass(frozen=True)
class Calibration:
    """Typical text, which fixes the ranges of 8-bit integers.

    They are kept in `file`, or cached by `identity`.
    """

    tokens: Packed
    identity: object
    file: Path | None = None


class FrozenEncoder:
    """Gives what `encode` gives. It takes `transformer` over, which cannot be used afterwards.

    With a `calibration`, an x86 CPU multiplies in 8-bit integers, unless they change that text's
    vectors much.
    """

    def __init__(
        self,
        transformer: Any,
        layers: Sequence[int],
        device: torch.device,
        dtype: torch.dtype,
        calibration: Calibration | None = None,
        path: ComputePath | None = None,
    ) -> None:
        self.layers = layers
        self.device = device
        self.dtype = dtype
        self.path = path
        self.config = transformer.config
        self.gpu_path = takes_gpu_path(path, device)
        self.width: int = self.config.hidden_size
        self.output_width = self.width * len(layers)
        self._own_forward = None
        self.word_vectors = transformer.get_input_embeddings()
        transformer.requires_grad_(False).eval()
        if not (has_bert_layers(self.config) and has_exact_gelu(self.config)):
            self._own_forward = transformer.to(device, dtype)
            return
        # On a CPU the tables stay mapped from the model's file, so only the rows that are used are
        # ever read.
        self._tables = transformer.embeddings.to(device)
        modules = layer_modules(transformer)[: max(layers)]
        if calibration and has_x86_kernels(device):
            if integers := self._cached_integers(modules, calibration):
                self._stack = self._arranged(modules, partial(self._integer_linear, integers))
                return
            log.info("8-bit integers are too coarse for this encoder, so it multiplies in floats.")
        self._stack = self._arranged(modules, self._floating_linear)

    def _arranged(self, modules: Sequence[LayerModules], linear: LinearMaker) -> list[Layer]:
        def arrange(number: int, own: LayerModules) -> Layer:
            project = linear(f"{number}.project", own.projections)
            merge = linear(f"{number}.merge", [own.merge])
            # At a sentence's length, a CPU's attention kernel is faster in float32 than in
            # bfloat16.
            attention_dtype = torch.float32 if self.device.type == "cpu" else self.dtype
            return Layer(
                lambda states: project(states).to(attention_dtype).chunk(3, dim=1),
                lambda context: merge(context.to(self.dtype)),
                own.attention_norm.to(self.device, self.dtype),
                linear(f"{number}.expand", [own.expand]),
                linear(f"{number}.contract", [own.contract]),
                own.output_norm.to(self.device, self.dtype),
            )

        return [arrange(number, own) for number, own in enumerate(modules)]

    def _floating_linear(self, place: str, linears: Sequence[nn.Linear]) -> Function:
        weight, bias = (part.to(self.device, self.dtype) for part in fused(linears))
        return constant_linear(weight, bias, gelu=place.endswith("expand"))

    def _integer_linear(
        self, integers: dict[str, Tensor], place: str, _: Sequence[nn.Linear]
    ) -> Function:
        from taiyaku.encoders.int8 import Int8Linear

        own = {
            name.rpartition(".")[2]: value
            for name, value in integers.items()
            if name.startswith(f"{place}.")
        }
        return Int8Linear(own, gelu=place.endswith("expand"))

    def _integers(self, modules: Sequence[LayerModules], tokens: Packed) -> dict[str, Tensor]:
        """The tables of every 8-bit linear layer, or none if they are too coarse."""
        from taiyaku.encoders.int8 import quantized

        integers: dict[str, Tensor] = {}

        def observed(place: str, linears: Sequence[nn.Linear], states: Tensor) -> Tensor:
            tables = quantized(*fused(linears), states, after_gelu=place.endswith("contract"))
            integers.update(
                {f"{place}.{name}": value.contiguous() for name, value in tables.items()}
            )
            return self._floating_linear(place, linears)(states)

        # Sums depend on the number of threads, and every rank must find the same ranges.
        with threads_limited(1), torch.no_grad(), without_autocast(self.device):
            floats = self._states(
                self._arranged(modules, lambda *place: partial(observed, *place)), tokens, False
            )
            rounded = self._states(
                self._arranged(modules, partial(self._integer_linear, integers)), tokens, False
            )
        cosine = F.cosine_similarity(floats[-1].float(), rounded[-1].float()).mean()
        return integers if cosine >= _LEAST_INT8_COSINE else {}

    def _cached_integers(
        self, modules: Sequence[LayerModules], calibration: Calibration
    ) -> dict[str, Tensor]:
        def build(folder: Path) -> None:
            save_file(self._integers(modules, calibration.tokens), folder / _INT8_FILE)
            open_like_folder(folder.iterdir())

        if calibration.file:
            if not calibration.file.exists():
                save_file(self._integers(modules, calibration.tokens), calibration.file)
            return load_file(calibration.file)
        settings = len(modules), self.dtype, cpu_has("avx512_vnni"), calibration.tokens.ids.tolist()
        try:
            entry = entry_path(None, "int8", (calibration.identity, settings))
            return load_file(cached_folder(entry, build) / _INT8_FILE)
        except (OSError, SafetensorError):
            # The cache only saves time, and a cluster's home folder may be full or read-only.
            return self._integers(modules, calibration.tokens)

    def _states(
        self, stack: Sequence[Layer], batch: Packed, gpu_path: bool, words: Tensor | None = None
    ) -> list[Tensor]:
        words = token_vectors(self.word_vectors, batch.ids) if words is None else words
        inputs = embed(self.config, self._tables, batch, words).to(self.dtype)
        return bert_states(stack, inputs, batch, head_size(self.config), DropoutRates(), gpu_path)

    @torch.inference_mode()
    def __call__(self, batch: Packed, words: Tensor | None = None) -> Tensor:
        """`[T, K × H]` on this encoder's device.

        `words` `[T, E]` replaces the `word_vectors` of `batch.ids`.
        """
        batch = batch.to(self.device)
        with without_autocast(self.device):
            if self._own_forward is not None:
                return encode(self._own_forward, batch, self.layers, words, self.path)
            return chosen_layers(
                self._states(self._stack, batch, self.gpu_path, words), self.layers
            )
