import csv

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from taiyaku.paraphrase.evaluation.ratings import weighted_kappa

REFERENCES = "車\t自動車\tnews\n車\t遠い\tnews\n本\t書籍\ttravel\n猫\tネコ\ttravel\n"


@pytest.fixture
def first(store_dictionary):
    return store_dictionary(
        "first", {"車": ["自動車", *"一二三四五六七八九", "遠い"], "本": ["=1+1", "書籍"]}
    )


@pytest.fixture
def sheet(cli, first, store_dictionary, write, tmp_path):
    second = store_dictionary("second", {"車": ["自動車"], "本": ["雑誌"], "猫": ["ネコ"]})
    options = (
        "--references",
        write("references.tsv", REFERENCES),
        "--output",
        tmp_path / "sheet.csv",
    )
    cli("paraphrase", "sample", first, second, *options)
    assert "exists" in cli.error("paraphrase", "sample", first, *options)
    return list(csv.reader((tmp_path / "sheet.csv").read_text(encoding="utf-8-sig").splitlines()))


@pytest.mark.parametrize(
    "text",
    [
        REFERENCES,
        "\ufeff評価用\r\n\r\nQuery,Paraphrase,Domain\r\n"
        + REFERENCES.replace("\t", ",").replace("\n", "\r\n")
        + ",,\r\n",
        "domain;paraphrase;query\n"
        + "".join(";".join(row.split("\t")[::-1]) + "\n" for row in REFERENCES.splitlines()),
    ],
)
def test_recall_and_mrr_count_rows_within_the_top_10(cli, first, write, text):
    scores = cli("paraphrase", "score", first, write("references.csv", text), "--json").json
    assert (scores["recall_at_10"], scores["mrr"]) == (2 / 4, (1 + 1 / 2) / 4)
    assert scores["by_domain"]["travel"] == {"references": 2, "recall_at_10": 0.5, "mrr": 0.25}
    assert "|rows:4|top:10|" in scores["signature"]


def test_the_sheet_is_blind_shuffled_unrated_and_free_of_formulas(sheet):
    header, *rows = sheet
    assert header == ["query", "paraphrase", "rating"]
    expected = [["本", word, ""] for word in ("'=1+1", "書籍", "雑誌")] + [
        ["車", w, ""] for w in ("自動車", *"一二三四五六七八九")
    ]
    assert sorted(rows) == sorted(expected)
    assert rows not in (expected, sorted(rows))


def test_precision_is_by_majority(cli, sheet, write, tmp_path):
    # Made-up ratings that test the arithmetic; they judge nothing.
    raters = [
        {"自動車": "4", "書籍": "3", "雑誌": "3"},
        {"自動車": "３", "書籍": "4.0"},
        {"自動車": "2", "一": "4"},
    ]
    copies = [
        write(
            f"{n}.csv",
            "rating;query;paraphrase\n"
            + "".join(f"{given.get(b, 1)};{a};{b}\n" for a, b, _ in sorted(sheet[1:])),
        )
        for n, given in enumerate(raters)
    ]
    scores = cli(
        "paraphrase", "ratings", *copies, "--key", tmp_path / "sheet.key.json", "--json"
    ).json
    first, second = scores["dictionaries"].values()
    assert first == pytest.approx(
        {"pairs": 12, "precision": 2 / 12, "recall_at_10": 0.5, "f1": 0.25}
    )
    assert second["precision"] == 1 / 2
    assert len(scores["weighted_kappa"]) == 3


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("本,書籍,", "line 2: the rating is ''"),
        ("本,書籍,40", "must be 1, 2"),
        ("本,犬,1", "not in the key"),
        ("本,書籍,3", "lacks 12"),
    ],
)
@pytest.mark.usefixtures("sheet")
def test_an_unfinished_or_changed_sheet_is_refused(cli, write, tmp_path, row, cause):
    filled = write("filled.csv", f"query,paraphrase,rating\n{row}\n")
    assert cause in cli.error("paraphrase", "ratings", filled, "--key", tmp_path / "sheet.key.json")


@given(st.lists(st.tuples(st.integers(1, 4), st.integers(1, 4)), min_size=2, max_size=30))
def test_weighted_kappa_is_scikit_learns(pairs):
    first, second = zip(*pairs, strict=True)
    assume(len({*first, *second}) > 1)
    expected = cohen_kappa_score(first, second, labels=[1, 2, 3, 4], weights="quadratic")
    assert weighted_kappa(first, second) == pytest.approx(expected, abs=1e-9)


def test_a_phrase_is_found_in_an_ascii_locale(cli, first, monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    assert cli.apart("paraphrase", "lookup", first, "車").out.startswith("自動車\t1\t")
