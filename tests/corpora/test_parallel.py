import csv
import gzip
import io
import json
import tarfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from xopen import xopen

from taiyaku import TaiyakuError
from taiyaku.corpora.delimited import without_formula
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.corpora.text import read_lines

ROWS = [
    ("d1", "気が向いたら行くよ。", "I will go if I feel like it."),
    ("d1", "駅で待っていてください。", "Please wait for me at the station."),
    ("d2", "その本はもう読みました。", "I have already read that book."),
    ("d2", "とても面白かったです。", "It was very interesting."),
]
PAIRS = [row[1:] for row in ROWS]


def pairs(path, **options):
    return [
        pair.problem or (pair.ja, pair.en) for pair in ParallelCorpus(path, ReadOptions(**options))
    ]


def rows(path, **options):
    return [
        (pair.document, pair.ja, pair.en) for pair in ParallelCorpus(path, ReadOptions(**options))
    ]


def table(template, header=""):
    return header + "".join(template.format(*row) for row in ROWS)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plain.tsv", table("{}\t{}\t{}\n")),
        ("no-last-line-end.tsv", table("{}\t{}\t{}\n").rstrip()),
        ("windows.TSV", "\ufeff" + table("{}\t{}\t{}\r\n") + "\r\n\t\t\r\n"),
        ("padded.tsv", table("{}\t{}\t{}\t\t\n")),
        ("quoted.tsv", table('"{}"\t"{}"\t"{}"\n')),
        ("titled.csv", table("{},{},{}\n", "対訳, 第1版\n\nDocument ID,Japanese,ENGLISH\n")),
        ("semicolons.csv", table("{};{};{}\n", "doc;ja;en\n")),
        ("tabs.csv", table("{}\t{}\t{}\n")),
        ("reordered.tsv", table("{2}\tx\t{0}\t{1}\n", "en\tnote\tid\tja\n")),
        ("mac.tsv", table("{}\t{}\t{}\r")),
        ("ids-last.tsv", table("{2}\t{1}\t{0}\n")),
        ("records.jsonl", table('{{"doc_id": "{}", "ja": "{}", "en": "{}"}}\n')),
        ("nested.json", table('{{"id": "{}", "translation": {{"ja": "{}", "en": "{}"}}}}\n')),
        (
            "array.json",
            json.dumps([dict(zip(("id", "ja", "en"), row, strict=True)) for row in ROWS]),
        ),
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_rows(write, name, text):
    assert rows(write(name, text)) == ROWS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "対訳, 第1版\nja;en\n猫だ。;Yes, a cat.\n犬だ。;No, a dog.\n",
            ["Yes, a cat.", "No, a dog."],
        ),
        (
            "対訳, 第1版\n2024年, 編集部\nja;en\n猫だ。;Yes, a cat.\n犬だ。;No, a dog.\n",
            ["Yes, a cat.", "No, a dog."],
        ),
        ("Pets, v1\n\nja;en;score\n猫だ。;A cat.;0,9\n犬だ。;A dog.;0,8\n", ["A cat.", "A dog."]),
    ],
)
def test_a_comma_in_the_title_does_not_outvote_the_semicolon_in_the_header(write, text, expected):
    assert pairs(write("a.csv", text)) == [("猫だ。", expected[0]), ("犬だ。", expected[1])]


def test_a_spreadsheet_export_gives_the_clean_rows(inputs):
    assert rows(inputs / "documents-excel.csv") == rows(inputs / "documents.tsv") == ROWS


@pytest.mark.parametrize("suffix", [".gz", ".xz", ".zst", ".bz2"])
def test_compressed_text_is_read_and_a_truncated_file_is_named(tmp_path, suffix):
    path = tmp_path / f"corpus.tsv{suffix}"
    with xopen(path, "wt", encoding="utf-8") as file:
        file.write(table("{}\t{}\t{}\n"))
    assert rows(path) == ROWS
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(TaiyakuError, match="truncated or damaged"):
        rows(path)


def test_an_encoding_is_found_or_named_and_a_wrong_one_gets_its_line(inputs, write):
    assert (
        rows(inputs / "documents-cp932.tsv")
        == rows(inputs / "documents-cp932.tsv", encoding="cp932")
        == ROWS
    )
    for encoding in ("euc_jp", "utf-16"):
        assert rows(write("a.tsv", table("{}\t{}\t{}\n").encode(encoding))) == ROWS
    assert (
        rows(write("b.tsv", table("{}\t{}\t{}\n").encode("iso2022_jp")), encoding="iso2022_jp")
        == ROWS
    )
    with pytest.raises(TaiyakuError, match=r"line 1: not utf-8 .*--encoding"):
        rows(inputs / "documents-cp932.tsv", encoding="utf-8")
    assert "WarⅡ" in next(read_lines(write("c.en", "However, after World WarⅡmany sects split\n")))
    late = write("late.tsv", "猫\tcat\n".encode() * 9000 + "犬\tdog\n".encode("cp932"))
    with pytest.raises(TaiyakuError, match="line 9001: "):
        assert ParallelCorpus(late).size


def test_jparacrawl_has_no_quoting_and_no_missing_values(inputs):
    assert pairs(inputs / "jparacrawl-v2.txt") == PAIRS
    extra = [
        ("「待て、と彼は言った。", '"Wait, he said.'),
        ("null", "NA"),
        ("道は長い。", "The road is long."),
    ]
    assert pairs(inputs / "jparacrawl-v3.txt") == PAIRS + extra


def test_pairs_below_the_score_keep_their_places(inputs):
    assert (
        pairs(inputs / "jparacrawl-v2.txt", min_score=0.752)
        == ["score below the threshold"] * 2 + PAIRS[2:]
    )
    with pytest.raises(TaiyakuError, match="no score column"):
        pairs(inputs / "documents.tsv", min_score=0.5)


def test_jparacrawl_is_read_from_its_archive_and_its_folder(inputs, write, tmp_path):
    write("en-ja/LICENSE", "terms")
    write("en-ja/en-ja.bicleaner05.txt", (inputs / "jparacrawl-v2.txt").read_bytes())
    with tarfile.open(tmp_path / "en-ja.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "en-ja", "en-ja")
    assert pairs(tmp_path / "en-ja.tar.gz") == pairs(tmp_path / "en-ja") == pairs(tmp_path) == PAIRS


def test_parquet_and_saved_data_sets_are_read(tmp_path):
    import datasets

    pq.write_table(
        pa.table(list(zip(*ROWS, strict=True)), names=["document", "ja", "en"]),
        tmp_path / "a.parquet",
    )
    assert rows(tmp_path / "a.parquet") == ROWS
    dataset = datasets.Dataset.from_dict(
        {"translation": [{"en": en, "ja": ja} for ja, en in PAIRS]}
    )
    dataset.save_to_disk(tmp_path / "saved")
    assert pairs(tmp_path / "saved") == PAIRS


def test_tmx_gives_text_without_formatting_codes(write):
    units = (
        '<tu><tuv xml:lang="EN-US"><seg>A <bpt i="1">&lt;b&gt;</bpt><hi>big</hi>'
        '<ept i="1">&lt;/b&gt;</ept> cat</seg></tuv>'
        '<tuv xml:lang="ja-JP"><seg>大きな猫</seg></tuv></tu>'
        '<tu><tuv lang="ja"><seg>犬</seg></tuv></tu>'
    )
    text = f'<?xml version="1.0" encoding="UTF-16"?><tmx><header/><body>{units}</body></tmx>'
    assert pairs(write("memory.tmx", text.encode("utf-16"))) == [
        ("大きな猫", "A big cat"),
        "empty side",
    ]


def test_bsd_dialogues_are_documents(data):
    dialogues = json.loads((data / "bsd/dev.json").read_text())
    expected = [
        (dialogue["id"], turn["ja_sentence"].rstrip(" "), turn["en_sentence"].rstrip(" "))
        for dialogue in dialogues
        for turn in dialogue["conversation"]
    ]
    assert rows(data / "bsd/dev.json") == expected


def test_two_files_are_named_by_their_prefix_and_must_be_of_one_length(write, tmp_path):
    write("c.v1.ja", table("{1}\n"))
    write("c.v1.en.gz", gzip.compress(table("{2}\n").encode()))
    assert pairs(tmp_path / "c.v1") == PAIRS
    write("c.v1.ja", table("{1}\n") + "猫\n犬\n")
    with pytest.raises(TaiyakuError, match=r"has 6 lines but .* has 4"):
        assert ParallelCorpus(tmp_path / "c.v1").size


def test_columns_are_chosen_by_name_or_number(write):
    assert (
        rows(
            write("a.tsv", table("{2}\t{1}\t{0}\n")), ja_column=2, en_column="1", document_column=3
        )
        == ROWS
    )
    assert (
        pairs(
            write("b.csv", table("{2},{1}\n", "left,right\n")), ja_column="right", en_column="left"
        )
        == PAIRS
    )
    assert (
        pairs(write("c.jsonl", table('{{"a": "{1}", "b": "{2}"}}\n')), ja_column="a", en_column=2)
        == PAIRS
    )


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("swapped.tsv", table("{2}\t{1}\n", "ja\ten\n"), "swapped"),
        (
            "joined.tsv",
            table("{1}\t{2}\n", "ja\ten\n") + table("{2}\t{1}\n", "en\tja\n"),
            "line 6: another table",
        ),
        ("side.ja", table("{1}\n"), "one side of a corpus"),
        ("cut.xlsx", "PK\x03\x04", "cannot be read as a workbook"),
        ("empty.tsv", "", "is empty"),
        ("empty.jsonl", "\n", "is empty"),
        ("header.csv", "ja,en\n", "is empty"),
        ("one-sided.txt", " ||| cat\n", "no usable"),
        ("one-column.txt", table("{1}\n"), "cannot tell which"),
        ("unclosed.csv", 'ja,en\n猫,"cat\n犬,dog\n', "line 2: not valid CSV"),
        ("huge.tsv", "猫\tcat\n" + "a" * 2_000_000, "line 2: longer than"),
        ("deep.json", "[" * 100_000, "not valid JSON"),
        ("fields.jsonl", '{"a": "猫", "b": 1, "c": 2}\n', "cannot tell which"),
        ("cut.parquet", "PAR1", "not a whole Parquet"),
        ("cut.tmx", "<tmx><body><tu>", "not well-formed"),
    ],
)
def test_a_file_that_cannot_be_read_gets_its_cause(write, name, text, cause):
    with pytest.raises(TaiyakuError, match=cause):
        assert ParallelCorpus(write(name, text)).size


def test_bad_rows_keep_their_places(write):
    assert pairs(write("a.tsv", "猫\tcat\n\n犬\n鳥\tbird\textra\n\tfish\n馬\thorse\n")) == [
        *[
            ("猫", "cat"),
            "empty line",
            "malformed line",
            "malformed line",
            "empty side",
            ("馬", "horse"),
        ]
    ]
    lines = '{"ja": "猫", "en": "cat"}\n{"ja": \n[1]\n{"ja": "犬", "en": null}\n'
    lines += '{"ja": "\\ud800", "en": "a"}\n'
    assert pairs(write("a.jsonl", lines)) == [
        *[("猫", "cat"), "malformed line", "malformed line", "empty side", "malformed line"]
    ]


def test_tokenised_japanese_is_recognised_so_that_indices_do_not_shift(data, inputs):
    assert ParallelCorpus(data / "kftt-gold/test").tokenized
    assert ParallelCorpus(data / "tanaka/train").tokenized
    assert not ParallelCorpus(data / "kyoto-wikipedia.tsv.xz").tokenized
    assert not ParallelCorpus(data / "bsd/dev.json").tokenized


@given(
    st.lists(
        st.tuples(*[st.text("a,;\"' \u2028\x85\\|=\n", max_size=8)] * 2), min_size=1, max_size=6
    )
)
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, middles):
    expected = [(f"猫{left}犬", f"a{right}z") for left, right in middles]
    text = io.StringIO()
    csv.writer(text).writerows([("ja", "en"), *expected])
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    path.write_bytes(text.getvalue().encode())
    assert pairs(path) == expected


@pytest.mark.parametrize("text", ["-v is added.", "=1+1 is two.", "'-' is a dash.", "'Tis a cat."])
def test_a_table_of_aligned_documents_is_read_as_it_was_before_it_was_made_safe(write, text):
    cell = without_formula(text)
    path = write("pairs.tsv", f"document\tja\ten\tscore\na\t猫だ。\t{cell}\t0.9\n")
    assert pairs(path) == [("猫だ。", text)]


def test_a_broken_line_of_json_has_no_id(write):
    path = write(
        "a.jsonl", '{"id": "a", "ja": "猫だ。", "en": "A cat."}\n' * 2 + '{"id": "b", "j\n'
    )
    assert [pair.id for pair in ParallelCorpus(path)] == ["a", "a", None]
