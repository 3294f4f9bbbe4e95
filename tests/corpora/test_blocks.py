"""Reading only some blocks of a corpus, and reading with a user's class."""

import csv
import gzip
import importlib
import io
import json
import os
import pickle
import subprocess
import sys
from itertools import count

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taiyaku import TaiyakuError
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.options import ReadOptions

# More than the rows that settle a table, and than two strides of the offsets that a file notes.
PAIRS = [(f"猫が{n}匹いる。", f"There are {n} cats.") for n in range(280)]
READER = """
from taiyaku.corpora.parallel.pairs import SentencePair


class Reader:
    def __init__(self, separator):
        self.separator = separator

    def read(self, path):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            yield SentencePair(number, *line.split(self.separator))
"""


def lines(template, pairs=PAIRS):
    return "".join(template.format(*pair) for pair in pairs)


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blocks")
    sheet = io.StringIO()
    broken = [(ja.replace("が", "が\n" * (n % 3) or "が"), en) for n, (ja, en) in enumerate(PAIRS)]
    csv.writer(sheet, delimiter="\t").writerows([("ja", "en"), *broken])
    units = lines('<tu><tuv lang="ja"><seg>{}</seg></tuv><tuv lang="en"><seg>{}</seg></tuv></tu>')
    files = {
        "plain.tsv": lines("{}\t{}\n").encode(),
        "joined.tsv": (
            "title\nja\ten\n"
            + lines("{}\t{}\n\n", PAIRS[:60])
            + "ja\ten\n"
            + lines("{}\t{}\n")
            + "\n\n"
        ).encode(),
        "quoted.tsv": sheet.getvalue().encode(),
        "quoted.csv": sheet.getvalue().replace("\t", ",").encode("cp932"),
        "wide.txt": lines("{} ||| {}\r").encode("utf-16"),
        "packed.tsv.gz": gzip.compress(lines("{}\t{}\n").encode()),
        "records.jsonl": lines('{{"ja": "{}", "en": "{}"}}\n').encode(),
        "array.json": json.dumps(PAIRS).encode(),
        "memory.tmx": f"<tmx>{units}</tmx>".encode(),
        "sides.ja": lines("{0}\n").encode(),
        "sides.en": lines("{1}\r\n").encode(),
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
    pq.write_table(
        pa.table(list(zip(*PAIRS, strict=True)), ["ja", "en"]),
        folder / "groups.parquet",
        row_group_size=90,
    )
    corpus = ParallelCorpus(folder)
    assert corpus.size == 11 * 280 + 120
    return pickle.loads(pickle.dumps(corpus)), list(corpus)


@settings(max_examples=25)
@given(st.integers(1, 160), st.integers(0, 5), st.integers(1, 6))
def test_blocks_are_slices_of_the_whole_in_every_format(corpora, size, first, step):
    corpus, records = corpora
    expected = [
        (n, records[n * size : (n + 1) * size])
        for n in range(first, -(-len(records) // size), step)
    ]
    assert list(corpus.blocks(size, count(first, step))) == expected


def test_a_copy_of_a_counted_corpus_never_reads_the_bytes_of_distant_blocks(write):
    pairs = PAIRS * 25
    path = write("a.tsv", lines("{}\t{}\n", pairs))
    corpus = ParallelCorpus(path)
    assert corpus.size == 7000
    content = path.read_bytes()
    written = path.stat().st_mtime_ns
    path.write_bytes(b"\xff" * (len(content) // 2) + content[len(content) // 2 :])
    os.utime(path, ns=(written, written))
    ((index, block),) = pickle.loads(pickle.dumps(corpus)).blocks(100, [69, 70])
    assert (index, block[0].line, [(pair.ja, pair.en) for pair in block]) == (
        69,
        6901,
        pairs[6900:],
    )


def test_a_record_has_the_id_that_its_file_gives_it(write):
    rows = "No\tja\ten\n7\t猫だ。\tA cat.\n8\t犬だ。\n\t鳥だ。\tA bird.\n"
    corpus = ParallelCorpus([write("a.tsv", rows), write("b.tsv", rows)])
    assert [pair.id for pair in corpus] == ["7", "8", None] * 2


def test_blocks_out_of_order_and_a_file_cut_short_are_refused(write):
    corpus = ParallelCorpus(write("a.tsv", lines("{}\t{}\n")))
    with pytest.raises(ValueError, match="must rise"):
        list(corpus.blocks(10, [2, 1]))
    write("a.tsv", lines("{}\t{}\n", PAIRS[:5]))
    with pytest.raises(TaiyakuError, match="has changed"):
        list(corpus.blocks(10, [0]))


def test_a_process_started_later_reads_the_stdin_that_its_parent_drained(tmp_path):
    opening = "from taiyaku.corpora.parallel.corpus import ParallelCorpus"
    opening += "; print(ParallelCorpus('-').size, flush=True)"
    parent = (
        f"{opening}; import subprocess, sys; subprocess.run([sys.executable, '-c', {opening!r}])"
    )
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    output = subprocess.check_output(
        [sys.executable, "-c", parent], input=lines("{}\t{}\n").encode(), env=environment
    )
    assert output.split() == [b"280", b"280"]
    assert list(tmp_path.iterdir()) == []


@pytest.fixture
def reader(write, tmp_path, monkeypatch):
    write("my_reader.py", READER)
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("my_reader").Reader
    del sys.modules["my_reader"]


def test_a_reader_from_outside_the_package_gives_the_records(reader, write):
    path = write("mine.dat", lines("{} => {}\n", [*PAIRS[:4], ("犬", " ")]))
    corpus = pickle.loads(pickle.dumps(ParallelCorpus(path, reader=reader(" => "))))
    assert [pair.problem or (pair.ja, pair.en) for pair in corpus] == [*PAIRS[:4], "empty side"]
    assert [(n, [pair.line for pair in block]) for n, block in corpus.blocks(2, [0, 2])] == [
        (0, [1, 2]),
        (2, [5]),
    ]
    with pytest.raises(TaiyakuError, match="drop the options"):
        ParallelCorpus(path, ReadOptions(ja_column=2), reader(" => "))


def test_the_fingerprint_follows_a_readers_settings_and_source(reader, write):
    path = write("mine.tsv", lines("{}\t{}\n", PAIRS[:4]))

    def fingerprint(*separator):
        return ParallelCorpus(path, reader=reader(*separator) if separator else None).fingerprint

    before = [fingerprint(), fingerprint("\t"), fingerprint("。\t")]
    assert fingerprint("\t") == before[1]
    write("my_reader.py", READER.replace(", 1)", ", 2)"))
    assert len({*before, fingerprint("\t")}) == 4
