"""The shipped analysers, on annotated documents and on prose as people have it."""

import doctest
import io
import json
import math
import re
import subprocess
import sys
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import rhoknp
import spacy

from taiyaku import CohesionAnalyzer
from taiyaku.api.analyzer import analyze_documents, read_texts
from taiyaku.cohesion.model import CAModel
from taiyaku.cohesion.restoration import Restoring, edits, restored
from taiyaku.cohesion.scores import count_document, summarize
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.corpora.knp.phrases import read_document
from taiyaku.encoders.pruning import PRUNING_FILE
from taiyaku.shipped.models import ANALYZER, LARGE_ANALYZER, OPEN_ANALYZER, model_path
from taiyaku.storage.manifest import read_manifest

pytestmark = pytest.mark.slow

FIGURE_1 = "気が向いたら行くよ。"
INPUTS = Path(__file__).parents[1] / "inputs/prose"
# F of CAModel on BERT for KWDLC, by Ueda, Kawahara and Kurohashi (2020).
PUBLISHED = {"zero": 0.703, "case": 0.883, "nominal": 0.618, "bridging": 0.62, "coreference": 0.779}


@pytest.fixture(scope="module", autouse=True)
def analyzer():
    """Commands and spaCy get the same weights, which are loaded once."""
    with pytest.MonkeyPatch.context() as patch:
        load = CAModel.for_analysis
        loaded = cache(load)
        patch.setattr(
            CAModel,
            "for_analysis",
            lambda name, *options: (loaded if name == ANALYZER else load)(name, *options),
        )
        yield CohesionAnalyzer.load()


def is_small(folder):
    return sum(path.stat().st_size for path in folder.iterdir()) < 15e6


def test_no_model_needs_to_be_named(cli, monkeypatch, write):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FIGURE_1.encode())))
    assert any(line.startswith("  行く: ガ 著者 (omitted, ") for line in cli("analyze").lines)
    lines = write("lines.txt", "本を買いました。\n\nもう昼食を食べましたか？\n")
    assert cli("analyze", lines, "--lines", "--format", "restored").lines == [
        "[私が]本を買いました。",
        "",
        "[あなたが]もう昼食を食べましたか？",
    ]
    assert "does not exist" in cli.error("analyze", "no-such-file.txt")


def test_spacy_needs_no_model_either():
    nlp = spacy.blank("xx")
    nlp.add_pipe("taiyaku_cohesion")
    assert nlp(FIGURE_1)._.cohesion["predicates"][-1]["arguments"][0]["text"] == "著者"


def test_it_is_accurate_on_documents_that_people_annotated(analyzer, unpacked):
    corpus = KnpCorpus(unpacked("kwdlc"))
    wanted = sorted(corpus.split_ids([])["val"])[:60]
    paths = [path for path in corpus.files if path.stem in wanted]
    documents = [read_document(source) for path in paths for source in KnpCorpus(path)]
    assert [document.id for document in documents] == wanted
    analyses = analyze_documents(analyzer, documents)
    scores = summarize(
        np.sum([count_document(one.document, one.relations()) for one in analyses], 0)
    )
    parents = [
        parent == one.document.phrases[index].parent
        for one in analyses
        for index, parent in one.parents.items()
    ]
    found = scores["zero"]["all"].f1, scores["case"]["all"].f1, np.mean(parents)
    assert found == pytest.approx((0.707, 0.918, 0.937), abs=0.015)
    # Every base phrase but a sentence's last has a parent.
    sentences = sum(document.phrases[-1].sentence + 1 for document in documents)
    assert len(parents) == sum(len(document.phrases) for document in documents) - sentences
    for task, published in PUBLISHED.items():
        score = scores[task]["all"]
        standard_error = math.sqrt(published * (1 - published) / score.gold)
        assert score.f1 > published - 2 * standard_error, task


def test_training_goes_on_from_it_and_leaves_adapters_of_the_same_small_size(
    cli, knp_corpus, tmp_path
):
    brief = ("--trainer.max_steps=1", "--trainer.limit_val_batches=0")
    brief += ("--trainer.enable_checkpointing=false", "--optimizer.effective_batch_size=1")
    paths = ("--model.encoder", ANALYZER, "--data.corpus", knp_corpus, "--output", tmp_path)
    cli("fit", "--config=analyzer", *brief, *paths)
    folders = model_path(ANALYZER), tmp_path / "model"
    assert {read_manifest(folder)["base"] for folder in folders} == {"FacebookAI/xlm-roberta-large"}
    assert all(map(is_small, folders))
    assert len({(folder / PRUNING_FILE).read_bytes() for folder in folders}) == 1


@pytest.mark.parametrize("name", [LARGE_ANALYZER, OPEN_ANALYZER])
def test_the_other_analysers_are_small_enough_to_ship_and_find_the_author(name):
    assert is_small(model_path(name))
    predicate = CohesionAnalyzer.load(name, int8=False).analyze(FIGURE_1).predicates[-1]
    assert (predicate.arguments[0].case, predicate.arguments[0].text) == ("ガ", "著者")


def test_the_docstrings_example_holds():
    names = {"CohesionAnalyzer": CohesionAnalyzer}
    example = doctest.DocTestParser().get_doctest(CohesionAnalyzer.__doc__, names, "", None, 0)
    assert doctest.DocTestRunner().run(example) == (0, 4)


def arguments(analysis, predicate, case):
    found = next(one for one in analysis.predicates if one.text == predicate)
    return [one for one in found.arguments if one.case == case]


def restore(analyzer, texts, **settings):
    readings = read_texts(analyzer, texts)
    return [
        restored(text, edits(reading, Restoring(**settings)), 0, len(text))
        for text, reading in zip(texts, readings, strict=True)
    ]


def test_an_argument_is_its_whole_compound_with_its_head_beside_it(analyzer):
    results = analyzer.analyze_many((INPUTS / "compounds.txt").read_text().splitlines())
    expected = ("パン屋", "屋"), ("牛丼", "丼"), ("下人", "人"), ("消費者庁", "庁")
    for analysis, (whole, head) in zip(results, expected, strict=True):
        subject = analysis.predicates[-1].arguments[0]
        assert (subject.text, analysis.text[subject.start : subject.end], subject.head) == (
            whole,
            whole,
            head,
        )


def test_selectors_wrapped_lines_and_ruby_do_not_cut_or_become_words(analyzer):
    texts = [
        (INPUTS / f"{name}.txt").read_text() for name in ("variation-selector", "wrapped", "ruby")
    ]
    selector, wrapped, ruby = analyzer.analyze_many(texts)
    assert arguments(selector, "貸した", "ガ")[0].text == texts[0][:5] == "葛\U000e0100城さん"
    stated = [
        (one.text, one.omitted) for case in "ガヲ" for one in arguments(wrapped, "買った", case)
    ]
    assert (len(wrapped.sentences), stated) == (2, [("太郎", False), ("ガイドブック", False)])
    assert arguments(ruby, "眠った", "ガ")[0].text == "旅人"


def test_listed_nouns_are_all_given_and_mentions_make_entities(analyzer):
    listed, chained = analyzer.analyze_many(
        ["太郎と花子は映画を見た。", "太郎は本を買った。彼はそれを花子に渡した。"]
    )
    assert [one.text for one in arguments(listed, "見た", "ガ")] == ["太郎", "花子"]
    assert [
        one.text for one in arguments(analyzer.analyze("何か情報が入った。"), "入った", "ガ")
    ] == ["情報"]
    (giver,) = arguments(chained, "渡した", "ガ")
    entity = next(one for one in chained.entities if one.id == giver.entity)
    assert (giver.name, entity.name, [one.text for one in entity.mentions]) == (
        "太郎",
        "太郎",
        ["太郎", "彼"],
    )


def test_chains_are_span_groups_in_spacy():
    nlp = spacy.blank("xx")
    nlp.add_pipe("taiyaku_cohesion")
    words = ["太郎", "は", "本を買った。", "彼", "はそれを読んだ。"]
    doc = nlp(spacy.tokens.Doc(nlp.vocab, words, [False] * 5))
    group = doc.spans["entity_0"]
    assert (group.attrs["name"], [span.text for span in group]) == ("太郎", ["太郎", "彼"])


def test_restoring_damages_no_text(analyzer):
    lines = (INPUTS / "restored.txt").read_text().splitlines()
    found = restore(analyzer, lines)
    assert [re.sub(r"\[.*?]", "", line) for line in found] == lines
    assert [found[n] for n in (0, 1, 5, 8, 10)] == [lines[n] for n in (0, 1, 5, 8, 10)]
    assert not re.search(r"](?:予定|学生|佐藤:)|(?<!あな)[たる][がをに]]", "\n".join(found))
    assert ("[太郎と花子が]" in found[9], "[佐賀バルーナーズが]" in found[11]) == (True, True)


def test_nothing_is_restored_inside_a_name_or_beside_itself(analyzer):
    lines = [
        "お電話ありがとうございます、M信託銀行の渋谷でございます。",
        "従者に命じて松明を買って探させた。",
    ]
    named, repeated = restore(analyzer, lines)
    assert ("M信託銀行" in named, repeated.count("松明")) == (True, 1)


def test_manuals_articles_and_questions_get_no_writer_and_a_subject_is_not_repeated(analyzer):
    lines = [
        "入力文字として 0-9 のみを許可します。",
        "彼女の経験についてCNNスタイルに話をした。",
        "次に岸田さん、自己紹介をお願いできますか？",
        "巨艦を誇る旅館ほど、安定的にお客を確保するため、エージェントとの関係を希薄化しづらい。",
    ]
    assert restore(analyzer, lines) == lines


def test_a_subject_goes_after_another_verbs_clause_but_before_its_own_noun_phrase(analyzer):
    clause, noun = restore(
        analyzer, ["誰が何をしようと勝手だと思うよ。", "はじめまして。７歳の子供がいる主婦です。"]
    )
    assert (clause, noun) == (
        "誰が何をしようと勝手だと[私が]思うよ。",
        "はじめまして。[私が]７歳の子供がいる主婦です。",
    )


def test_options_choose_what_is_restored(analyzer):
    text = "太郎は本を買った。彼は家で読んだ。"
    assert restore(analyzer, [text]) == ["太郎は本を買った。彼は[本を]家で読んだ。"]
    assert restore(analyzer, [text], cases=("ガ",), names=True) == [
        "太郎は本を買った。[太郎]は家で読んだ。"
    ]
    assert restore(analyzer, [text], threshold=1.01) == [text]


def test_markup_is_not_analysed_and_offsets_point_into_the_file(analyzer):
    source = "# 見出し\n\n[太郎](https://example.com)は**本**を買った。\n"
    (thing,) = arguments(analyzer.analyze(source, "markdown"), "買った", "ヲ")
    assert (thing.start, thing.omitted) == (source.index("本"), False)


def test_turns_are_read_with_earlier_ones_and_persons_get_their_names(analyzer, cli, write):
    turns = ("佐藤", "資料を送りました。"), ("鈴木", "もう読みました。")
    labelled = analyzer.analyze("\n".join(map(": ".join, turns)))
    assert [one.text for one in labelled.predicates[-1].arguments] == ["鈴木", "資料"]
    records = write(
        "talk.jsonl",
        "".join(json.dumps({"speaker": who, "text": text}) + "\n" for who, text in turns),
    )
    first, second = map(json.loads, cli("analyze", records, "--format", "json").lines)
    reader, thing = second["predicates"][0]["arguments"]
    assert (second["speaker"], reader["text"], thing["text"], thing["start"]) == (
        "鈴木",
        "鈴木",
        "資料",
        None,
    )
    assert thing["entity"] == next(one["id"] for one in first["entities"] if one["name"] == "資料")


def test_one_sentence_needs_no_transformers_and_its_knp_names_words_as_they_are_written(
    analyzer, write
):
    code = "import sys, taiyaku; taiyaku.analyze_file(sys.argv[1], format='knp', device='cpu')"
    code += "; assert 'transformers' not in sys.modules"
    knp = subprocess.check_output(
        [sys.executable, "-c", code, write("a.txt", "iPhoneを買った。")], text=True
    )
    with warnings.catch_warnings(action="error"):
        assert (
            str(rhoknp.Document.from_knp(knp).base_phrases[1].pas.get_arguments("ヲ")[0])
            == "iPhoneを"
        )
    assert 'target="iPhone"' in knp


def test_restoring_turns_no_sentence_round_and_adds_no_half_of_a_bracket(analyzer):
    lines = (INPUTS / "people.txt").read_text().splitlines()
    restored_lines = restore(analyzer, lines)
    assert not any("[私が]" in line for line in restored_lines[:5])
    assert "[新薬「ミラクル」を]" in restored_lines[4]
    assert restored_lines[5].endswith(
        ("。しんなりしたら火を止めます。", "。[玉ねぎが]しんなりしたら火を止めます。")
    )
    assert restore(analyzer, ["明日お休みさせていただきます。"]) == [
        "[私が]明日お休みさせていただきます。"
    ]


def test_what_the_writer_was_doing_is_not_given_to_the_last_subject(analyzer):
    texts = [
        "バスの運転手が停留所を通過しました。手を挙げていたのに止まってくれませんでした。",
        "受付の女性は電話中でした。ずっと立っていたけど、気づいてくれませんでした。",
        "業者が先月工事をしました。代金を振り込んだのに領収書を送ってきません。",
        "運転手が急に発車しました。まだ立っていたので転んでしまいました。",
    ]
    driver, receptionist, builder, fall = restore(analyzer, texts)
    assert driver.endswith("手を挙げていたのに[運転手が]止まってくれませんでした。")
    assert "[女性が]ずっと" not in receptionist
    assert "[業者が]代金" not in builder
    assert "[運転手が]" not in fall


def test_the_sender_is_not_also_the_receiver(analyzer):
    sent = analyzer.analyze("佐藤: 資料を送りました。\n鈴木: もう読みました。")
    assert [one.text for one in arguments(sent, "送りました", "ガ")] == ["佐藤"]
    assert [one.text for one in arguments(sent, "送りました", "ニ")] in ([], ["鈴木"])
