"""Corpora that come as zip archives, as those of OPUS do."""

import io
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from taiyaku.corpora.parallel.corpus import ParallelCorpus

JA = "猫が寝る。\n犬が走る。\n"
EN = "The cat sleeps.\nThe dog runs.\n"
WORDS = ["猫 が 寝る 。 ||| The cat sleeps .", "犬 が 走る 。 ||| The dog runs ."]
TABLE = "猫が寝る。\tThe cat sleeps.\n犬が走る。\tThe dog runs.\n"
OPUS = {
    "README": "Corpus Name: Pets\n",
    "LICENSE": "Free to use.\n",
    "Pets.en-ja.en": EN,
    "Pets.en-ja.ja": JA,
    "Pets.en-ja.ids": "en/a.xml.gz\tja/a.xml.gz\t1\t1\n",
    "Pets.en-ja.scores": "1.1\n1.2\n",
    "Pets.en-ja.xml": "<cesAlign/>",
}


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def parquet():
    content = io.BytesIO()
    pq.write_table(pa.table({"ja": JA.splitlines(), "en": EN.splitlines()}), content)
    return content.getvalue()


@pytest.mark.parametrize(
    "files",
    [
        OPUS,
        {"_about.txt": "A list of sentences.", "jpn.txt": TABLE},
        {"pets/": "", "pets/a.tsv": TABLE.encode("cp932"), "__MACOSX/pets/._a.tsv": b"\0\5"},
        {"part-10.tsv": TABLE.splitlines()[1], "part-2.tsv": TABLE.splitlines()[0]},
        {"pets.parquet": parquet()},
    ],
    ids=["OPUS", "one table", "a folder zipped on a Mac", "shards", "Parquet"],
)
def test_the_pairs_in_an_archive_are_read_from_a_file_and_from_stdin(
    cli, write, monkeypatch, files
):
    assert cli("tokenize", write("en-ja.txt.zip", zipped(files))).lines == WORDS
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(zipped(files))))
    assert cli("tokenize", "-").lines == WORDS


def test_a_late_block_of_an_archive_has_its_own_pairs(write):
    sides = {
        "a.ja": [f"猫が{n}匹。" for n in range(400)],
        "a.en": [f"{n} cats." for n in range(400)],
    }
    corpus = ParallelCorpus(
        write("a.zip", zipped({name: "\n".join(sides[name]) for name in sides}))
    )
    ((_, block),) = corpus.blocks(2, [150])
    assert [(pair.line, pair.en) for pair in block] == [(301, "300 cats."), (302, "301 cats.")]


def test_filter_writes_the_two_sides_of_an_archive(cli, tiny_bert, write, tmp_path):
    archive = write("en-ja.txt.zip", zipped(OPUS))
    cli("filter", archive, "--threshold", 0, "--encoder", tiny_bert, "--output", tmp_path / "kept")
    assert (tmp_path / "kept.ja").read_text() == JA
    assert (tmp_path / "kept.en").read_text() == EN


def test_an_archive_is_not_overwritten(cli, write):
    archive = write("en-ja.txt.zip", zipped(OPUS))
    assert "also an input" in cli.error("tokenize", archive, "--output", archive)


def with_a_password(content):
    """Sets the flag of the archive's first entry that says that it is encrypted."""
    flags = content.index(b"PK\1\2") + 8
    return content[:flags] + b"\1" + content[flags + 1 :]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped(OPUS)[:-30], "truncated or damaged"),
        (zipped({"README": "Hello.", "a.png": "x"}), "holds no corpus files"),
        (zipped({"a.ja": JA}), "one side of a corpus"),
        (zipped({"a.ja": JA, "a.en": EN * 2}), "a.zip/a.ja has 2 lines but"),
        (with_a_password(zipped({"a.tsv": TABLE})), "password"),
    ],
    ids=["cut", "no corpus", "one side", "unequal sides", "encrypted"],
)
def test_an_archive_that_cannot_be_read_gets_its_cause(cli, write, content, cause):
    assert cause in cli.error("tokenize", write("a.zip", content))
