"""An encoder arranged for inference: cut at one layer, cast once, with fused and prepacked matrices."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from taiyaku.encoders.encoder import embed, encode_layers, has_bert_layout
from taiyaku.encoders.packed import Packed, self_attention
from taiyaku.encoders.precision import has_x86_kernels
from taiyaku.encoders.threads import threads_limited

log = logging.getLogger(__name__)

Product = Callable[[Tensor], Tensor]
ProductMaker = Callable[[Tensor, Tensor, str], Product]
"""From a weight, a bias and the name of their place in a block."""

# At this mean cosine to the floating-point vectors, F begins to fall.
_LEAST_INT8_COSINE = 0.99


def _float_product(weight: Tensor, bias: Tensor, gelu: bool) -> Product:
    """On x86 the weight is reordered for oneDNN once, not on each call, and GELU runs inside the product."""
    native = weight.dtype == torch.float32 or (
        weight.dtype == torch.bfloat16 and weight.is_cpu and torch.cpu._is_avx512_bf16_supported()
    )
    if native and has_x86_kernels(weight.device):
        packed = torch.ops.mkldnn._reorder_linear_weight(weight, 1024)
        activation: tuple[str, list, str] = ("gelu", [], "none") if gelu else ("none", [], "")
        return lambda states: torch.ops.mkldnn._linear_pointwise(states, packed, bias, *activation)
    return lambda states: F.gelu(F.linear(states, weight, bias)) if gelu else F.linear(states, weight, bias)


class _CalibratedOnFirstUse:
    """Answers its first input in floats, and learns from it the ranges of the integers for all later ones."""

    integers: Product

    def __init__(self, weight: Tensor, bias: Tensor, place: str) -> None:
        self.floats: tuple[Tensor, Tensor] | None = weight, bias
        self.place = place

    def __call__(self, states: Tensor) -> Tensor:
        if self.floats is None:
            return self.integers(states)
        from taiyaku.encoders.int8 import Int8Linear

        (weight, bias), gelu, self.floats = self.floats, self.place == "expand", None
        self.integers = Int8Linear(weight, bias, states, gelu, after_gelu=self.place == "contract")
        return _float_product(weight.to(states.dtype), bias.to(states.dtype), gelu)(states)


class _Block:
    def __init__(self, block: Any, product: ProductMaker, device: torch.device, dtype: torch.dtype) -> None:
        def fused(place: str, *layers: nn.Linear) -> Product:
            weight, bias = (
                torch.cat([getattr(layer, part).detach() for layer in layers]) for part in ("weight", "bias")
            )
            return product(weight, bias, place)

        own = block.attention.self
        self.heads = own.num_attention_heads
        self.project = fused("project", own.query, own.key, own.value)
        self.merge = fused("merge", block.attention.output.dense)
        self.expand = fused("expand", block.intermediate.dense)
        self.contract = fused("contract", block.output.dense)
        self.attention_norm = block.attention.output.LayerNorm.to(device, dtype)
        self.output_norm = block.output.LayerNorm.to(device, dtype)

    def __call__(self, states: Tensor, batch: Packed) -> Tensor:
        projected = self.project(states)
        # At a sentence's length, a CPU's attention kernel is faster in float32 than in bfloat16.
        query, key, value = (projected.float() if states.is_cpu else projected).chunk(3, dim=1)
        context = self_attention(query, key, value, batch, self.heads, 0.0).to(states.dtype)
        states = self.attention_norm(self.merge(context).add_(states))
        return self.output_norm(self.contract(self.expand(states)).add_(states))


class FrozenEncoder:
    """Gives what `encode_layers` gives. It takes `transformer` over, which cannot be used afterwards.

    With a `calibration` text, an x86 CPU multiplies in 8-bit integers, unless they change that text's vectors much.
    """

    def __init__(
        self,
        transformer: Any,
        layers: Sequence[int],
        device: torch.device,
        dtype: torch.dtype,
        calibration: Packed | None = None,
    ) -> None:
        self.layers, self.device, self.dtype = layers, device, dtype
        self.width: int = transformer.config.hidden_size
        self.output_width = self.width * len(layers)
        self.int8 = False
        self._blocks: list[_Block] | None = None
        if not (has_bert_layout(transformer.config) and transformer.config.hidden_act == "gelu"):
            self._transformer = transformer.to(device, dtype).eval()
            return
        blocks = transformer.encoder.layer[: max(layers)]
        del transformer.encoder
        self._transformer = transformer.to(device).eval()
        if calibration and has_x86_kernels(device):
            self._blocks = [_Block(block, _CalibratedOnFirstUse, device, dtype) for block in blocks]
            # Sums depend on the number of threads, and every rank must find the same ranges.
            with threads_limited(1):
                floats, integers = (self(calibration)[:, -self.width :].float() for _ in range(2))
            self.int8 = bool(F.cosine_similarity(floats, integers).mean() >= _LEAST_INT8_COSINE)
            log.info(
                "Products are in 8-bit integers." if self.int8 else "8-bit integers are too coarse for this encoder."
            )
        if not self.int8:
            self._blocks = [_Block(block, self._product, device, dtype) for block in blocks]

    def read_subword_table(self) -> None:
        """A CPU maps the table from its file. Reading it all first keeps a long job's memory from creeping up."""
        if self.device.type == "cpu":
            self._transformer.get_input_embeddings().weight.detach().sum()

    def _product(self, weight: Tensor, bias: Tensor, place: str) -> Product:
        return _float_product(weight.to(self.device, self.dtype), bias.to(self.device, self.dtype), place == "expand")

    @torch.inference_mode()
    def __call__(self, batch: Packed) -> Tensor:
        """`[T, K × H]` on this encoder's device."""
        batch = batch.to(self.device)
        with torch.autocast(self.device.type, enabled=False):
            if self._blocks is None:
                return encode_layers(self._transformer, batch, self.layers)
            words = self._transformer.get_input_embeddings()(batch.ids)
            states = [embed(self._transformer, batch, words).to(self.dtype)]
            for block in self._blocks:
                states.append(block(states[-1], batch))
        return torch.cat([states[layer] for layer in self.layers], 1)
