import numpy as np
import pytest
import torch

from taiyaku import Aligner, sample
from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.encoders import allocator, frozen, hardware, int8
from taiyaku.encoders.packed import Packed

CPU = torch.device("cpu")
TOKENS = Packed.of([np.arange(5, 25)])


@pytest.fixture
def vectors(tiny_bert, tmp_path, monkeypatch):
    if not hardware.has_x86_kernels(CPU):
        pytest.skip("8-bit integers need an x86 CPU")
    monkeypatch.setenv("TAIYAKU_CACHE", str(tmp_path / "cache"))
    return lambda **options: (
        AlignerSettings(tiny_bert, **options).load(CPU, torch.float32).encoder(TOKENS)
    )


def test_calibration_is_done_once_and_without_the_sample(vectors, monkeypatch, tmp_path):
    monkeypatch.setattr(sample, "PARALLEL", tmp_path / "absent")
    first = vectors()
    assert 0 < (first - vectors(int8=False)).abs().max() < 0.05
    monkeypatch.delattr(int8, "quantized")
    assert torch.equal(vectors(), first)


def test_a_damaged_or_unwritable_cache_only_costs_time(vectors, monkeypatch, tmp_path):
    first = vectors().clone()
    (cached,) = tmp_path.glob("cache/int8-*/int8*")
    cached.unlink()
    cached.write_text("cut short")
    assert torch.equal(vectors(), first)
    monkeypatch.setenv("TAIYAKU_CACHE", str(cached))
    assert torch.equal(vectors(), first)


def test_public_functions_stand_in_for_torchs_private_ones(vectors, monkeypatch):
    floats = vectors(int8=False)
    monkeypatch.setattr(torch.ops, "mkldnn", object())
    for name in ("get_capabilities", "_is_avx512_bf16_supported", "_is_vnni_supported"):
        monkeypatch.delattr(torch.cpu, name, raising=False)
    assert not frozen.has_x86_kernels(CPU)
    assert hardware.fastest_dtype("cpu") == torch.float32
    torch.testing.assert_close(vectors(), floats, atol=1e-5, rtol=1e-4)


def test_only_the_command_line_retunes_the_allocator(cli, tiny_bert, monkeypatch):
    asked = []
    monkeypatch.setattr(
        allocator,
        "platform",
        type("Platform", (), {"libc_ver": lambda: asked.append(1) or ("", "")}),
    )
    Aligner.load(tiny_bert).align([("猫", "cat")])
    assert not asked
    cli("predict", "--config", "align", "--model.encoder", tiny_bert, "--trainer.accelerator=cpu")
    assert asked


@pytest.mark.parametrize("path", ["cpu", "gpu"])
@pytest.mark.parametrize("int8", [False, True])
def test_bfloat16_stays_close_to_float32(vectors, tiny_bert, path, int8):
    encoder = (
        AlignerSettings(tiny_bert, int8=int8, compute_path=path).load(CPU, torch.bfloat16).encoder
    )
    assert encoder(TOKENS).dtype == torch.bfloat16
    assert torch.cosine_similarity(encoder(TOKENS).float(), vectors(int8=False)).min() > 0.999
