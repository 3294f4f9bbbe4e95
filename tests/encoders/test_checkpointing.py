import numpy as np
import pytest
import torch
from transformers import BertConfig, BertModel

from taiyaku.encoders.adapters import Adapters, add_adapters
from taiyaku.encoders.encoder import encode
from taiyaku.encoders.packed import Packed


@pytest.mark.parametrize("path", ["cpu", "gpu"])
@pytest.mark.parametrize("adapters", [None, Adapters(2, 1)])
def test_checkpointing_gives_the_same_gradients_from_far_fewer_saved_activations(path, adapters):
    torch.manual_seed(0)
    config = BertConfig(vocab_size=50, hidden_size=32, intermediate_size=128, num_attention_heads=2)
    transformer = BertModel(config, add_pooling_layer=False).train()
    assert (config.num_hidden_layers, config.hidden_dropout_prob) == (12, 0.1)
    if adapters:
        add_adapters(transformer, adapters)
    tokens = Packed.of([np.arange(length) for length in (9, 20, 20, 31)])
    weights = list(transformer.parameters())
    addresses = {weight.untyped_storage().data_ptr() for weight in weights}

    def gradients_and_bytes():
        saved = {}

        def note(tensor):
            saved[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
            return tensor

        torch.manual_seed(1)
        with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
            loss = encode(transformer, tokens, path=path).sin().sum()
        gradients = torch.autograd.grad(
            loss, [weight for weight in weights if weight.requires_grad]
        )
        return gradients, sum(size for address, size in saved.items() if address not in addresses)

    expected, whole = gradients_and_bytes()
    transformer.gradient_checkpointing_enable()
    found, kept = gradients_and_bytes()
    torch.testing.assert_close(found, expected)
    assert 0 < kept < whole / 4
