"""Every command that writes, pointed at a folder in which a user's files have the names of ours."""

import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from taiyaku import Aligner, CohesionAnalyzer, TaiyakuError
from taiyaku.lightning_modules.tlm import TLMModule
from taiyaku.storage.atomic import remove_drafts, replacing

STORED = Path(__file__).parents[1] / "stored"
NAMES = [
    "model/config.json",
    "model/model.safetensors",
    "model/notes.txt",
    "config.yaml",
    "checkpoints/last.ckpt",
    "checkpoints/best.ckpt",
    "logs/version_0/metrics.csv",
    "stages/sentences/mine.txt",
    "entries.parquet",
    "words.json",
    "model.safetensors",
    "report.md",
    "report.csv",
    "report.tex",
    "report.html",
    "figure-1.png",
    "text.txt",
    "sheet.csv",
    "key.json",
    ".draft-of-mine",
]
FIT = "fit --config mlm --model.encoder {encoder} --trainer.max_epochs 1 --output {mine}"
COMMANDS = [
    FIT,
    f"{FIT} --overwrite",
    f"{FIT} --overwrite --trainer.max_epochs -1",
    f"{FIT} --ckpt_path {STORED}/checkpoint",
    "predict --config align --model.encoder {encoder} --output {mine}",
    "experiment --config laptop --report-only --output {mine}",
    "align-statistical taiyaku:sample --save-model {mine}",
    "tokenize taiyaku:sample --output {mine}",
    "paraphrase build taiyaku:sample --no-neural --output {mine}",
    f"paraphrase adapt {STORED}/dictionary {{mine}}/text.txt --output {{mine}}",
    f"paraphrase sample {STORED}/dictionary --references {{mine}}/../references.tsv "
    "--output {mine}/sheet.csv",
    "report {mine}",
    "demo --output {mine}",
]


def contents(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("names", [NAMES, NAMES[:3], NAMES[7:8]], ids=["all", "model", "stages"])
def test_a_users_files_are_intact_afterwards(cli, tiny_bert, write, tmp_path, command, names):
    for name in names:
        write(f"mine/{name}", f"私の{name}\n")
    write("references.tsv", "本\t書物\n")
    before = contents(tmp_path / "mine")
    with suppress(SystemExit):
        cli(*command.format(encoder=tiny_bert, mine=tmp_path / "mine").split())
    assert contents(tmp_path / "mine").items() >= before.items()


def test_overwriting_a_run_keeps_what_a_user_added_and_a_failure_keeps_the_run(
    cli, tiny_bert, write, tmp_path
):
    fit = [*FIT.format(encoder=tiny_bert, mine=tmp_path).split(), "--overwrite"]
    cli(*fit)
    added = (
        "model/README.md",
        "model/more/notes.txt",
        "checkpoints/kept.ckpt",
        "logs/version_0/plot.png",
    )
    for name in added:
        write(name, name)
    before = contents(tmp_path)
    assert "max_steps" in cli.error(*fit, "--trainer.max_epochs", -1)
    assert contents(tmp_path).items() >= before.items()
    cli(*fit, "--optimizer.learning_rate", 0.1)
    after = contents(tmp_path)
    assert after["model/model.safetensors"] != before["model/model.safetensors"]
    assert [after[name].decode() for name in added] == list(added)
    assert len(list(tmp_path.glob("logs/*/metrics.csv"))) == 1
    assert not list(tmp_path.glob(".replacement*"))


def test_export_refuses_a_folder_that_is_not_ours(tiny_bert, write):
    with pytest.raises(TaiyakuError, match="not a model that Taiyaku may replace"):
        TLMModule(tiny_bert).export(write("mine/config.json", "{}").parent)


def test_an_experiments_report_is_replaced_until_a_user_edits_it(cli, tmp_path):
    command = ("experiment", "--config", "laptop", "--report-only", "--output", tmp_path)
    assert cli(*command).out == cli(*command).out
    (tmp_path / "report.md").write_text("my conclusions")
    assert "report.md would be replaced" in cli.error(*command)


def test_a_dangling_link_is_not_written_through(cli, tmp_path):
    shutil.copytree(STORED / "dictionary", tmp_path / "dict")
    (tmp_path / "dict/report.html").symlink_to(tmp_path / "elsewhere")
    assert "is a link to" in cli.error("report", tmp_path / "dict")
    assert not (tmp_path / "elsewhere").exists()


@pytest.mark.parametrize(
    ("kind", "load"), [("cohesion", CohesionAnalyzer.load), ("aligner_2", Aligner.load)]
)
def test_a_model_folder_that_lacks_any_weights_or_its_manifest_is_refused(
    cli, tmp_path, kind, load
):
    for lost in (STORED / kind / "taiyaku.json", *STORED.glob(f"{kind}/*.safetensors")):
        folder = shutil.copytree(
            STORED / kind, tmp_path / lost.name, ignore=shutil.ignore_patterns(lost.name)
        )
        with pytest.raises(TaiyakuError, match=folder.name):
            load(folder)
        config = "cohesion" if kind == "cohesion" else "align_finetune"
        assert folder.name in cli.error("validate", "--config", config, "--model.encoder", folder)


def test_a_new_model_folder_knows_each_of_its_files(tiny_bert, tmp_path):
    TLMModule(tiny_bert).export(tmp_path)
    (tmp_path / "tokenizer_config.json").unlink()
    with pytest.raises(TaiyakuError, match=r"lacks tokenizer_config\.json"):
        TLMModule(str(tmp_path))


def test_a_folder_that_was_moved_aside_comes_back_if_its_replacement_never_arrives(
    write, tmp_path, monkeypatch
):
    write("model/weights", "earlier")
    move = Path.replace

    def fail_for_the_draft(path, target):
        if path.name.startswith(".draft") and "old" not in path.name:
            raise OSError("stopped")
        return move(path, target)

    monkeypatch.setattr(Path, "replace", fail_for_the_draft)
    with pytest.raises(OSError, match="stopped"), replacing(tmp_path / "model") as draft:
        draft.mkdir()
    (tmp_path / "model").rename(tmp_path / ".draft-1old-model")
    remove_drafts(tmp_path)
    assert contents(tmp_path) == {"model/weights": b"earlier"}
