import doctest
import io
import json
import re
import subprocess
import sys

import pytest
import rhoknp
import spacy

import taiyaku
from taiyaku import CohesionAnalyzer
from taiyaku.api.analyzer import read_texts

TEXT = "気が向いたら行くよ。駅に着いたら電話する。"


@pytest.fixture(scope="module")
def model(cohesion_run):
    return cohesion_run / "model"


@pytest.fixture(scope="module")
def analyzer(model):
    return CohesionAnalyzer.load(model)


def answers(analysis):
    return [(p.text, a.case, a.text, a.omitted) for p in analysis.predicates for a in p.arguments]


def test_stated_and_omitted_arguments_are_told_apart(analyzer):
    assert answers(analyzer.analyze(TEXT)) == [
        ("向いたら", "ガ", "気", False),
        ("行く", "ガ", "著者", True),
        ("着いたら", "ガ", "著者", True),
        ("着いたら", "ニ", "駅", False),
        ("電話する", "ガ", "著者", True),
        ("電話する", "ニ", "読者", True),
    ]


def test_offsets_refer_to_the_text_as_given(analyzer):
    text = "\u3000気か\u3099 向いたら\r\n\nｶﾞｲﾄﾞと😀<mask>を見る。"
    analysis = analyzer.analyze(text)
    arguments = [a for p in analysis.predicates for a in p.arguments if a.start is not None]
    spans = [
        *analysis.sentences,
        *analysis.phrases,
        *analysis.words,
        *analysis.predicates,
        *arguments,
    ]
    assert [text[span.start : span.end] for span in spans] == [span.text for span in spans]
    assert "ｶﾞｲﾄﾞ" in [word.text for word in analysis.words]


def test_empty_and_long_documents_keep_their_places(analyzer):
    empty, long, unbroken, short = analyzer.analyze_many(
        ["", "本を読む。" * 300, "本を読んで" * 600, TEXT]
    )
    assert [len(analysis.predicates) for analysis in (empty, long, unbroken)] == [0, 300, 600]
    assert answers(short) == answers(analyzer.analyze(TEXT))


def test_every_format_says_the_same(cli, model, write, tmp_path, monkeypatch):
    path = write("text.txt", f"\ufeff{TEXT[:10]}\r\n{TEXT[10:]}\r\n\r\n\r\n私は本を借りた。\r\n")
    first, second = map(json.loads, cli("analyze", model, path, "--format", "json").lines)
    assert (first["line"], second["line"], first["predicates"][1]["arguments"][0]["text"]) == (
        1,
        5,
        "著者",
    )
    assert len(cli("analyze", model, "--format", "json", "--lines", path).lines) == 5
    knp = rhoknp.Document.from_knp(
        cli("analyze", model, path, "--format", "knp").out.split("# S-ID:line5")[0]
    )
    assert list(map(str, knp.base_phrases[2].pas.get_arguments("ガ", relax=False))) == ["著者"]
    cli("analyze", model, path, "--output", tmp_path / "page.html")
    assert re.search(
        '行くよ。</b><span class="chip omitted">ガ 著者', (tmp_path / "page.html").read_text()
    )
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
    assert cli("analyze", model).lines[2].startswith("  行く: ガ 著者 (omitted, ")


def test_records_keep_their_fields_and_are_never_prose(cli, model, inputs):
    analyze = "analyze", model, inputs / "prose/records.jsonl", "--format"
    for format in ("json", "restored"):
        records = map(json.loads, cli(*analyze, format).lines)
        assert [(record["id"], record["text"][:9]) for record in records] == [
            ("r1", "資料を送りました。"),
            ("r2", "資料を送りました。"),
        ]
    for format in ("text", "knp"):
        assert not re.search('"text"|u8cc7', cli(*analyze, format).out)


def test_conversations_are_kept_apart(cli, model, inputs):
    lines = cli("analyze", model, inputs / "prose/conversations.jsonl", "--format", "json").lines
    assert [json.loads(line)["dialog_id"] for line in lines] == [1, 1, 2, 2]
    assert not re.search("佐藤|鈴木|資料", "".join(lines[2:]))


@pytest.mark.parametrize("format", ["json", "restored"])
def test_fields_come_back_as_they_were_and_a_record_without_text_is_counted(
    cli, model, write, format
):
    others = {"score": float("nan"), "tags": ["a", 1], "user": {"age": None}}
    texts = TEXT, float("nan"), ["猫"], {"ja": "猫"}
    path = write("a.jsonl", "".join(json.dumps({"text": text, **others}) + "\n" for text in texts))
    result = cli("analyze", model, path, "--format", format)
    records = list(map(json.loads, result.lines))
    for record, text in zip(records, texts, strict=True):
        assert repr({name: record[name] for name in ("text", *others)}) == repr(
            {"text": text, **others}
        )
    assert ["skipped" in record for record in records] == [False, True, True, True]
    assert "Skipped 3 records" in result.err


def test_a_field_with_the_name_of_a_result_displaces_no_other(cli, model, write):
    path = write("a.jsonl", json.dumps({"text": TEXT, "line": True, "input_line": 7}) + "\n{}\n")
    record = cli("analyze", model, path, "--format", "json").json
    assert (record["line"], record["input_line"], repr(record["input_input_line"])) == (
        1,
        7,
        "True",
    )


def test_a_word_document_is_analysed_as_its_text(cli, model, inputs):
    analysis = cli("analyze", model, inputs / "translated/word.ja.docx", "--format", "json").json
    pairs = json.loads((inputs / "translated/expected.json").read_text())["word"]["pairs"]
    assert [sentence["text"] for sentence in analysis["sentences"]] == [ja for ja, _ in pairs]


def test_a_compound_without_end_gives_no_argument_of_its_length(analyzer):
    (reading,) = read_texts(analyzer, ["ア" * 400])
    assert len(reading.segmented.words) > 50
    assert len(reading.nouns.ending_at(len(reading.segmented.words) - 1).text) < 100


def test_a_mistake_gets_its_remedy(cli, model, write):
    assert f"Use {model}" in cli.error("analyze", model.parent, write("a.txt", TEXT))
    assert "--encoding" in cli.error(
        "analyze", model, write("b.txt", TEXT.encode("cp932")), "--encoding", "utf-8"
    )
    assert "no Japanese" in cli.error("analyze", model, write("c.txt", "\n"))


@pytest.mark.slow
def test_spacy_finds_the_component_and_stores_its_results(model):
    nlp = spacy.blank("xx")
    nlp.add_pipe("taiyaku_cohesion", config={"model": str(model)})
    words = ["気", "が", "向い", "たら", "行く", "よ", "。", "駅に着いたら電話する。"]
    (doc,) = nlp.pipe([spacy.tokens.Doc(nlp.vocab, words, [False] * len(words))])
    restored = spacy.tokens.Doc(nlp.vocab).from_bytes(doc.to_bytes())
    assert [[one["text"] for one in token._.arguments] for token in restored][:5] == [
        [],
        [],
        ["気"],
        [],
        ["著者"],
    ]
    # spaCy takes seconds to import torch, which it does not need.
    code = "import sys; sys.modules['torch'] = None; import spacy"
    code += "; print(spacy.blank('xx').has_factory('taiyaku_cohesion'))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True\n"


@pytest.mark.parametrize(
    "name", [pytest.param("Aligner", marks=pytest.mark.slow), "ParaphraseDictionary"]
)
def test_the_docstring_examples_hold(name, store_dictionary, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    store_dictionary("dict", {"不気味な": ["奇妙な", "変な"]}, "eerie")
    example = doctest.DocTestParser().get_doctest(
        getattr(taiyaku, name).__doc__, {name: getattr(taiyaku, name)}, name, None, 0
    )
    failed, attempted = doctest.DocTestRunner().run(example)
    assert (failed, attempted > 2) == (0, True)
