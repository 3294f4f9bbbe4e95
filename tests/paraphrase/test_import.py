import gzip
import random
from pathlib import Path

import pytest

import taiyaku

INPUTS = Path(__file__).parents[1] / "inputs/dictionaries"


@pytest.mark.parametrize(
    ("name", "pivots"), [("ehimer-1", "car\tsense: car"), ("ehimer-2", ""), ("ppdb-japanese", "")]
)
def test_each_published_layout_is_read(cli, tmp_path, name, pivots):
    cli("paraphrase", "import", INPUTS / f"{name}.txt", "--output", tmp_path / "dict")
    assert cli("paraphrase", "lookup", tmp_path / "dict", "自動車").lines == [f"車\t0.5\t{pivots}"]


@pytest.mark.parametrize("name", ["ehimer-1", "ehimer-2"])
def test_an_export_gives_the_imported_lines_back(cli, tmp_path, name):
    taiyaku.import_dictionary(INPUTS / f"{name}.txt", tmp_path)
    assert (
        cli("paraphrase", "export", tmp_path, "--format", "ehimer").out
        == (INPUTS / f"{name}.txt").read_text()
    )


def test_lines_in_any_order_give_each_phrases_best(write, tmp_path):
    chance = random.Random(0)
    best = {}
    rows = [
        (chance.randrange(300), chance.randrange(300), chance.randrange(1, 2**20) / 2**20)
        for _ in range(9000)
    ]
    for a, b, score in (row for row in rows if row[0] != row[1]):
        best.setdefault(a, {})[b] = max(score, best.get(a, {}).get(b, 0))
    text = "".join(
        f"語{' ' * (n % 2)}{a} ||| 語 {b} ||| {score}\r\n" for n, (a, b, score) in enumerate(rows)
    )
    dictionary = taiyaku.import_dictionary(
        write("all.gz", gzip.compress(text.encode())), tmp_path / "dict", top=3
    )
    for a, by_word in best.items():
        expected = [f"語{b}" for b in sorted(by_word, key=by_word.get, reverse=True)[:3]]
        assert [hit.paraphrase for hit in dictionary.lookup(f"語{a}")] == expected


@pytest.mark.parametrize(
    "line", ["車\t自動車\t0.5", "車 ||| 自動車 ||| nan", "車 ||| 自動車 ||| 7", " ||| 車 ||| 1"]
)
def test_a_bad_line_is_named_and_the_earlier_dictionary_stays(cli, write, tmp_path, line):
    taiyaku.import_dictionary(INPUTS / "ehimer-1.txt", tmp_path / "dict")
    path = write("bad.txt", f"猫 ||| ネコ ||| 1\n{line}\n")
    assert "line 2" in cli.error("paraphrase", "import", path, "--output", tmp_path / "dict")
    assert (
        taiyaku.ParaphraseDictionary.open(tmp_path / "dict").lookup("執筆者")[0].paraphrase
        == "著者"
    )


def test_a_built_dictionary_is_not_replaced(cli, store_dictionary):
    folder = store_dictionary("dict", {"車": ["自動車"]})
    assert "would be lost" in cli.error(
        "paraphrase", "import", INPUTS / "ehimer-1.txt", "--output", folder
    )
