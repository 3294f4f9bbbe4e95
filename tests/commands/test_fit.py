import csv
import json

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModel

from taiyaku.lightning_modules.tlm import TLMModule


@pytest.fixture
def fit(tiny_bert):
    def arguments(config, output, *more):
        steps = ["--optimizer.effective_batch_size", 7, "--optimizer.learning_rate", 1e-2, "--trainer.max_epochs", 2]
        model = ["--model.encoder", tiny_bert, "--trainer.precision", "32-true"]
        return "fit", "--config", config, *model, *steps, "--output", output, *more

    return arguments


def logged(run, name):
    files = sorted(run.glob("logs/*/metrics.csv"))
    return [
        float(row[name]) for path in files for row in csv.DictReader(path.read_text().splitlines()) if row.get(name)
    ]


def weights(run):
    return {name: value for path in run.glob("model/*.safetensors") for name, value in load_file(path).items()}


@pytest.mark.parametrize("config", ["mlm", "tlm", "tlm_pr", "mt_mlm"])
def test_an_intermediate_task_leaves_a_model_that_camodel_and_transformers_open(cli, fit, tiny_bert, tmp_path, config):
    run = tmp_path / "run"
    assert cli(*fit(config, run)).err.startswith("Using the bundled, model-written sample. Select a real corpus with")
    losses = logged(run, "val/mlm_loss" if config == "mt_mlm" else "val/loss")
    assert losses[1] < losses[0]
    assert bool(logged(run, "train/pronoun_accuracy")) == config.startswith("tlm")
    manifest = json.loads((run / "model/taiyaku.json").read_text())
    assert (manifest["format_version"], manifest["kind"]) == (1, "translation" if config == "mt_mlm" else "masked_lm")
    assert manifest["settings"]["data"]["init_args"].get("task", "mt_mlm") == config
    before, after = (
        AutoModel.from_pretrained(path).encoder.layer[0].output.dense.weight for path in (tiny_bert, run / "model")
    )
    assert not torch.equal(before, after)
    cli(*fit("cohesion", tmp_path / "next", "--model.encoder", run / "model", "--optimizer.learning_rate", 0))
    assert torch.equal(AutoModel.from_pretrained(tmp_path / "next/model").encoder.layer[0].output.dense.weight, after)


def test_the_resolved_config_and_checkpoint_give_the_last_validation_again(cli, fit, tmp_path):
    cli(*fit("tlm_pr", tmp_path))
    scores = cli(
        "validate", "--config", tmp_path / "config.yaml", "--ckpt_path", tmp_path / "checkpoints/last.ckpt"
    ).json
    assert scores["val/loss"] == pytest.approx(logged(tmp_path, "val/loss")[-1])


@pytest.mark.parametrize(
    ("config", "metric"), [("tlm_pr", "val/loss"), ("mt_mlm", "val/mt_loss"), ("cohesion", "val/zero_f1")]
)
def test_two_processes_learn_what_one_does(cli, fit, tmp_path, config, metric):
    # With a large epsilon a step is proportional to its gradient, so a wrong scale would show.
    shared = ["--optimizer.eps", 1, "--optimizer.learning_rate", 0.3, "--optimizer.new_layer_learning_rate", 0.3]
    shared += ["--model.dropout", 0, "--model.decoder_layers", 1] if config == "mt_mlm" else []
    cli(*fit(config, tmp_path / "one", *shared))
    two = ["--config", "ddp", "--trainer.devices", 2, "--data.batch_size", 2, "--data.cache_dir", tmp_path / "cache"]
    arguments = fit(config, tmp_path / "two", *shared, *two, "--trainer.accelerator", "cpu")
    assert "2 × cpu" in cli.apart(*arguments, torchrun=config == "cohesion").err
    torch.testing.assert_close(weights(tmp_path / "two"), weights(tmp_path / "one"), atol=2e-5, rtol=1e-3)
    assert logged(tmp_path / "two", metric) == pytest.approx(logged(tmp_path / "one", metric), rel=1e-4)
    assert sum(path.is_dir() for path in (tmp_path / "cache").iterdir()) == 1


def test_a_stopped_run_goes_on_from_its_last_epoch(cli, fit, tmp_path, monkeypatch):
    cli(*fit("tlm_pr", tmp_path / "whole"))

    def stop_in_the_second_epoch(self, *_):
        if self.current_epoch == 1:
            raise OSError("stopped")

    with monkeypatch.context() as patch:
        patch.setattr(TLMModule, "on_train_batch_end", stop_in_the_second_epoch)
        cli.error(*fit("tlm_pr", tmp_path / "broken"))
    assert "other settings" in cli.error(*fit("tlm", tmp_path / "broken"))
    assert "Going on from" in cli(*fit("tlm_pr", tmp_path / "broken")).err
    torch.testing.assert_close(weights(tmp_path / "broken"), weights(tmp_path / "whole"))


def test_a_finished_run_is_replaced_only_when_asked(cli, fit, tmp_path):
    cli(*fit("mlm", tmp_path))
    assert "--overwrite" in cli.error(*fit("tlm", tmp_path))
    cli(*fit("tlm", tmp_path, "--overwrite"))
    assert "task: tlm" in (tmp_path / "config.yaml").read_text()


def test_a_corpus_of_one_document_trains_without_validation(cli, fit, write, tmp_path):
    cli(*fit("tlm_pr", tmp_path / "run", "--data.corpus", write("a.tsv", "猫が寝る。\tIt sleeps.\n")))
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
        (["--ckpt_path", __file__], "missing or damaged"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_nothing(cli, fit, tmp_path, options, cause):
    assert cause in cli.error(*fit("tlm_pr", tmp_path / "run", *options))
    assert not (tmp_path / "run").exists()
