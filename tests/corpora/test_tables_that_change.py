"""Tables whose later rows, far cells or other files differ from what their first rows show."""

import csv
import json
import zipfile

import pytest

from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.corpora.knp.phrases import read_document
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.paraphrase.evaluation.recall import read_references

JA = "猫が寝る。"
EN = "The cat sleeps."


@pytest.fixture
def keep_all(cli, tiny_bert):
    return lambda *corpus, run=cli: run("filter", *corpus, "--threshold", 0, "--encoder", tiny_bert)


@pytest.fixture
def workbook(inputs, tmp_path):
    """A real workbook, whose first sheet has these cells of text."""

    def write(cells):
        rows = {}
        for place, text in cells.items():
            row = rows.setdefault(int(place.lstrip("ABCDFX")), [])
            row.append(f'<c r="{place}" t="inlineStr"><is><t>{text}</t></is></c>')
        body = "".join(
            f'<row r="{number}">{"".join(row)}</row>' for number, row in sorted(rows.items())
        )
        with (
            zipfile.ZipFile(inputs / "cases/book.xlsx") as book,
            zipfile.ZipFile(tmp_path / "a.xlsx", "w") as copy,
        ):
            for name in book.namelist():
                content = body if name.endswith("sheet1.xml") else ""
                sheet = f"<worksheet><sheetData>{content}</sheetData></worksheet>"
                copy.writestr(name, sheet if "worksheets/sheet" in name else book.read(name))
        return tmp_path / "a.xlsx"

    return write


def test_records_whose_fields_change_their_names_are_counted(cli, keep_all, write):
    records = [{"ja": JA, "en": EN}] * 210 + [{"jpn": JA, "eng": EN}] * 3
    corpus = write("a.jsonl", "".join(f"{json.dumps(record)}\n" for record in records))
    result = cli("tokenize", corpus)
    assert (len(result.lines), "malformed line: 3 (lines 211, 212, 213)" in result.err) == (
        213,
        True,
    )
    assert "line 211" in cli.error("tokenize", corpus, "--strict")
    assert list(map(json.loads, keep_all(corpus).lines)) == records[:210]


@pytest.mark.parametrize(
    ("first", "later", "cause"),
    [
        (f"{JA}\t{EN}", f"{EN}\t{JA}", "sides swapped"),
        ("猫 が 寝る 。\tThe cat sleeps .", f"{JA}\t{EN}", "not tokenised"),
        ("猫 が 寝る 。 ||| The cat sleeps .", f"{JA} ||| {EN}", "not tokenised"),
        (f"{JA}\t{EN}", "NHK\tNHK (日本放送協会) is a broadcaster", None),
        ("猫 が 寝る 。\tThe cat sleeps .", "ありがとう\tthanks", None),
        ("猫 が 寝る 。 ||| The cat sleeps .", "The cat sleeps . ||| 猫 が 寝る 。", None),
    ],
)
def test_a_later_row_of_another_layout_is_counted(write, first, later, cause):
    corpus = ParallelCorpus(write("a.txt", f"{first}\n" * 210 + f"{later}\n"))
    assert [pair.problem for pair in corpus] == [None] * 210 + [cause]


def test_a_huge_csv_cell_is_one_pair(cli, write):
    corpus = write("a.csv", f'ja,en\n{JA},{EN}\n{JA},"{"cat " * 37_500}"\n{JA},{EN}\n')
    assert [line.count("cat") > 37_000 for line in cli("tokenize", corpus).lines] == [
        False,
        True,
        False,
    ]
    assert "too long: 1 (line 3)" in cli("align-statistical", corpus).err


@pytest.mark.parametrize("far", ["B1048576", "XFD1000"])
def test_a_stray_cell_is_named(cli, workbook, far):
    assert f"the cell {far} stands far" in cli.error(
        "tokenize", workbook({"A1": JA, "B1": EN, far: "x"})
    )


def test_a_workbooks_text_does_not_become_a_formula(keep_all, workbook):
    cells = {"A1": JA, "B1": EN, "C1": "-5", "A2": "猫だ。", "B2": "A cat.", "C2": "=1+1"}
    assert [row[2] for row in csv.reader(keep_all(workbook(cells)).lines)] == ["-5", "'=1+1"]


@pytest.mark.parametrize(
    ("name", "header"), [("b.tsv", "ja\ten\tlicence\tauthor"), ("b.csv", "ja,en,author,licence")]
)
def test_filter_does_not_join_files_whose_columns_differ(cli, keep_all, write, name, header):
    first = write("a.tsv", f"ja\ten\tauthor\tlicence\n{JA}\t{EN}\tx\tMIT\n")
    second = write(name, f"{header}\n{header[2].join([JA, EN, 'y', 'z'])}\n")
    assert "cannot share one file" in keep_all(first, second, run=cli.error)


@pytest.mark.parametrize(
    "text",
    [
        "言い換えの一覧\n車\t自動車\t一般\n",
        "車\t自動車\t一般\tmemo\n",
        "題\nquery\tid\tparaphrase\tdomain\n車\t1\t自動車\t一般\n",
    ],
)
def test_references_may_have_a_title_or_another_column(write, text):
    assert read_references(write("a.tsv", text)) == read_references(
        write("b.tsv", "車\t自動車\t一般\n")
    )


@pytest.mark.parametrize("name", ["対訳: 1.tsv", "[new] a.tsv", "a #1.tsv"])
def test_a_path_that_looks_like_yaml_is_a_path(cli, tiny_bert, write, tmp_path, monkeypatch, name):
    monkeypatch.chdir(write(name, f"{JA}\t{EN}\n").parent)
    cli(
        "predict",
        "--config",
        "align",
        "--model.encoder",
        tiny_bert,
        "--data.corpus",
        name,
        "--output",
        f"{name}.out",
    )
    assert (tmp_path / f"{name}.out").read_text().count("\n") == 1


def test_jumans_escaped_space_is_read_and_written_back(write):
    words = ["猫 ねこ 猫 名詞 6 普通名詞 1 * 0 * 0 NIL", "\\  \\  \\  特殊 1 空白 6 * 0 * 0 NIL"]
    text = "\n".join(["# S-ID:d-1", "* -1D", "+ -1D", *words, "EOS", ""])
    (source,) = KnpCorpus(write("a.knp", text))
    assert read_document(source).phrases[0].text == "猫 "
    assert source.with_relations({}, []) == text
