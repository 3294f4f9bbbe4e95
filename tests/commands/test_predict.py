import json

import pytest

from taiyaku.lightning_modules.aligner import AlignerModule

TWO_RANKS = ("--config", "ddp", "--trainer.devices", 2, "--trainer.accelerator", "cpu")


@pytest.fixture
def predict(tiny_bert):
    return (
        "predict",
        "--config",
        "align",
        "--model.encoder",
        tiny_bert,
        "--trainer.accelerator",
        "cpu",
    )


@pytest.mark.slow
def test_two_processes_on_the_gpu_path_write_what_one_writes_on_the_cpu_path(
    cli, predict, data, tmp_path
):
    options = (
        *predict,
        "--data.corpus",
        data / "kftt-gold/dev",
        "--data.buffer_size",
        37,
        "--trainer.precision",
        "32-true",
    )
    expected = cli(*options).lines
    assert len(set(expected)) > 500
    cli.apart(*options, *TWO_RANKS, "--model.compute_path", "gpu", "--output", tmp_path / "links")
    lines = (tmp_path / "links").read_text().splitlines()
    # Random weights leave a few ties, which rounding decides.
    assert sum(ours == theirs for ours, theirs in zip(lines, expected, strict=True)) >= 0.99 * len(
        expected
    )
    assert [path.name for path in tmp_path.iterdir()] == ["links"]


@pytest.mark.slow
def test_fewer_pairs_than_ranks_are_written_also_through_torchrun(cli, predict, write):
    options = (*predict, "--data.corpus", write("one.txt", "猫 が 寝る ||| the cat sleeps\n"))
    (expected,) = cli(*options).lines
    assert expected
    assert cli.apart(*options, *TWO_RANKS, torchrun=True).lines == [expected]


def test_the_order_does_not_depend_on_workers_or_the_buffer(cli, predict):
    exact = (*predict, "--trainer.precision", "32-true")
    assert cli(*exact, "--data.buffer_size", 5, "--data.num_workers", 3).lines == cli(*exact).lines


def test_json_lines_give_the_words_and_the_cause_of_a_skip(cli, predict, inputs, tmp_path):
    cli(
        *predict,
        "--data.corpus",
        inputs / "awkward-pairs.txt",
        "--output",
        tmp_path / "links.jsonl",
    )
    records = list(map(json.loads, (tmp_path / "links.jsonl").read_text().splitlines()))
    assert [record["line"] for record in records] == list(range(1, 12))
    assert records[5]["source"] == ["猫", "\u2028", "が", "寝る"]
    assert records[7] == {
        "line": 8,
        "source": [],
        "target": [],
        "links": [],
        "probabilities": [],
        "source_offsets": [],
        "target_offsets": [],
        "skipped": "malformed line",
    }


def test_a_stopped_run_goes_on_unless_a_setting_has_changed(cli, predict, tmp_path, monkeypatch):
    options = (*predict, "--data.buffer_size", 50, "--output", tmp_path / "links")
    step = AlignerModule.predict_step

    def stop_at_the_third_block(self, batch):
        if batch.index == 2:
            raise OSError("stopped")
        return step(self, batch)

    for method, resumed in (("pmi", True), ("argmax", False)):
        (tmp_path / "links").write_text("earlier")
        with monkeypatch.context() as patch:
            patch.setattr(AlignerModule, "predict_step", stop_at_the_third_block)
            cli.error(*options, "--model.method", "pmi")
        assert (tmp_path / "links").read_text() == "earlier"
        assert ("after the 100 pairs" in cli(*options, "--model.method", method).err) == resumed
        assert (tmp_path / "links").read_text() == cli(*options[:-2], "--model.method", method).out


def test_strict_stops_at_a_bad_line_and_at_a_long_one(cli, predict, inputs, write):
    strict = (*predict, "--data.strict", "true", "--data.corpus")
    assert "line 2: empty side" in cli.error(*strict, inputs / "awkward-pairs.txt")
    assert "line 2: too long" in cli.error(
        *strict, write("long.txt", "猫 ||| cat\n" + "猫 " * 600 + "||| cat\n")
    )


def test_a_recipe_says_which_commands_it_has(cli, predict):
    assert "run with predict" in cli.error("fit", *predict[1:])
    assert "no layer 8" in cli.error(*predict, "--model.layer", 8)


def test_json_lines_give_each_words_place_in_the_text(cli, predict, write):
    record = cli(
        *predict,
        "--format",
        "jsonl",
        "--data.corpus",
        write("a.tsv", "猫が %1$s で寝る。\tIt’s  1,500 cats.\n"),
    ).json
    assert [record["source"][2], record["source_offsets"][2]] == ["%1$s", [3, 7]]
    assert [record["target"][2], record["target_offsets"][2]] == ["1,500", [6, 11]]


@pytest.mark.slow
def test_a_rank_may_end_later_than_its_groups_time_out(cli, predict, write, tmp_path, monkeypatch):
    write(
        "slow.py",
        """
import time
from datetime import timedelta

from lightning import Callback
from torch.distributed.distributed_c10d import _set_pg_timeout


class SecondRankIsSlow(Callback):
    def on_predict_epoch_start(self, trainer, module):
        trainer.strategy.barrier()
        _set_pg_timeout(timedelta(seconds=1))
        time.sleep(5 * trainer.global_rank)
""",
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    options = (*predict, "--data.buffer_size", 30)
    assert (
        cli.apart(*options, *TWO_RANKS, "--trainer.callbacks+=slow.SecondRankIsSlow").out
        == cli(*options).out
    )
