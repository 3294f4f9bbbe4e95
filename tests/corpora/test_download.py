import io
import os
import tarfile

import pytest

from taiyaku.corpora import download


def archive(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as members:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            members.addfile(member, io.BytesIO(content))
    return data.getvalue()


def test_a_corpus_is_unpacked_where_the_other_commands_read_it(cli, mirror, inputs, tmp_path):
    folder, url = mirror
    sides = {"japanese": "猫 が 寝る\n", "english": "cats sleep\n", "align": "0-0\n"}
    gold = {
        f"kftt-alignments/data/{side}-{split}.txt": text.encode()
        for side, text in sides.items()
        for split in ("dev", "test")
    }
    crawl = {"en-ja/en-ja.bicleaner05.txt": (inputs / "jparacrawl-v3.txt").read_bytes()}
    for name, files, licence, lines in (
        ("kftt-gold", gold, "CC BY-SA", 1),
        ("jparacrawl", crawl, "research only", 7),
    ):
        (folder / f"{name}.tar.gz").write_bytes(archive(files))
        command = ("download", name, "--mirror", url, "--output", tmp_path / name)
        result = cli(*command)
        assert licence in result.err
        assert len(cli("tokenize", *result.lines).lines) == lines
        assert "already exists" in cli.error(*command)
    assert (tmp_path / "kftt-gold/dev.align").read_text() == "0-0\n"


WHOLE = archive({"a/b.knp": os.urandom(50_000)})


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "404"),
        (
            {"kwdlc.tar.gz": WHOLE[:999], "kwdlc.tar.gz.length": b"5000"},
            "stopped after 999 of 5,000",
        ),
        ({"kwdlc.tar.gz": WHOLE[:-4]}, "not a sound"),
        ({"kwdlc.tar.gz": b"<html>Sign in</html>"}, "not a sound"),
        ({"kwdlc.tar.gz": archive({"../../escaped": b"x"})}, "outside"),
    ],
    ids=["absent", "cut off", "truncated", "a page", "escaping"],
)
def test_a_failed_download_leaves_nothing(cli, mirror, tmp_path, files, cause):
    for name, content in files.items():
        (mirror[0] / name).write_bytes(content)
    assert cause in cli.error(
        "download", "kwdlc", "--mirror", mirror[1], "--output", tmp_path / "kwdlc"
    )
    assert list(tmp_path.iterdir()) == []


def test_links_are_left_out(cli, mirror, tmp_path):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as members:
        link = tarfile.TarInfo("a/link")
        link.type = tarfile.SYMTYPE
        link.linkname = str(tmp_path)
        members.addfile(link)
        members.addfile(tarfile.TarInfo("a/link/inner.knp"), io.BytesIO())
    (mirror[0] / "kwdlc.tar.gz").write_bytes(data.getvalue())
    assert (
        "not a plain file"
        in cli("download", "kwdlc", "--mirror", mirror[1], "--output", tmp_path / "kwdlc").err
    )
    assert sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*.knp")) == [
        "kwdlc/link/inner.knp"
    ]


def test_a_users_files_are_kept_even_if_they_appear_during_the_download(
    cli, mirror, write, tmp_path, monkeypatch
):
    (mirror[0] / "kwdlc.tar.gz").write_bytes(WHOLE)
    command = ("download", "kwdlc", "--mirror", mirror[1], "--output")
    fetch = download.fetch
    mine = [write(name, "mine") for name in ("file", "hidden/.notes", ".late.parts/archive")]
    (tmp_path / "dangling").symlink_to(tmp_path / "elsewhere")
    monkeypatch.setattr(
        download, "fetch", lambda *given: (fetch(*given), mine.append(write("late/b.knp", "mine")))
    )
    for name in ("file", "hidden", "dangling", "late"):
        assert "already exists" in cli.error(*command, tmp_path / name)
    assert {
        path: path.read_text() for path in tmp_path.rglob("*") if path.is_file()
    } == dict.fromkeys(mine, "mine")
    assert len(mine) == 4


def test_commercial_corpora_are_explained(cli):
    assert "auto_conv" in cli.error("download", "KC")
    assert "licensed" in cli.error("download", "yomiuri")
