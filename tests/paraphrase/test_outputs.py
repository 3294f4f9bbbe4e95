"""A command replaces only what Taiyaku wrote, and only once the replacement is whole."""

import shutil
from pathlib import Path

import pytest

from taiyaku import ParaphraseDictionary


@pytest.fixture
def build(write):
    corpus = write("corpus.txt", "車 ||| car\n自動車 ||| car\n")
    return (
        "paraphrase",
        "build",
        corpus,
        "--recipe",
        "statistical",
        "--statistical-links",
        write("links", "0-0\n0-0\n"),
        "--output",
    )


@pytest.fixture
def commands(build, store_dictionary, write):
    """Each command up to its --output, and the name that it is given inside the user's folder."""
    given = store_dictionary("given", {"車": ["自動車"]})
    references = write("references.tsv", "車\t自動車\n")
    return {
        "build": (build, ""),
        "adapt": (
            ("paraphrase", "adapt", given, write("text.txt", "自動車を売る。\n"), "--output"),
            "",
        ),
        "export": (("paraphrase", "export", given, "--format", "solr", "--output"), ""),
        "sample": (
            ("paraphrase", "sample", given, "--references", references, "--output"),
            "sheet.csv",
        ),
    }


def contents(folder):
    return {
        path: path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and path.name != ".lock"
    }


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("build", ["stages/sentences/mine.txt"]),
        ("build", ["stages/sentences"]),
        ("build", ["stages/sentences/stage.json", "stages/.lock"]),
        ("build", ["stages/.lock", "entries.parquet"]),
        ("build", ["taiyaku.json", "entries.parquet"]),
        ("adapt", [".lock", "entries.parquet"]),
        ("adapt", ["taiyaku.json"]),
        ("export", ["entries.parquet"]),
        ("sample", ["sheet.csv"]),
        ("sample", ["sheet.key.json"]),
    ],
)
def test_a_users_files_with_our_names_are_left_intact(
    cli, commands, write, tmp_path, command, names
):
    for name in names:
        write(f"mine/{name}", "mine")
    before = contents(tmp_path / "mine")
    (arguments, output) = commands[command]
    assert "mine" in cli.error(*arguments, tmp_path / "mine" / output)
    assert contents(tmp_path / "mine") == before


def test_a_file_that_a_user_put_in_a_stage_stops_the_build_that_would_replace_it(
    cli, build, write, tmp_path
):
    cli(*build, tmp_path / "dict")
    notes = write("dict/stages/sentences/notes.txt", "mine")
    readme = write("dict/README", "mine")
    assert f"{notes} would be replaced" in cli.error(*build, tmp_path / "dict", "--max-words", 9)
    notes.unlink()
    cli(*build, tmp_path / "dict", "--max-words", 9)
    assert readme.read_text() == "mine"


def test_a_failing_build_or_adaptation_keeps_the_earlier_dictionary(cli, commands, write, tmp_path):
    for name, (file, text), cause in (
        ("build", ("links", "0-0\n0-9\n"), "0-9"),
        ("adapt", ("text.txt", "猫\n"), "none"),
    ):
        cli(*commands[name][0], tmp_path / name)
        before = contents(tmp_path / name)
        write(file, text)
        assert cause in cli.error(*commands[name][0], tmp_path / name)
        assert contents(tmp_path / name) == before


@pytest.mark.parametrize("command", ["adapt", "export", "sample"])
def test_a_run_that_meets_a_damaged_dictionary_leaves_its_output_as_it_was(
    cli, commands, write, tmp_path, command
):
    output = (
        tmp_path
        / "mine"
        / {"adapt": "adapted", "export": "synonyms.txt", "sample": "sheet.csv"}[command]
    )
    write("mine/synonyms.txt", "mine")
    entries = tmp_path / "given/entries.parquet"
    entries.write_bytes(b"PAR1" + bytes(40) + entries.read_bytes()[44:])
    assert "damaged" in cli.error(*commands[command][0], output)
    assert contents(tmp_path / "mine") == {tmp_path / "mine/synonyms.txt": b"mine"}


def test_a_sheet_is_not_written_through_a_dangling_link(cli, commands, tmp_path):
    (tmp_path / "sheet.csv").symlink_to(tmp_path / "elsewhere")
    assert "exists" in cli.error(*commands["sample"][0], tmp_path / "sheet.csv")
    assert not (tmp_path / "elsewhere").exists()


def test_a_build_goes_on_if_it_was_killed_between_the_entries_and_the_manifest(
    cli, build, tmp_path
):
    cli(*build, tmp_path / "dict")
    (tmp_path / "dict/taiyaku.json").unlink()
    cli(*build, tmp_path / "dict")
    assert ParaphraseDictionary.open(tmp_path / "dict").lookup("車")[0].paraphrase == "自動車"


@pytest.mark.parametrize("name", ["s3:a\\b", "~a [1]\\*?{x,y}", "~", "-'\"%41#x=1 辞書\n"])
def test_any_characters_may_be_in_a_dictionarys_path(
    cli, build, write, monkeypatch, tmp_path, name
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    if name == "~":
        Path(name).mkdir()
    cli(*build[:3], "--no-neural", *build[5:-1], f"--output={name}")
    cli(
        "paraphrase",
        "adapt",
        f"./{name}",
        write("text.txt", "自動車を売る。\n"),
        f"--output=./{name}2",
    )
    cli("paraphrase", "export", f"./{name}2", "--format", "parquet", f"--output=./{name}3")
    assert ParaphraseDictionary.open(name).lookup("車")[0].paraphrase == "自動車"
    assert Path(f"{name}3").is_file()
    shutil.move(name, "home")
    assert ParaphraseDictionary.open("~").lookup("車")[0].paraphrase == "自動車"


def test_a_path_that_is_not_utf_8_is_refused(cli, build, tmp_path):
    assert "is not UTF-8" in cli.error(*build, tmp_path / "\udc8e\udcab")
