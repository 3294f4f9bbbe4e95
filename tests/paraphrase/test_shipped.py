"""The dictionary that comes with Taiyaku."""

import pyarrow.compute as pc
import pytest

from taiyaku import ParaphraseDictionary
from taiyaku.paraphrase.dictionary.entries import Entries
from taiyaku.shipped.models import DICTIONARY, model_path


@pytest.mark.parametrize(
    ("query", "right", "wrong"),
    [
        ("車", "自動車", "電車"),
        ("スマホ", "スマートフォン", "すまホ"),
        ("申し訳ない", "残念な", "残念ない"),
        ("仕事", "作業", "その仕事"),
        ("話した", "しゃべった", "話せた"),
        ("しなければならない", "しなければいけない", "ならなければならない"),
    ],
)
def test_it_answers_without_a_folder(cli, query, right, wrong):
    answers = [hit.paraphrase for hit in ParaphraseDictionary.open().lookup(query)]
    assert (right in answers, wrong in answers) == (True, False)
    for name in ((), (DICTIONARY,)):
        printed = [line.split("\t")[0] for line in cli("paraphrase", "lookup", *name, query).lines]
        assert (printed[0], sorted(printed)) == (answers[0], sorted(answers))


def test_another_sense_of_the_english_an_opposite_or_an_old_word_is_not_among_the_best():
    wrong = """在庫:株式 請求書:ビル 扶養:サポート 申請:アプリケーション 処方箋:時効 見積もり:引用
    残業:延長戦 引数:議論 円安:円高 解約:契約 しなければならない:する必要がない ワクチン:痘苗
    クーポン:利札 認知症:ボケ スマホ:スマ 副作用:ジャケット クラウド:人だかり 住民票:住民
    ことができる:できなくなる する場合がある:される場合もある しやすい:されやすい"""
    dictionary = ParaphraseDictionary.open()
    for query, answer in (pair.split(":") for pair in wrong.split()):
        best = [hit.paraphrase for hit in dictionary.lookup(query, 3)]
        assert (query, bool(best), answer in best) == (query, True, False)


@pytest.mark.parametrize(
    ("query", "opposite"), [("解約", "契約"), ("禁煙", "喫煙"), ("失効", "有効")]
)
def test_what_a_word_ends_is_not_among_its_answers(query, opposite):
    answers = [hit.paraphrase for hit in ParaphraseDictionary.open().lookup(query, 20)]
    assert answers
    assert opposite not in answers


def test_it_is_small_and_has_its_published_recall(cli, data):
    assert sum(path.stat().st_size for path in model_path(DICTIONARY).iterdir()) < 15e6
    scores = cli("paraphrase", "score", DICTIONARY, data / "tourism-references.tsv", "--json").json
    assert scores["recall_at_10"] >= 0.43


def test_it_is_exported_without_a_folder(cli, monkeypatch):
    """Only the rows of phrases that begin with 子 are exported, since all of them take a minute."""
    groups = Entries.groups
    near = pc.starts_with(pc.field("phrase"), "子")
    monkeypatch.setattr(
        Entries, "groups", lambda self: (rows.filter(near) for rows in groups(self))
    )
    assert (
        "子ども => 子ども, 子供"
        in cli("paraphrase", "export", "--format", "solr", "--cautious").lines
    )
