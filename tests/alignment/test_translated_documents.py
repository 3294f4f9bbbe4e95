"""Documents as people have them, and what is written of them. The model is loaded once."""

import csv
import json
import shutil
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import docx
import pytest

import taiyaku
from taiyaku import sample
from taiyaku.alignment.sentences import job
from taiyaku.alignment.sentences.vectors import SentenceEncoder
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.jobs.parts import Parts

pytestmark = pytest.mark.slow

ROWS = [tuple(line.split("\t")[1:]) for line in sample.PARALLEL.read_text().splitlines()[1:]]
INPUTS = Path(__file__).parents[1] / "inputs/translated"
EXPECTED = json.loads((INPUTS / "expected.json").read_text())


@pytest.fixture(scope="module", autouse=True)
def _one_encoder():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(job, "SentenceEncoder", cache(SentenceEncoder))
        yield


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    """The pairs, and then what is in no pair."""
    folder = tmp_path_factory.mktemp("translated")
    outputs = folder / "pairs.jsonl", folder / "unpaired.jsonl"
    taiyaku.align_documents(INPUTS, INPUTS, outputs[0], unpaired=outputs[1])
    return [json.loads(line) for path in outputs for line in path.read_text().splitlines()]


@pytest.mark.parametrize("name", EXPECTED)
def test_a_document_gives_its_pairs_and_nothing_else(rows, name):
    pairs = [[row["ja"], row["en"]] for row in rows if row["document"] == name]
    assert pairs == EXPECTED[name]["pairs"]
    assert not any(text in str(pairs) for text in EXPECTED[name]["absent"])


def running_text(write, rows, name="a"):
    return [
        write(f"{name}.{code}.txt", (" " * n).join(row[n] for row in rows))
        for n, code in enumerate(("ja", "en"))
    ]


def test_joined_and_lone_sentences_reach_every_format_and_every_reader(cli, write, tmp_path):
    pairs = [
        ("母は毎朝公園を散歩する。", "My mother walks in the park every morning."),
        ("雨が降ったので、試合は中止になった。", "It rained. So the game was called off."),
        (
            "兄は医者だ。東京の病院で働いている。",
            "My brother is a doctor who works at a hospital in Tokyo.",
        ),
        ("「<b>猫</b>&犬が好きだ」と彼は言った。", '"I like <b>cats</b> & dogs," he said.'),
    ]
    files = running_text(write, [pairs[0], ("冷蔵庫に卵が三つ残っています。", ""), *pairs[1:]])
    for suffix in ("tsv", "jsonl", "tmx"):
        counts = taiyaku.align_documents(
            *files, tmp_path / f"out.{suffix}", unpaired=tmp_path / "left.jsonl"
        )
        assert [
            (pair.ja, pair.en, pair.document) for pair in ParallelCorpus(tmp_path / f"out.{suffix}")
        ] == [(*pair, "a") for pair in pairs]
    assert counts == {"documents": 1, "pairs": 4, "unpaired_ja": 1, "unpaired_en": 0}
    assert (
        json.loads((tmp_path / "left.jsonl").read_text())["ja"] == "冷蔵庫に卵が三つ残っています。"
    )
    cli("align-documents", *files, "--output", tmp_path / "out.html")
    page = (tmp_path / "out.html").read_text()
    assert ('class="unpaired"><td lang="ja">冷蔵庫' in page, "&lt;b&gt;cats" in page) == (
        True,
        True,
    )


def test_unrelated_documents_give_no_pairs_and_a_message(cli, write):
    result = cli(
        "align-documents",
        running_text(write, ROWS[:20])[0],
        running_text(write, ROWS[40:60], "b")[1],
    )
    assert (result.lines, "not translations of each other" in result.err) == (
        ["document\tja\ten\tscore"],
        True,
    )


def test_subtitles_times_tell_which_of_two_like_lines_is_translated(cli, write):
    def subtitles(name, texts, shift):
        cues = ((n, 5 * n + shift, text) for n, text in enumerate(texts) if text)
        return write(
            name,
            "".join(
                f"{n}\n00:00:{t:02},000 --> 00:00:{t + 3:02},000\n{text}\n\n" for n, t, text in cues
            ),
        )

    for yes in (("Yes.", ""), ("", "Yes.")):
        ja, en = zip(
            *ROWS[:4], *zip(("はい。", "はい！"), yes, strict=True), *ROWS[4:8], strict=True
        )
        lines = cli("align-documents", subtitles("ja.srt", ja, 0), subtitles("en.srt", en, 7)).lines
        assert [line.split("\t")[1] for line in lines if "\tYes.\t" in line] == [
            ja[en.index("Yes.")]
        ]


def test_a_long_missing_section_shifts_nothing(cli, write, data):
    rows = [(pair.ja, pair.en) for pair in ParallelCorpus(data / "bsd/dev.json")][:300]
    files = running_text(write, [(ja, en * (not 50 <= n < 200)) for n, (ja, en) in enumerate(rows)])
    found = {tuple(line.split("\t")[1:3]) for line in cli("align-documents", *files).lines}
    assert sum(row in found for row in rows[:50] + rows[200:]) > 0.9 * 150


def test_a_stopped_run_goes_on_with_two_processes(cli, write, tmp_path, monkeypatch):
    files = (*running_text(write, ROWS[:24]), "--device", "cpu")
    store = Parts.write
    monkeypatch.setattr(job.DocumentsJob, "block_size", lambda *_: 16)

    def stopping(self, result, format):
        if result.index == 1:
            raise OSError("stopped")
        store(self, result, format)

    with monkeypatch.context() as patch:
        patch.setattr(Parts, "write", stopping)
        cli.error("align-documents", *files, "--output", tmp_path / "out")
    assert (
        "Going on after"
        in cli("align-documents", *files, "--output", tmp_path / "out", "--devices", 2).err
    )
    assert (tmp_path / "out").read_text() == cli("align-documents", *files).out


def test_no_cell_is_a_live_formula(write, tmp_path):
    ja = write(
        "=a.ja.txt",
        "=1+1 は二になります。\n\n@田中さんに連絡してください。\n\n+冷蔵庫に卵が三つある。",
    )
    en = write("=a.en.txt", "=1+1 makes two.\n\n@Tanaka is the person to contact.")
    taiyaku.align_documents(ja, en, tmp_path / "pairs.tsv", unpaired=tmp_path / "left.tsv")
    lines = [
        line
        for name in ("pairs", "left")
        for line in (tmp_path / f"{name}.tsv").read_text().splitlines()[1:]
    ]
    assert [cells[:3] for cells in csv.reader(lines, delimiter="\t")] == [
        ["'=a", "'=1+1 は二になります。", "'=1+1 makes two."],
        ["'=a", "'@田中さんに連絡してください。", "'@Tanaka is the person to contact."],
        ["'=a", "'+冷蔵庫に卵が三つある。", ""],
    ]


def test_a_memory_is_well_formed_whatever_the_files_name(tmp_path):
    files = [
        shutil.copy(INPUTS / f"md-bold.{side}.md", tmp_path / f'R&D "<a>"\x01b.{side}.md')
        for side in ("ja", "en")
    ]
    taiyaku.align_documents(*files, tmp_path / "out.tmx")
    assert ElementTree.parse(tmp_path / "out.tmx").find(".//prop").text == 'R&D "<a>" b'


def coded(segment):
    """A segment with each code as its number, and the codes' own text."""
    marks = {"bpt": "<{x}>", "ept": "</{i}>", "ph": "<{x}/>"}
    text = "".join(marks[code.tag].format(**code.attrib) + (code.tail or "") for code in segment)
    return (segment.text or "") + text, [code.text for code in segment]


@pytest.mark.parametrize(
    ("suffix", "ja", "en", "codes"),
    [
        (
            "md",
            "[規約](/ja)を読んで**保存**を押します。*猫が寝る。犬が走る。*",
            "Press **Save** after reading the [terms](/en). *The cat sleeps. The dog runs.*",
            ["[", "](/ja)", "**", "**"],
        ),
        (
            "html",
            '<html><a href="/ja">規約</a>を読んで<b>保存</b>を押します。'
            "<i>猫が寝る。犬が走る。</i></html>",
            'Press <b>Save</b> after reading the <a href="/en">terms</a>. '
            "<i>The cat sleeps. The dog runs.</i>",
            ['<a href="/ja">', "</a>", "<b>", "</b>"],
        ),
    ],
)
def test_a_memory_keeps_inline_markup_and_numbers_counterparts_alike(
    write, tmp_path, suffix, ja, en, codes
):
    taiyaku.align_documents(
        write(f"a.ja.{suffix}", ja), write(f"a.en.{suffix}", en), tmp_path / "out.tmx"
    )
    segments = list(map(coded, ElementTree.parse(tmp_path / "out.tmx").iter("seg")))
    assert [text for text, _ in segments[:4]] == [
        "<1>規約</1>を読んで<2>保存</2>を押します。",
        "Press <2>Save</2> after reading the <1>terms</1>.",
        "<1>猫が寝る。</1>",
        "<1>The cat sleeps.</1>",
    ]
    assert segments[0][1] == codes
    assert next(iter(ParallelCorpus(tmp_path / "out.tmx"))).ja == "規約を読んで保存を押します。"


def test_a_memory_keeps_words_bold(tmp_path):
    for side, texts in {
        "ja": ("まず", "保存", "を押します。"),
        "en": ("First press ", "Save", "."),
    }.items():
        document = docx.Document()
        paragraph = document.add_paragraph(texts[0])
        paragraph.add_run(texts[1]).bold = True
        paragraph.add_run(texts[2])
        document.save(tmp_path / f"a.{side}.docx")
    taiyaku.align_documents(tmp_path, tmp_path, tmp_path / "out.tmx")
    assert list(map(coded, ElementTree.parse(tmp_path / "out.tmx").iter("seg"))) == [
        ("まず<1>保存</1>を押します。", ["<b>", "</b>"]),
        ("First press <1>Save</1>.", ["<b>", "</b>"]),
    ]
