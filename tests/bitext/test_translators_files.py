"""`project` on the files that translators have. Whatever the links are, no markup breaks."""

import re
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taiyaku.bitext.grids import WordGrid
from taiyaku.bitext.tags.checking import fault_in
from taiyaku.bitext.tags.pairs import MarkedPair
from taiyaku.bitext.tags.projector import Projector
from taiyaku.corpora.segments.elements import of_content
from taiyaku.encoders.loading import load_subwords

PAIRS = [('<g id="{}">', "</g>"), ('<x id="START_B_{}"/>', '<x id="CLOSE_B"/>'), ('<bx id="{}"/>', '<ex id="{}"/>')]
LEAVES = st.sampled_from(["cat ", "dog", " ", "&amp;", '<x id="PH"/>', '<ph id="9">&lt;br/&gt;</ph>'])
CONTENT = st.recursive(
    LEAVES, lambda inner: st.tuples(st.sampled_from(PAIRS), st.lists(inner, max_size=3)), max_leaves=8
)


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
def test_random_markup_and_random_links_give_each_code_once_and_in_order(tiny_bert, parts, words, seed):
    source, target, chance = written(parts, iter(range(10, 999))), "".join(words), np.random.default_rng(seed)
    projector = Projector(
        lambda pairs: [WordGrid(*chance.random((2, len(a), len(b)))) for a, b in pairs], load_subwords(tiny_bert)
    )
    (result,) = projector([MarkedPair(of_content(source), of_content(target), (False, True), parse=of_content)])
    before, after = ([(own.tag, own.get("id")) for own in elements(text)] for text in (source, result.text))
    assert (result.fault, Counter(after)) == (None, Counter(before))
    assert re.sub("<ph.*?</ph>|<.*?>", "", result.text) == target
    assert all(after.index(("bx", name)) < place for place, (tag, name) in enumerate(after) if tag == "ex")
    assert min(np.cumsum([0, *(name.startswith("START") - name.startswith("CLOSE") for _, name in after)])) == 0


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
        name: "|".join(re.findall("<target[^>/]*>(.*?)</target>", re.sub("<alt-trans.*", "", own)))
        for name, own in units
    }


@pytest.mark.parametrize("name", ["rules-1.2.xlf", "rules-2.xlf", "sdl-segments.xlf"])
def test_each_code_of_a_source_stands_once_in_its_unit_and_locked_units_stay(cli, tiny_bert, inputs, name):
    result = cli("project", inputs / "tags" / name, "--from", "en", "--encoder", tiny_bert)
    before, after = targets((inputs / "tags" / name).read_text()), targets(result.out)
    unchanged = {"final", "locked", "srccomment", "moved", "pcsc"} | ({"u3"} if "sdl" in name else set())
    assert all(before[unit] == after[unit] for unit in unchanged & before.keys())
    assert ("locked or final" in result.err, "left as it was" in result.err) == ("rules" in name, False)
    for unit in (own for own in ElementTree.fromstring(result.out).iter() if own.tag.endswith("unit")):
        parts = [unit] if unit.tag.endswith("trans-unit") else unit.findall("{*}segment")
        sides = [[part.find(f"{{*}}{side}") for part in parts] for side in ("source", "target")]
        sides[0] = unit.findall("{*}seg-source") or sides[0]
        wanted, found = (
            Counter(one.get("id") for side in own for one in side.iter() if one.get("id")) for own in sides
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
            [r"\[利用規約]", r"\[保存]", r"\[ファイルを削除(します)?]", r"\[サポートに連絡(できます)?]"],
        ),
        ("angular-values.xlf", [">X枚の", ">Xが送信", ">Xページ中Xページ<", ">こんにちは、Xさん<"]),
        ("quoted-placeholder.tsv", ['"<x/>"']),
        ("icu-plural.xlf", ["=0 {空席はありません} other {残りはX席です}}", "other {X日前}}"]),
        ("android.tsv", ['"5 days">%1.s</xliff:g>です', '"u">%2.s</xliff:g>が<xliff:g id="n">%1.d</xliff:g>件']),
        ("bare-attributes.tsv", ["download>こちら</a>", '<input type="text" required>']),
        ("cdata-html.xlf", [r"<!\[CDATA\[<b>送信</b>を", 'まず&lt;a href="/g"&gt;ガイド&lt;/a&gt;を']),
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
        cli("project", inputs / "tags" / name, "--from", "en", *["--markup", "markdown"] * ("markdown" in name)).out
    )
    assert [pattern for pattern in expected if not re.search(pattern, result)] == [], result


def test_a_po_file_changes_only_in_the_strings_that_gain_a_code(cli, tiny_bert, write):
    text = '# 注\nmsgid ""\n"<b>cat</b>"\nmsgstr {}\n\nmsgid "a dog"\nmsgstr ""\n"犬"\n"だ"\n'
    result = cli("project", write("a.po", text.format('""\n"猫"')), "--from", "en", "--encoder", tiny_bert)
    assert result.out == text.format('"<b>猫</b>"')
