"""XLIFF, TMX and PO as corpora."""

import logging

import pytest

from taiyaku import TaiyakuError
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.corpora.parallel.formats.files import open_tables
from taiyaku.corpora.segments.icu import general_case
from taiyaku.corpora.segments.inline import of_text


def pairs(path):
    return [(pair.ja, pair.en) for pair in ParallelCorpus(path) if not pair.problem]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "pairs/ui.po",
            [("ファイルを保存する", "Save the file"), ("%d 個の項目を削除する", "Delete %d items")],
        ),
        ("pairs/ui.xlf", [("ファイルを保存します。", "Save the file.")]),
        ("pairs/no-seg.tmx", [("猫が寝る。", "The cat sleeps.")]),
        (
            "tags/icu-plural.xlf",
            [
                ("残りは席です", "{INTERPOLATION} seats are left"),
                ("{INTERPOLATION}日前", "{INTERPOLATION} days ago"),
            ],
        ),
    ],
)
def test_a_translators_file_gives_its_pairs(inputs, name, expected):
    assert pairs(inputs / name) == expected


def test_one_variant_of_each_language_is_read_and_the_log_says_which(inputs, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("taiyaku"), "propagate", True)
    with caplog.at_level(logging.INFO, "taiyaku"):
        assert ParallelCorpus(inputs / "pairs/variants.tmx").size == 5
    found = pairs(inputs / "pairs/variants.tmx")
    assert (found[0][1], found[-1][0], "en-US is read" in caplog.text) == (
        "The color is red.",
        "こんにちは。",
        True,
    )


def test_po_has_plurals_escapes_and_entries_that_are_no_translations(write):
    text = (
        '#, fuzzy\nmsgid "dog"\nmsgstr "猫"\n\n#~ msgid "old"\n#~ msgstr "古い"\n\n'
        'msgctxt "a"\nmsgid "%d cat"\n'
        'msgid_plural "%d \\"cats\\""\nmsgstr[0] ""\n"%d 匹の"\n"猫"\nmsgid "bird"\nmsgstr "鳥"'
    )
    assert pairs(write("a.po", text.replace("\n", "\r\n"))) == [
        ("%d 匹の猫", '%d "cats"'),
        ("鳥", "bird"),
    ]


@pytest.mark.parametrize("line_end", ["\n", "\r"])
def test_po_has_every_escape_and_its_own_line_ends(write, line_end):
    lines = [r'msgid "\033[1m\x41\a \\033 \t\"b\""', r'msgstr "\347\214\253' + '\u2028だ"', ""]
    assert pairs(write("a.po", line_end.join(lines))) == [("猫\u2028だ", '\x1b[1mA\a \\033 \t"b"')]


@pytest.mark.parametrize("charset", ["EUC-JP", "Shift_JIS", "ISO-2022-JP"])
def test_po_is_read_in_its_headers_charset_and_written_as_utf_8(write, charset):
    text = 'msgid ""\nmsgstr "Content-Type: text/plain; charset={}\\n"\n\n'
    text += 'msgid "table"\nmsgstr "表だ"\n'
    path = write("a.po", text.format(charset).encode(charset))
    (table,) = open_tables(path, "auto")
    assert pairs(path) == [("表だ", "table")]
    assert "".join(unit.text for unit in table.format.units(table.text)) == text.format("UTF-8")


@pytest.mark.parametrize(
    "end",
    [
        'msgid "dog"\nmsgstr "犬',
        'msgid "a"\n#\nmsgid "dog"\nmsgstr "犬"',
        'msgid "dog"\n',
        'msgstr "犬"\n',
        "dog\n",
    ],
)
def test_a_po_file_that_is_cut_or_damaged_is_refused(write, end):
    with pytest.raises(TaiyakuError, match=r"a\.po.*line [345]"):
        pairs(write("a.po", f'msgid "cat"\nmsgstr "猫"\n{end}'))


def test_xliff_2_is_read_in_its_targets_order_and_with_the_text_that_codes_stand_for(write):
    text = """<xliff srcLang="en" trgLang="ja"><file><unit>
    <segment><source>Open <ph id="1" equiv="Acme"/>.</source>
    <target order="2"><ph id="1" equiv="Acme"/>を開く。</target></segment>
    <segment><source>F<ph id="2" equiv=""/>irst wait.</source>
    <target order="1">まず待つ。</target></segment>
    </unit></file></xliff>"""
    assert pairs(write("a.xlf", text)) == [("まず待つ。Acmeを開く。", "Open Acme. First wait.")]


@pytest.mark.parametrize(
    "name", ["pairs/ui.po", "pairs/prefixed.tmx", "tags/rules-1.2.xlf", "tags/rules-2.xlf"]
)
def test_the_units_of_a_file_are_the_file(inputs, name):
    (table,) = open_tables(inputs / name, "auto")
    assert (
        "".join(unit.text for unit in table.format.units(table.text)) == (inputs / name).read_text()
    )


def test_a_nested_message_reads_as_its_general_case():
    message = (
        "You have {n, plural, offset:1 one {a cat} other {{who, select, me {x} other {{n} cats}}}}."
    )
    assert (general_case(message), general_case("{a, plural, one {b}")) == (
        "You have {n} cats.",
        "{a, plural, one {b}",
    )


@pytest.mark.parametrize(
    ("text", "markup", "codes"),
    [
        (
            'a <b and c> d <a href="x" download>e</a> &lt;none&gt;',
            "html",
            ['<a href="x" download>', "</a>"],
        ),
        ("100% sure, 5%d, %s and {name}", "placeholders", ["%s", "{name}"]),
        (
            "**a** 2 * 3 * 4 snake_case_name `<b>` [c](d)",
            "markdown",
            ["**", "**", "`", "`", "[", "](d)"],
        ),
    ],
)
def test_only_markup_is_taken_for_codes(text, markup, codes):
    assert [text[code.start : code.end] for code in of_text(text, markup).codes] == codes
