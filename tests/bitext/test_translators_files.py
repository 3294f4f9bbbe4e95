"""`project` on the files that translators have. Whatever the links are, no markup breaks."""

import re
from collections import Counter
from functools import partial
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taiyaku.alignment.neural.settings import AlignerSettings
from taiyaku.bitext.grids import GridMaker, WordGrid
from taiyaku.bitext.tags.checking import fault_in
from taiyaku.bitext.tags.files import projected
from taiyaku.bitext.tags.pairs import MarkedPair
from taiyaku.bitext.tags.projector import Projector
from taiyaku.bitext.tags.records import TranslatedFile
from taiyaku.corpora.parallel.formats.files import open_tables
from taiyaku.corpora.segments.elements import of_content
from taiyaku.corpora.segments.inline import of_text
from taiyaku.encoders.loading import load_subwords

PAIRS = [
    ('<g id="{}">', "</g>"),
    ('<x id="START_B_{}"/>', '<x id="CLOSE_B"/>'),
    ('<bx id="{}"/>', '<ex id="{}"/>'),
]
LEAVES = st.sampled_from(
    ["cat ", "dog", " ", "&amp;", '<x id="PH"/>', '<ph id="9">&lt;br/&gt;</ph>']
)
CONTENT = st.recursive(
    LEAVES,
    lambda inner: st.tuples(st.sampled_from(PAIRS), st.lists(inner, max_size=3)),
    max_leaves=8,
)


@pytest.fixture(scope="module", autouse=True)
def _each_aligner_is_loaded_once():
    load = AlignerSettings.load
    aligners = {}

    def load_once(settings, *arguments):
        if settings.encoder not in aligners:
            aligners[settings.encoder] = load(settings, *arguments)
        return aligners[settings.encoder]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(AlignerSettings, "load", load_once)
        yield


@pytest.fixture(scope="module")
def subwords(tiny_bert):
    return load_subwords(tiny_bert)


def written(parts, numbers):
    pieces = []
    for part in parts:
        number = next(numbers)
        pieces += (
            [part]
            if isinstance(part, str)
            else [part[0][0].format(number), written(part[1], numbers), part[0][1].format(number)]
        )
    return "".join(pieces)


def elements(content):
    return list(ElementTree.fromstring(f"<r>{content}</r>").iter())[1:]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(CONTENT, max_size=4),
    st.lists(st.sampled_from(["猫", "が", " ", "。", "&amp;", "犬"]), min_size=1, max_size=6),
    st.integers(0, 99),
)
def test_random_markup_and_random_links_give_each_code_once_and_in_order(
    subwords, parts, words, seed
):
    source = written(parts, iter(range(10, 999)))
    target = "".join(words)
    chance = np.random.default_rng(seed)
    projector = Projector(
        lambda pairs: [WordGrid(*chance.random((2, len(a), len(b)))) for a, b in pairs],
        subwords,
    )
    (result,) = projector(
        [MarkedPair(of_content(source), of_content(target), (False, True), parse=of_content)]
    )
    before, after = (
        [(element.tag, element.get("id")) for element in elements(text)]
        for text in (source, result.text)
    )
    assert (result.fault, Counter(after)) == (None, Counter(before))
    assert re.sub("<ph.*?</ph>|<.*?>", "", result.text) == target
    assert all(
        after.index(("bx", name)) < place for place, (tag, name) in enumerate(after) if tag == "ex"
    )
    assert (
        min(
            np.cumsum(
                [0, *(name.startswith("START") - name.startswith("CLOSE") for _, name in after)]
            )
        )
        == 0
    )


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ('<bx id="1"/>猫<ex id="1"/>だ', None),
        ('<ex id="1"/>猫<bx id="1"/>だ', "close before"),
        ('<bx id="1"/>猫だ', "lost"),
        ('<bx id="1"/>犬<ex id="1"/>だ', "text would change"),
        ('<g id="1">猫だ', "would not nest"),
    ],
)
def test_the_check_finds_each_kind_of_damage(text, fault):
    source = of_content('<bx id="1"/>cat<ex id="1"/>')
    found = fault_in(text, source, of_content("猫だ"), source.codes, of_content)
    assert found is None if fault is None else fault in found


def targets(text):
    units = re.findall(r'(?s)<(?:trans-)?unit id="(\w+)"(.*?)</(?:trans-)?unit>', text)
    return {
        name: "|".join(re.findall("<target[^>/]*>(.*?)</target>", re.sub("<alt-trans.*", "", unit)))
        for name, unit in units
    }


@pytest.mark.parametrize("name", ["rules-1.2.xlf", "rules-2.xlf", "sdl-segments.xlf"])
def test_each_code_of_a_source_stands_once_in_its_unit_and_locked_units_stay(
    cli, tiny_bert, inputs, name
):
    result = cli("project", inputs / "tags" / name, "--from", "en", "--encoder", tiny_bert)
    before = targets((inputs / "tags" / name).read_text())
    after = targets(result.out)
    unchanged = {"final", "locked", "srccomment", "moved", "pcsc"} | (
        {"u3"} if "sdl" in name else set()
    )
    assert all(before[unit] == after[unit] for unit in unchanged & before.keys())
    assert ("locked or final" in result.err, "left as it was" in result.err) == (
        "rules" in name,
        False,
    )
    root = ElementTree.fromstring(result.out)
    units = root.findall(".//{*}unit") + root.findall(".//{*}trans-unit")
    assert units
    for unit in units:
        parts = [unit] if unit.tag.endswith("trans-unit") else unit.findall("{*}segment")
        sides = [[part.find(f"{{*}}{side}") for part in parts] for side in ("source", "target")]
        sides[0] = unit.findall("{*}seg-source") or sides[0]
        wanted, found = (
            Counter(one.get("id") for part in side for one in part.iter() if one.get("id"))
            for side in sides
        )
        assert unit.get("id") in unchanged or wanted == found
    if name == "rules-2.xlf":
        assert [re.findall(r'id="(\d)"', after[unit]) for unit in ("reorder", "reorder2")] == [
            ["1", "2", "3"],
            ["1", "2"],
        ]
    if name == "rules-1.2.xlf":
        assert '"a">保存</mrk>' in after["track"]


def short(text):
    text = re.sub(r'<x id="(START|CLOSE)[^>]*>', lambda tag: "[]"[tag[1] == "CLOSE"], text)
    return re.sub("<x [^>]*>", "X", text)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "angular-pairs.xlf",
            [
                r"\[利用規約]",
                r"\[保存]",
                r"\[ファイルを削除(します)?]",
                r"\[サポートに連絡(できます)?]",
            ],
        ),
        ("angular-values.xlf", [">X枚の", ">Xが送信", ">Xページ中Xページ<", ">こんにちは、Xさん<"]),
        ("quoted-placeholder.tsv", ['"<x/>"']),
        ("icu-plural.xlf", ["=0 {空席はありません} other {残りはX席です}}", "other {X日前}}"]),
        (
            "android.tsv",
            ['"5 days">%1.s</xliff:g>です', '"u">%2.s</xliff:g>が<xliff:g id="n">%1.d</xliff:g>件'],
        ),
        ("bare-attributes.tsv", ["download>こちら</a>", '<input type="text" required>']),
        (
            "cdata-html.xlf",
            [r"<!\[CDATA\[<b>送信</b>を", 'まず&lt;a href="/g"&gt;ガイド&lt;/a&gt;を'],
        ),
        ("codes.tmx", ['<seg><bpt i="1">&lt;b&gt;</bpt>保存<ept i="1">&lt;/b&gt;</ept>を']),
        (
            "markdown.tsv",
            [
                r"\[インストールガイド]\(https",
                r"\*\*絶対に\*\*",
                "`npm test` を",
                "%d件",
                "{name}さん",
                r"%1.sさんが%2.sを",
            ],
        ),
    ],
)
def test_the_default_aligner_puts_codes_where_a_translator_would(cli, inputs, name, expected):
    result = short(
        cli(
            "project",
            inputs / "tags" / name,
            "--from",
            "en",
            *["--markup", "markdown"] * ("markdown" in name),
        ).out
    )
    assert [pattern for pattern in expected if not re.search(pattern, result)] == [], result


def test_a_po_file_changes_only_in_the_strings_that_gain_a_code(cli, tiny_bert, write):
    text = '# 注\nmsgid ""\n"<b>cat</b>"\nmsgstr {}\n\nmsgid "a dog"\nmsgstr ""\n"犬"\n"だ"\n'
    result = cli(
        "project", write("a.po", text.format('""\n"猫"')), "--from", "en", "--encoder", tiny_bert
    )
    assert result.out == text.format('"<b>猫</b>"')


@pytest.fixture
def project(cli, tiny_bert, write):
    return lambda name, text: cli(
        "project", write(name, text), "--from", "en", "--encoder", tiny_bert
    )


def test_a_catalogue_that_is_right_does_not_change(project, inputs):
    text = (inputs / "tags/already-right.po").read_text()
    result = project("a.po", text)
    assert (result.out, "0 in doubt" in result.err) == (text, True)


def entry(flags, source, translation):
    return f'#, {flags}\nmsgid "{source}"\nmsgstr "{translation}"\n'


@pytest.mark.parametrize(
    ("flags", "source", "translation", "is_reported"),
    [
        ("no-c-format", "%d cats", "猫", False),
        ("c-format", "{name} 100%%d", "猫", False),
        ("c-format", "%d x %-8s", "%dx%-4sの猫", False),
        ("python-brace-format", "{} of {} %s", "{1}の{0}", False),
        ("no-wrap", "copy <source> <dest>", "猫を犬に", False),
        ("no-wrap", "%d cats", "％ｄ匹の猫", True),
        ("no-wrap", "{name} sleeps", "{名前}が寝る", True),
        ("no-wrap", "<i>cat</i>", "<b>猫</b>", True),
        ("c-format", "%s and %s", "%sと猫", True),
        ("c-format", "%s and %d", "猫と%2$d", True),
    ],
)
def test_a_code_that_is_not_certainly_missing_is_not_added(
    project, flags, source, translation, is_reported
):
    text = entry(flags, source, translation)
    result = project("a.po", text)
    assert (result.out, "left as it was" in result.err) == (text, is_reported)


@pytest.mark.parametrize(
    ("flags", "source", "code"),
    [
        ("c-format", "%zuKB", "%zu"),
        ("qt-format", "%L1 cats", "%L1"),
        ("no-wrap", "%(n)d cats", "%(n)d"),
    ],
)
def test_a_missing_placeholder_is_added_and_escapes_stay(project, flags, source, code):
    result = project("a.po", entry(flags, source, r"\033猫\\\"\n"))
    translation = result.out.partition("msgstr ")[2]
    assert (translation.count(code), translation.replace(code, "")) == (1, r'"\033猫\\\"\n"' + "\n")


@pytest.mark.parametrize(("second", "is_swapped"), [("%d", True), ("%s", True), ("{n}", False)])
def test_unnumbered_placeholders_never_change_places(subwords, second, is_swapped):
    def crossed(pairs):
        return [WordGrid(*[0.9 * np.eye(len(a), len(b))[::-1]] * 2) for a, b in pairs]

    parse = partial(of_text, markup="placeholders")
    pair = MarkedPair(
        parse(f"%s cat dog bird {second}"), parse("鳥と犬と猫"), (False, True), parse=parse
    )
    (result,) = Projector(crossed, subwords)([pair])
    assert (result.text == "鳥と犬と猫", "numbered" in str(result.fault)) == (
        is_swapped,
        is_swapped,
    )


def xliff_2(unit):
    start = '<xliff version="2.0" srcLang="en" trgLang="ja">'
    return f'{start}<file><unit id="1">{unit}</unit></file></xliff>'


def test_the_end_of_a_pair_between_segments_gets_a_target_after_its_source(project):
    unit = '<segment><source><sc id="1"/>cat</source><target>{}猫</target></segment>'
    unit += '<ignorable><source><ec startRef="1"/> </source>{}\n</ignorable>'
    result = project("a.xlf", xliff_2(unit.format("", "")))
    assert result.out == xliff_2(
        unit.format('<sc id="1"/>', '<target><ec startRef="1"/> </target>')
    )


@pytest.mark.parametrize(
    "unit",
    [
        '<segment><source><sc id="1"/>A cat.</source><target order="2">猫。</target></segment>'
        '<segment><source>A dog.<ec startRef="1"/></source>'
        '<target order="1">犬。</target></segment>',
        '<segment><source><sm id="m" type="comment"/>cat<em startRef="m"/></source>'
        "<target>猫</target></segment>",
        '<segment><source>{n, plural, one {<ph id="0" equiv="PH"/> cat} '
        'other {<ph id="1" equiv="PH"/> cats}}</source>'
        '<target>{n, plural, other {<ph id="0" equiv="PH"/>匹}}</target></segment>',
    ],
    ids=["reordered", "comment", "renumbered"],
)
def test_a_unit_that_a_copied_code_would_break_does_not_change(project, unit):
    assert project("a.xlf", xliff_2(unit)).out == xliff_2(unit)


STRINGS = st.lists(
    st.sampled_from(
        [
            "a",
            " ",
            "%s",
            "%d",
            "%%",
            "{n}",
            "<b>",
            "</b>",
            "<none>",
            '\\"',
            "\\\\",
            "\\033",
            "\u2028",
            "#",
        ]
    ),
    max_size=5,
).map("".join)
COMMENTS = st.lists(
    st.sampled_from(
        [
            "# 注",
            "#注",
            "#. a",
            "#: a.c:1 b",
            "#, c-format",
            "#,fuzzy",
            '#| msgid "a"',
            "",
            '#~ msgid "a"\n#~ msgstr "b"',
        ]
    ),
    max_size=3,
).map(lambda lines: "".join(f"{line}\n" for line in lines))
ENTRIES = st.sampled_from(
    [
        '{0}msgid "cat {1}"\nmsgstr ""\n"猫 "\n  "{1}"\n',
        '{0}msgctxt "{1}"\nmsgid "cat"\nmsgid_plural "cats {1}"\nmsgstr[0] "猫 {1}"\n',
        '{0}msgid "dog {1}"\nmsgstr ""\n',
    ]
)
UNITS = st.sampled_from(
    [
        "<trans-unit id='1' x:a='>'><source>cat {0}</source>\n"
        "<target >猫 {0}</target><note>a</note></trans-unit>",
        '<group translate="no"><trans-unit\nid="2"><source><x id="9"/>{0}</source>'
        "<target>猫</target></trans-unit></group>",
        '<!-- <trans-unit> --><trans-unit id="3"><source>dog {0}</source>'
        "<target></target></trans-unit>",
    ]
)
INLINE = st.lists(
    st.sampled_from(
        [
            "&quot;",
            "&#x732B;",
            "&#xB;",
            '<g id="1">a</g>',
            "<x id='2' />",
            "<![CDATA[<b>]]>",
            "<?a b?>",
        ]
    ),
    max_size=3,
).map("".join)
CATALOGUES = st.lists(st.builds(str.format, ENTRIES, COMMENTS, STRINGS), max_size=4).map(
    lambda entries: "".join(entries) + 'msgid "bird"\nmsgstr "鳥"\n#~| msgid "last"'
)
XLIFF_FILES = st.lists(st.builds(str.format, UNITS, INLINE), min_size=1, max_size=4).map(
    lambda units: (
        f'<xliff xmlns:x="x"><file source-language="en">{"".join(units)}'
        "<trans-unit><source>bird</source><target>鳥</target></trans-unit>"
        "</file></xliff>\n<!-- end -->"
    )
)
MEMORIES = INLINE.map(
    '<!DOCTYPE tmx SYSTEM "tmx14.dtd">\n<tmx><body><tu><prop type="a">b</prop><tuv xml:lang="en">'
    '<seg>cat {0}</seg></tuv>\n<tuv xml:lang="ja"><seg>猫 {0}</seg></tuv></tu></body></tmx>'.format
)


@pytest.fixture(scope="module")
def grid_maker(tiny_bert):
    return GridMaker.load(AlignerSettings(tiny_bert))


@given(CATALOGUES | XLIFF_FILES | MEMORIES, st.sampled_from(["\n", "\r\n", "\r"]))
def test_a_file_with_nothing_to_change_is_written_back_as_it_was(
    grid_maker, tmp_path_factory, text, line_end
):
    text = text.replace("\n", line_end)
    path = tmp_path_factory.getbasetemp() / ("same.xml" if text.startswith("<") else "same.po")
    path.write_bytes(text.encode())
    (table,) = open_tables(path, "auto")
    ((_, records),) = TranslatedFile(table, "en", None).blocks(100, [0])
    assert projected(grid_maker, records, "inside")[0] == text
