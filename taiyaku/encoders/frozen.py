"""An encoder arranged for inference: cut at one layer, cast once, fused and prepacked."""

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

from taiyaku.encoders.encoder import Layer, bert_states, chosen_layers, embed, encode, token_vectors
from taiyaku.encoders.families import LayerModules, has_fusable_layers, layer_modules
from taiyaku.encoders.hardware import (
    ComputePath,
    cpu_has,
    has_x86_kernels,
    takes_gpu_path,
    without_autocast,
)
from taiyaku.encoders.linear import Function, constant_linear, fused
from taiyaku.encoders.packed import Packed
from taiyaku.encoders.threads import threads_limited
from taiyaku.storage.cache import cached_folder, entry_path
from taiyaku.storage.permissions import open_like_folder

log = logging.getLogger(__name__)

LinearMaker = Callable[[str, Sequence[nn.Linear]], Function]
"""Makes one function of the linear layers that share an input at a place, such as `3.expand`."""
Integers = dict[str, Tensor]
"""The tables of every 8-bit layer, under names such as `3.expand.gain`."""

INTEGERS_FILE = "int8.safetensors"
# At this mean cosine to the floating-point vectors, F begins to fall.
_LEAST_INT8_COSINE = 0.99


@dataclass(frozen=True)
class Calibration:
    """Typical text, which fixes the ranges of 8-bit integers.

    They are kept in `file`, or cached by `identity`.
    """

    tokens: Packed
    identity: object
    file: Path | None = None


def _integer_linear(integers: Integers, place: str, _: object) -> Function:
    from taiyaku.encoders.int8 import int8_linear

    tables = {name.removeprefix(f"{place}."): integers[name] for name in integers}
    return int8_linear(tables, "expand" in place)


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
        self.word_vectors = transformer.get_input_embeddings()
        transformer.requires_grad_(False).eval()
        self._transformer = None
        if not has_fusable_layers(self.config):
            self._transformer = transformer.to(device, dtype)
            return
        # On a CPU the tables stay mapped from the model's file, so only the rows that are used are
        # ever read.
        self._tables = transformer.embeddings.to(device)
        modules = layer_modules(transformer)[: max(layers)]
        linear: LinearMaker = self._floating_linear
        if calibration and has_x86_kernels(device):
            if integers := self._cached_integers(modules, calibration):
                linear = partial(_integer_linear, integers)
            else:
                log.info(
                    "8-bit integers are too coarse for this encoder, so it multiplies in floats."
                )
        self._stack = self._arranged(modules, linear)

    @torch.inference_mode()
    def __call__(self, batch: Packed, words: Tensor | None = None) -> Tensor:
        """`[T, K × H]` on this encoder's device. `words` `[T, E]` replaces the `word_vectors`."""
        batch = batch.to(self.device)
        with without_autocast(self.device):
            if self._transformer is not None:
                return encode(self._transformer, batch, self.layers, words, self.path)
            states = self._states(self._stack, batch, words, self.gpu_path)
            return chosen_layers(states, self.layers)

    def _states(
        self, stack: list[Layer], batch: Packed, words: Tensor | None = None, gpu_path: bool = False
    ) -> list[Tensor]:
        if words is None:
            words = token_vectors(self.word_vectors, batch.ids)
        inputs = embed(self.config, self._tables, batch, words).to(self.dtype)
        return bert_states(self.config, stack, inputs, batch, gpu_path)

    def _arranged(self, modules: list[LayerModules], linear: LinearMaker) -> list[Layer]:
        dtype = self.dtype
        # At a sentence's length, a CPU's attention kernel is faster in float32 than in bfloat16.
        attention_dtype = torch.float32 if self.device.type == "cpu" else dtype

        def arrange(number: int, layer: LayerModules) -> Layer:
            project = linear(f"{number}.project", layer.projections)
            merge = linear(f"{number}.merge", [layer.merge])
            return Layer(
                lambda states: project(states).to(attention_dtype).chunk(3, 1),
                lambda context: merge(context.to(dtype)),
                layer.attention_norm.to(self.device, dtype),
                linear(f"{number}.expand", [layer.expand]),
                linear(f"{number}.contract", [layer.contract]),
                layer.output_norm.to(self.device, dtype),
            )

        return [arrange(number, layer) for number, layer in enumerate(modules)]

    def _floating_linear(self, place: str, linears: Sequence[nn.Linear]) -> Function:
        weight, bias = (part.to(self.device, self.dtype) for part in fused(linears))
        return constant_linear(weight, bias, "expand" in place)

    def _integers(self, modules: list[LayerModules], tokens: Packed) -> Integers:
        """There are none if they would be too coarse."""
        from taiyaku.encoders.int8 import quantized

        integers = {}

        def observing(place: str, linears: Sequence[nn.Linear]) -> Function:
            def linear(states: Tensor) -> Tensor:
                for name, table in quantized(*fused(linears), states, "contract" in place).items():
                    integers[f"{place}.{name}"] = table.contiguous()
                return self._floating_linear(place, linears)(states)

            return linear

        # Sums depend on the number of threads, and every rank must find the same ranges.
        with threads_limited(1), torch.no_grad(), without_autocast(self.device):
            floats, rounded = (
                self._states(self._arranged(modules, linear), tokens)[-1].float()
                for linear in (observing, partial(_integer_linear, integers))
            )
        cosine = F.cosine_similarity(floats, rounded).mean()
        return integers if cosine >= _LEAST_INT8_COSINE else {}

    def _cached_integers(self, modules: list[LayerModules], calibration: Calibration) -> Integers:
        def save(path: Path) -> None:
            save_file(self._integers(modules, calibration.tokens), path)
            open_like_folder([path])

        if calibration.file:
            if not calibration.file.exists():
                save(calibration.file)
            return load_file(calibration.file)
        settings = len(modules), self.dtype, cpu_has("avx512_vnni"), calibration.tokens.ids.tolist()
        try:
            entry = entry_path(None, "int8", (calibration.identity, settings))
            cached_folder(entry, lambda folder: save(folder / INTEGERS_FILE))
            return load_file(entry / INTEGERS_FILE)
        except (OSError, SafetensorError):
            # The cache only saves time, and a cluster's home folder may be full or read-only.
            return self._integers(modules, calibration.tokens)
