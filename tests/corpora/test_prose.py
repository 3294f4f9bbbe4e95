from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taiyaku.corpora.prose.passages import Passage
from taiyaku.corpora.prose.reading import read_prose
from taiyaku.corpora.prose.records import TextRecords
from taiyaku.errors import TaiyakuError

INPUTS = Path(__file__).parents[1] / "inputs/prose"
SUBRIP = "1\r\n00:00:01,000 --> 00:00:02,500\r\n<i>1人で</i>\r\n行く\r\n\r\n"
SUBRIP += "2\r\n00:00:03,000 --> 00:00:04,000\r\n- 何？\r\n- 雨\r\n"


@pytest.mark.parametrize(
    ("source", "markup", "blocks"),
    [
        (
            (INPUTS / "wrapped.txt").read_text(),
            "plain",
            ["太郎は駅前の本屋でガイドブックを買った。家に帰ってから読んだ。"],
        ),
        ((INPUTS / "ruby.txt").read_text(), "plain", ["旅人は宿に着いた。すぐに眠った。"]),
        ("一｜羽《わ》の鳥［＃「鳥」に傍点］と《題名》", "plain", ["一羽の鳥と《題名》"]),
        ("葛\U000e0100城と本\u200b棚とコン\u00adビニ", "plain", ["葛城と本棚とコンビニ"]),
        (
            "はじめに\n本文です。\n会社概要\n当社は小さい。",
            "plain",
            ["はじめに", "本文です。", "会社概要", "当社は小さい。"],
        ),
        ("・牛乳を\n・卵\n買った。", "plain", ["・牛乳を", "・卵", "買った。"]),
        ("明日は雨\nなんで？", "plain", ["明日は雨", "なんで？"]),
        ("Title\nThe cat sat on\nthe mat.", "plain", ["Title", "The cat sat on the mat."]),
        (
            "---\na: 題\n---\n# 題 {#id}\n**太**郎は[本](#を)を\n買う&amp;`a*b`\n```\n猫\n```",
            "markdown",
            ["題", "太郎は本を買う&a*b"],
        ),
        (
            "| 名 | 値 |\n| - | - |\n| 猫 | ![絵](猫.png)犬 |\n\n<p>文。</p>",
            "markdown",
            ["名", "値", "猫", "犬", "文。"],
        ),
        (
            "<title>題</title><ruby>旅<rt>たび</ruby>は\n <b>楽</b>&#x3057;い<br>a\nb<script>猫</script>",
            "html",
            ["旅は楽しい", "a b"],
        ),
        ("<p>本を\r買った。</p>", "html", ["本を買った。"]),
        (SUBRIP, "subtitles", ["1人で行く", "何？", "雨"]),
        ("WEBVTT\n\n00:01.000 --> 00:02.000 align:start\n<v 太郎>start\n", "subtitles", ["start"]),
    ],
)
def test_running_text_is_what_a_person_would_read(source, markup, blocks):
    prose = read_prose(source, markup)
    assert [prose.text[block.start : block.end].strip() for block in prose.blocks] == blocks


PIECES = [
    "猫",
    "を",
    "。",
    "\n",
    "\r\n",
    " ",
    "a",
    "**",
    "[",
    "](x)",
    "`",
    "<b>",
    "</p>",
    "<p>",
    "# ",
    "《ね》",
    "\u200b",
    "|",
    "\0",
]


@settings(max_examples=300, derandomize=True)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.sampled_from(["plain", "markdown", "html"]))
def test_each_character_is_found_in_the_source_in_its_order(source, markup):
    prose = read_prose(source, markup)
    places = [prose.written(n, n + 1) for n, character in enumerate(prose.text) if not character.isspace()]
    assert "".join(source[start:end] for start, end in places) == "".join(prose.text.split())
    assert places == sorted(set(places))


def test_a_subtitle_has_its_time_and_its_place():
    prose = read_prose(SUBRIP, "subtitles")
    assert (prose.blocks[0].seconds, prose.starts[0]) == ((1, 2.5), SUBRIP.index("1人"))


@pytest.mark.parametrize(
    ("text", "speakers", "listeners"),
    [
        ("佐藤: 来た。\n鈴木：はい。\n続き。\n佐藤: 行く。", ["佐藤", "鈴木", "佐藤"], ["鈴木", "佐藤", "鈴木"]),
        ("注意: 触らないでください。\n件名: 会議", [None], [None]),
        ("10:30に https://example.com を開く。", [None], [None]),
    ],
)
def test_only_peoples_labels_begin_turns(text, speakers, listeners):
    passage = Passage.of(read_prose(text))
    assert ([turn.speaker for turn in passage.turns], passage.listeners()) == (speakers, listeners)
    assert not any(name in passage.prose.text for name in filter(None, speakers))


@pytest.mark.parametrize(
    ("name", "content", "field", "fields"),
    [
        ("a.csv", "番号,本文\n7,猫だ。\n", None, {"番号": "7", "本文": "猫だ。"}),
        ("a.tsv", "とても長い題名です\t猫だ。\n", "2", {"1": "とても長い題名です", "2": "猫だ。"}),
        (
            "a.jsonl",
            '{"題": "とても長い題名です", "text": "猫だ。"}\n',
            None,
            {"題": "とても長い題名です", "text": "猫だ。"},
        ),
        ("a.json", '[{"post": {"body": "猫だ。"}, "n": 1}]', "post.body", {"post": {"body": "猫だ。"}, "n": 1}),
    ],
)
def test_a_record_gives_its_text_and_keeps_its_fields(write, name, content, field, fields):
    ((record,),) = TextRecords(write(name, content), "auto", field, None)
    assert (record.text, record.fields) == ("猫だ。", fields)


@pytest.mark.parametrize("second", ["猫だ。", '{"body": "猫だ。"}'])
def test_a_record_that_would_be_lost_is_named(write, second):
    with pytest.raises(TaiyakuError, match="record 2"):
        list(TextRecords(write("a.jsonl", f'{{"text": "犬だ。"}}\n{second}\n'), "auto", None, None))
