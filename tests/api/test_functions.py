"""The function behind each command."""

import subprocess
import sys

import pytest

import taiyaku
from taiyaku import TaiyakuError, sample
from taiyaku.commands.jobs import FUNCTIONS
from taiyaku.phrases.links import read_stage_links
from taiyaku.shipped.linear import LinearModel


@pytest.mark.parametrize("command", FUNCTIONS)
def test_every_option_of_a_command_is_explained(cli, capsys, monkeypatch, command):
    monkeypatch.setenv("COLUMNS", "400")
    with pytest.raises(SystemExit, match=r"^0$"):
        cli(*command.split(), "--help")
    entries = (
        capsys.readouterr().out.partition("\n\n")[2].replace("\n" + " " * 20, "  ").splitlines()
    )
    options = [line.strip() for line in entries if line.startswith("  ")]
    assert len(options) > 2
    assert not [
        line
        for line in options
        if "  " not in line or line.partition("  ")[2].strip().startswith("Default")
    ]


def test_python_builds_the_dictionary_of_the_command(cli, tmp_path):
    built = taiyaku.build_dictionary(sample.PARALLEL, tmp_path / "python", neural=False)
    cli("paraphrase", "build", sample.PARALLEL, "--no-neural", "--output", tmp_path / "command")
    assert built.settings["recipe"] == "best"
    assert (
        len({(tmp_path / name / "entries.parquet").read_bytes() for name in ("python", "command")})
        == 1
    )


def test_a_build_has_the_links_of_align_statistical(write, tmp_path):
    rows = sample.PARALLEL.read_text() + "".join(
        f"z\tＳＯＮＹの{n}号だ。\tIt is number {n} of Sony.\n" for n in range(70, 75)
    )
    corpus = write("corpus.tsv", rows)
    taiyaku.build_dictionary(corpus, tmp_path / "dict", neural=False)
    taiyaku.align_statistical(corpus, tmp_path / "links")
    built = read_stage_links(tmp_path / "dict/stages/links-statistical", slice(None)).lists()
    lines = [" ".join(f"{link >> 16}-{link & 65535}" for link in links) for links in built]
    assert lines == (tmp_path / "links").read_text().splitlines()
    assert {"0-5", "2-3"} <= set(lines[-1].split())


@pytest.mark.slow
def test_a_script_without_a_main_guard_is_run_once_although_processes_tokenise(write, tmp_path):
    write("corpus.tsv", "猫が寝る。\tThe cat sleeps.\n" * 33_000)
    script = write(
        "mine.py",
        "import taiyaku\nprint('ran')\ntaiyaku.tokenize('corpus.tsv', 'words.txt', threads=2)",
    )
    assert subprocess.check_output([sys.executable, script], cwd=tmp_path, text=True) == "ran\n"
    assert (tmp_path / "words.txt").read_text() == "猫 が 寝る 。 ||| The cat sleeps .\n" * 33_000


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"top": 0}, "top: input should be greater"),
        ({"recipe": "finest"}, "recipe: input should be 'best'"),
        ({"colour": "red"}, "colour"),
        ({"neural": False, "encoder": "mine"}, "--encoder has no effect"),
        ({"neural": False, "devices": 2}, "--devices has no effect"),
        ({"recipe": "statistical", "method": "pmi"}, "--method has no effect"),
        ({"recipe": "neural", "symmetrize": "union"}, "--symmetrize has no effect"),
        ({"neural_links": "links", "encoder": "mine"}, "--encoder has no effect"),
        (
            {"statistical_links": "links", "statistical_model": "ibm1"},
            "--statistical-model has no effect",
        ),
        ({"no_word2phrase": True}, "--no-word2phrase has no effect"),
    ],
)
def test_a_wrong_or_idle_option_is_refused_before_any_work(tmp_path, options, cause):
    with pytest.raises(TaiyakuError, match=cause):
        taiyaku.build_dictionary(sample.PARALLEL, tmp_path / "dict", **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("features", [{"a": 1, "c": 1}, {"a": 1}, {"a": 1, "b": 1, "c": 1}])
def test_a_linear_model_refuses_features_that_are_not_its_own(features):
    model = LinearModel({"a": 2.0, "b": -0.5})
    assert model.logits({"b": 4, "a": 3}) == 4
    with pytest.raises(TaiyakuError, match="differ in their features"):
        model.logits(features)
