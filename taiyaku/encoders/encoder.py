"""A pretrained Transformer's own weights, run over packed sequences."""

import inspect
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from taiyaku.encoders.packed import Packed, dropout, self_attention

_COUNT_FROM_PADDING = {"camembert", "roberta", "xlm-roberta", "xlm-roberta-xl", "mpnet", "luke"}
_BERT_LAYOUT = {"bert", "camembert", "roberta", "xlm-roberta"}


def has_bert_layout(config: Any) -> bool:
    """Whether the layers are BERT's, which are run here directly. Other models run their own forward."""
    absolute = getattr(config, "position_embedding_type", "absolute") == "absolute"
    return config.model_type in _BERT_LAYOUT and absolute


def first_position(config: Any) -> int:
    """The row of the position table for a sequence's first token. RoBERTa's start after the padding id."""
    return config.pad_token_id + 1 if config.model_type in _COUNT_FROM_PADDING else 0


def max_length(config: Any) -> int:
    """The most tokens that a sequence may have, special ones included."""
    return config.max_position_embeddings - first_position(config)


def embed(transformer: Any, batch: Packed, words: Tensor) -> Tensor:
    """BERT's input layer before dropout: word vectors `[T, H]` to `[T, H]`."""
    tables = transformer.embeddings
    positions = tables.position_embeddings(batch.positions + first_position(transformer.config))
    return tables.LayerNorm(words + tables.token_type_embeddings.weight[0] + positions)


def encode(transformer: Any, batch: Packed, words: Tensor | None = None) -> Tensor:
    """The last hidden states `[T, H]`, as the model's own forward gives them for real tokens.

    `words` `[T, E]` replaces the embeddings of `batch.ids`.
    """
    return encode_layers(transformer, batch, (-1,), words)


def encode_layers(transformer: Any, batch: Packed, layers: Sequence[int], words: Tensor | None = None) -> Tensor:
    """The hidden states of K `layers` side by side, `[T, K × H]`. Layer 0 is the input's."""
    if words is None:
        words = transformer.get_input_embeddings()(batch.ids)
    if not has_bert_layout(transformer.config):
        return _encode_run_by_run(transformer, batch, words, layers)
    states = list(_bert_states(transformer, batch, words))
    return states[layers[0]] if len(layers) == 1 else torch.cat([states[layer] for layer in layers], 1)


def _bert_states(transformer: Any, batch: Packed, words: Tensor) -> Iterator[Tensor]:
    config = transformer.config
    rate = config.hidden_dropout_prob if transformer.training else 0.0
    attention_rate = config.attention_probs_dropout_prob if transformer.training else 0.0
    states = dropout(embed(transformer, batch, words), rate)
    yield states
    for block in transformer.encoder.layer:
        own, merge = block.attention.self, block.attention.output
        context = self_attention(
            own.query(states),
            own.key(states),
            own.value(states),
            batch,
            own.num_attention_heads,
            attention_rate,
        )
        states = merge.LayerNorm(states + dropout(merge.dense(context), rate))
        states = block.output.LayerNorm(states + dropout(block.output.dense(block.intermediate(states)), rate))
        yield states


def _encode_run_by_run(transformer: Any, batch: Packed, words: Tensor, layers: Sequence[int]) -> Tensor:
    takes_positions = "position_ids" in inspect.signature(transformer.forward).parameters
    positions = batch.positions + first_position(transformer.config)
    outputs = []
    for vectors, places in zip(batch.by_run(words), batch.by_run(positions), strict=True):
        extra = {"position_ids": places} if takes_positions else {}
        output = transformer(inputs_embeds=vectors, output_hidden_states=True, **extra)
        states = [output.hidden_states[layer] if layer >= 0 else output.last_hidden_state for layer in layers]
        outputs.append(torch.cat(states, 2).flatten(0, 1))
    return torch.cat(outputs)
