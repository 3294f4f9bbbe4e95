"""No command passes off another model, or other data, as the one that was asked for."""

import json
import shutil
import sys

import pytest

from taiyaku import sample
from taiyaku.encoders.loading import load_tokenizer
from taiyaku.lightning_modules.tlm import TLMModule
from tests.commands.runs import after_step, crash, logged, weights

OWN_MASKING = """
class Opening:
    def __init__(self, strategy):
        self.strategy = strategy

    def choose(self, side, budget, random):
        return range(budget)
"""
KOREAN = "".join(f"나는 학교 에 {n} 번 간다 . ||| I go to school {n} times .\n" for n in range(30))


def test_a_run_that_never_learns_is_stopped_by_default_and_leaves_no_model(cli, fit, tmp_path):
    stuck = ("--optimizer.learning_rate", 0, "--optimizer.new_layer_learning_rate", 0)
    long = (
        "--optimizer.effective_batch_size",
        1,
        "--trainer.max_epochs",
        21,
        "--trainer.limit_val_batches",
        0,
    )
    with pytest.raises(SystemExit) as stop:
        cli(*fit("cohesion", tmp_path, *stuck, *long))
    assert stop.value.code != 0
    assert "after 200 steps" in cli.capture.readouterr().err
    assert not weights(tmp_path)


@pytest.mark.parametrize(
    ("config", "metric"), [("mlm", "val/loss"), ("align_decoder", "val/precision")]
)
def test_a_runs_config_scores_the_runs_model(cli, fit, tiny_bert, tmp_path, config, metric):
    cli(*fit(config, tmp_path / "run", "--trainer.max_epochs", 6))
    validate = (
        "validate",
        "--config",
        shutil.move(tmp_path / "run", tmp_path / "moved") / "config.yaml",
    )
    trained = logged(tmp_path / "moved", metric)[-1]
    assert cli(*validate).json[metric] == pytest.approx(trained)
    assert cli(*validate, "--model.encoder", tiny_bert).json[metric] != pytest.approx(trained)


def test_a_runs_config_predicts_with_the_runs_model(cli, cohesion_run):
    predict = ("predict", "--config", cohesion_run / "config.yaml", "--data.split", "test")
    assert cli(*predict).out == cli(*predict, "--model.encoder", cohesion_run / "model").out != ""


def test_the_config_of_an_unfinished_run_scores_nothing(cli, fit, tmp_path, monkeypatch):
    after_step(monkeypatch, 1, crash)
    cli.error(*fit("mlm", tmp_path))
    assert "has no model yet" in cli.error("test", "--config", tmp_path / "config.yaml")


def test_a_run_goes_on_only_if_nothing_that_it_learns_from_has_changed(
    cli, fit, write, tmp_path, monkeypatch
):
    """The user's class has no type annotations."""

    def rewrite(text):
        write("opening.py", text)
        sys.modules.pop("opening", None)

    rewrite(OWN_MASKING)
    monkeypatch.syspath_prepend(tmp_path)
    config = write(
        "own.yaml",
        "data: {init_args: {masking: {class_path: opening.Opening, init_args: {strategy: a}}}}\n"
        "optimizer: {class_path: SGD, init_args: {momentum: 0.5}}",
    )
    command = fit("mlm", tmp_path / "run", "--config", config)
    with monkeypatch.context() as patch:
        after_step(patch, 6, crash)
        assert "stopped" in cli.error(*command)
    for change in (
        ("--optimizer.init_args", "{momentum: 0.5, nesterov: true}"),
        ("--data.masking.init_args.strategy", "b"),
        ("--data.max_pairs", 50),
        ("--trainer.gradient_clip_val", 1),
    ):
        assert "other settings" in cli.error(*command, *change)
    rewrite(OWN_MASKING.replace("range(budget)", "range(budget - 1)"))
    assert "other settings" in cli.error(*command)
    rewrite(f"# A comment changes nothing.\n{OWN_MASKING}")
    assert "Going on from" in cli(*command).err


def test_a_class_with_another_method_is_told_which_it_needs(cli, fit, write, tmp_path, monkeypatch):
    write("picking.py", OWN_MASKING.replace("choose", "pick"))
    monkeypatch.syspath_prepend(tmp_path)
    assert "Give it the method" in cli.error(
        *fit("mlm", tmp_path / "run", "--data.masking", "picking.Opening")
    )


def test_the_logged_loss_is_that_of_the_whole_step(cli, fit, tmp_path):
    one_step = (
        "--optimizer.effective_batch_size",
        22,
        "--trainer.log_every_n_steps",
        1,
        "--data.batch_size",
        3,
    )
    cli(*fit("mlm", tmp_path, *one_step))
    assert logged(tmp_path, "loss") == pytest.approx(logged(tmp_path, "train/loss"))


def test_a_tuned_aligner_is_tested_on_other_gold_links(cli, fit, write, tmp_path):
    cli(*fit("align_finetune", tmp_path / "run", "--trainer.max_epochs", 6))
    test = ("test", "--config", tmp_path / "run/config.yaml")
    assert cli(*test).json["test/f1"] == pytest.approx(max(logged(tmp_path / "run", "val/f1")))
    predict = ("predict", "--config", "align", "--model.encoder", tmp_path / "run/model")
    cli(*predict, "--trainer.precision", "32-true", "--output", tmp_path / "links")
    expected = cli(
        "score-links", sample.PARALLEL.with_suffix(".align"), tmp_path / "links", "--json"
    ).json
    scores = cli(*test, "--data.test_corpus", sample.PARALLEL).json
    assert scores["test/f1"] == pytest.approx(expected["f1"], abs=0.01)
    assert expected["f1"] > 0


@pytest.mark.parametrize("name", ["links.txt", "links.jsonl"])
def test_rows_that_the_aligner_skipped_stay_out_of_a_dictionary(
    cli, tiny_bert, write, tmp_path, name
):
    rows = [line.split("\t")[1:] for line in sample.PARALLEL.read_text().splitlines()[1:]]
    crawl = write(
        "crawl.txt",
        "".join(f"a.jp\t{0.9 if n < 70 else 0.1}\t{en}\t{ja}\n" for n, (ja, en) in enumerate(rows)),
    )
    predict = ("predict", "--config", "align", "--model.encoder", tiny_bert, "--data.corpus", crawl)
    cli(*predict, "--data.min_score", 0.5, "--output", tmp_path / name)
    cli(
        "paraphrase",
        "build",
        crawl,
        "--neural-links",
        tmp_path / name,
        "--output",
        tmp_path / "dict",
    )
    stages = json.loads((tmp_path / "dict/taiyaku.json").read_text())["stages"]
    assert stages["sentences"]["counts"]["pairs kept"] == 70


@pytest.mark.parametrize("reading", [(), ("--data.tokenized", "true")])
def test_another_language_keeps_its_spaces_in_tlm(
    cli, fit, tiny_xlmr, write, tmp_path, monkeypatch, reading
):
    seen = []
    step = TLMModule.training_step
    monkeypatch.setattr(
        TLMModule, "training_step", lambda self, batch: seen.append(batch) or step(self, batch)
    )
    corpus = write("fr.txt", "le chat dort . ||| the cat sleeps .\n")
    cli(
        *fit(
            "tlm", tmp_path / "run", "--model.encoder", tiny_xlmr, "--data.corpus", corpus, *reading
        )
    )
    ids = seen[0].tokens.ids.index_put((seen[0].masked,), seen[0].labels)
    assert "le chat dort" in load_tokenizer(tiny_xlmr).decode(ids)


@pytest.mark.parametrize(
    "command",
    [("paraphrase", "build"), ("glossary",), ("zero-pronouns",), ("score-pairs",), ("filter",)],
)
def test_a_job_for_japanese_refuses_korean(cli, tiny_bert, write, tmp_path, command):
    options = (
        write("ko.txt", KOREAN),
        "--tokenized",
        "--encoder",
        tiny_bert,
        "--output",
        tmp_path / "out",
    )
    assert "relies on Japanese grammar" in cli.error(*command, *options)
    assert not (tmp_path / "out").exists()
