"""Files as people have them."""

import csv
import gzip
import io
import json
import os
import threading
import zipfile

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.options import ReadOptions

THREE = [
    ("気が向いたら行くよ。", "I will go if I feel like it."),
    ("彼は「はい」と言った。", 'He said "yes", and left.'),
    ("猫が寝る。", "The cat sleeps."),
]
THREE_IN_WORDS = [
    "気 が 向い たら 行く よ 。 ||| I will go if I feel like it .",
    '彼 は 「 はい 」 と 言っ た 。 ||| He said " yes " , and left .',
    "猫 が 寝る 。 ||| The cat sleeps .",
]
FOUR_IN_WORDS = [
    "猫 が 窓辺 で 寝 て いる 。 ||| The cat is sleeping by the window .",
    "明日 は 雨 が 降る だろ う 。 ||| It will rain tomorrow .",
    "駅 まで 歩き まし た 。 ||| I walked to the station .",
    "この 本 は 面白い 。 ||| This book is interesting .",
]
OF_THREE = (
    "english-first.tsv with-score.tsv title-no-header.tsv other-header.tsv "
    "header-with-source.tsv cr-only.tsv excel-unicode.txt book.xlsx by-column.json"
)
CASES = {
    **dict.fromkeys(OF_THREE.split(), THREE_IN_WORDS),
    **dict.fromkeys(
        ["english-japanese-credit.txt", "five-fields-with-bars.txt", "raw-with-bars.txt"],
        FOUR_IN_WORDS,
    ),
    "quoted-by-pandas.tsv": [*THREE_IN_WORDS, "一行 目 二 行 目 ||| First line second line"],
    "header-words-in-rows.tsv": [
        "猫 ||| cat",
        "犬 ||| dog",
        "原文 ||| source",
        "日本語 ||| English",
        "車 ||| car",
    ],
    "word-lists.jsonl": ["猫 が 寝る ||| the cat sleeps"] * 3,
    "missing-value.jsonl": ["", "犬 が 寝る 。 ||| The dog sleeps ."],
    "line-break-codes.tmx": [
        "ふた を 閉める ボタン を 押す ||| Close the lid Press the button",
        "名前 住所 ||| Name Address",
        "今 すぐ 保存 を 押す 。 ||| Click Save now .",
    ],
    "control-character.tmx": [
        *FOUR_IN_WORDS[:2],
        "メール を 確認 し て 返信 し ます 。 ||| Check your e mail . Then reply .",
        *FOUR_IN_WORDS[2:],
    ],
    "apostrophes.tsv": [
        "分かり ませ ん 。 ||| I don ’t know .",
        "分かり ませ ん 。 ||| I don 't know .",
    ],
    "widths-and-placeholders.tsv": [
        "ＡＢＣ \u3000 ＤＡＴＡ に は １６ コア と １２８ ＧＢ が 必要 です 。 "
        "||| ABC DATA needs 128 GB and 16 cores .",
        "%1$s を <b> 1,500 </b> 件 削除 し まし た 。 ||| Deleted <b> 1,500 </b> items from %1$s .",
    ],
}


def pairs(path, **options):
    return [
        pair.problem or (pair.ja, pair.en) for pair in ParallelCorpus(path, ReadOptions(**options))
    ]


def table(template, header=""):
    return header + "".join(template.format(ja=ja, en=en, n=n) for n, (ja, en) in enumerate(THREE))


@pytest.mark.parametrize("name", CASES)
def test_each_case_gives_its_words_from_a_file_and_from_stdin(cli, inputs, monkeypatch, name):
    path = inputs / "cases" / name
    assert cli("tokenize", path).lines == CASES[name]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    assert cli("tokenize", "-").lines == CASES[name]


def test_spaces_for_pauses_do_not_make_subtitles_tokenised(cli, inputs):
    assert (
        cli("tokenize", inputs / "cases/subtitles.tsv").lines[2]
        == "いや 違う 俺 じゃ ない ||| no , it wasn 't me ."
    )


def test_the_log_says_what_was_decided_and_options_overrule_it(cli, inputs):
    path = inputs / "cases/header-with-source.tsv"
    assert (
        "Japanese in column 2 (日本語訳), English in column 3 (English), from line 2"
        in cli("tokenize", path).err
    )
    assert pairs(path, ja_column="source") == [("朝日新聞", en) for _, en in THREE]


def test_a_close_choice_between_columns_is_reported(cli, write):
    result = cli("tokenize", write("two-references.tsv", table("{ja}\t{en}\t{en}\n")))
    assert result.lines == THREE_IN_WORDS
    assert "might also be column 3" in result.err


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("tight.txt", table("{ja}|||{en}\n")),
        ("english-first.txt", table("{en} ||| {ja}\n")),
        ("links.tsv", table("{ja}\t{en}\t0-0 1-{n}\n")),
        ("links.txt", table("{ja} ||| {en} ||| 0-0 1-{n}\n")),
        ("tatoeba.tsv", table("10{n}\t{ja}\t20{n}\t{en}\n")),
        ("addresses.tsv", table("https://example.com/a{n}\t2024-01-0{n}\t{en}\t{ja}\n")),
        ("languages.tsv", table("ja\ten\t{ja}\t{en}\n")),
        ("speakers.tsv", table("山田\t{ja}\tYamada\t{en}\n")),
        ("unknown-names.tsv", table("{en}\t{ja}\n", "left\tright\n")),
        ("source-is-english.tsv", table("{en}\t{ja}\n", "原文\t訳文\n")),
        ("notes.tsv", table("{ja}\t{en}\tこの文は{n}回も直した。\n", "和文\t英訳\t備考\n")),
        ("notes-left-out.tsv", table("{ja}\t{en}\n", "ja\ten\tnote\n")),
        (
            "titles.tsv",
            table("{ja}\t{en}\n", "Corpus\t\nmade in 2024\n\nJapanese text\tEnglish text\n"),
        ),
        ("padded-title.tsv", table("{ja}\t{en}\t0.9\n", "対訳の一覧\t\t\n\t\t\n")),
        ("array.jsonl", json.dumps([{"ja": ja, "en": en} for ja, en in THREE], indent=1)),
        (
            "source.jsonl",
            "".join(
                json.dumps({"source": "朝日新聞", "a": en, "b": ja}) + "\n" for ja, en in THREE
            ),
        ),
        (
            "nested.jsonl",
            "".join(json.dumps({"x": {"text": ja}, "y": {"text": en}}) + "\n" for ja, en in THREE),
        ),
        (
            "wrapped.json",
            json.dumps(
                {"version": 1, "data": [{"ja": ja, "en": en} for ja, en in THREE]}, indent=1
            ),
        ),
        ("lists.json", json.dumps(dict(zip(("ja", "en"), zip(*THREE, strict=True), strict=True)))),
    ],
)
def test_columns_are_told_from_their_contents(write, name, text):
    assert pairs(write(name, text)) == THREE


def test_japanese_and_english_are_found_among_other_languages(write):
    others = [
        ("想去就去。", "J'irai peut-être."),
        ("他说了“是”。", "Il a dit oui."),
        ("猫在睡觉。", "Le chat dort."),
    ]
    text = "".join(
        f"{zh}\t{ja}\t{fr}\t{en}\n" for (ja, en), (zh, fr) in zip(THREE, others, strict=True)
    )
    assert pairs(write("many.tsv", text)) == THREE


def test_a_first_row_that_may_be_a_pair_keeps_its_place(write):
    assert pairs(write("a.tsv", "犬\t\n猫\tcat\n")) == ["empty side", ("猫", "cat")]
    for first in (("iPhone", "iPhone 15"), ("日本語", "Japanese"), ("原文", "source")):
        assert pairs(write("a.tsv", "\t".join(first) + "\n猫\tcat\n犬\tdog\n"))[0] == first


def test_a_heading_above_sentences_is_no_header(write):
    assert pairs(write("a.tsv", table("{ja}\t{en}\n", "備考\tNotes\n"))) == [
        ("備考", "Notes"),
        *THREE,
    ]


def test_ids_are_not_taken_for_english(cli, write):
    assert "cannot tell which" in cli.error("tokenize", write("a.tsv", table("d{n}\t{ja}\n")))


def test_tables_joined_by_cat_lose_their_headers(write):
    headers = ["ja\ten\n", "\ufeffja\ten\n", "日本語\tEnglish\n", "source\ttarget\n"]
    assert (
        pairs(write("joined.tsv", "".join(table("{ja}\t{en}\n", header) for header in headers)))
        == THREE * 4
    )


@pytest.mark.parametrize("orient", ["columns", "index", "records", "split", "table", "values"])
def test_every_json_layout_of_pandas_is_read(write, orient):
    assert (
        pairs(write("a.json", pd.DataFrame(THREE, columns=["ja", "en"]).to_json(orient=orient)))
        == THREE
    )


def test_quotes_are_a_writers_only_where_the_file_shows_it(write):
    speech = [("「行こう」", '"Let us go."'), ("「待て、", '"Wait,'), ("と彼は」", 'he said."')]
    assert pairs(write("speech.tsv", "".join(f"{ja}\t{en}\n" for ja, en in speech))) == speech
    late = "猫\tcat\n" * 300 + '犬\t"a ""dog"""\n'
    assert pairs(write("late.tsv", late))[-1] == ("犬", 'a "dog"')


@settings(max_examples=60)
@given(st.lists(st.tuples(*[st.text('a,;" |\n', max_size=6)] * 2), min_size=1, max_size=5))
def test_what_the_csv_module_writes_between_tabs_is_read_back(tmp_path_factory, middles):
    expected = [(f"猫{left}犬", f"a{right}z") for left, right in middles]
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows([("ja", "en"), *expected])
    path = tmp_path_factory.getbasetemp() / "round-trip.tsv"
    path.write_bytes(text.getvalue().encode())
    assert pairs(path) == expected


def test_every_sheet_of_pairs_is_read_and_the_others_are_named(cli, inputs, tmp_path):
    with zipfile.ZipFile(inputs / "cases/book.xlsx") as book:
        files = {name: book.read(name).decode() for name in book.namelist()}
    note = '<row r="1"><c r="A1" t="inlineStr"><is><t>Read me</t></is></c></row>'
    files["xl/worksheets/notes.xml"] = f"<worksheet><sheetData>{note}</sheetData></worksheet>"
    first = next(name for name in files if name.startswith("xl/worksheets/sheet")).removeprefix(
        "xl/"
    )
    for name, target in (("Notes", "worksheets/notes.xml"), ("More", first)):
        kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet"
        for file, end, entry in (
            (
                "xl/workbook.xml",
                "</sheets>",
                f'<sheet name="{name}" sheetId="{len(name)}" r:id="{name}"/>',
            ),
            (
                "xl/_rels/workbook.xml.rels",
                "</Relationships>",
                f'<Relationship Id="{name}" Type="{kind}" Target="{target}"/>',
            ),
        ):
            files[file] = files[file].replace(end, entry + end)
    with zipfile.ZipFile(tmp_path / "sheets.xlsx", "w") as book:
        for name, text in files.items():
            book.writestr(name, text)
    result = cli("tokenize", tmp_path / "sheets.xlsx")
    assert result.lines == THREE_IN_WORDS * 2
    assert "sheet Notes" in result.err


def test_a_named_pipe_is_read_though_it_can_be_opened_only_once(cli, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(
        target=pipe.write_bytes, args=(gzip.compress(table("{ja}\t{en}\n").encode()),), daemon=True
    ).start()
    assert cli("tokenize", pipe).lines == THREE_IN_WORDS


def test_files_a_folder_and_a_pattern_are_one_corpus(cli, write, tmp_path):
    (ja0, en0), (ja1, en1), (ja2, en2) = THREE
    shards = [
        write("shards/part-1.tsv", f"ja\ten\n{ja0}\t{en0}\n"),
        write("shards/part-2.jpn", f"{ja1}\n"),
        write("shards/part-2.eng", f"{en1}\n"),
        write("shards/part-10.tsv.gz", gzip.compress(f"{en2}\t{ja2}\n".encode())),
    ]
    for other in ("README.txt", "_SUCCESS", ".part-1.tsv.crc", "part-1.align"):
        write(f"shards/{other}", "0-0\n")
    assert cli("tokenize", *shards).lines == THREE_IN_WORDS
    assert pairs(tmp_path / "shards") == pairs(tmp_path / "shards/part-*.[ejt]*") == THREE
    assert pairs(tmp_path / "shards/part-2") == THREE[1:2]
    assert "also an input" in cli.error("tokenize", tmp_path / "shards", "--output", shards[-1])
    bad = write("bad.tsv", "猫\tcat\n犬\t\n")
    assert "bad.tsv, line 2: empty side" in cli.error("tokenize", shards[0], bad, "--strict")


def test_raw_and_tokenised_shards_are_not_mixed(cli, write):
    shards = (
        write("a.tsv", table("{ja}\t{en}\n") * 7),
        write("b.txt", "\n".join(THREE_IN_WORDS * 7)),
    )
    assert "b.txt is tokenised but" in cli.error("tokenize", *shards)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.tsv", "猫在睡觉。\tThe cat sleeps.\n我们走吧。\tLet us go.\n", "Chinese"),
        ("a.txt", "我是學生。 ||| I am a student.\n", "Chinese"),
        ("a.tsv", "猫が寝る。\t猫在睡觉。\n", "Chinese"),
        ("a.txt", "แมวนอนหลับอยู่ริมหน้าต่าง ||| the cat sleeps\n", "without spaces"),
        ("a.txt", "Le chat dort. ||| The cat sleeps.\n", "--no-tokenized"),
        ("a.tsv", "the cat\til gatto\t0-0 1-1\n", "holds no Japanese"),
    ],
)
def test_raw_text_in_other_languages_is_refused_with_the_remedy(cli, write, name, text, cause):
    message = cli.error("tokenize", write(name, text))
    assert cause in message
    assert "--tokenized" in message


def test_other_languages_are_read_once_tokenised_or_when_asked_for(cli, write):
    for line in ("猫 在 睡觉 。 ||| the cat sleeps .", "the cat sleeps . ||| 猫 が 寝る 。"):
        assert cli("tokenize", write("a.txt", line)).lines == [line]
    xl_wa = write("a.tsv", "the cat\til gatto\t0-0 1-1\n")
    assert cli("tokenize", xl_wa, "--tokenized").lines == ["the cat ||| il gatto"]
    raw = write("b.txt", "L'eau est là. ||| पानी, वहाँ।\n")
    assert cli("tokenize", raw, "--no-tokenized").lines == ["L' eau est là . ||| पानी , वहाँ ।"]


def test_a_header_may_name_fewer_columns_than_the_rows_have(write):
    path = write("a.tsv", table("{ja}\t0.{n}\t{en}\n", "ja\tscore\n"))
    assert pairs(path, ja_column="ja", en_column=3) == THREE
