"""Every neural job: on two processes, after a stop, and when its input or its settings change."""

import os
import signal
import stat
import time

import pytest

import taiyaku
from taiyaku import sample
from taiyaku.jobs.parts import Parts
from tests.processes import descendants, started

JOBS = ("score-pairs", "filter", "project", "zero-pronouns", "analyze", "glossary")
ROWS = [line.split("\t")[1:] for line in sample.PARALLEL.read_text().splitlines()[1:]]


@pytest.fixture
def command(tiny_bert, cohesion_run, write):
    """Each job has at least three blocks."""

    def arguments(job):
        if job == "analyze":
            text = write("text.txt", "".join(f"{ja}\n" for ja, _ in (ROWS * 2)[:150]))
            return job, cohesion_run / "model", text, "--lines", "--format", "json"
        rows = (ROWS * 20)[: 1100 if job == "zero-pronouns" else 300]
        if job == "zero-pronouns":
            rows = [row if n % 12 == 0 else ("猫だ。", "A cat.") for n, row in enumerate(rows)]
        tagged = (en.replace("the", "<b>the</b>") if job == "project" else en for _, en in rows)
        corpus = write(
            "corpus.tsv", "".join(f"{ja}\t{en}\n" for (ja, _), en in zip(rows, tagged, strict=True))
        )
        options = {
            "filter": ("--threshold", 0),
            "project": ("--from", "en"),
            "zero-pronouns": ("--min-confidence", 0),
        }
        return job, corpus, "--encoder", tiny_bert, *options.get(job, ())

    return arguments


def stop_at_block(patch, index, action=None):
    write = Parts.write

    def stopping(self, result, format):
        if result.index == index:
            if action is None:
                raise OSError("stopped")
            action()
        write(self, result, format)

    patch.setattr(Parts, "write", stopping)


@pytest.mark.parametrize("devices", [1, pytest.param(2, marks=pytest.mark.slow)])
@pytest.mark.parametrize("job", JOBS)
def test_a_stopped_job_goes_on_to_the_output_of_an_unbroken_one(
    cli, forked, command, tmp_path, monkeypatch, job, devices
):
    arguments = (*command(job), "--output", tmp_path / "out")
    with monkeypatch.context() as patch:
        stop_at_block(patch, 1)
        assert "stopped" in cli.error(*arguments)
    assert "Going on after" in cli(*arguments, "--devices", devices).err
    assert (tmp_path / "out").read_text() == cli(*command(job)).out
    assert (tmp_path / "out").read_text().count("\n") > 5
    assert not list(tmp_path.glob(".out*"))


@pytest.mark.slow
def test_a_killed_process_gives_one_message_and_the_job_goes_on(
    cli, forked, tiny_bert, write, tmp_path
):
    corpus = write("corpus.tsv", "".join(f"{ja}\t{en}\n" for ja, en in ROWS * 15))
    arguments = "score-pairs", corpus, "--encoder", tiny_bert
    with started(*arguments, "--devices", 2, "--output", tmp_path / "out") as process:
        while not list(tmp_path.glob(".out.parts/*/0")):
            assert process.poll() is None
            time.sleep(0.005)
        os.kill(max(descendants(process.pid)), signal.SIGKILL)
        log = process.stderr.read()
    assert "error: Another process of this run has died" in log
    assert "Traceback" not in log
    assert "Going on after" in cli(*arguments, "--output", tmp_path / "out").err
    assert (tmp_path / "out").read_text() == cli(*arguments).out


def test_a_mistyped_setting_keeps_the_finished_parts_until_a_run_has_finished(
    cli, tiny_bert, tmp_path, monkeypatch
):
    predict = (
        "predict",
        "--config",
        "align",
        "--model.encoder",
        tiny_bert,
        "--data.buffer_size",
        30,
    )
    predict += ("--data.num_workers", 0, "--output", tmp_path / "links")
    with monkeypatch.context() as patch:
        stop_at_block(patch, 2)
        cli.error(*predict)
        cli.error(*predict, "--model.threshold", 0.04)
        assert "That work is kept" in cli.capture.readouterr().err
    assert "after the 60 pairs" in cli(*predict).err
    assert [path.name for path in tmp_path.iterdir()] == ["links"]


@pytest.mark.parametrize(
    ("job", "block"), [("filter", 0), ("filter", 2), ("project", 0), ("analyze", 0)]
)
def test_an_input_that_is_saved_meanwhile_is_refused(
    cli, command, tmp_path, monkeypatch, job, block
):
    arguments = command(job)
    source = next(tmp_path.glob("*.t*"))
    stop_at_block(
        monkeypatch, block, lambda: source.write_text(source.read_text().partition("\n")[2])
    )
    assert "has changed since it was opened" in cli.error(*arguments, "--output", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_damaged_part_is_made_again(cli, command, tmp_path, monkeypatch):
    arguments = (*command("score-pairs"), "--output", tmp_path / "out")
    with monkeypatch.context() as patch:
        stop_at_block(patch, 1)
        cli.error(*arguments)
    (part,) = tmp_path.glob(".out.parts/*/0")
    part.write_bytes(part.read_bytes().replace(b"0.", b"1.", 1))
    assert "damaged" in cli.error(*arguments)
    cli(*arguments)
    assert (tmp_path / "out").read_text() == cli(*arguments[:-2]).out


def test_the_parts_of_a_private_output_are_private(cli, command, write, tmp_path, monkeypatch):
    write("out", "earlier").chmod(0o600)
    stop_at_block(monkeypatch, 1)
    cli.error(*command("score-pairs"), "--output", tmp_path / "out")
    assert stat.S_IMODE((tmp_path / ".out.parts").stat().st_mode) == 0o700


def test_python_writes_the_links_of_predict(cli, tiny_bert, tmp_path):
    taiyaku.align_corpus("taiyaku:sample", tmp_path / "links.jsonl", encoder=tiny_bert)
    predict = ("predict", "--config", "align", "--model.encoder", tiny_bert, "--format", "jsonl")
    assert (tmp_path / "links.jsonl").read_text() == cli(*predict).out


def test_a_last_part_that_cannot_be_written_gives_its_own_error(
    cli, command, tmp_path, monkeypatch
):
    stop_at_block(monkeypatch, 2)
    assert "stopped" in cli.error(*command("score-pairs"), "--output", tmp_path / "out")
    assert not (tmp_path / "out").exists()
