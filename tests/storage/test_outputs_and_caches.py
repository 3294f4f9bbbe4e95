import io
import stat

import pytest

from taiyaku import sample
from taiyaku.storage import fingerprint
from taiyaku.storage.cache import cached_folder, entry_path
from taiyaku.storage.revision import package_revision


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_an_output_that_is_replaced_keeps_its_permissions(cli, write, tmp_path):
    private = write("links", "earlier")
    model = tmp_path / "model"
    command = ("align-statistical", sample.PARALLEL, "--output", private, "--save-model", model)
    cli(*command)
    modes = {private: 0o600, model: 0o750, model / "words.json": 0o640}
    for path, own in modes.items():
        path.chmod(own)
    write("model/notes.txt", "mine")
    cli(*command)
    assert {path: mode(path) for path in modes} == modes
    assert (model / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("command", ["tokenize", "score-pairs", "analyze"])
def test_a_file_that_comes_through_stdin_is_not_replaced(
    cli, write, monkeypatch, cohesion_run, command
):
    corpus = write("c.tsv", "猫が寝る。\tThe cat sleeps.\n")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(corpus.read_bytes())))
    own = {
        "analyze": (cohesion_run / "model", "-"),
        "score-pairs": ("-", "--encoder", cohesion_run / "model"),
    }
    assert "also an input" in cli.error(command, *own.get(command, "-"), "--output", corpus)
    assert corpus.read_text() == "猫が寝る。\tThe cat sleeps.\n"


@pytest.mark.parametrize("damage", [b"0.01", b"", None])
def test_a_damaged_cache_entry_is_made_again_and_a_whole_one_is_not(tmp_path, damage):
    built = []

    def score():
        entry = entry_path(tmp_path, "scores", "corpus")
        return (
            cached_folder(entry, lambda folder: built.append((folder / "score").write_text("0.99")))
            / "score"
        )

    assert (score().read_text(), score().read_text(), len(built)) == ("0.99", "0.99", 1)
    score().unlink() if damage is None else score().write_bytes(damage)
    assert (score().read_text(), len(built)) == ("0.99", 2)


def test_damaged_eight_bit_layers_do_not_change_the_scores(cli, tiny_bert, tmp_path, monkeypatch):
    monkeypatch.setenv("TAIYAKU_CACHE", str(tmp_path))
    command = ("score-pairs", sample.PARALLEL, "--encoder", tiny_bert)
    expected = cli(*command).out
    (path,) = tmp_path.glob("int8-*/int8.safetensors")
    path.write_bytes(path.read_bytes()[:-9000] + bytes(9000))
    assert cli(*command).out == expected


def test_other_code_has_other_cache_entries(monkeypatch):
    entry = entry_path(None, "scores", "corpus")
    monkeypatch.setattr(fingerprint, "our_revision", lambda: "later")
    assert entry_path(None, "scores", "corpus") != entry


def test_only_what_can_change_a_result_changes_the_revision(write, tmp_path):
    def revision(name, text):
        write(name, text)
        return package_revision(tmp_path)

    first = revision(
        "language/words.py", 'def words(text):\n    """Split it."""\n    return text.split(" ")\n'
    )
    assert (
        revision(
            "language/words.py", "# By spaces.\n\ndef words(text):\n    return text.split(' ')\n"
        )
        == first
    )
    assert revision("reports/page.py", "TITLE = 'Links'\n") == first
    second = revision("language/words.py", "def words(text):\n    return text.split(',')\n")
    assert len({first, second, revision("shipped/weights.json", "{}")}) == 3
