"""A setting is honoured or refused, never ignored."""

import json
from pathlib import Path

import pytest
import torch

from taiyaku.lightning_modules.tlm import TLMModule
from taiyaku.lightning_modules.training import TrainedModule
from tests.commands.runs import after_step, crash, logged, weights


@pytest.fixture
def steps(monkeypatch):
    """The optimiser's class and its first group's settings, at every step."""
    seen = []

    def note(self, optimizer):
        seen.append({"kind": type(optimizer), **optimizer.param_groups[0]})

    monkeypatch.setattr(TrainedModule, "on_before_optimizer_step", note, raising=False)
    return seen


def test_a_checkpoint_goes_on_with_the_settings_that_are_given_now(cli, fit, steps, tmp_path):
    cli(*fit("mlm", tmp_path, "--trainer.max_epochs", 1))
    new = (
        "--optimizer.learning_rate",
        0.8,
        "--optimizer.weight_decay",
        0.3,
        "--optimizer.betas",
        "[0.5, 0.6]",
    )
    cli(*fit("mlm", tmp_path, "--ckpt_path", "last", *new))
    # Steps 5 to 8 of a linear decay over eight.
    assert [step["lr"] for step in steps[4:]] == pytest.approx([0.4, 0.3, 0.2, 0.1])
    assert {(step["weight_decay"], step["betas"]) for step in steps[4:]} == {(0.3, (0.5, 0.6))}
    assert (
        int(
            torch.load(tmp_path / "checkpoints/last.ckpt")["optimizer_states"][0]["state"][0][
                "step"
            ]
        )
        == 8
    )
    for other in (("--optimizer.freeze_embeddings", "true"), ("--optimizer.class_path", "SGD")):
        assert "another optimiser" in cli.error(
            *fit("mlm", tmp_path, "--ckpt_path", "last", *other)
        )


def test_a_checkpoint_brings_its_penalty_unless_another_is_given(cli, fit, tiny_bert, tmp_path):
    cli(*fit("cohesion", tmp_path, "--model.null_penalty", 30))
    predict = ("predict", "--config", "cohesion", "--format", "jsonl", "--model.encoder")
    best = (*predict, tiny_bert, "--ckpt_path", tmp_path / "checkpoints/best.ckpt")
    assert (
        cli(*best).out
        == cli(*predict, tmp_path / "model").out
        != cli(*best, "--model.null_penalty", 0).out
    )
    assert "weights alone" in cli.error(*fit("cohesion", tmp_path, "--ckpt_path", "best"))


@pytest.mark.parametrize("callback", ["EarlyStopping", "ModelCheckpoint"])
def test_the_epoch_that_a_users_callback_finds_best_is_exported(
    cli, fit, write, tmp_path, monkeypatch, callback
):
    config = write(
        "own.yaml",
        f"trainer: {{callbacks: [{{class_path: {callback}, init_args: {{monitor: val/loss}}}}]}}",
    )

    def spoil(self):
        if self.current_epoch == 2:
            self.model.transformer.get_input_embeddings().weight.data *= 30

    monkeypatch.setattr(TLMModule, "on_train_epoch_start", spoil, raising=False)
    run = tmp_path / "run"
    cli(*fit("tlm", run, "--config", config, "--trainer.max_epochs", 3))
    losses = logged(run, "val/loss")
    validate = ("validate", "--config", run / "config.yaml")
    assert losses[-1] > min(losses) + 0.1
    assert cli(*validate, "--model.encoder", run / "model").json["val/loss"] == pytest.approx(
        min(losses)
    )
    named = [cli(*validate, "--ckpt_path", name).json["val/loss"] for name in ("best", "last")]
    assert named == pytest.approx([min(losses), losses[-1]])


def test_a_run_that_max_time_cuts_short_goes_on_to_the_weights_of_an_unbroken_one(
    cli, fit, tmp_path
):
    two_steps = ("--optimizer.effective_batch_size", 11)
    cli(*fit("mlm", tmp_path / "whole", *two_steps))
    command = fit("mlm", tmp_path / "timed", *two_steps, "--trainer.max_time", "00:00:00:00")
    for step in (1, 2, 3):
        assert f"saved step {step}. Run the same command" in cli(*command).err
        assert not weights(tmp_path / "timed")
    cli(*command)
    torch.testing.assert_close(weights(tmp_path / "timed"), weights(tmp_path / "whole"))


def test_a_trial_of_one_batch_replaces_no_model(cli, fit, tmp_path):
    cli(*fit("mlm", tmp_path, "--trainer.max_epochs", 1))
    before = weights(tmp_path)
    cli(*fit("mlm", tmp_path, "--trainer.fast_dev_run", "true", "--overwrite"))
    torch.testing.assert_close(weights(tmp_path), before, atol=0, rtol=0)


@pytest.mark.parametrize("line", ["overwrite: true", "ckpt_path: last"])
def test_a_config_cannot_replace_a_run(cli, fit, write, tmp_path, line):
    cli(*fit("mlm", tmp_path / "run", "--trainer.max_epochs", 1))
    assert "command line" in cli.error(
        *fit("mlm", tmp_path / "run", "--config", write("theirs.yaml", line))
    )
    assert "max_epochs: 1" in (tmp_path / "run/config.yaml").read_text()


def test_overfitting_sees_the_same_batches_in_every_epoch(cli, fit, tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(
        TrainedModule,
        "on_train_batch_start",
        lambda _, batch, n: seen.append(batch.labels.tolist()),
    )
    cli(*fit("mlm", tmp_path, "--trainer.overfit_batches", 2))
    assert len(seen) == 4
    assert seen[:2] == seen[2:] != seen[1:3]


def test_a_config_names_an_optimiser_and_a_scheduler_and_the_run_goes_on_with_them(
    cli, fit, steps, write, tmp_path, monkeypatch
):
    config = write(
        "own.yaml",
        "optimizer: {class_path: torch.optim.SGD, init_args: {lr: 0.4, momentum: 0.7}}\n"
        "lr_scheduler: {class_path: torch.optim.lr_scheduler.ExponentialLR, "
        "init_args: {gamma: 0.5}}\n",
    )
    with monkeypatch.context() as patch:
        after_step(patch, 5, crash)
        assert "stopped" in cli.error(*fit("mlm", tmp_path / "run", "--config", config))
    steps.pop()
    assert (
        "Going on"
        in cli("fit", "--config", tmp_path / "run/config.yaml", "--output", tmp_path / "run").err
    )
    assert {(step["kind"], step["momentum"]) for step in steps} == {(torch.optim.SGD, 0.7)}
    assert [step["lr"] for step in steps] == pytest.approx([0.4] * 4 + [0.2] * 4)


def test_gradient_checkpointing_changes_no_weight(cli, fit, tmp_path, monkeypatch):
    was_on = []

    def note(module):
        was_on.append(module.model.transformer.is_gradient_checkpointing)

    monkeypatch.setattr(TrainedModule, "on_train_end", note)
    for value in ("false", "true"):
        cli(*fit("cohesion", tmp_path / value, "--optimizer.gradient_checkpointing", value))
    assert was_on == [False, True]
    manifest = json.loads((tmp_path / "true/model/taiyaku.json").read_text())
    assert manifest["settings"]["optimizer"]["gradient_checkpointing"]
    torch.testing.assert_close(weights(tmp_path / "true"), weights(tmp_path / "false"))


def test_runs_go_into_the_trainers_root_folder(cli, tiny_bert, tmp_path):
    options = (
        "--model.encoder",
        tiny_bert,
        "--trainer.max_steps",
        1,
        "--trainer.default_root_dir",
        tmp_path,
    )
    cli("fit", "--config", "mlm", *options, "--ckpt_path", "last")
    assert weights(tmp_path / "mlm")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--trainer.strategy", "fsdp"], "shards the weights"),
        (["--trainer.strategy", "deepspeed_stage_2"], "shards the weights"),
        (["--trainer.strategy", "ddp_spawn"], "use the strategy ddp"),
        (["--trainer.default_root_dir", "elsewhere"], "not both"),
        (["--trainer.barebones", "true"], "barebones"),
        (["--ckpt_path", "best"], "no best checkpoint"),
        (["--optimizer.class_path", "torch.nn.Linear"], "not a subclass"),
        (["--optimizer.class_path", "SGD", "--optimizer.betas", "[0.5, 0.5]"], "betas"),
        (["--lr_scheduler", "{class_path: StepLR}"], "step_size"),
        (["--lr_scheduler", "{class_path: StepLR, each: step}"], "may have init_args"),
    ],
)
def test_what_cannot_be_honoured_is_refused(cli, fit, tmp_path, options, cause):
    assert cause in cli.error(*fit("mlm", tmp_path, *options))


def test_what_scoring_and_aligning_cannot_honour_is_refused(cli, fit, tiny_bert, tmp_path):
    validate = ("validate", "--config", "mlm", "--model.encoder", tiny_bert)
    assert "no batches" in cli.error(*validate, "--trainer.limit_val_batches", 0)
    assert "no last checkpoint" in cli.error(*validate, "--ckpt_path", "last")
    align = ("predict", "--config", "align", "--model.encoder", tiny_bert)
    assert "32 bits" in cli.error(*align, "--trainer.precision", "64-true")
    checkpoint = Path(__file__).parents[1] / "stored/checkpoint"
    assert "RUN/model" in cli.error(*align, "--ckpt_path", checkpoint)
    assert "Predicting" not in cli(*align, "--trainer.enable_progress_bar", "false").err
