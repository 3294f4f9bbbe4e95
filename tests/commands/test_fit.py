import gc
import json
import shutil
import signal

import huggingface_hub
import pytest
import torch
from transformers import AutoModel, PreTrainedModel

from taiyaku.lightning_modules.training import TrainedModule
from tests.commands.runs import after_step, crash, logged, weights


@pytest.mark.parametrize("config", ["mlm", "tlm", "tlm_pr", "mt_mlm"])
def test_an_intermediate_task_leaves_a_model_that_camodel_and_transformers_open(
    cli, fit, tiny_bert, tmp_path, config
):
    run = tmp_path / "run"
    assert cli(*fit(config, run)).err.startswith(
        "Using the bundled, model-written sample. Select a real corpus with"
    )
    # Most of these held-out documents were trained on.
    validate = ("validate", "--config", config, "--data.held_out", "[0.5, 0]", "--model.encoder")
    metric = "val/mlm_loss" if config == "mt_mlm" else "val/loss"
    untrained, trained = (
        cli(*validate, encoder).json[metric] for encoder in (tiny_bert, run / "model")
    )
    assert trained < untrained - 0.2
    assert bool(logged(run, "train/pronoun_accuracy")) == config.startswith("tlm")
    manifest = json.loads((run / "model/taiyaku.json").read_text())
    assert (manifest["format_version"], manifest["kind"]) == (
        1,
        "translation" if config == "mt_mlm" else "masked_lm",
    )
    assert manifest["settings"]["data"]["init_args"].get("task", "mt_mlm") == config
    before, after = (
        AutoModel.from_pretrained(path).encoder.layer[0].output.dense.weight
        for path in (tiny_bert, run / "model")
    )
    assert not torch.equal(before, after)
    cli(
        *fit(
            "cohesion",
            tmp_path / "next",
            "--model.encoder",
            run / "model",
            "--optimizer.learning_rate",
            0,
        )
    )
    assert torch.equal(
        AutoModel.from_pretrained(tmp_path / "next/model").encoder.layer[0].output.dense.weight,
        after,
    )


def test_the_resolved_config_and_checkpoint_give_the_last_validation_again(cli, fit, tmp_path):
    cli(*fit("tlm_pr", tmp_path))
    scores = cli(
        "validate",
        "--config",
        tmp_path / "config.yaml",
        "--ckpt_path",
        tmp_path / "checkpoints/last.ckpt",
    ).json
    assert scores["val/loss"] == pytest.approx(logged(tmp_path, "val/loss")[-1])


@pytest.mark.parametrize(
    ("config", "metric"),
    [("tlm_pr", "val/loss"), ("cohesion", "val/zero_f1")],
)
@pytest.mark.slow
def test_two_processes_on_the_gpu_path_learn_what_one_does_on_the_cpu_path(
    cli, fit, kyoto, write, tmp_path, monkeypatch, config, metric
):
    # With a large epsilon a step is proportional to its gradient, so a wrong scale would show.
    shared = [
        "--optimizer.eps",
        1,
        "--optimizer.learning_rate",
        0.3,
        "--optimizer.new_layer_learning_rate",
        0.3,
    ]
    shared += ["--trainer.log_every_n_steps", 1]
    if config == "tlm_pr":
        shared += [
            "--data.corpus",
            write("kyoto.tsv", "".join(kyoto[::5000])),
            "--data.held_out",
            "[0.2, 0]",
        ]
    cli(*fit(config, tmp_path / "one", *shared))
    two = [
        "--config",
        "ddp",
        "--trainer.devices",
        2,
        "--data.batch_size",
        2,
        "--model.compute_path",
        "gpu",
    ]
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("TAIYAKU_CACHE", str(tmp_path / "cache"))
    arguments = fit(config, tmp_path / "two", *shared, *two, "--trainer.accelerator", "cpu")
    assert "2 × cpu" in cli.apart(*arguments, torchrun=config == "cohesion").err
    torch.testing.assert_close(
        weights(tmp_path / "two"), weights(tmp_path / "one"), atol=2e-5, rtol=1e-3
    )
    assert logged(tmp_path / "two", metric) == pytest.approx(
        logged(tmp_path / "one", metric), rel=1e-4
    )
    assert logged(tmp_path / "two", "loss") == pytest.approx(
        logged(tmp_path / "one", "loss"), rel=1e-3
    )
    assert len(logged(tmp_path / "two", "loss")) > 1
    assert sum(path.is_dir() for path in tmp_path.glob("cache/*")) == 1


@pytest.mark.parametrize(
    ("config", "cause", "step", "options"),
    [
        ("tlm_pr", "crash", 2, ["--data.batch_size", 2]),
        ("tlm_pr", "sigterm", 5, ["--data.num_workers", 2]),
        ("mt_mlm", "sigterm", 4, ["--model.decoder_layers", 1, "--model.dropout", 0.3]),
        ("tlm_pr", "crash", 5, ["--trainer.max_epochs", 3, "--trainer.max_steps", 10]),
    ],
)
@pytest.mark.slow
def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(
    cli, fit, tmp_path, monkeypatch, config, step, options, cause
):
    # An epoch has four steps.
    cli(*fit(config, tmp_path / "whole", *options))
    broken = fit(
        config, tmp_path / "broken", *options, "--checkpoint_minutes", 0 if cause == "crash" else 15
    )
    with monkeypatch.context() as patch:
        after_step(
            patch, step, crash if cause == "crash" else lambda: signal.raise_signal(signal.SIGTERM)
        )
        with pytest.raises(SystemExit, match="stopped" if cause == "crash" else "^143$"):
            cli(*broken)
    gc.collect()
    assert (
        step - 1 <= torch.load(tmp_path / "broken/checkpoints/last.ckpt")["global_step"] <= step + 1
    )
    assert "other settings" in cli.error(*broken, "--optimizer.warmup", 0.5)
    assert "Going on from" in cli(*broken).err
    torch.testing.assert_close(weights(tmp_path / "broken"), weights(tmp_path / "whole"))


@pytest.mark.slow
def test_a_run_stopped_within_an_epoch_goes_on_with_two_processes(cli, fit, tmp_path, monkeypatch):
    options = ("--optimizer.eps", 1, "--optimizer.learning_rate", 0.3, "--checkpoint_minutes", 0)
    cli(*fit("tlm", tmp_path / "whole", *options))
    after_step(monkeypatch, 3, crash)
    cli.error(*fit("tlm", tmp_path / "broken", *options))
    two = (
        "--config",
        "ddp",
        "--trainer.devices",
        2,
        "--trainer.accelerator",
        "cpu",
        "--data.batch_size",
        2,
    )
    assert "Going on from" in cli.apart(*fit("tlm", tmp_path / "broken", *options, *two)).err
    torch.testing.assert_close(
        weights(tmp_path / "broken"), weights(tmp_path / "whole"), atol=2e-5, rtol=1e-3
    )


def test_a_finished_run_is_replaced_only_when_asked(cli, fit, tmp_path):
    cli(*fit("mlm", tmp_path))
    assert "--overwrite" in cli.error(*fit("tlm", tmp_path))
    cli(*fit("tlm", tmp_path, "--overwrite"))
    assert "task: tlm" in (tmp_path / "config.yaml").read_text()


def test_a_corpus_of_one_document_trains_without_validation(cli, fit, write, tmp_path):
    cli(
        *fit(
            "tlm_pr", tmp_path / "run", "--data.corpus", write("a.tsv", "猫が寝る。\tIt sleeps.\n")
        )
    )
    assert len(logged(tmp_path / "run", "train/loss")) == 2
    assert (tmp_path / "run/model/model.safetensors").is_file()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--data.corpus", "absent.tsv"], "absent.tsv does not exist"),
        (["--config", "absent.yaml"], "absent.yaml does not exist"),
        (["--model.colour", "red"], "colour"),
        (["--data.task", "nsp"], "nsp"),
        (["--data.en_mask_ratio", 15], "from 0 to 1"),
        (["--trainer.accumulate_grad_batches", 4], "effective_batch_size"),
        (["--weights_only", "false"], "leave --weights_only out"),
        (["--ckpt_path", __file__], "missing or damaged"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_nothing(cli, fit, tmp_path, options, cause):
    assert cause in cli.error(*fit("tlm_pr", tmp_path / "run", *options))
    assert not (tmp_path / "run").exists()


def test_a_run_without_validation_looks_for_no_best_epoch(cli, fit, tmp_path, recwarn):
    cli(*fit("cohesion", tmp_path, "--trainer.limit_val_batches", 0))
    assert not [warning for warning in recwarn if "monitor" in str(warning.message)]
    assert weights(tmp_path)


def test_a_model_on_cuda_fetches_no_kernel(cli, fit, tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(PreTrainedModel, "device", torch.device("cuda"))
    modes = []
    monkeypatch.setattr(
        TrainedModule, "on_train_end", lambda self: modes.append(self.model.transformer.use_kernels)
    )
    cli(*fit("tlm", tmp_path))
    assert modes == [False]
    assert weights(tmp_path)


def test_a_users_logger_plugin_and_callbacks_are_added_to_ours(
    cli, fit, write, tmp_path, monkeypatch
):
    config = f"""trainer:
      logger: {{class_path: CSVLogger, init_args: {{save_dir: {tmp_path}/mine}}}}
      plugins: [{{class_path: lightning.pytorch.plugins.environments.LightningEnvironment}}]
      callbacks:
        - class_path: RichProgressBar
        - class_path: ModelCheckpoint
          init_args: {{dirpath: {tmp_path}/kept, monitor: val/zero_f1, mode: max}}
    """
    writers = []
    monkeypatch.setattr(
        TrainedModule,
        "on_train_end",
        lambda self: writers.append(self.trainer.strategy.checkpoint_io),
    )
    assert (
        "Epoch 2, step 4"
        in cli(*fit("cohesion", tmp_path / "run", "--config", write("own.yaml", config))).err
    )
    assert len(logged(tmp_path / "run", "val/zero_f1")) == 2
    assert len([*tmp_path.glob("mine/*/*/metrics.csv"), *tmp_path.glob("kept/*.ckpt")]) == 2
    assert {path.name for path in tmp_path.glob("run/checkpoints/*")} == {"best.ckpt", "last.ckpt"}
    assert type(writers[0]).__name__ == "WholeCheckpoints"


@pytest.mark.parametrize("how", ["--overwrite", "--ckpt_path", "no output"])
def test_the_same_command_goes_on_however_the_folder_was_chosen(
    cli, fit, tmp_path, monkeypatch, how
):
    monkeypatch.chdir(tmp_path)
    run = tmp_path / "runs/mlm"
    command = fit("mlm", run, "--checkpoint_minutes", 0)
    if how == "no output":
        command = [word for word in command if word not in ("--output", run)]
    else:
        cli(*fit("mlm", run, "--trainer.max_epochs", 1))
        start = shutil.copy(run / "checkpoints/last.ckpt", tmp_path / "start.ckpt")
        command = (*command, how) if how == "--overwrite" else (*command, how, start)
    earlier = weights(run)
    with monkeypatch.context() as patch:
        after_step(patch, 6, crash)
        assert "stopped" in cli.error(*command)
    torch.testing.assert_close(weights(run), earlier, atol=0, rtol=0)
    assert "Going on from" in cli(*command).err
    assert "max_epochs: 2" in (run / "config.yaml").read_text()
    assert "overwrite" not in (run / "config.yaml").read_text()
    assert torch.load(run / "checkpoints/last.ckpt")["epoch"] == 1
    assert len(logged(run, "train/loss")) == 2
    assert [path.name for path in tmp_path.glob("runs/*")] == ["mlm"]
    assert not list(run.glob(".replacement*"))


def test_an_unfinished_run_of_the_first_release_goes_on_from_its_checkpoint(
    cli, fit, tmp_path, monkeypatch
):
    with monkeypatch.context() as patch:
        after_step(patch, 6, crash)
        cli.error(*fit("mlm", tmp_path))
    (tmp_path / ".fingerprint").write_text("0123456789abcdef01234567")
    assert "--ckpt_path last" in cli.error(*fit("mlm", tmp_path))
    log = cli(*fit("mlm", tmp_path, "--ckpt_path", "last")).err
    assert ("Epoch 1," in log, "Epoch 2, step 8" in log) == (False, True)
    assert len(logged(tmp_path, "train/loss")) == 2


def test_an_option_before_a_config_is_not_undone_by_it(cli, tiny_bert, tmp_path):
    options = ("--model.encoder", tiny_bert, "--trainer.max_steps=1", "--output", tmp_path / "run")
    cli("fit", *options, "--config", "tlm_pr", "--config=laptop")
    assert f"encoder: {tiny_bert}" in (tmp_path / "run/config.yaml").read_text()
