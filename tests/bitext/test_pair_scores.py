import json
from itertools import compress, cycle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from taiyaku import Aligner
from taiyaku.bitext.quality.checks import is_untranslated, numbers_differ
from taiyaku.bitext.quality.rows import RowCopier
from taiyaku.corpora.parallel.corpus import ParallelCorpus


@pytest.mark.parametrize(
    ("ja", "en", "differ"),
    [
        ("１２８個ある", "There are 128.", False),
        ("128個ある", "There are 182.", True),
        ("3万5千円", "35,000 yen", False),
        ("150万人", "1.5 million people", False),
        ("150万人", "15 million people", True),
        ("慶長5年(1600年)", "in 1600", False),
        ("4月1日の15時", "April 1 at 3:00 pm", False),
    ],
)
def test_numbers_are_compared_by_value(ja, en, differ):
    assert numbers_differ(ja, en) == differ


@given(st.integers(1, 9999), st.integers(1, 9999))
def test_myriads_equal_their_western_figure_and_no_other(high, low):
    assert not numbers_differ(f"{high}万{low}円", f"{high * 10_000 + low:,} yen")
    assert numbers_differ(f"{high}万{low}円", f"{high * 10_000 + low + 1:,} yen")


@pytest.mark.parametrize(
    ("ja", "en", "untranslated"),
    [
        ("The cat sleeps.", "The cat sleeps.", True),
        ("猫が寝る。", "猫が寝る。", True),
        ("注: this file cannot be opened", "Note: this file cannot be opened", True),
        ("Microsoft Visual Studio Codeを開く", "Open Microsoft Visual Studio Code", False),
        ("侍と書く。", "It is written 侍 in Japanese.", False),
    ],
)
def test_copied_text_is_untranslated_but_names_are_not(ja, en, untranslated):
    assert is_untranslated(ja, en) == untranslated


@pytest.mark.parametrize(
    ("name", "output"),
    [
        ("cases/quoted-by-pandas.tsv", "a.tsv"),
        ("cases/cr-only.tsv", "a.tsv"),
        ("cases/excel-unicode.txt", "a.txt"),
        ("cases/raw-with-bars.txt", "a.txt"),
        ("cases/word-lists.jsonl", "a.jsonl"),
        ("cases/by-column.json", "a.jsonl"),
        ("cases/book.xlsx", "a.csv"),
        ("cases/control-character.tmx", "a.tmx"),
        ("documents-excel.csv", "a.csv.gz"),
        ("jparacrawl-v3.txt", "a.txt"),
    ],
)
@pytest.mark.parametrize("pattern", [(True, False), (False, True)])
def test_the_kept_rows_read_back_as_the_same_pairs(inputs, tmp_path, name, output, pattern):
    corpus = ParallelCorpus(inputs / name)
    RowCopier(corpus, tmp_path / output).copy(cycle(pattern))
    expected = [(pair.ja, pair.en) for pair in compress(corpus, cycle(pattern))]
    assert [(pair.ja, pair.en) for pair in ParallelCorpus(tmp_path / output)] == expected


def test_filter_keeps_the_header_and_the_bytes_and_says_what_went(cli, tiny_bert, write, tmp_path):
    rows = ["id,ja,en\r\n", '1,猫が寝る,"the cat, asleep"\r\n', "2,犬,\r\n", "3,鳥だ,a bird\r\n"]
    options = "--threshold", 0, "--encoder", tiny_bert, "--output", tmp_path / "b.csv"
    result = cli("filter", write("a.csv", "".join(rows)), *options)
    assert (tmp_path / "b.csv").read_bytes().decode() == "".join(rows[:2] + rows[3:])
    assert "Kept 2 of 3 pairs" in result.err
    assert "empty side: 1 (line 3)" in result.err


def test_two_files_give_two_files_and_never_replace_the_input(cli, tiny_bert, write, tmp_path):
    write("a.ja", "猫だ\n\n鳥だ\n"), write("a.en", "cat\ndog\nbird\n")
    options = "filter", tmp_path / "a", "--threshold", 0, "--encoder", tiny_bert, "--output"
    cli(*options, tmp_path / "b")
    assert [(tmp_path / name).read_text() for name in ("b.ja", "b.en")] == ["猫だ\n鳥だ\n", "cat\nbird\n"]
    assert "also an input" in cli.error(*options, tmp_path / "a")


def test_each_record_has_the_score_of_the_method_and_a_skipped_one_has_zero(cli, tiny_bert, write):
    pairs = [("猫が寝る。", "The cat sleeps."), ("犬", ""), ("鳥が走る。", "鳥が走る。"), ("猫だ。", "cat " * 600)]
    corpus = write("a.tsv", "ja\ten\n" + "".join(f"{ja}\t{en}\n" for ja, en in pairs))
    found = [json.loads(line) for line in cli("score-pairs", corpus, "--encoder", tiny_bert, "--json").lines]
    assert [row["reason"] for row in found[1:]] == ["empty side", "untranslated", "too long"]
    assert (found[1]["score"], found[3]["score"]) == (0, 0)
    expected = [result.score for result in Aligner.load(tiny_bert).score_pairs(pairs)]
    np.testing.assert_allclose([row["score"] for row in found], expected, atol=1e-4)


@pytest.mark.slow
def test_the_default_aligner_keeps_a_good_pair_and_moves_its_tags():
    aligner, ja = Aligner.load(), "彼は昨日、駅の近くの店で本を3冊買った。"
    good = "Yesterday he bought 3 books at a shop near the station."
    others = ["The weather will be fine in Osaka next week.", "Yesterday he bought", good.replace("3", "8")]
    assert aligner.filter([(ja, en) for en in (good, *others)]) == [(ja, good)]
    (result,) = aligner.project([(good.replace("station", "<b>station</b>"), ja)])
    assert result.text == ja.replace("駅", "<b>駅</b>")
