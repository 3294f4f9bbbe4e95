import io
import json
import shutil
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taiyaku.corpora.prose import reading
from taiyaku.corpora.prose.passages import Passage
from taiyaku.corpora.prose.reading import read_prose, read_prose_file
from taiyaku.corpora.prose.records import TextRecords
from taiyaku.corpora.text import TextFile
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
            "<title>題</title><ruby>旅<rt>たび</ruby>は\n <b>楽</b>&#x3057;い<br>"
            "a\nb<script>猫</script>",
            "html",
            ["旅は楽しい", "a b"],
        ),
        ("<p>本を\r買った。</p>", "html", ["本を買った。"]),
        (SUBRIP, "subtitles", ["1人で行く", "何？", "雨"]),
        ("WEBVTT\n\n00:01.000 --> 00:02.000 align:start\n<v 太郎>start\n", "subtitles", ["start"]),
        ("<p>前。<![foo[x]]>後。<ul><li>一<li>二</ul>", "html", ["前。後。", "一", "二"]),
        ('<title/><script src="a"/><p>本文。<sup><a href="#n1">1</a></sup>', "html", ["本文。"]),
        (
            '!!! note "注意"\n    本文。\n\n    ??? tip\n        中。',
            "markdown",
            ["注意", "本文。", "中。"],
        ),
        (":::note[題]\n本文。\n:::\n> [!NOTE]\n> 後。", "markdown", ["題", "本文。", "後。"]),
        (
            '{{< term text="箱" id="b" >}}を[使う]({{< ref "x" >}})。`{% if %}`',
            "markdown",
            ["箱を使う。{% if %}"],
        ),
        (
            "Vue**の**APIと**`a`**と**重要。**次、a_変数_名",
            "markdown",
            ["VueのAPIとaと重要。次、a_変数_名"],
        ),
        (
            "<名前>と<ruby>漢<rt>かん</rt></ruby>字\n\n---\n中\n---",
            "markdown",
            ["<名前>と漢字", "中"],
        ),
        ("1\n00:00:01 --> 00:00:04\n{\\an8}猫{名}\n", "subtitles", ["猫{名}"]),
        (
            "WEBVTT\n\n00:01 --> 00:04\nはい\n\n00:04 --> 00:05\nはい\n",
            "subtitles",
            ["はい", "はい"],
        ),
        ("\u2f47本語の\u2f42章は\u2ed1い。", "plain", ["日本語の文章は長い。"]),
        (
            "The con-\nnection is well-\nknown, pre-\nand post-war.",
            "plain",
            ["The connection is well-known, pre- and post-war."],
        ),
        (
            "この文はページの\n\n12\n\n\f終わりを越える。",
            "plain",
            ["この文はページの終わりを越える。"],
        ),
        (
            "この文はページの\n\n- 12 -\n\n終わりを越える。",
            "plain",
            ["この文はページの終わりを越える。"],
        ),
        (
            "".join(f"手引き\n\n{n}番。\n\f" for n in "一二三"),
            "plain",
            ["一番。", "二番。", "三番。"],
        ),
        ("答え\n\n12\n\n以上。", "plain", ["答え", "12", "以上。"]),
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
@given(
    st.lists(st.sampled_from(PIECES), max_size=25).map("".join),
    st.sampled_from(["plain", "markdown", "html"]),
)
def test_each_character_is_found_in_the_source_in_its_order(source, markup):
    prose = read_prose(source, markup)
    places = [
        prose.written(n, n + 1) for n, character in enumerate(prose.text) if not character.isspace()
    ]
    assert "".join(source[start:end] for start, end in places) == "".join(prose.text.split())
    assert places == sorted(set(places))


@pytest.mark.parametrize(
    ("source", "markup", "written"),
    [
        ('<a title="本を">猫\r\n</a><!-- 本 -->&#x672C;&amp;</i>を', "html", "&#x672C;&amp;</i>を"),
        ("![本](本.png)[猫](#本を)本&amp;を", "markdown", "本&amp;を"),
        (
            "WEBVTT\n\n本\n00:01.000 --> 00:02.000\n<v 本>猫本&amp;<c>を",
            "subtitles",
            "本&amp;<c>を",
        ),
    ],
)
def test_text_is_found_where_it_is_read_and_not_in_the_markup(source, markup, written):
    prose = read_prose(source, markup)
    start = prose.text.index("本&を")
    assert prose.written(start, start + 3) == (len(source) - len(written), len(source))


def test_a_cue_whose_times_cannot_be_read_is_not_lost_in_silence():
    with pytest.raises(TaiyakuError, match="2 cues, but 1 with times"):
        read_prose(
            "WEBVTT\n\n00:01.000 --> 00:02.000\n猫\n\n00:03,5 --> 00:04,5\n犬\n", "subtitles"
        )


def word_file(write, body, prologue=""):
    """The sample Word document with another body."""
    namespace = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    document = f"{prologue}<w:document {namespace}><w:body>{body}</w:body></w:document>"
    content = io.BytesIO()
    with (
        zipfile.ZipFile(INPUTS.parent / "translated/word.ja.docx") as sample,
        zipfile.ZipFile(content, "w") as copy,
    ):
        for name in sample.namelist():
            copy.writestr(name, document if name == "word/document.xml" else sample.read(name))
    return TextFile(write("a.docx", content.getvalue()))


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def test_word_is_read_as_it_is_shown_with_its_revisions_accepted(write):
    parts = f"<w:rt>{run('ねこ')}</w:rt><w:rubyBase>{run('猫')}</w:rubyBase>"
    ruby = f"<w:r><w:ruby>{parts}</w:ruby></w:r>"
    revised = f"<w:del><w:r><w:delText>は</w:delText></w:r></w:del><w:ins>{run('が')}</w:ins>"
    hidden = "<w:r><w:rPr><w:vanish/></w:rPr><w:t>秘密</w:t></w:r>"
    box = f"<w:r><w:pict><w:txbxContent><w:p>{run('箱')}</w:p></w:txbxContent></w:pict></w:r>"
    table = f"<w:tbl><w:tr><w:tc><w:p>{run('&lt;b&gt;')}</w:p></w:tc></w:tr></w:tbl>"
    body = f"<w:p>{ruby}{revised}{hidden}{box}<w:sdt>{run('寝る。')}</w:sdt></w:p>{table}"
    assert read_prose_file(word_file(write, body)).text == "猫が寝る。\n箱\n<b>\n"


def test_word_expands_no_entity(write):
    file = word_file(write, f"<w:p>{run('猫&e;')}</w:p>", '<!DOCTYPE d [<!ENTITY e "犬">]>')
    assert read_prose_file(file).text == "猫\n"


@pytest.mark.parametrize(
    ("name", "content", "remedy"),
    [
        ("a.pdf", b"%PDF-1.7\n", "pdftotext"),
        ("a.doc", b"\xd0\xcf\x11\xe0\xa1\xb1", "as a .docx"),
        ("a.docx", b"PK\x03\x04cut short", "as a .docx"),
    ],
)
def test_a_document_that_cannot_be_read_gets_its_remedy(cli, write, name, content, remedy):
    path = write(name, content)
    assert remedy in cli.error("analyze", path)
    assert remedy in cli.error("align-documents", path, path)


def test_a_subtitle_has_its_time_and_its_place():
    prose = read_prose(SUBRIP, "subtitles")
    assert (prose.blocks[0].seconds, prose.starts[0]) == ((1, 2.5), SUBRIP.index("1人"))


@pytest.mark.parametrize(
    ("text", "speakers", "listeners"),
    [
        (
            "佐藤: 来た。\n鈴木：はい。\n続き。\n佐藤: 行く。",
            ["佐藤", "鈴木", "佐藤"],
            ["鈴木", "佐藤", "鈴木"],
        ),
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
        (
            "a.json",
            '[{"post": {"body": "猫だ。"}, "n": 1}]',
            "post.body",
            {"post": {"body": "猫だ。"}, "n": 1},
        ),
    ],
)
def test_a_record_gives_its_text_and_keeps_its_fields(write, name, content, field, fields):
    ((record,),) = TextRecords(write(name, content), "auto", field, None)
    assert (record.text, record.fields) == ("猫だ。", fields)


@pytest.mark.parametrize("second", ["猫だ。", '{"body": "猫だ。"}'])
def test_a_record_that_would_be_lost_is_named(write, second):
    with pytest.raises(TaiyakuError, match="record 2"):
        list(TextRecords(write("a.jsonl", f'{{"text": "犬だ。"}}\n{second}\n'), "auto", None, None))


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        (
            (INPUTS / "no-header.tsv").read_text(),
            ["対応が遅かった。", "商品は気に入った。", "また注文したい。"],
        ),
        ("No\t最悪\nYes\t最高\n", ["最悪", "最高"]),
        ("comment\t遅かった。\nreview\t良かった。\n", ["遅かった。", "良かった。"]),
        ("No\tご意見をどうぞ。\n1\t遅かった。\n", ["遅かった。"]),
        ("調査\t\n一月\t\n\t本文\n0\t遅かった。\n", ["遅かった。"]),
        ("調査\n話者\tお問い合わせ\n客\t遅かった。\n", ["遅かった。"]),
    ],
)
def test_a_first_row_is_a_record_unless_it_names_the_columns(write, content, texts):
    documents = TextRecords(write("a.tsv", content), "auto", None, None)
    assert [record.text for records in documents for record in records] == texts


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("調査\n一月\n1\t遅かった。\n2\t良かった。\n", ["遅かった。", "良かった。"]),
        ("調査\t\n1\t遅かった。\n", ["遅かった。"]),
        ("調査\n遅かった。\t2\n", ["遅かった。"]),
        ("遅かった。\n良かった。\t5\n", ["遅かった。", "良かった。"]),
        ("最悪\t\n最高\t5\n", ["最悪", "最高"]),
    ],
)
def test_a_title_above_a_table_without_a_header_is_no_record(write, content, texts):
    documents = TextRecords(write("a.tsv", content), "auto", None, None)
    assert [record.text for records in documents for record in records] == texts


@pytest.mark.parametrize(
    ("name", "ids", "sizes"),
    [
        *(
            (name, [1, 1, 2, 2], [2, 2])
            for name in ("dialog_id", "conversationId", "session_id", "会話ID", "doc", "id")
        ),
        ("chat_id", [1, 2, 3], [1, 1, 1]),
        *((name, [1, 2, 3], [3]) for name in ("doc", "id", "turn_id", "dialog_act")),
    ],
)
def test_a_dialogue_ends_with_its_id_and_not_with_a_rows_number(write, name, ids, sizes):
    lines = (json.dumps({name: value, "speaker": "佐藤", "text": "はい。"}) for value in ids)
    assert (
        list(map(len, TextRecords(write("a.jsonl", "\n".join(lines)), "auto", None, None))) == sizes
    )


def test_a_word_file_that_unpacks_to_too_much_is_refused_unread(inputs, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "_MOST_UNPACKED_MB", 2)
    path = shutil.copy(inputs / "translated/word.ja.docx", tmp_path)
    assert reading.read_prose_file(TextFile(Path(path))).text
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/media/blank.bmp", bytes(2 * 10**6))
    with pytest.raises(TaiyakuError, match="unpacks to over 2 MB"):
        reading.read_prose_file(TextFile(Path(path)))
