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
    """Whether the layers are BERT's, by their names too."""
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
    """The hidden states of K `layers` side by side, `[T, K × H]`. Layer 0 is the input's.

    BERT's and DistilBERT's layers are run here, on all sequences at once. Other models run their own forward.
    """
    if words is None:
        words = transformer.get_input_embeddings()(batch.ids)
    if has_bert_layout(transformer.config):
        states = list(_bert_states(transformer, batch, words))
    elif transformer.config.model_type == "distilbert":
        states = list(_distilbert_states(transformer, batch, words))
    else:
        return _encode_run_by_run(transformer, batch, words, layers)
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


def _distilbert_states(transformer: Any, batch: Packed, words: Tensor) -> Iterator[Tensor]:
    config, tables = transformer.config, transformer.embeddings
    rate, attention_rate = (config.dropout, config.attention_dropout) if transformer.training else (0.0, 0.0)
    states = dropout(tables.LayerNorm(words + tables.position_embeddings(batch.positions)), rate)
    yield states
    for block in transformer.transformer.layer:
        own, ffn = block.attention, block.ffn
        query, key, value = own.q_lin(states), own.k_lin(states), own.v_lin(states)
        context = self_attention(query, key, value, batch, config.n_heads, attention_rate)
        states = block.sa_layer_norm(states + own.out_lin(context))
        states = block.output_layer_norm(states + dropout(ffn.lin2(ffn.activation(ffn.lin1(states))), rate))
        yield states


def _encode_run_by_run(transformer: Any, batch: Packed, words: Tensor, layers: Sequence[int]) -> Tensor:
    takes_positions = "position_ids" in inspect.signature(transformer.forward).parameters
    positions = batch.positions + first_position(transformer.config)
    outputs = []
    for vectors, places in zip(batch.by_run(words), batch.by_run(positions), strict=True):
        extra = {"position_ids": places} if takes_positions else {}
        # Without a mask, transformers takes a jump in positions for the start of another sequence.
        mask = torch.ones_like(places)
        output = transformer(inputs_embeds=vectors, attention_mask=mask, output_hidden_states=True, **extra)
        states = [output.hidden_states[layer] if layer >= 0 else output.last_hidden_state for layer in layers]
        outputs.append(torch.cat(states, 2).flatten(0, 1))
    return torch.cat(outputs)
