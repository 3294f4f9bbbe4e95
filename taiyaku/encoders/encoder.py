"""A pretrained Transformer's own weights, run over packed sequences."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

from taiyaku.encoders.attention import (
    AttentionByLength,
    PaddedAttention,
    dropout,
    kernels_without_plans,
)
from taiyaku.encoders.families import (
    DropoutRates,
    LayerModules,
    dropout_rates,
    first_position,
    has_bert_layers,
    head_size,
    layer_modules,
)
from taiyaku.encoders.hardware import ComputePath, takes_gpu_path
from taiyaku.encoders.linear import Function, merged_linear, merged_weight, training_linear
from taiyaku.encoders.packed import NO_SUBWORD, Packed, Padding


@dataclass(frozen=True)
class Layer:
    """One of BERT's layers as functions of `[T, ...]`, so that training and inference share a
    forward pass.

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

    @classmethod
    def trainable(cls, modules: LayerModules, gpu_path: bool) -> "Layer":
        quickest = merged_linear if gpu_path else training_linear
        merge, widen, contract = map(quickest, (modules.merge, modules.expand, modules.contract))

        def project(states: Tensor) -> Sequence[Tensor]:
            if gpu_path:
                return F.linear(states, *fused(modules.projections)).chunk(3, dim=1)
            return [training_linear(projection)(states) for projection in modules.projections]

        def expand(states: Tensor) -> Tensor:
            return modules.activation(widen(states))

        return cls(
            project,
            merge,
            modules.attention_norm,
            expand,
            contract,
            modules.output_norm,
            modules.recomputed,
        )


def fused(linears: Sequence[torch.nn.Linear]) -> tuple[Tensor, Tensor]:
    """The weight and bias of one linear layer that gives the outputs of all."""
    return torch.cat(list(map(merged_weight, linears))), torch.cat(
        [linear.bias for linear in linears]
    )


def token_vectors(table: torch.nn.Embedding, ids: Tensor) -> Tensor:
    """`Packed.ids` to `[T, E]`.

    A whole word is the sum of its subwords, scaled to the usual length of one.
    """
    if ids.ndim == 1:
        return table(ids)
    real = (ids != NO_SUBWORD).to(table.weight.dtype)
    shares = real * real.sum(1, keepdim=True).rsqrt()
    return F.embedding_bag(ids.clamp(min=0), table.weight, mode="sum", per_sample_weights=shares)


def embed(config: Any, tables: Any, batch: Packed, words: Tensor) -> Tensor:
    """BERT's input layer before dropout: word vectors `[T, H]` to `[T, H]`."""
    if hasattr(tables, "token_type_embeddings"):
        words = words + tables.token_type_embeddings.weight[0]
    return tables.LayerNorm(
        words + tables.position_embeddings(batch.positions + first_position(config))
    )


def _residual(states: Tensor, update: Tensor) -> Tensor:
    return (
        update.add_(states)
        if update.dtype == states.dtype and not update.requires_grad
        else states + update
    )


def bert_states(
    layers: Sequence[Layer],
    inputs: Tensor,
    batch: Packed,
    head_width: int,
    rates: DropoutRates,
    gpu_path: bool,
) -> list[Tensor]:
    """BERT's forward pass: the states `[T, H]` before the first layer, and after each."""
    attend = (PaddedAttention if gpu_path else AttentionByLength)(
        batch, head_width, rates.attention
    )

    def through(layer: Layer, states: Tensor) -> Tensor:
        update = layer.merge(attend(*layer.project(states)))
        states = layer.attention_norm(
            _residual(states, dropout(update, rates.after_attention, gpu_path))
        )
        update = layer.contract(layer.expand(states))
        return layer.output_norm(_residual(states, dropout(update, rates.hidden, gpu_path)))

    found = [dropout(inputs, rates.hidden, gpu_path)]
    for layer in layers:
        run = partial(checkpoint, through, use_reentrant=False) if layer.recomputed else through
        found.append(run(layer, found[-1]))
    return found


def chosen_layers(states: Sequence[Tensor], layers: Sequence[int]) -> Tensor:
    return (
        states[layers[0]]
        if len(layers) == 1
        else torch.cat([states[layer] for layer in layers], -1)
    )


def encode(
    transformer: Any,
    batch: Packed,
    layers: Sequence[int] = (-1,),
    words: Tensor | None = None,
    path: ComputePath | None = None,
) -> Tensor:
    """The hidden states of K `layers` side by side, `[T, K × H]`, as the model's own forward gives
    them.

    Layer 0 is the input's. `words` `[T, E]` replaces the embeddings of `batch.ids`. BERT's layers
    are run here, and other models run their own forward: once on the GPU path, and once for each
    length on the CPU path.
    """
    config = transformer.config
    gpu_path = takes_gpu_path(path, batch.ids.device)
    if words is None:
        words = token_vectors(transformer.get_input_embeddings(), batch.ids)
    if has_bert_layers(config):
        stack = [Layer.trainable(modules, gpu_path) for modules in layer_modules(transformer)]
        inputs = embed(config, transformer.embeddings, batch, words)
        rates = dropout_rates(transformer)
        return chosen_layers(
            bert_states(stack, inputs, batch, head_size(config), rates, gpu_path), layers
        )
    positions = batch.positions + first_position(config)
    if gpu_path:
        padding = Padding.of(batch)
        with kernels_without_plans():
            states = _own_forward(
                transformer, padding.pad(words), padding.pad(positions), padding.real.long(), layers
            )
        return padding.unpad(states)
    # Without a mask, transformers takes a jump in positions for the start of another sequence.
    runs = zip(
        batch.by_run(words),
        batch.by_run(positions),
        batch.by_run(torch.ones_like(positions)),
        strict=True,
    )
    return torch.cat([_own_forward(transformer, *run, layers).flatten(0, 1) for run in runs])


def _own_forward(
    transformer: Any, words: Tensor, positions: Tensor, mask: Tensor, layers: Sequence[int]
) -> Tensor:
    """`[B, L, E]` and two `[B, L]` to `[B, L, K × H]`."""
    extra = (
        {"position_ids": positions}
        if "position_ids" in inspect.signature(transformer.forward).parameters
        else {}
    )
    output = transformer(
        inputs_embeds=words, attention_mask=mask, output_hidden_states=True, **extra
    )
    return chosen_layers([*output.hidden_states, output.last_hidden_state], layers)
