import copy
import json
import shutil

import huggingface_hub
import pytest
import torch
from peft import PeftModel
from safetensors.torch import load_file, save_file
from transformers import AutoModel

from taiyaku.encoders.adapters import Adapters, add_adapters, save_adapters, without_adapters
from taiyaku.encoders.encoder import encode
from taiyaku.encoders.hardware import has_x86_kernels
from taiyaku.encoders.int8_training import RoundedLinear
from taiyaku.encoders.linear import train_in_integers
from taiyaku.encoders.loading import adapt, load_transformer
from taiyaku.encoders.packed import Packed
from taiyaku.storage.model_folder import write_model_folder

IDS = torch.tensor([[0, 11, 12, 13, 14, 2], [0, 21, 22, 23, 24, 2]])
TOKENS = Packed.of(list(IDS.numpy()))
on_x86 = pytest.mark.skipif(not has_x86_kernels(torch.device("cpu")), reason="needs an x86 CPU")


def stock(transformer):
    return transformer(IDS).last_hidden_state.flatten(0, 1)


@pytest.fixture
def adapted(tiny_xlmr):
    transformer = load_transformer(tiny_xlmr)
    add_adapters(transformer, Adapters(4, 1))
    torch.manual_seed(0)
    for parameter in (one for one in transformer.parameters() if one.requires_grad):
        parameter.data = torch.randn_like(parameter).div(4).half().float()
    return transformer


@pytest.fixture
def folder(adapted, tiny_xlmr, tmp_path):
    def write(draft):
        save_adapters(adapted, tiny_xlmr, draft)
        return {"base": tiny_xlmr}

    write_model_folder(tmp_path / "model", "masked_lm", {}, write)
    return str(tmp_path / "model")


@pytest.mark.parametrize("path", ["cpu", "gpu"])
def test_states_and_gradients_are_those_of_pefts_own_forward_pass(adapted, path):
    trained = {name: one for name, one in adapted.named_parameters() if one.requires_grad}
    assert (len(trained), all("layer.1." in name and "lora" in name for name in trained)) == (
        12,
        True,
    )
    ours = encode(adapted, TOKENS, path=path)
    theirs = stock(adapted)
    torch.testing.assert_close(ours, theirs)
    gradients = (
        torch.autograd.grad(states.sin().sum(), list(trained.values())) for states in (ours, theirs)
    )
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


@on_x86
def test_in_integers_states_and_gradients_are_near_those_of_floats(adapted):
    def run():
        states = encode(adapted, TOKENS)
        gradients = torch.autograd.grad(
            states.sin().sum(), [one for one in adapted.parameters() if one.requires_grad]
        )
        return states.detach().flatten(), torch.cat([one.flatten() for one in gradients])

    train_in_integers(adapted)
    rounded = run()
    adapted = copy.deepcopy(adapted)
    for near, exact in zip(rounded, run(), strict=True):
        assert 0 < (near - exact).norm() < 0.05 * exact.norm()


@on_x86
def test_a_tokens_gradient_keeps_its_precision_beside_far_larger_ones():
    torch.manual_seed(0)
    weight = torch.randn(48, 64)
    gradients = torch.randn(4, 64) * torch.tensor([[1e3], [1], [1e-9], [0]])
    exact = gradients @ weight.T
    assert (
        (RoundedLinear(weight, None)(gradients) - exact).norm(dim=1) <= 0.03 * exact.norm(dim=1)
    ).all()


def test_frozen_weights_that_are_loaded_again_are_the_ones_used(adapted):
    encode(adapted, TOKENS)
    adapted.load_state_dict({name: weight * 1.5 for name, weight in adapted.state_dict().items()})
    torch.testing.assert_close(encode(adapted, TOKENS), stock(adapted))


def test_a_folder_of_adapters_is_the_same_model_to_us_and_to_peft(adapted, folder, tiny_xlmr):
    expected = stock(adapted)
    assert not torch.allclose(stock(load_transformer(tiny_xlmr)), expected, atol=0.01)
    peer = PeftModel.from_pretrained(AutoModel.from_pretrained(tiny_xlmr), folder)
    for same in (load_transformer(folder), peer, without_adapters(adapted), adapted):
        torch.testing.assert_close(stock(same), expected)


@pytest.mark.parametrize("rank", [4, 2])
def test_training_goes_on_from_a_folder_and_keeps_its_base_if_the_shapes_agree(
    adapted, folder, tiny_xlmr, rank
):
    transformer = load_transformer(folder)
    assert adapt(transformer, folder, Adapters(rank, 1)) == (tiny_xlmr if rank == 4 else None)
    torch.testing.assert_close(stock(transformer), stock(adapted))


@pytest.mark.parametrize("recipe", ["mlm", "mt_mlm"])
def test_any_fit_trains_adapters_and_leaves_an_ordinary_encoder(cli, tiny_xlmr, tmp_path, recipe):
    fit = ("fit", "--config", recipe, "--model.encoder", tiny_xlmr, "--output", tmp_path)
    fit += ("--optimizer.adapter_rank=2", "--optimizer.learning_rate=0.01", "--optimizer.warmup=0")
    assert "no layer 2" in cli.error(*fit, "--optimizer.first_adapted_layer=2")
    brief = ("--trainer.max_steps=2", "--trainer.limit_val_batches=0")
    cli(*fit, "--optimizer.first_adapted_layer=1", *brief)
    before, after = (
        load_transformer(str(name)).state_dict() for name in (tiny_xlmr, tmp_path / "model")
    )
    changed = [name for name in before if not torch.equal(before[name], after[name])]
    assert (len(changed), all("layer.1." in name for name in changed)) == (6, True)
    assert "base" not in json.loads((tmp_path / "model/taiyaku.json").read_text())


def test_new_weights_on_the_hub_do_not_reach_adapters_that_were_trained_on_the_old(
    tiny_xlmr, tmp_path, monkeypatch
):
    cache = tmp_path / "models--someone--encoder"
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)

    def publish(revision, factor):
        snapshot = shutil.copytree(tiny_xlmr, cache / "snapshots" / revision)
        weights = load_file(snapshot / "model.safetensors")
        save_file(
            {name: weight * factor for name, weight in weights.items()},
            snapshot / "model.safetensors",
        )
        (cache / "refs").mkdir(exist_ok=True)
        (cache / "refs/main").write_text(revision)

    publish("a" * 40, 1)
    transformer = load_transformer("someone/encoder")
    base = adapt(transformer, "someone/encoder", Adapters(2))
    write_model_folder(
        tmp_path / "model", "masked_lm", {}, lambda draft: save_adapters(transformer, base, draft)
    )
    publish("b" * 40, 2)
    assert not torch.allclose(
        stock(load_transformer("someone/encoder")), stock(transformer), atol=0.01
    )
    torch.testing.assert_close(stock(load_transformer(str(tmp_path / "model"))), stock(transformer))
    assert json.loads((tmp_path / "model/adapter_config.json").read_text())["revision"] == "a" * 40
