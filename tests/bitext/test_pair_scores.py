import json
import math
import re
from itertools import compress, cycle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from taiyaku import Aligner, sample
from taiyaku.bitext.grids import WordGrid
from taiyaku.bitext.quality.checks import codes_differ, is_untranslated, names_differ
from taiyaku.bitext.quality.quantities import numbers_differ
from taiyaku.bitext.quality.rows import RowCopier
from taiyaku.bitext.quality.scorer import score_records
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.pairs import SentencePair, Splitting
from taiyaku.shipped.linear import LinearModel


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
        ("4月1日", "April 7", True),
        ("会議は4月です。", "The meeting is in June.", True),
        ("250人が来た。", "Two hundred and fifty people came.", False),
        ("二百五十人が来た。", "Three hundred and fifty people came.", True),
        ("250万人", "two and a half million people", False),
        ("本を3冊買った。", "I bought one book.", True),
        ("2週間かかる。", "It takes 14 days.", False),
        ("2週間かかる。", "It takes 15 days.", True),
        ("1週間かかる。", "It takes a month.", True),
        ("1時間30分かかる。", "It takes ninety minutes.", False),
        ("7時50分です。", "It's ten to eight.", False),
        ("5キロ歩いた。", "I walked 3 miles.", False),
        ("5キロ歩いた。", "I walked 5 miles.", True),
        ("1万円です。", "It is about 70 dollars.", False),
        ("100ドルです。", "It is $900.", True),
        ("100円です。", "It is 100 dollars.", True),
        ("参加者は97人だった。", "There were about 100 participants.", False),
        ("参加者は57人だった。", "There were about 100 participants.", True),
        ("宝暦13年（1763年）6月6日死去。", "He died on July 16, 1763.", False),
        ("宝暦13年（1763年）6月6日死去。", "He died on July 16, 1793.", True),
        ("宝暦13年（1763年）6月6日死去。", "He died on March 16, 1763.", True),
        ("明治二年九月四日に襲われた。", "He was attacked on October 8, 1869.", False),
        ("1月5日 (旧暦)に昇進した。", "He was promoted on February 13.", False),
        ("5月20日、信長は安土に入った。", "On July 8, Nobunaga entered Azuchi.", False),
        ("正月13日蔵人", "February 28: a chamberlain", False),
        ("閏10月18日に出陣した。", "He set out on December 24.", False),
        ("1767年6月5日に生まれる。", "He was born on June 30, 1767.", False),
        ("慶長8年（1603年）12月20日に死去。", "He died on January 21, 1604.", False),
        ("慶長8年（1603年）12月20日に死去。", "He died on January 21, 1640.", True),
        ("慶応3年12月9日（1868年1月3日）の政変。", "A coup on January 3, 1868.", False),
        ("5月20日に入った。", "He entered on June 20.", True),
        ("5月2日に入った。", "He entered on May 20.", True),
        ("5月20日に入った。", "He entered on April 8.", True),
        ("会議は5月20日です。", "The meeting is on July 8.", True),
        ("5月20日(火)開催", "Held on July 8", True),
        ("1963年6月6日死去。", "He died on July 16, 1963.", True),
        ("1789年7月14日に始まった。", "It began on July 4, 1789.", True),
        ("約30分かかる。", "It takes 28 minutes.", False),
        ("住民の4分の1が反対した。", "25 percent of the residents objected.", False),
        ("住民の4分の1が反対した。", "75 percent of the residents objected.", True),
        ("1995年に生まれた。", "I was born in nineteen ninety-five.", False),
        ("1冊の本を借りた。", "I borrowed a book on Apollo 13.", False),
    ],
)
def test_numbers_are_compared_by_value(ja, en, differ):
    assert numbers_differ(ja, en) == differ


@pytest.mark.parametrize(
    ("ja", "en", "differ"),
    [
        ("X軸の目盛", "Y axis marks", True),
        ("SUM", "SUMIF", True),
        ("ＰＤＦで保存", "Save as PDF", False),
        ("NHKを見た。", "I watched the national broadcaster.", False),
        ("Tシャツ", "A T-shirt", False),
        ("TVを消す", "TURN OFF THE TELEVISION", False),
    ],
)
def test_names_in_capitals_are_compared(ja, en, differ):
    assert names_differ(ja, en) == differ


@pytest.mark.parametrize(
    ("ja", "en", "differ"),
    [
        ("%2$s へ %1$s を", "%s to %s", False),
        ("%s を %s に", "%s to the folder", True),
        ("%s の %d 件", "%d in %s", True),
        ("%-10s 名前", "%-8s name", False),
        ("%s現在の%s", "%sCurrent %s", False),
        ("%Y年%m月%d日", "%e %b %Y", False),
        ("{1} 中 {0}", "{} of {}", False),
        ("{name} さん", "{name}, {name}!", False),
    ],
)
def test_placeholders_are_compared_by_the_arguments_that_they_take(ja, en, differ):
    assert codes_differ(ja, en) == differ


@given(st.integers(1, 9999), st.integers(1, 9999))
def test_myriads_equal_their_western_figure_and_no_other(high, low):
    assert not numbers_differ(f"{high}万{low}円", f"{high * 10_000 + low:,} yen")
    assert numbers_differ(f"{high}万{low}円", f"{2 * high * 10_000 + low:,} yen")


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
        ("pairs/prefixed.tmx", "a.tmx"),
        ("tags/angular-pairs.xlf", "a.xlf"),
        ("pairs/ui.po", "a.po"),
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
    assert [(tmp_path / name).read_text() for name in ("b.ja", "b.en")] == [
        "猫だ\n鳥だ\n",
        "cat\nbird\n",
    ]
    assert "also an input" in cli.error(*options, tmp_path / "a")


def test_each_record_has_the_score_of_the_method_and_a_skipped_one_has_zero(cli, tiny_bert, write):
    pairs = [
        ("猫が寝る。", "The cat sleeps."),
        ("犬", ""),
        ("鳥が走る。", "鳥が走る。"),
        ("猫だ。", "cat " * 600),
    ]
    corpus = write("a.tsv", "ja\ten\n" + "".join(f"{ja}\t{en}\n" for ja, en in pairs))
    found = [
        json.loads(line)
        for line in cli("score-pairs", corpus, "--encoder", tiny_bert, "--json").lines
    ]
    assert [row["reason"] for row in found[1:]] == ["empty side", "untranslated", "too long"]
    assert (found[1]["score"], found[3]["score"]) == (0, 0)
    assert 0 < found[2]["score"] <= 0.02
    expected = [result.score for result in Aligner.load(tiny_bert).score_pairs(pairs)]
    np.testing.assert_allclose([row["score"] for row in found], expected, atol=1e-4)


def test_a_score_is_the_probability_of_no_fault_times_the_factors_of_the_checks(monkeypatch):
    def grids(pairs):
        return [WordGrid(*np.ones((2, len(ja), len(en)))) for ja, en in pairs]

    weights = dict.fromkeys(LinearModel.shipped("bitext/pairs").weights, 0)
    weights["not a translation: bias"] = math.log(0.05)
    weights["partly translated: bias"] = math.log(0.2)
    monkeypatch.setattr(LinearModel, "shipped", lambda _: LinearModel(weights))
    english = "I bought 3 books.", "I bought 8 books.", "I bought 8 books for %s."
    records = [SentencePair.of(0, "本を3冊買った。", en) for en in english]
    results = score_records(records, Splitting(tokenized=False), grids, "taiyaku:aligner")
    assert [(result.score, result.faults) for result in results] == [
        (0.8, ()),
        (0.24, ("numbers differ",)),
        (0.024, ("placeholders or tags differ", "numbers differ")),
    ]


@pytest.mark.slow
def test_the_default_aligner_keeps_a_good_pair_and_moves_its_tags():
    aligner = Aligner.load()
    ja = "彼は昨日、駅の近くの店で本を3冊買った。"
    good = "Yesterday he bought 3 books at a shop near the station."
    others = [
        "The weather will be fine in Osaka next week.",
        "Yesterday he bought",
        good.replace("3", "8"),
    ]
    assert aligner.filter([(ja, en) for en in (good, *others)]) == [(ja, good)]
    (result,) = aligner.project([(good.replace("station", "<b>station</b>"), ja)])
    assert result.text == ja.replace("駅", "<b>駅</b>")


def test_filter_keeps_what_went_and_the_entries_that_wait_for_a_translation(
    cli, tiny_bert, write, tmp_path
):
    header = 'msgid ""\nmsgstr "Language: ja\\n"\n'
    entries = [
        '\n#: a.c:1\nmsgid "OK"\nmsgstr "OK"\n',
        '\nmsgid "%d cats"\nmsgstr ""\n"猫だ"\n',
        '\nmsgid "dog"\nmsgstr ""\n',
    ]
    outputs = "--output", tmp_path / "kept.po", "--rejected", tmp_path / "gone.po"
    cli("filter", write("a.po", header + "".join(entries)), "--encoder", tiny_bert, *outputs)
    assert (tmp_path / "kept.po").read_text() == header + entries[0] + entries[2]
    assert (tmp_path / "gone.po").read_text() == header + entries[1]


@pytest.fixture
def filtered(cli, tiny_bert, write, tmp_path):
    """What is kept and what is rejected, at a threshold that no translated pair reaches."""

    def run(name, text):
        kept = tmp_path / f"kept-{name}"
        rejected = tmp_path / f"rejected-{name}"
        options = "--threshold", 1, "--encoder", tiny_bert, "--output", kept, "--rejected", rejected
        cli("filter", write(name, text), *options)
        return kept.read_text(), rejected.read_text()

    return run


def test_filter_removes_only_finished_and_unlocked_units_of_xliff(filtered, inputs):
    lines = (inputs / "pairs/pending.xlf").read_text().splitlines(keepends=True)
    kept, rejected = filtered("a.xlf", "".join(lines))
    assert kept == "".join(
        line for line in lines if 'id="good"' not in line and 'id="wrong"' not in line
    )
    assert re.findall(r'id="(\w+)"', rejected) == ["good", "wrong"]


def test_filter_leaves_a_unit_that_has_one_segment_which_must_stay(filtered):
    done = "<segment><source>A cat.</source><target>猫だ。</target></segment>"
    others = [
        done.replace("<segment", f'<segment state="{state}"') for state in ("initial", "final")
    ]
    others += ["<segment><source>A dog.</source></segment>", done.replace("A cat.", "cat " * 600)]
    start = '<xliff srcLang="en"><file>' + "".join(
        f"<unit>{done}{other}</unit>" for other in others
    )
    removed = f"<unit>{done}<ignorable><source>*</source></ignorable></unit>"
    assert filtered("a.xlf", f"{start}{removed}</file></xliff>")[0] == f"{start}</file></xliff>"


def test_filter_leaves_unfinished_and_obsolete_entries_of_po_with_their_comments(filtered):
    before = '#, fuzzy\nmsgid "dog"\nmsgstr "猫"\n\n'
    before += '#, fuzzy\n#~ msgid "old"\n#~ msgstr "古い"\n\n# Part 2'
    removed = '\n\n# 注\n#: a.c:1\nmsgid "cat"\nmsgstr ""\n"猫"'
    after = (
        '\n\n#~| msgid "a"\n#~ msgid "b"\n#~ msgstr "c"\n\n#, read-only\nmsgid "big"\nmsgstr "鳥"\n'
    )
    after += '\nmsgid "bird"\nmsgid_plural "birds"\nmsgstr[0] ""\nmsgstr[1] "鳥"\n'
    after += '\nmsgid "translator-credits"\nmsgstr "猫田"\n'
    assert filtered("a.po", before + removed + after)[0] == before + after


def test_filter_leaves_the_other_languages_of_a_translation_memory(filtered):
    en, ja, de = (
        f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>'
        for code, text in {"en": "cat", "ja": "猫だ", "de": "Katze"}.items()
    )
    draft = f'<prop type="x-ConfirmationLevel">Draft</prop>{en}{ja}'

    def memory(*units):
        return "<tmx><body>" + "".join(f"<tu>{unit}</tu>" for unit in units) + "</body></tmx>"

    kept, rejected = filtered("a.tmx", memory(en + ja, en + de, en + ja + de, en, draft))
    assert (kept, rejected) == (memory(en + de, en + de, en, draft), memory(en + ja, en + ja + de))


@pytest.fixture(scope="module", params=["taiyaku:aligner", "taiyaku:fast-aligner"])
def shipped(request):
    return Aligner.load(request.param)


def rows_of(path):
    return [
        tuple(line.split("\t"))
        for line in path.read_text().splitlines()
        if not line.startswith("ja\t")
    ]


@pytest.mark.slow
def test_good_pairs_are_kept_and_bad_ones_go_for_the_right_reason(shipped, inputs):
    good, bad, turned = (
        rows_of(inputs / f"pairs/{name}.tsv") for name in ("good", "bad", "reversed")
    )
    assert len(shipped.filter(good)) >= 0.9 * len(good)
    assert not shipped.filter(turned)
    names = {
        "left out": "partly translated",
        "number or unit": "numbers differ",
        "address": "addresses differ",
    }
    names["placeholder or tag"] = "placeholders or tags differ"
    reasons = [verdict.reason for verdict in shipped.score_pairs(row[:2] for row in bad)]
    assert sum(
        reason == names.get(row[2], row[2]) for reason, row in zip(reasons, bad, strict=True)
    ) >= 0.9 * len(bad)


@pytest.mark.slow
def test_a_reworded_pair_is_kept_and_one_real_fault_drops_a_pair(shipped, inputs):
    reworded, faulty = (rows_of(inputs / f"pairs/{name}.tsv") for name in ("reworded", "one-fault"))
    assert shipped.filter(reworded) == reworded
    names = {
        "negation": "meaning reversed",
        "number": "numbers differ",
        "placeholder": "placeholders or tags differ",
    }
    faulty.append(("PDFで保存します。", "Save it as CSV.", "names differ"))
    reasons = [result.reason for result in shipped.score_pairs(row[:2] for row in faulty)]
    assert reasons == [names.get(row[2], row[2]) for row in faulty]


@pytest.mark.slow
def test_by_default_filter_removes_the_wrong_unit_and_no_other(cli, inputs):
    lines = (inputs / "pairs/pending.xlf").read_text().splitlines()
    assert cli("filter", inputs / "pairs/pending.xlf").lines == [
        line for line in lines if '"wrong"' not in line
    ]


SENTENCES = [
    ("母は毎朝公園を散歩する。", "My mother walks in the park every morning."),
    ("兄は東京の病院で働いている。", "My brother works at a hospital in Tokyo."),
    ("冷蔵庫に卵と牛乳がある。", "There are eggs and milk in the fridge."),
]


@pytest.mark.slow
def test_a_long_paragraph_is_kept_and_a_sentence_that_was_left_out_is_named(shipped):
    rows = [row[1:] for row in rows_of(sample.PARALLEL)[1:21]]
    assert shipped.filter([("".join(ja for ja, _ in rows), " ".join(en for _, en in rows))])
    japanese = "".join(ja for ja, _ in SENTENCES)
    for lost, _ in SENTENCES:
        (result,) = shipped.score_pairs(
            [(japanese, " ".join(en for ja, en in SENTENCES if ja != lost))]
        )
        assert (result.reason, result.untranslated) == ("partly translated", ((lost,), ()))


@pytest.mark.slow
def test_the_review_lists_the_doubtful_pairs_worst_first(cli, write, tmp_path):
    (a, a_en), (b, b_en), _ = SENTENCES
    corpus = write(
        "a.tsv", f"id\tja\ten\ngood\t{a}\t{a_en}\nhalf\t{a}{b}\t{a_en}\n<i>\t{b_en}\t{b_en}\n"
    )
    good, half, _ = map(json.loads, cli("score-pairs", corpus, "--json").lines)
    assert (good["reason"], good["faults"], half["id"], half["untranslated"]["ja"]) == (
        None,
        [],
        "half",
        [b],
    )
    cli("score-pairs", corpus, "--output", tmp_path / "review.html")
    page = (tmp_path / "review.html").read_text()
    assert (f"<mark>{b}</mark>" in page, "&lt;i&gt;" in page, ">good<" in page) == (
        True,
        True,
        False,
    )
    scores = re.findall(r"<td>(0\.\d\d)<", page)
    assert (len(scores), sorted(scores)) == (2, scores)
