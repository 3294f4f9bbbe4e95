"""The awkward inputs, through every command that reads their format."""

import gzip
import re
import resource
import shutil

import pyarrow.parquet as pq
import pytest
from safetensors.torch import load_file

from taiyaku import sample
from tests.processes import failure

PARALLEL = (
    "tokenize",
    "align-statistical",
    "build",
    "zero-pronouns",
    "report",
    "predict",
    "fit",
    "finetune",
    "distil",
)


@pytest.fixture
def through(cli, tiny_bert, write, tmp_path):
    """Runs a command on a corpus of `lines` records, and gives its result and its log, or else its
    error.
    """

    def run(name, corpus, lines=4, encoding="auto", fails=False):
        links = write("links", "0-0 2-2\n" * lines if lines == 4 else "0-0\n" * lines)
        output = tmp_path / "out"
        plain = (corpus, "--encoding", encoding)
        data = ("--model.encoder", tiny_bert, "--data.corpus", corpus, "--data.encoding", encoding)
        fit = ("fit", *data, "--trainer.max_epochs", 1, "--trainer.enable_checkpointing", "false")
        command = {
            "tokenize": ("tokenize", *plain),
            "align-statistical": ("align-statistical", *plain),
            "build": ("paraphrase", "build", *plain, "--neural-links", links),
            "zero-pronouns": ("zero-pronouns", *plain, "--links", links),
            "report": ("report", links, "--corpus", *plain),
            "predict": ("predict", "--config", "align", *data, "--data.num_workers", 0),
            "fit": (fit[0], "--config", "tlm_pr", *fit[1:]),
            "finetune": (fit[0], "--config", "align_finetune", *fit[1:], "--data.links", links),
            "distil": (fit[0], "--config", "align_distil", *fit[1:], "--data.teacher", tiny_bert),
        }[name]
        if fails:
            return cli.error(*command, "--output", output)
        log = cli(*command, "--output", output).err
        if output.is_file():
            # Line numbers are those of the file, so a title moves them.
            return re.sub(r"(?m)^\d+\t|Line \d+", "", output.read_text()), log
        if name == "build":
            result = sorted(map(str, pq.read_table(output / "stages/table-best/rows").to_pylist()))
        else:
            result = {
                key: round(float(value.sum()), 3)
                for key, value in load_file(output / "model/model.safetensors").items()
            }
        shutil.rmtree(output)
        return result, log

    return run


@pytest.mark.parametrize("name", PARALLEL)
def test_a_spreadsheet_and_shift_jis_give_the_clean_result(through, inputs, name):
    clean, _ = through(name, inputs / "documents.tsv")
    assert clean
    assert through(name, inputs / "documents-excel.csv")[0] == clean
    assert through(name, inputs / "documents-cp932.tsv")[0] == clean


@pytest.mark.parametrize("name", PARALLEL)
def test_a_corpus_that_cannot_be_used_gets_its_cause(through, inputs, write, name):
    write("uneven.ja", "猫\n犬\n")
    causes = {
        write("binary.tsv", b"\x81\xff\xfd\x81 "): "name its encoding",
        write("swapped.tsv", "ja\ten\nThe cat sleeps.\t猫が寝る。\n"): "swapped",
        write("uneven.en", "cat\n").with_suffix(""): "has 2 lines but .* has 1",
        write("empty.tsv", ""): "is empty",
        write("cut.tsv.gz", gzip.compress(sample.PARALLEL.read_bytes())[:-30]): "truncated",
    }
    for corpus, cause in causes.items():
        assert re.search(cause, through(name, corpus, fails=True))


@pytest.mark.parametrize("name", PARALLEL)
def test_bad_lines_are_counted_and_jparacrawl_is_read_whole(through, inputs, name):
    result, log = through(name, inputs / "awkward-pairs.txt", 11)
    assert all(
        cause in (result if name == "report" else log)
        for cause in ("empty side", "empty line", "malformed line")
    )
    result, log = through(name, inputs / "jparacrawl-v3.txt", 7)
    assert "7 lines" in log
    assert "malformed" not in f"{result}{log}"


@pytest.mark.parametrize("name", ["build", "zero-pronouns", "report", "finetune"])
def test_links_of_another_length_are_refused_with_both_counts(through, inputs, name):
    assert re.search(
        "has 3 lines but .* has 4", through(name, inputs / "documents.tsv", 3, fails=True)
    )


@pytest.mark.parametrize("command", ["fit", "predict", "score-cohesion", "report"])
def test_kc_without_its_text_is_refused_by_every_command(cli, unpacked, tiny_bert, command):
    corpus = unpacked("kyoto-corpus-annotations")
    trainer = ("--config", "cohesion", "--model.encoder", tiny_bert, "--data.corpus", corpus)
    arguments = {
        "score-cohesion": (corpus, sample.KNP),
        "report": (sample.KNP, "--gold", corpus),
    }.get(command, trainer)
    assert "must be restored" in cli.error(command, *arguments)


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("line.tsv.gz", lambda: gzip.compress(b"a" * 10**7) * 400, "longer than 1,000,000"),
        ("spaces.json.gz", lambda: gzip.compress(b"[" + b" " * 10**7) * 400, "JSON Lines"),
        ("words.txt", lambda: "猫 " * 300_000 + "||| cat\n", "too long"),
        ("deep.jsonl", lambda: '{"ja":' * 100_000, "not a record"),
        ("deep.tmx", lambda: "<a>" * 1_000_000, "nests elements"),
        (
            "laughs.tmx",
            lambda: f'<!DOCTYPE a [<!ENTITY e0 "ha">{LAUGHS}]><a>&e10;</a>',
            "declares an entity",
        ),
    ],
)
def test_input_past_a_limit_is_refused_within_a_cap_on_memory_and_time(write, name, content, cause):
    caps = {resource.RLIMIT_AS: 2 * 10**9, resource.RLIMIT_CPU: 60}
    command = "align-statistical" if name == "words.txt" else "tokenize"
    assert cause in failure(command, write(name, content()), "--strict", limits=caps)
