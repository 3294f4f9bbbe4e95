import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taiyaku import TaiyakuError
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.labelled import read_gold
from taiyaku.corpora.parallel.options import ReadOptions
from taiyaku.corpora.parallel.pairs import SentencePair, Splitting
from taiyaku.corpora.parallel.tokenized import locate_pair, tokenize_pair
from taiyaku.language.tokenizers import split_text

WHOLE = [
    "%1$s",
    "%d",
    "%(n)s",
    "%.2f",
    "{name}",
    "{0}",
    "{{user}}",
    "${HOME}",
    "<b>",
    "</g>",
    "<br/>",
    "&amp;",
]
WHOLE += ["1,500", "3.14", "https://example.com/a_(b)?q=1&r=2", "www.example.com", "me@example.com"]
PIECES = [
    *WHOLE,
    *"猫が。 \u3000\0\n&<'’`\"-.,%é１",
    "か\u3099",
    "e\u0301",
    "ｶﾞ",
    "don't",
    "U.S.",
    '<a href="x y">',
]
TEXT = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@pytest.mark.parametrize("word", WHOLE)
def test_placeholders_tags_addresses_and_numbers_stay_whole(word):
    assert (
        split_text(f"「{word}」を見て、{word}を消す。", True)
        == f"「 {word} 」 を 見 て 、 {word} を 消す 。".split()
    )
    assert (
        split_text(f"See ({word}), then {word}.", False)
        == f"See ( {word} ) , then {word} .".split()
    )


def test_ordinary_uses_of_the_same_signs_are_still_split():
    assert (
        " ".join(split_text("If a<b and c>d, 5%s fall by 10% so.", False))
        == "If a < b and c > d , 5 % s fall by 10 % so ."
    )
    assert split_text("1,2,3番", True) == ["1", ",", "2", ",", "3", "番"]


def test_a_tag_with_spaces_is_one_word_that_holds_none():
    assert split_text('<a href="x">Go</a>', False) == ['<a␣href="x">', "Go", "</a>"]


@given(TEXT, TEXT, st.sampled_from([Splitting(False), Splitting(False, "plain"), Splitting(True)]))
def test_offsets_give_each_word_in_the_record_and_leave_nothing_out(ja, en, splitting):
    record = SentencePair(1, f"猫{ja}", "A " + en.replace("\u3099", ""))
    located = locate_pair(record, splitting)
    plain = tokenize_pair(record, splitting)
    assert (located.ja, located.en) == (plain.ja, plain.en)

    def simple(text):
        return unicodedata.normalize("NFC", text).replace("␣", " ").replace("`", "'")

    for text, words, offsets in (
        (record.ja, plain.ja, located.ja_offsets),
        (record.en, plain.en, located.en_offsets),
    ):
        assert [simple(text[start:end]) for start, end in offsets] == list(map(simple, words))
        bounds = [0, *(bound for span in offsets for bound in span), len(text)]
        assert bounds == sorted(bounds)
        assert not "".join(text[a:b] for a, b in zip(bounds[::2], bounds[1::2], strict=True)).strip(
            " \0\n\u3000"
        )


def test_the_plain_tokenizer_is_mecab_and_moses_alone(cli, write):
    corpus = write("a.tsv", "1,500件の{n}\tI don’t see %s.\n")
    assert cli("tokenize", corpus, "--tokenizer", "plain").lines == [
        "1 , 500 件 の { n } ||| I don ’ t see % s ."
    ]


def test_links_count_the_words_that_they_fit_or_list(write):
    path = write("a.tsv", "2,000円\t2,000 yen\n1,500円\t1,500 yen\n")

    def words(links, **options):
        return [
            pair.source
            for pair in read_gold(
                ParallelCorpus(path, ReadOptions(**options)), write("l", links), False
            )
        ]

    assert words("0-0\n1-1\n") == [["2,000", "円"], ["1,500", "円"]]
    assert words("0-0\n3-1\n") == [["2", ",", "000", "円"], ["1", ",", "500", "円"]]
    records = [
        {"source": source, "target": ["x"], "links": [[0, 0]]}
        for source in (["2,000円"], ["1", ",500円"])
    ]
    assert words("\n".join(map(json.dumps, records))) == [["2,000円"], ["1", ",500円"]]
    with pytest.raises(TaiyakuError, match="line 1: its words"):
        words("\n".join(map(json.dumps, records[::-1])))
    with pytest.raises(TaiyakuError, match="line 2: the link 3-1 is outside a pair of 2 and 2"):
        words("0-0\n3-1\n", tokenizer="protected")


def test_the_aligner_does_not_cut_chinese_as_japanese(tiny_bert):
    from taiyaku import Aligner

    aligner = Aligner.load(tiny_bert)
    chinese, japanese = aligner.align([("我是大学生，有1,500元。", "Hi."), ("歴史的背景", "Hi.")])
    assert " ".join(chinese.source) == "我 是 大 学 生 ， 有 1,500 元 。"
    assert japanese.source == ["歴史", "的", "背景"]
    with pytest.raises(TaiyakuError, match="list of its words"):
        aligner.align([("แมวนอนหลับ", "The cat sleeps.")])
