"""Weights can be read by whoever can read the user's other new files."""

import os
import stat

import numpy as np
import pytest

from taiyaku import CohesionAnalyzer
from taiyaku.alignment.statistical.checkpoint import Checkpoint
from taiyaku.lightning_modules.cohesion import CohesionModule


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture(params=[0o002, 0o077])
def usual_mode(request):
    earlier = os.umask(request.param)
    yield 0o666 & ~request.param
    os.umask(earlier)


def test_every_kind_of_weights_follows_the_umask(usual_mode, cli, tiny_xlmr, tmp_path, monkeypatch):
    monkeypatch.setenv("TAIYAKU_CACHE", str(tmp_path / "cache"))
    CohesionModule(tiny_xlmr).export(tmp_path / "neural")
    CohesionAnalyzer.load(tmp_path / "neural", "cpu", int8=True)
    cli("align-statistical", "taiyaku:sample", "--save-model", tmp_path / "statistical")
    Checkpoint(tmp_path / "work").save("state.safetensors", {"counts": np.ones(2)}, None)
    weights = list(tmp_path.rglob("*.safetensors"))
    assert {path.parent.name for path in weights} >= {"neural", "statistical", "work"}
    assert {mode(path) for path in weights} == {usual_mode}


def test_a_users_private_weights_stay_private(usual_mode, tiny_xlmr, tmp_path):
    module = CohesionModule(tiny_xlmr)
    mine = tmp_path / "model/mine.safetensors"
    module.export(mine.parent)
    mine.touch(0o600)
    module.export(mine.parent)
    assert mode(mine) == 0o600
