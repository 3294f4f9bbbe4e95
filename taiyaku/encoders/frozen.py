"""An encoder arranged for inference: cut at one layer, cast once, with fused and prepacked matrices."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from taiyaku.encoders.encoder import embed, encode, has_bert_layout
from taiyaku.encoders.packed import Packed, self_attention


class _Linear:
    """One or more linear layers on the same input, as one product.

    On x86 the weight is reordered for oneDNN once, not on each call, and GELU runs inside the product.
    """

    def __init__(self, layers: list[nn.Linear], device: torch.device, dtype: torch.dtype, gelu: bool = False):
        self.weight = torch.cat([layer.weight.detach() for layer in layers]).to(device, dtype)
        self.bias = torch.cat([layer.bias.detach() for layer in layers]).to(device, dtype)
        self.gelu = gelu
        self.prepacked = (
            device.type == "cpu"
            and torch.backends.mkldnn.is_available()
            and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
            and (dtype == torch.float32 or (dtype == torch.bfloat16 and torch.ops.mkldnn._is_mkldnn_bf16_supported()))
        )
        if self.prepacked:
            self.weight = torch.ops.mkldnn._reorder_linear_weight(self.weight, 1024)

    def __call__(self, states: Tensor) -> Tensor:
        if self.prepacked:
            activation, approximation = ("gelu", "none") if self.gelu else ("none", "")
            return torch.ops.mkldnn._linear_pointwise(states, self.weight, self.bias, activation, [], approximation)
        states = F.linear(states, self.weight, self.bias)
        return F.gelu(states) if self.gelu else states


class _Block:
    def __init__(self, block: Any, device: torch.device, dtype: torch.dtype) -> None:
        own = block.attention.self
        self.heads = own.num_attention_heads
        self.project = _Linear([own.query, own.key, own.value], device, dtype)
        self.merge = _Linear([block.attention.output.dense], device, dtype)
        self.expand = _Linear([block.intermediate.dense], device, dtype, gelu=True)
        self.contract = _Linear([block.output.dense], device, dtype)
        self.attention_norm = block.attention.output.LayerNorm.to(device, dtype)
        self.output_norm = block.output.LayerNorm.to(device, dtype)

    def __call__(self, states: Tensor, batch: Packed) -> Tensor:
        query, key, value = self.project(states).chunk(3, dim=1)
        context = self_attention(query, key, value, batch, self.heads, 0.0)
        states = self.attention_norm(self.merge(context).add_(states))
        return self.output_norm(self.contract(self.expand(states)).add_(states))


class FrozenEncoder:
    """Gives what `encode` gives at `layer`. It takes `transformer` over, which cannot be used afterwards."""

    def __init__(self, transformer: Any, layer: int, device: torch.device, dtype: torch.dtype) -> None:
        self.layer, self.device, self.dtype = layer, device, dtype
        self.width: int = transformer.config.hidden_size
        self._blocks = None
        if has_bert_layout(transformer.config) and transformer.config.hidden_act == "gelu":
            self._blocks = [_Block(block, device, dtype) for block in transformer.encoder.layer[:layer]]
            del transformer.encoder
        else:
            transformer.to(dtype)
        self._transformer = transformer.to(device).eval()

    @torch.inference_mode()
    def __call__(self, batch: Packed) -> Tensor:
        """`[T, H]` on this encoder's device."""
        batch = batch.to(self.device)
        if self._blocks is None:
            return encode(self._transformer, batch, layer=self.layer)
        states = embed(self._transformer, batch, self._transformer.get_input_embeddings()(batch.ids)).to(self.dtype)
        for block in self._blocks:
            states = block(states, batch)
        return states
