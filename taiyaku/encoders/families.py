"""Where each family of Hugging Face encoders keeps its parts, and how it counts positions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn

_COUNT_FROM_PADDING = {"camembert", "roberta", "xlm-roberta", "xlm-roberta-xl", "mpnet", "luke"}
_BERT_LAYERS = {"bert", "camembert", "distilbert", "roberta", "xlm-roberta"}


@dataclass(frozen=True)
class LayerModules:
    """The modules of one of BERT's layers. `expand` and `contract` are its feed-forward network.

    A `recomputed` layer has transformers' gradient checkpointing turned on.
    """

    projections: tuple[nn.Linear, nn.Linear, nn.Linear]
    merge: nn.Linear
    attention_norm: nn.LayerNorm
    expand: nn.Linear
    activation: Callable[[Tensor], Tensor]
    contract: nn.Linear
    output_norm: nn.LayerNorm
    recomputed: bool


@dataclass(frozen=True)
class DropoutRates:
    hidden: float = 0.0
    attention: float = 0.0
    after_attention: float = 0.0


def has_bert_layers(config: Any) -> bool:
    return (
        config.model_type in _BERT_LAYERS
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
    )


def has_exact_gelu(config: Any) -> bool:
    return (config.activation if config.model_type == "distilbert" else config.hidden_act) == "gelu"


def head_size(config: Any) -> int:
    return config.hidden_size // config.num_attention_heads


def first_position(config: Any) -> int:
    """The row of the position table for a sequence's first token.

    RoBERTa's start after the padding id.
    """
    return config.pad_token_id + 1 if config.model_type in _COUNT_FROM_PADDING else 0


def max_length(config: Any) -> int:
    """The most tokens that a sequence may have, special ones included."""
    return config.max_position_embeddings - first_position(config)


def layer_modules(transformer: Any) -> list[LayerModules]:
    if transformer.config.model_type == "distilbert":
        return [
            LayerModules(
                (layer.attention.q_lin, layer.attention.k_lin, layer.attention.v_lin),
                layer.attention.out_lin,
                layer.sa_layer_norm,
                layer.ffn.lin1,
                layer.ffn.activation,
                layer.ffn.lin2,
                layer.output_layer_norm,
                layer.gradient_checkpointing,
            )
            for layer in transformer.transformer.layer
        ]
    return [
        LayerModules(
            (layer.attention.self.query, layer.attention.self.key, layer.attention.self.value),
            layer.attention.output.dense,
            layer.attention.output.LayerNorm,
            layer.intermediate.dense,
            layer.intermediate.intermediate_act_fn,
            layer.output.dense,
            layer.output.LayerNorm,
            layer.gradient_checkpointing,
        )
        for layer in transformer.encoder.layer
    ]


def dropout_rates(transformer: Any) -> DropoutRates:
    config = transformer.config
    if not transformer.training:
        return DropoutRates()
    if config.model_type == "distilbert":
        return DropoutRates(config.dropout, config.attention_dropout)
    return DropoutRates(
        config.hidden_dropout_prob, config.attention_probs_dropout_prob, config.hidden_dropout_prob
    )
