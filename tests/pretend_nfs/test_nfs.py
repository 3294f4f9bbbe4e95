"""Commands end well, and leave nothing behind, on a disk that cannot remove a file while it is
open.
"""

import os
import shutil

import pyarrow.parquet as pq
import pytest

from taiyaku import sample
from taiyaku.storage.atomic import remove, remove_drafts, replacing
from tests.pretend_nfs import shim


@pytest.fixture(autouse=True)
def _on_nfs(monkeypatch):
    for name, function in (("unlink", shim.unlink), ("remove", shim.unlink), ("rmdir", shim.rmdir)):
        monkeypatch.setattr(os, name, function)


def hidden_folders(folder):
    return [path.name for path in folder.rglob(".*") if path.is_dir()]


def test_the_pretend_disk_keeps_a_folder_with_an_open_file(write):
    path = write("folder/file", "")
    with path.open(), pytest.raises(OSError, match="not empty"):
        shutil.rmtree(path.parent)


def test_a_folder_is_replaced_while_someone_reads_it(write, tmp_path):
    earlier = write("model/part/weights", "earlier")
    with earlier.open() as reader:
        with replacing(tmp_path / "model") as draft:
            write(draft / "weights", "later")
        assert (reader.read(), (tmp_path / "model/weights").read_text()) == ("earlier", "later")
    remove_drafts(tmp_path)
    assert not hidden_folders(tmp_path)


def test_any_other_failure_to_remove_a_folder_is_raised(write, monkeypatch):
    path = write("folder/file", "")
    monkeypatch.setattr(os, "unlink", lambda *_, **__: None)
    with pytest.raises(OSError, match="not empty"):
        remove(path.parent)


def test_fit_replaces_the_run_that_it_started_from_and_predict_uses_it(cli, tiny_bert, tmp_path):
    run = tmp_path / "run"
    links = tmp_path / "links"
    fit = (
        "fit",
        "--config",
        "align_finetune",
        "--trainer.max_steps",
        1,
        "--output",
        run,
        "--model.encoder",
    )
    cli(*fit, tiny_bert)
    cli(*fit, run / "model", "--overwrite")
    cli("predict", "--config", "align", "--model.encoder", run / "model", "--output", links)
    assert len(links.read_text().splitlines()) == 120
    assert not hidden_folders(tmp_path)


def test_a_dictionary_is_built_twice_and_a_glossary_once(cli, tiny_bert, tmp_path):
    build = (
        "paraphrase",
        "build",
        sample.PARALLEL,
        "--encoder",
        tiny_bert,
        "--output",
        tmp_path / "dict",
    )
    cli(*build, "--max-words", 20)
    cli(*build)
    assert pq.read_table(tmp_path / "dict/entries.parquet").num_rows
    cli("glossary", sample.PARALLEL, "--no-neural", "--output", tmp_path / "terms.tsv")
    assert len((tmp_path / "terms.tsv").read_text().splitlines()) > 1
    assert not hidden_folders(tmp_path)
