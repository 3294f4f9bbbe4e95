"""A pretrained Transformer's own weights, run over packed sequences."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

from taiyaku.encoders.attention import (
    attention_by_length,
    dropout,
    kernels_without_plans,
    padded_attention,
)
from taiyaku.encoders.families import (
    LayerModules,
    dropout_rates,
    first_position,
    has_bert_layers,
    head_size,
    layer_modules,
)
from taiyaku.encoders.hardware import ComputePath, takes_gpu_path
from taiyaku.encoders.linear import Function, fused, merged_linear, training_linear
from taiyaku.encoders.packed import NO_SUBWORD, Packed, Padding


class Layer(NamedTuple):
    """One of BERT's layers as functions of `[T, ...]`, so that training and inference share a pass.

    `project` gives the queries, keys and values, and `expand` includes the activation. A
    `recomputed` layer keeps only its input for the backward pass, and runs again there.
    """

    project: Callable[[Tensor], Sequence[Tensor]]
    merge: Function
    attention_norm: Function
    expand: Function
    contract: Function
    output_norm: Function
    recomputed: bool = False


def _trainable(modules: LayerModules, gpu_path: bool) -> Layer:
    linear = merged_linear if gpu_path else training_linear

    def project(states: Tensor) -> Sequence[Tensor]:
        if gpu_path:
            return F.linear(states, *fused(modules.projections)).chunk(3, 1)
        return [linear(projection)(states) for projection in modules.projections]

    return Layer(
        project,
        linear(modules.merge),
        modules.attention_norm,
        lambda states: modules.activation(linear(modules.expand)(states)),
        linear(modules.contract),
        modules.output_norm,
        modules.recomputed,
    )


def token_vectors(table: torch.nn.Embedding, ids: Tensor) -> Tensor:
    """`Packed.ids` to `[T, E]`. A whole word is the sum of its n subwords over √n."""
    if ids.ndim == 1:
        return table(ids)
    real = (ids != NO_SUBWORD).to(table.weight.dtype)
    shares = real * real.sum(1, keepdim=True).rsqrt()
    return F.embedding_bag(ids.clamp(min=0), table.weight, mode="sum", per_sample_weights=shares)


def embed(config: Any, tables: Any, batch: Packed, words: Tensor) -> Tensor:
    """BERT's input layer before dropout: word vectors `[T, H]` to `[T, H]`."""
    if hasattr(tables, "token_type_embeddings"):
        words = words + tables.token_type_embeddings.weight[0]
    positions = tables.position_embeddings(batch.positions + first_position(config))
    return tables.LayerNorm(words + positions)


def bert_states(
    config: Any,
    stack: Sequence[Layer],
    inputs: Tensor,
    batch: Packed,
    gpu_path: bool,
    training: bool = False,
) -> list[Tensor]:
    """BERT's forward pass: the states `[T, H]` before the first layer, and after each."""
    hidden_rate, attention_rate, merge_rate = dropout_rates(config) if training else (0, 0, 0)
    attention = padded_attention if gpu_path else attention_by_length
    attend = attention(batch, head_size(config), attention_rate)

    def residual(states: Tensor, update: Tensor, rate: float) -> Tensor:
        update = dropout(update, rate, gpu_path)
        if update.requires_grad or update.dtype != states.dtype:
            return states + update
        return update.add_(states)

    def through(layer: Layer, states: Tensor) -> Tensor:
        update = layer.merge(attend(*layer.project(states)))
        states = layer.attention_norm(residual(states, update, merge_rate))
        update = layer.contract(layer.expand(states))
        return layer.output_norm(residual(states, update, hidden_rate))

    states = [dropout(inputs, hidden_rate, gpu_path)]
    for layer in stack:
        run = partial(checkpoint, through, use_reentrant=False) if layer.recomputed else through
        states.append(run(layer, states[-1]))
    return states


def chosen_layers(states: Sequence[Tensor], layers: Sequence[int]) -> Tensor:
    chosen = [states[layer] for layer in layers]
    return torch.cat(chosen, -1) if len(chosen) > 1 else chosen[0]


def encode(
    transformer: Any,
    batch: Packed,
    layers: Sequence[int] = (-1,),
    words: Tensor | None = None,
    path: ComputePath | None = None,
) -> Tensor:
    """The states of K `layers` side by side, `[T, K × H]`, as the model's own forward gives them.

    Layer 0 is the input's. `words` `[T, E]` replaces the embeddings of `batch.ids`. BERT's layers
    are run here, and other models run their own forward: once on the GPU path, and once for each
    length on the CPU path.
    """
    config = transformer.config
    gpu_path = takes_gpu_path(path, batch.ids.device)
    if words is None:
        words = token_vectors(transformer.get_input_embeddings(), batch.ids)
    if has_bert_layers(config):
        stack = [_trainable(modules, gpu_path) for modules in layer_modules(transformer)]
        inputs = embed(config, transformer.embeddings, batch, words)
        states = bert_states(config, stack, inputs, batch, gpu_path, transformer.training)
        return chosen_layers(states, layers)

    def forward(words: Tensor, positions: Tensor, mask: Tensor) -> Tensor:
        """`[B, L, E]` and two `[B, L]` to `[B, L, K × H]`."""
        inputs = {"inputs_embeds": words, "attention_mask": mask}
        if "position_ids" in inspect.signature(transformer.forward).parameters:
            inputs["position_ids"] = positions
        output = transformer(**inputs, output_hidden_states=True)
        return chosen_layers([*output.hidden_states, output.last_hidden_state], layers)

    positions = batch.positions + first_position(config)
    if gpu_path:
        padding = Padding.of(batch)
        with kernels_without_plans():
            padded = forward(padding.pad(words), padding.pad(positions), padding.real.long())
        return padded.flatten(0, 1).index_select(0, padding.slots)
    # Without a mask, transformers takes a jump in positions for the start of another sequence.
    runs = map(batch.by_run, (words, positions, torch.ones_like(positions)))
    return torch.cat([output.flatten(0, 1) for output in map(forward, *runs)])
