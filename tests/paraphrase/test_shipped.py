"""The dictionary that comes with Taiyaku."""

import pytest

from taiyaku import ParaphraseDictionary
from taiyaku.shipped.models import DICTIONARY, model_path


@pytest.mark.parametrize(
    ("query", "right", "wrong"),
    [
        ("車", "自動車", "電車"),
        ("スマホ", "スマートフォン", "すまホ"),
        ("申し訳ない", "残念な", "残念ない"),
        ("仕事", "作業", "その仕事"),
        ("話した", "しゃべった", "話せた"),
    ],
)
def test_it_answers_without_a_folder(cli, query, right, wrong):
    answers = [hit.paraphrase for hit in ParaphraseDictionary.open().lookup(query)]
    assert (right in answers, wrong in answers) == (True, False)
    for name in ((), (DICTIONARY,)):
        assert [line.split("\t")[0] for line in cli("paraphrase", "lookup", *name, query).lines] == answers


def test_it_is_small_and_has_its_published_recall(cli, data):
    assert sum(path.stat().st_size for path in model_path(DICTIONARY).iterdir()) < 9e6
    scores = cli("paraphrase", "score", DICTIONARY, data / "tourism-references.tsv", "--json").json
    assert scores["recall_at_10"] >= 0.45


@pytest.mark.slow
def test_it_is_exported_without_a_folder(cli):
    assert "子ども => 子ども, 子供" in cli("paraphrase", "export", "--format", "solr", "--cautious").lines
