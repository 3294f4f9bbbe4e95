"""Where each family of Hugging Face encoders keeps its parts, and how it counts positions."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from torch import nn

_COUNT_FROM_PADDING = {"camembert", "roberta", "xlm-roberta", "xlm-roberta-xl", "mpnet", "luke"}
_BERT_LAYERS = {"bert", "camembert", "distilbert", "roberta", "xlm-roberta"}


class LayerModules(NamedTuple):
    """The modules of one of BERT's layers. `expand` and `contract` are its feed-forward network.

    A `recomputed` layer has transformers' gradient checkpointing turned on.
    """

    projections: Sequence[nn.Linear]
    merge: nn.Linear
    attention_norm: nn.LayerNorm
    expand: nn.Linear
    activation: nn.Module
    contract: nn.Linear
    output_norm: nn.LayerNorm
    recomputed: bool


# The three projections, and then the other fields of `LayerModules`.
_BERT_PARTS = attrgetter(
    "attention.self.query",
    "attention.self.key",
    "attention.self.value",
    "attention.output.dense",
    "attention.output.LayerNorm",
    "intermediate.dense",
    "intermediate.intermediate_act_fn",
    "output.dense",
    "output.LayerNorm",
    "gradient_checkpointing",
)
_DISTILBERT_PARTS = attrgetter(
    "attention.q_lin",
    "attention.k_lin",
    "attention.v_lin",
    "attention.out_lin",
    "sa_layer_norm",
    "ffn.lin1",
    "ffn.activation",
    "ffn.lin2",
    "output_layer_norm",
    "gradient_checkpointing",
)


def layer_modules(transformer: Any) -> list[LayerModules]:
    if transformer.config.model_type == "distilbert":
        layers = map(_DISTILBERT_PARTS, transformer.transformer.layer)
    else:
        layers = map(_BERT_PARTS, transformer.encoder.layer)
    return [LayerModules(parts[:3], *parts[3:]) for parts in layers]


def has_bert_layers(config: Any) -> bool:
    positions = getattr(config, "position_embedding_type", "absolute")
    return config.model_type in _BERT_LAYERS and positions == "absolute"


def has_fusable_layers(config: Any) -> bool:
    """Whether they are BERT's with the exact GELU, which can run inside a multiplication."""
    name = "activation" if config.model_type == "distilbert" else "hidden_act"
    return has_bert_layers(config) and getattr(config, name) == "gelu"


def head_size(config: Any) -> int:
    return config.hidden_size // config.num_attention_heads


def first_position(config: Any) -> int:
    """The position table's row for a first token. RoBERTa's rows start after the padding id."""
    return config.pad_token_id + 1 if config.model_type in _COUNT_FROM_PADDING else 0


def max_length(config: Any) -> int:
    """The most tokens that a sequence may have, special ones included."""
    return config.max_position_embeddings - first_position(config)


def dropout_rates(config: Any) -> Sequence[float]:
    """Those of the hidden states, of attention's weights and of attention's output."""
    if config.model_type == "distilbert":
        return config.dropout, config.attention_dropout, 0
    hidden = config.hidden_dropout_prob
    return hidden, config.attention_probs_dropout_prob, hidden
