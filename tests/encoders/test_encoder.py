import copy

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModel

from taiyaku import TaiyakuError
from taiyaku.encoders.attention import dropout
from taiyaku.encoders.encoder import encode
from taiyaku.encoders.frozen import FrozenEncoder
from taiyaku.encoders.hardware import has_x86_kernels
from taiyaku.encoders.int8 import int8_linear, quantized
from taiyaku.encoders.loading import load_masked_lm, load_transformer
from taiyaku.encoders.packed import Packed

SEQUENCES = [
    np.random.default_rng(n).integers(5, 90, length) for n, length in enumerate((3, 7, 7, 12, 4))
]


def model_of(kind, **settings):
    torch.manual_seed(0)
    sizes = {"vocab_size": 99, "hidden_size": 32, "num_attention_heads": 4, "num_hidden_layers": 3}
    sizes |= {"intermediate_size": 48, "pad_token_id": 1} | (
        {"hidden_dim": 48} if kind == "distilbert" else {}
    )
    return AutoModel.from_config(
        AutoConfig.for_model(kind, initializer_range=0.3, **sizes, **settings)
    ).eval()


def stock(model, layer):
    with torch.no_grad():
        outputs = (model(torch.tensor(ids)[None], output_hidden_states=True) for ids in SEQUENCES)
        return torch.cat([output.hidden_states[layer][0] for output in outputs])


@pytest.mark.parametrize("kind", ["bert", "xlm-roberta", "distilbert", "deberta-v2", "modernbert"])
@pytest.mark.parametrize("layer", [0, 2, 3])
@pytest.mark.parametrize("path", ["cpu", "gpu"])
def test_packed_sequences_give_the_stock_models_states(kind, layer, path):
    model = model_of(kind)
    batch = Packed.of(SEQUENCES)
    frozen = FrozenEncoder(
        copy.deepcopy(model), (layer,), torch.device("cpu"), torch.float32, path=path
    )
    for states in (encode(model, batch, (layer,), path=path), frozen(batch)):
        torch.testing.assert_close(states, stock(model, layer), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("kind", ["bert", "distilbert", "electra"])
@pytest.mark.parametrize("positions", [[0, 1, 20, 21], [0, 1, 0, 1]])
@pytest.mark.parametrize("path", ["cpu", "gpu"])
def test_two_languages_in_a_sequence_see_each_other_across_a_jump_in_positions(
    kind, positions, path
):
    model = model_of(kind)
    one, other = (
        encode(model, Packed.of([np.array([5, 6, 7, last])], [np.array(positions)]), path=path)
        for last in (8, 9)
    )
    assert not torch.allclose(one[:2], other[:2], atol=1e-2)


def test_attention_with_dropout_is_the_same_attention():
    model = model_of("bert", hidden_dropout_prob=0.0, attention_probs_dropout_prob=1e-9)
    expected = stock(model, 3)
    torch.testing.assert_close(
        encode(model.train(), Packed.of(SEQUENCES)), expected, atol=1e-4, rtol=1e-4
    )


def test_dropout_drops_its_share_everywhere_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = dropout(torch.ones(100_001, 4), 0.1)
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([0.1] * 4, abs=0.004)
    assert dropped.mean() == pytest.approx(1, abs=0.003)


def test_a_loaded_model_trains_with_dropout_and_has_no_pooler(tiny_bert):
    for model in (load_transformer(tiny_bert), load_masked_lm(tiny_bert)):
        assert all(module.training for module in model.modules())
        assert not any("pooler" in name for name, _ in model.named_parameters())


def test_a_folder_that_is_not_a_model_is_named(tmp_path):
    with pytest.raises(TaiyakuError, match=r"no config\.json"):
        load_transformer(str(tmp_path))
    with pytest.raises(TaiyakuError, match="does not exist"):
        load_transformer(str(tmp_path / "absent"))


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "taiyaku.json").write_text('{"kind": "masked_lm", "format_version": 99}')
    with pytest.raises(TaiyakuError, match=r"version 99 .* Upgrade"):
        load_transformer(str(tmp_path))


def test_special_tokens_in_a_text_are_ordinary_text(sentencepiece):
    ids, _ = sentencepiece.with_offsets("a </s> b<mask><s> <pad> [SEP]")
    assert len(ids) > 12
    assert sentencepiece.special.isdisjoint(ids)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_8_bit_layers_stay_close_to_floats_though_a_channel_is_huge(dtype):
    if not has_x86_kernels(torch.device("cpu")):
        pytest.skip("8-bit integers need an x86 CPU")
    torch.manual_seed(0)
    weight = torch.randn(48, 64)
    bias = torch.randn(48)
    inputs = torch.randn(600, 64)
    inputs[:, 3] += 500
    layer = int8_linear(
        quantized(weight, bias, inputs[:500].to(dtype), after_gelu=False), gelu=False
    )
    exact = inputs[500:].to(dtype).float() @ weight.T + bias
    error = layer(inputs[500:].to(dtype)).float() - exact
    assert (error.abs() <= 0.01 * exact.abs() + 0.1 * exact.std(0)).float().mean() > 0.99
