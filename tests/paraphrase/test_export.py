import csv
import lzma
import math
import re

import duckdb
import pytest

from taiyaku.paraphrase.dictionary.entries import WITH_EXAMPLES, Paraphrase, as_table, write_entries
from taiyaku.paraphrase.dictionary.folder import publish


@pytest.fixture
def export(cli, store_dictionary):
    folder = store_dictionary(
        "dict", {"子供": ["子ども", "小さな子"], "走る": ["駆ける"]}, "child", {"子ども"}
    )
    return lambda format, *options: cli(
        "paraphrase", "export", folder, "--format", format, *options
    )


def test_the_table_takes_cut_offs(export):
    assert export("tsv").lines == ["子供\t子ども\t1", "子供\t小さな 子\t0.5", "走る\t駆ける\t1"]
    assert (
        export("tsv", "--top", 1).lines
        == export("tsv", "--min-score", 0.6).lines
        == ["子供\t子ども\t1", "走る\t駆ける\t1"]
    )


def test_parquet_is_read_by_duckdb(export, tmp_path):
    export("parquet", "--output", tmp_path / "out.parquet", "--top", 1)
    rows = duckdb.read_parquet(str(tmp_path / "out.parquet")).fetchall()
    assert rows == [("子供", "子ども", 1, ["child"], True), ("走る", "駆ける", 1, ["child"], False)]


def test_ppdb_has_its_six_fields(export):
    label, phrase, paraphrase, features, links, relation = export("ppdb").lines[1].split(" ||| ")
    assert (label, phrase, paraphrase, links, relation) == (
        "[X]",
        "子供",
        "小さな 子",
        "0-0",
        "OtherRelated",
    )
    values = {
        name: float(value) for name, value in (feature.split("=") for feature in features.split())
    }
    assert values == pytest.approx({"PPDB2.0Score": 0.5, "-logp(e2|e1)": math.log(2)}, abs=1e-5)


def test_solr_rules_keep_the_phrase_and_escape_its_syntax(cli, export, store_dictionary):
    assert (
        export("solr").lines
        == export("elasticsearch").lines
        == ["子供 => 子供, 子ども, 小さな子", "走る => 走る, 駆ける"]
    )
    awkward = store_dictionary("awkward", {"#猫": ["a,b", "c=>d", "e\\"]})
    assert cli("paraphrase", "export", awkward, "--format", "solr").lines == [
        r"\#猫 => \#猫, a\,b, c\=>d, e\\"
    ]


def test_sudachi_groups_expand_one_way_and_mark_variants(export):
    assert [",".join(row) for row in csv.reader(export("sudachi").lines)] == [
        "000001,1,0,1,0,0,0,(),子供,,",
        "000001,1,1,1,0,0,2,(),子ども,,",
        "000001,1,1,3,0,0,0,(),小さな子,,",
        "",
        "000002,2,0,1,0,0,0,(),走る,,",
        "000002,2,1,2,0,0,0,(),駆ける,,",
        "",
    ]


def test_the_dictionary_is_not_overwritten(cli, store_dictionary):
    folder = store_dictionary("dict", {"車": ["自動車"]})
    assert "also an input" in cli.error(
        "paraphrase",
        "export",
        folder,
        "--format",
        "parquet",
        "--output",
        folder / "entries.parquet",
    )


@pytest.fixture
def evidenced(tmp_path):
    """A dictionary in which only 寺院 → 仏閣 and 子ども → 子供 are safe."""

    def hit(paraphrase, score=0.99, shared=50, pivots=("x",)):
        return Paraphrase(
            paraphrase, score, pivots, shared is None, "", 100, 100, shared, "例", "example"
        )

    entries = {
        "かみ": [hit("神様")],
        "三条": [hit("3条"), hit("条里")],
        "奇麗": [hit("きれいさ", shared=None, pivots=())],
        "子ども": [hit("子供", shared=None)],
        "寺院": [
            hit("寺"),
            hit("仏教寺院"),
            hit("伽藍", shared=9),
            hit("仏閣"),
            hit("神社", score=0.5),
        ],
    }
    table = as_table(sorted(entries.items()), WITH_EXAMPLES)
    publish(tmp_path / "evidenced", lambda path: write_entries(path, WITH_EXAMPLES, [table]), {})
    return tmp_path / "evidenced"


def test_cautious_rules_leave_out_numbers_short_words_parts_and_weak_evidence(cli, evidenced):
    export = ("paraphrase", "export", evidenced, "--cautious", "--top", 1, "--format")
    assert cli(*export, "solr").lines == ["子ども => 子ども, 子供", "寺院 => 寺院, 仏閣"]


@pytest.mark.slow
def test_cautious_rules_from_software_strings_are_words_and_swap_no_opposites(
    cli, data, write, tmp_path
):
    """The corpus is a fifth of the strings, and all that hold one of the words in question."""
    with lzma.open(data / "libreoffice-ui.tsv.xz", "rt", encoding="utf-8", newline="\n") as file:
        wanted = re.compile("表(?!示)|テーブル|フォルダ|[上下][限端]|および")
        rows = [row for n, row in enumerate(file) if n % 5 == 0 or wanted.search(row)]
    corpus = write("corpus.tsv", "".join(rows))
    folder = tmp_path / "dict"
    cli("paraphrase", "build", corpus, "--no-neural", "--output", folder)
    rules = [
        line.split(" => ")
        for line in cli("paraphrase", "export", folder, "--format=solr", "--cautious").lines
    ]
    pairs = {(phrase, other) for phrase, others in rules for other in others.split(", ")[1:]}
    assert {
        ("表", "テーブル"),
        ("テーブル", "表"),
        ("フォルダ", "フォルダー"),
        ("フォルダー", "フォルダ"),
    } <= pairs
    assert not [pair for pair in pairs if re.search("[上下][限端]|および|の|を", "".join(pair))]


@pytest.mark.parametrize(
    "format", ["parquet", "tsv", "ehimer", "ppdb", "solr", "elasticsearch", "sudachi"]
)
def test_every_format_takes_cautious(cli, evidenced, tmp_path, format):
    export = ("paraphrase", "export", evidenced, "--format", format, "--output", tmp_path / "out")
    assert "Wrote 10 pairs" in cli(*export).err
    assert "Wrote 2 pairs" in cli(*export, "--cautious").err


def test_cautious_is_refused_where_scores_are_not_chances(cli, store_dictionary):
    folder = store_dictionary("dict", {"車": ["自動車"]})
    assert "default recipe" in cli.error(
        "paraphrase", "export", folder, "--format", "solr", "--cautious"
    )


def test_no_word_is_in_more_sudachi_groups_than_chikkarpy_can_count(cli, store_dictionary):
    folder = store_dictionary("dict", {f"語{n}": ["物"] for n in range(300)} | {"物": ["品"]})
    exported = cli("paraphrase", "export", folder, "--format", "sudachi")
    assert sum(",物," in line for line in exported.lines) == 255
    assert "46 pairs are left out" in exported.err
