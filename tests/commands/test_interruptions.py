import os
import resource
import shutil
import signal
import time

import pytest
import torch

from benchmarks.kills import COMMANDS, arguments_of, outputs_after_kills
from taiyaku.alignment.statistical import checkpoint, training
from taiyaku.storage.atomic import holding
from taiyaku.storage.work_folder import WorkFolder
from tests.processes import descendants, failure, read_until, started

TWO_RANKS = ("--config", "ddp", "--trainer.devices", 2, "--trainer.accelerator", "cpu")


@pytest.mark.parametrize("name", COMMANDS)
def test_killed_runs_end_with_the_output_of_an_unbroken_one(
    cli, forked, kyoto, tiny_bert, write, tmp_path, name
):
    # The first run compiles, which would make the unbroken one far longer than the others.
    cli(*arguments_of(name, "taiyaku:sample", tiny_bert), tmp_path / "warm")
    rows = kyoto[: 400 if name == "predict" else 800]
    arguments = arguments_of(name, write("corpus.tsv", "".join(rows)), tiny_bert)
    expected, seen = outputs_after_kills(arguments, tmp_path, 2)
    assert len(expected) > 10_000
    assert set(seen) - {None} == {expected}


@pytest.mark.parametrize("name", COMMANDS[1:])
def test_statistical_training_goes_on_from_an_iteration_unless_the_corpus_has_changed(
    cli, kyoto, write, tmp_path, monkeypatch, name
):
    corpus = write("corpus.tsv", "".join(kyoto[:300]))
    iterate = training._iterate
    command = arguments_of(name, corpus, None)

    def stop_in_the_hmm(model, *rest):
        if model.jumps.size:
            raise OSError("stopped")
        return iterate(model, *rest)

    def written(name):
        return (
            tmp_path / name / "entries.parquet" if (tmp_path / name).is_dir() else tmp_path / name
        ).read_bytes()

    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN", 0)
    for changed in (False, True):
        with monkeypatch.context() as patch:
            patch.setattr(training, "_iterate", stop_in_the_hmm)
            cli.error(*command, tmp_path / f"broken-{changed}")
        corpus.write_text("".join(kyoto[changed : 300 + changed]))
        assert ("the 2 iterations" in cli(*command, tmp_path / f"broken-{changed}").err) != changed
        cli(*command, tmp_path / f"whole-{changed}")
        assert written(f"broken-{changed}") == written(f"whole-{changed}")


def test_a_dead_rank_gives_one_message_and_one_rank_finishes_the_work(
    cli, forked, kyoto, tiny_bert, write, tmp_path
):
    corpus = write("corpus.tsv", "".join(kyoto[:1000]))
    predict = (
        "predict",
        "--config",
        "align",
        "--model.encoder",
        tiny_bert,
        "--data.corpus",
        corpus,
        "--data.num_workers=0",
        "--data.buffer_size=50",
    )
    with started(*predict, *TWO_RANKS, "--output", tmp_path / "links") as process:
        read_until(process, "2 × cpu")
        while not list(tmp_path.glob(".links.parts/*/1")):
            assert process.poll() is None
            time.sleep(0.01)
        (rank,) = descendants(process.pid)
        os.kill(rank, signal.SIGKILL)
        log = process.stderr.read()
        assert process.wait() != 0
    assert "error: Another process of this run has died" in log
    assert "Traceback" not in log
    assert "Going on after" in cli(*predict, "--output", tmp_path / "links").err
    assert (tmp_path / "links").read_text() == cli(*predict).out


@pytest.mark.parametrize(
    ("name", "number"),
    [("predict", signal.SIGINT), ("predict", signal.SIGTERM), ("align-statistical", signal.SIGINT)],
)
def test_a_signal_gives_one_line_and_leaves_no_temporary_files(
    kyoto, tiny_bert, write, tmp_path, monkeypatch, request, name, number
):
    if name == "predict":
        request.getfixturevalue("forked")
    (tmp_path / "tmp").mkdir()
    # Commands that ran in this process have marked its children as their ranks, which stop without
    # a word.
    monkeypatch.delenv("TAIYAKU_PARENT", raising=False)
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    with started(
        *arguments_of(name, write("corpus.tsv", "".join(kyoto[:40_000])), tiny_bert)[:-1]
    ) as process:
        while not descendants(process.pid):
            assert process.poll() is None
            time.sleep(0.05)
        # A terminal and a scheduler both signal every process.
        os.killpg(process.pid, number)
        log = process.stderr.read()
        assert process.wait() == 128 + number
    assert log.endswith(
        "\nStopped by Ctrl-C.\n" if number == signal.SIGINT else "\nStopped by SIGTERM.\n"
    ), log
    assert "Traceback" not in log, log
    assert not list(tmp_path.glob("tmp/taiyaku*"))


@pytest.mark.parametrize(
    ("number", "last"), [(signal.SIGINT, "Stopped by Ctrl-C."), (signal.SIGTERM, "and saved step")]
)
@pytest.mark.slow
def test_training_with_workers_ends_on_a_signal_to_all_its_processes(
    forked, tiny_bert, tmp_path, monkeypatch, number, last
):
    monkeypatch.delenv("TAIYAKU_PARENT", raising=False)
    options = (
        "--trainer.max_epochs",
        5000,
        "--data.num_workers",
        1,
        "--trainer.limit_val_batches",
        0,
    )
    slowly = ("--data.batch_size", 1, "--optimizer.effective_batch_size", 1, "--output", tmp_path)
    with started(
        "fit", "--config", "mlm", "--model.encoder", tiny_bert, *options, *slowly
    ) as process:
        # Once a step is logged, the worker is running.
        while not list(tmp_path.glob("logs/*/metrics.csv")):
            assert process.poll() is None
            time.sleep(0.005)
        os.killpg(process.pid, number)
        log = process.communicate(timeout=60)[1]
    assert process.returncode == 128 + number
    assert last in log.splitlines()[-1], log
    assert "Traceback" not in log, log


@pytest.mark.slow
def test_a_full_disk_keeps_predicts_finished_blocks(cli, forked, tiny_bert, tmp_path):
    options = (
        "--model.encoder",
        tiny_bert,
        "--data.buffer_size",
        10,
        "--data.num_workers",
        0,
        "--model.int8",
        "false",
    )
    predict = ("predict", "--config", "align", *options, "--output", tmp_path / "links.jsonl")
    assert "disk is full" in failure(*predict, limits={resource.RLIMIT_FSIZE: 10_000})
    assert not (tmp_path / "links.jsonl").exists()
    assert "after the 120 pairs" in cli(*predict).err


@pytest.mark.parametrize("name", ["fit", *COMMANDS[1:]])
@pytest.mark.slow
def test_a_full_disk_gives_one_message_and_the_same_command_then_ends(
    cli, forked, tiny_bert, tmp_path, name
):
    fit = (
        "fit",
        "--config",
        "mlm",
        "--model.encoder",
        tiny_bert,
        "--trainer.max_epochs",
        1,
        "--output",
    )
    command = (
        *(fit if name == "fit" else arguments_of(name, "taiyaku:sample", None)),
        tmp_path / "out",
    )
    assert "disk is full" in failure(
        *command, limits={resource.RLIMIT_FSIZE: 500_000 if name == "fit" else 4000}
    )
    cli(*command)
    assert not list(tmp_path.rglob(".draft-*"))


@pytest.mark.parametrize("name", COMMANDS)
def test_an_unwritable_or_busy_output_is_refused(cli, tiny_bert, write, tmp_path, name):
    command = arguments_of(name, "taiyaku:sample", tiny_bert)
    assert "Check the path and its permissions" in cli.error(*command, write("file", "") / "out")
    other = (
        holding(tmp_path / "out/stages")
        if name == "paraphrase build"
        else WorkFolder(tmp_path / "out")
    )
    assert "Another run is writing" in cli.error(*command, tmp_path / "out")
    del other


@pytest.mark.slow
def test_a_missing_model_when_offline_gets_one_message(forked, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    assert "while online" in failure("predict", "--config", "align")


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_a_checkpoint_or_model_that_is_damaged_or_holds_code_is_refused(cli, tiny_bert, tmp_path):
    validate = (
        "validate",
        "--config",
        "mlm",
        "--model.encoder",
        tiny_bert,
        "--ckpt_path",
        tmp_path / "a.ckpt",
    )
    torch.save({"state_dict": Payload(tmp_path / "ran")}, tmp_path / "a.ckpt")
    assert "more than tensors" in cli.error(*validate)
    model = shutil.copytree(
        tiny_bert, tmp_path / "model", ignore=shutil.ignore_patterns("*.safetensors")
    )
    shutil.copy(tmp_path / "a.ckpt", model / "pytorch_model.bin")
    assert "Cannot open the encoder" in cli.error(
        "predict", "--config", "align", "--model.encoder", model
    )
    assert not (tmp_path / "ran").exists()
    torch.save(
        {
            "taiyaku_format_version": 1,
            "state_dict": {"w": torch.full((99,), 65, dtype=torch.uint8)},
        },
        tmp_path / "a.ckpt",
    )
    (tmp_path / "a.ckpt").write_bytes(
        (tmp_path / "a.ckpt").read_bytes().replace(b"AAAA", b"ABAA", 1)
    )
    assert "damaged" in cli.error(*validate)
