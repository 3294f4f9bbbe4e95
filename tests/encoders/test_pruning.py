import pytest
import torch
from transformers import AutoModel

from taiyaku.encoders.adapters import Adapters, add_adapters, save_adapters, without_adapters
from taiyaku.encoders.encoder import encode
from taiyaku.encoders.frozen import FrozenEncoder
from taiyaku.encoders.loading import adapt, load_transformer
from taiyaku.encoders.packed import Packed
from taiyaku.encoders.pruning import PRUNING_FILE, prune
from taiyaku.errors import TaiyakuError
from taiyaku.storage.model_folder import write_model_folder

SEQUENCES = torch.randint(5, 50, (2, 7), generator=torch.Generator().manual_seed(0))
PACKED = Packed.of(list(SEQUENCES.numpy()))


def stock_states(model):
    return model(SEQUENCES).last_hidden_state.flatten(0, 1)


@pytest.fixture(params=[0, 1])
def pruning(request):
    """One of each layer's two heads stays, and about half of its units."""
    torch.manual_seed(request.param)
    found = {}
    for layer in range(2):
        kept = {
            "attention": torch.randperm(2).repeat_interleave(16),
            "feed_forward": torch.rand(64) < 0.5,
        }
        for block, mask in kept.items():
            found[f"{layer}.{block}.gains"] = ((1 + 20 * torch.rand(len(mask))) * mask).half()
            found[f"{layer}.{block}.bias"] = torch.randn(32) / 4
    return found


@pytest.fixture
def pruned(tiny_xlmr, pruning):
    transformer = load_transformer(tiny_xlmr)
    prune(transformer, pruning)
    return transformer


@pytest.fixture
def stored(pruned, tiny_xlmr, tmp_path):
    add_adapters(pruned, Adapters(2))
    for weight in (one for one in pruned.parameters() if one.requires_grad):
        weight.data = torch.randn_like(weight).half().float()
    folder = tmp_path / "pruned"
    write_model_folder(
        folder,
        "masked_lm",
        {},
        lambda to: save_adapters(pruned, tiny_xlmr, to) or {"base": tiny_xlmr},
    )
    return folder


@pytest.mark.parametrize("path", ["cpu", "gpu"])
def test_it_equals_the_whole_encoder_with_its_inner_channels_scaled(
    tiny_xlmr, pruned, pruning, path
):
    whole = AutoModel.from_pretrained(tiny_xlmr)
    for number, layer in enumerate(whole.encoder.layer):
        for block, outlet in (
            ("attention", layer.attention.output.dense),
            ("feed_forward", layer.output.dense),
        ):
            gains = pruning[f"{number}.{block}.gains"]
            outlet.bias.data = pruning[f"{number}.{block}.bias"]
            outlet.register_forward_pre_hook(lambda _, inputs, gains=gains: inputs[0] * gains)
    assert pruned.encoder.layer[0].attention.self.key.weight.shape == (16, 32)
    torch.testing.assert_close(encode(pruned, PACKED, path=path), stock_states(whole))
    frozen = FrozenEncoder(pruned, [2], torch.device("cpu"), torch.float32, path=path)
    torch.testing.assert_close(frozen(PACKED), stock_states(whole))


def test_a_stored_one_opens_whole_or_cut_and_goes_on_training(pruned, stored, tiny_xlmr):
    again = load_transformer(str(stored))
    assert adapt(again, str(stored), Adapters(2)) == tiny_xlmr
    torch.testing.assert_close(encode(again, PACKED), stock_states(pruned), atol=1e-4, rtol=1e-4)
    first = encode(load_transformer(str(stored), layers=1), PACKED)
    torch.testing.assert_close(first, encode(pruned, PACKED, [1]), atol=1e-4, rtol=1e-4)


def test_saved_whole_it_is_an_ordinary_model_with_the_same_states(stored, tmp_path):
    merged = load_transformer(str(stored))
    without_adapters(merged).save_pretrained(tmp_path / "whole")
    torch.testing.assert_close(
        stock_states(AutoModel.from_pretrained(tmp_path / "whole")), encode(merged, PACKED)
    )


@pytest.mark.parametrize(
    "harm", [lambda path: path.unlink(), lambda path: path.write_bytes(b"half a copy")]
)
def test_a_lost_pruning_is_named(stored, harm):
    harm(stored / PRUNING_FILE)
    with pytest.raises(TaiyakuError, match=PRUNING_FILE):
        load_transformer(str(stored))


@pytest.mark.parametrize(
    ("pruning", "recipe"), [(0, "tlm_pr"), (0, "mt_mlm"), (0, "cohesion")], indirect=["pruning"]
)
def test_any_fit_takes_one_as_its_encoder(cli, stored, tmp_path, recipe):
    still = (
        "--trainer.max_steps=1",
        "--trainer.limit_val_batches=0",
        "--optimizer.learning_rate=0",
    )
    cli("fit", "--config", recipe, "--model.encoder", stored, *still, "--output", tmp_path / "run")
    trained = AutoModel.from_pretrained(tmp_path / "run/model")
    torch.testing.assert_close(stock_states(trained), encode(load_transformer(str(stored)), PACKED))
