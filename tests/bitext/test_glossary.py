import csv
import io
import json
from xml.etree import ElementTree

import pytest

from taiyaku import Aligner
from taiyaku.bitext.glossary import pipeline
from taiyaku.language.words import japanese_words

PLACES = {
    "清水寺": "Kiyomizu-dera Temple",
    "京都駅": "Kyoto Station",
    "図書館": "library",
    "研究開発": "R&D",
    "徳川家康": "Ieyasu TOKUGAWA",
    "端末": "iPhone",
}
FRAMES = {
    "彼は{}を見た。": "He saw the {}.",
    "{}について話した。": "We talked about the {}.",
    "{}はここにない。": "The {} is not here.",
    "これは{}ですか。": "Is this the {}?",
    "私たちは{}を忘れた。": "We forgot the {}.",
}


def sentences(terms):
    return [
        (ja.format(term), en.format(english))
        for term, english in terms
        for ja, en in FRAMES.items()
    ]


PAIRS = [
    *sentences(PLACES.items()),
    *sentences(
        [
            ("設定", "configuration"),
            ("設定", "preference"),
            ("図書館", "libraries"),
            ("記号", "=1+1"),
        ]
    ),
    ("", "Nothing"),
    ("図書館", "Library"),
    ("ＮＨＫ放送を見た。", "İ saw the NHK’s broadcast.\x0b"),
]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("glossary") / "corpus.tsv"
    path.write_text("ja\ten\n" + "".join(f"{ja}\t{en}\n" for ja, en in PAIRS))
    return path


def table(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))


@pytest.fixture(scope="module")
def made(quiet_cli, corpus):
    folder = corpus.parent
    quiet_cli(
        "glossary",
        corpus,
        "--no-neural",
        "--output",
        folder / "a.tsv",
        "--inconsistent",
        folder / "b.tsv",
    )
    return (folder / "a.tsv").read_text(), (folder / "b.tsv").read_text()


def test_each_term_has_its_translation_first_as_the_text_writes_it(made, corpus):
    assert made[0].startswith("ja\ten\tscore\tcount\n")
    first = {row["ja"]: row["en"] for row in reversed(table(made[0]))}
    assert {term: first[term] for term in PLACES} == PLACES
    assert not {"彼", "これ", "ここ", "私たち", "見", "を"} & set(first)
    assert sorted(path.name for path in corpus.parent.iterdir()) == ["a.tsv", "b.tsv", "corpus.tsv"]


def test_cases_and_plurals_are_counted_together_and_an_everyday_word_comes_after_a_term(made):
    rows = table(made[0])
    assert [(row["en"], row["count"]) for row in rows if row["ja"] == "図書館"] == [
        ("library", "11")
    ]
    order = [row["ja"] for row in rows]
    assert order.index("京都駅") < order.index("図書館")
    assert all(0 < float(row["score"]) < 1 for row in rows)


def test_only_a_term_with_two_translations_is_inconsistent_and_its_lines_show_them(made, corpus):
    rows = table(made[1])
    lines = corpus.read_text().split("\n")
    assert {(row["ja"], row["en"], row["count"]) for row in rows} == {
        ("設定", "configuration", "5"),
        ("設定", "preference", "5"),
    }
    assert all(row["en"] in lines[int(row["line"]) - 1] for row in rows)


def test_tbx_holds_the_same_terms_and_kept_stages_serve_a_dictionary_too(
    cli, made, corpus, tmp_path
):
    cli(
        "paraphrase",
        "build",
        corpus,
        "--no-neural",
        "--keep-repeats",
        "--output",
        tmp_path / "dict",
    )
    options = "--no-neural", "--stages", tmp_path / "dict/stages", "--output", tmp_path / "a.tbx"
    assert cli("glossary", corpus, *options).err.count("(unchanged)") == 3
    entries = ElementTree.parse(tmp_path / "a.tbx").iterfind("text/body/termEntry")
    found = [
        (ja.find("tig/term").text, term.text) for ja, en in entries for term in en.iter("term")
    ]
    assert found == [(row["ja"], row["en"].removeprefix("'")) for row in table(made[0])]
    signs = ElementTree.parse(tmp_path / "a.tbx").iterfind("text/body/termEntry/langSet[1]/tig")
    assert all(sign.findtext("term") in sign.findtext("descrip") for sign in signs)


@pytest.mark.slow
def test_software_strings_give_their_own_terms_first_and_their_rival_japanese(cli, data, tmp_path):
    rows = table(
        cli(
            "glossary",
            data / "libreoffice-ui.tsv.xz",
            "--no-neural",
            "--inconsistent",
            tmp_path / "b",
        ).out
    )
    first = {row["ja"]: row["en"] for row in reversed(rows)}
    assert not {"すべて", "現在", "右"} & set(list(dict.fromkeys(row["ja"] for row in rows))[:60])
    assert [first[term] for term in ("グリッド", "スプレッドシート", "オプション")] == [
        "grid",
        "spreadsheet",
        "option",
    ]
    rivals = {
        (row["en"], row["ja"])
        for row in table((tmp_path / "b").read_text())
        if row["varies"] == "ja"
    }
    assert {
        ("document", "ドキュメント"),
        ("document", "文書"),
        ("query", "クエリ"),
        ("query", "クエリー"),
    } <= rivals


def test_a_formula_stays_text_and_markup_or_a_control_character_is_no_translation(cli, write):
    lines = ["式 ||| =SUM(A1)", "印 ||| <b>", "鈴 ||| be\x07ll", '引用 ||| say"so']
    links = write("links", "0-0\n" * 4)
    output = cli(
        "glossary",
        write("a.txt", "\n".join(lines)),
        "--tokenized",
        "--neural-links",
        links,
        "--min-count",
        1,
    )
    assert {row["ja"]: row["en"] for row in table(output.out)} == {
        "式": "'=SUM(A1)",
        "引用": 'say"so',
    }


def test_a_numbered_label_is_no_term_but_a_name_with_a_number_is(cli, write):
    labels = [
        "第8章",
        "第二十三条",
        "第一章",
        "図4",
        "表１２",
        "ステップ3",
        "第3節の例",
        "憲法第9条",
        "図4参照",
    ]
    names = ["第二次世界大戦", "3次元表示"]
    lines = [f"{term}を見る。\tSee Thing{chr(97 + n)}.\n" for n, term in enumerate(labels + names)]
    links = "".join(
        " ".join(f"{i}-1" for i in range(len(japanese_words(term)))) + "\n"
        for term in labels + names
    )
    options = "--neural-links", write("links", links), "--min-count", 1, "--threshold", 0
    terms = {
        row["ja"] for row in table(cli("glossary", write("a.tsv", "".join(lines)), *options).out)
    }
    assert terms & {*labels, "第8", "第二十三", *names} == set(names)


def test_a_stopped_run_keeps_the_earlier_output_and_goes_on(cli, made, corpus, write, monkeypatch):
    output = write("a.tsv", "earlier")

    def stop(*_, **__):
        raise OSError("stopped")

    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "write_translations", stop)
        cli.error("glossary", corpus, "--no-neural", "--output", output)
    assert output.read_text() == "earlier"
    assert cli("glossary", corpus, "--no-neural", "--output", output).err.count("(unchanged)") == 5
    assert output.read_text() == made[0]


def test_no_file_of_the_users_is_replaced(cli, corpus, write, tmp_path):
    assert "also an input" in cli.error("glossary", corpus, "--inconsistent", corpus)
    assert "same file" in cli.error(
        "glossary", corpus, "--output", tmp_path / "a", "--inconsistent", tmp_path / "a"
    )
    assert "would be replaced" in cli.error(
        "glossary", corpus, "--stages", write("mine/terms/notes", "").parents[1]
    )


def test_a_corpus_without_terms_gives_a_header_and_a_warning(cli, write):
    result = cli(
        "glossary", write("a.jsonl", json.dumps({"ja": "はい。", "en": "Yes."})), "--no-neural"
    )
    assert (result.lines, "too small" in result.err) == (["ja\ten\tscore\tcount"], True)


def test_the_method_gives_the_commands_rows_from_pairs_in_either_order(cli, corpus, tiny_bert):
    rows = table(cli("glossary", corpus, "--encoder", tiny_bert).out)
    aligner = Aligner.load(tiny_bert)
    found = aligner.glossary(pair[::-1] for pair in PAIRS)
    assert [(term.ja, term.count) for term in found] == [
        (row["ja"], int(row["count"])) for row in rows
    ]
    assert [term.score for term in found] == pytest.approx([float(row["score"]) for row in rows])
    assert found != aligner.glossary(PAIRS, neural=False)
    assert aligner.glossary([]) == []
