from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from taiyaku import prune_analyzer, sample
from taiyaku.cohesion import pruning
from taiyaku.cohesion.batches import CohesionBatch
from taiyaku.cohesion.model import CAModel
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.corpora.knp.phrases import read_document
from taiyaku.encoders.pruning import PRUNING_FILE
from taiyaku.lightning_modules.cohesion import CohesionModule

DOCUMENT = read_document(next(iter(KnpCorpus(sample.KNP))))


def answers(model):
    return model.cpu().eval()(CohesionBatch.of(model.collator.windows(DOCUMENT))).exp()


def test_the_idle_parts_go_and_the_answers_stay(
    cli, half_idle, knp_corpus, write, monkeypatch, tmp_path
):
    monkeypatch.setattr(pruning, "_GAIN_RATE", 0)
    monkeypatch.setattr(pruning, "_SHIFT_RATE", 0)
    sources = (knp_corpus, write("text.txt", "本を読んだ。\n\n雨が降る。\n"))
    output = tmp_path / "pruned"
    cli(
        "prune", half_idle, *sources, "--output", output, "--keep", 0.5, "--rounds", 1, "--steps", 2
    )
    for name, gains in load_file(output / PRUNING_FILE).items():
        if name.endswith("gains"):
            assert gains.tolist() == [0] * (len(gains) // 2) + [1] * (len(gains) // 2)
    torch.testing.assert_close(
        answers(CAModel.load(str(output))), answers(CAModel.load(half_idle)), atol=1e-4, rtol=0
    )
    assert "whole encoder" in cli.error("prune", output, *sources, "--output", tmp_path / "twice")
    assert not (tmp_path / "twice").exists()


def test_only_the_lines_that_are_read_are_segmented(half_idle, write, monkeypatch, tmp_path):
    lines = []
    monkeypatch.setattr(pruning, "segment", lambda line: lines.append(line) or DOCUMENT)
    text = write("text.txt", "本を読んだ。\n" * 1000)
    prune_analyzer(half_idle, [text], tmp_path / "pruned", rounds=1, steps=2)
    assert len(lines) == 12


def test_the_stored_model_answers_as_the_gated_one_did(half_idle):
    gated = CAModel.load(half_idle).requires_grad_(False)
    gates = pruning.add_gates(gated.transformer)
    answers(gated)
    torch.manual_seed(0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pruning, "_MEMORY_OF_MEAN", 1)
        for gate in gates.values():
            gate.weight.data.uniform_(0.5, 2)
            gate.shift.data.normal_(0, 0.3)
            gate.worth.uniform_()
        pruning.cut(list(gates.values()), 400)
        expected = answers(gated)
    base = str(Path(half_idle).with_name("base"))
    stored = pruning.pruned_model(half_idle, base, pruning.pruning_from(gates))
    assert not torch.allclose(expected, answers(CAModel.load(half_idle)), atol=2e-3)
    torch.testing.assert_close(answers(stored), expected, atol=2e-4, rtol=0)


def test_a_checkpoint_opens_and_goes_on_after_its_encoder_is_pruned_anew(
    cli, half_idle, knp_corpus, tmp_path
):
    start = tmp_path / "start"
    run = tmp_path / "run"
    prune = ("prune", half_idle, knp_corpus, "--output", start, "--rounds=1", "--steps=1", "--keep")
    options = ("--model.encoder", start, "--data.corpus", knp_corpus, "--optimizer.adapter_rank=2")
    fit = ("fit", "--config=cohesion", *options, "--trainer.limit_val_batches=0", "--output", run)
    cli(*prune, 0.5)
    cli(*fit, "--trainer.max_epochs=1")
    expected = answers(CAModel.load(str(run / "model")))
    (checkpoint,) = run.rglob("last.ckpt")
    cli(*prune, 0.8)
    assert (start / PRUNING_FILE).read_bytes() != (run / "model" / PRUNING_FILE).read_bytes()
    module = CohesionModule.load_from_checkpoint(checkpoint)
    module.export(tmp_path / "exported")
    for model in (module.model, CAModel.load(str(tmp_path / "exported"))):
        torch.testing.assert_close(answers(model), expected, atol=2e-3, rtol=0)
    cli(*fit, "--trainer.max_epochs=2", "--ckpt_path", checkpoint)
    assert not torch.equal(answers(CAModel.load(str(run / "model"))), answers(module.model))
