import io
import os
import stat

import pytest

from taiyaku import sample
from taiyaku.storage import fingerprint
from taiyaku.storage.atomic import replacing
from taiyaku.storage.cache import cached_folder, entry_path
from taiyaku.storage.revision import package_revision
from taiyaku.storage.work_folder import WorkFolder


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_an_output_that_is_replaced_keeps_its_permissions(cli, write, tmp_path):
    private = write("links", "earlier")
    model = tmp_path / "model"
    command = ("align-statistical", sample.PARALLEL, "--output", private, "--save-model", model)
    cli(*command)
    modes = {private: 0o600, model: 0o750, model / "words.json": 0o640}
    for path, permissions in modes.items():
        path.chmod(permissions)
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
    inputs = {
        "analyze": (cohesion_run / "model", "-"),
        "score-pairs": ("-", "--encoder", cohesion_run / "model"),
    }
    assert "also an input" in cli.error(command, *inputs.get(command, "-"), "--output", corpus)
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


def test_others_cannot_read_the_draft_of_a_private_file(write):
    private = write("links", "earlier")
    private.chmod(0o600)
    with replacing(private) as draft:
        draft.write_text("new")
        assert mode(draft) == 0o600


def test_nothing_is_left_of_a_replaced_folder(write, tmp_path):
    write("model/weights", "earlier")
    with replacing(tmp_path / "model") as draft:
        draft.mkdir()
    assert list(tmp_path.rglob("*")) == [tmp_path / "model"]


def test_a_run_removes_the_drafts_that_killed_runs_left_of_its_output_alone(write, tmp_path):
    stale = [write(".draft-1-out", ""), write(".out.parts/.draft-1-part", "")]
    of_another_output = write(".draft-1-other", "")
    with WorkFolder(tmp_path / "out"):
        assert not any(path.exists() for path in stale)
    assert list(tmp_path.iterdir()) == [of_another_output]


def test_a_named_pipe_gets_the_output_and_stays_a_pipe(cli, write, tmp_path):
    corpus = write("c.tsv", "猫が寝る。\tIt sleeps.\n")
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    cli("tokenize", corpus, "--output", pipe)
    received = os.read(reader, 1000)
    os.close(reader)
    assert received.decode() == "猫 が 寝る 。 ||| It sleeps .\n"
    assert pipe.is_fifo()


def test_a_users_object_is_known_by_its_attributes_and_not_by_its_address():
    class Rule:
        def __init__(self, inner):
            self.inner = inner

    rules = [Rule(Rule(ratio)) for ratio in (0.1, 0.1, 0.2)]
    first, same, other = map(fingerprint.object_identity, rules)
    assert first == same != other
