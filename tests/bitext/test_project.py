import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from taiyaku import Aligner, TaiyakuError
from taiyaku.bitext.grids import GridMaker, WordGrid
from taiyaku.bitext.tags.features import candidates
from taiyaku.bitext.tags.pairs import MarkedPair
from taiyaku.bitext.tags.projector import Projector
from taiyaku.corpora.segments.inline import of_text
from taiyaku.encoders.loading import load_subwords
from taiyaku.shipped.linear import LinearModel

LEXICON = {
    ("Save", "保存"),
    ("Click", "クリック"),
    ("Tokyo", "東京"),
    ("tomorrow", "明日"),
    ("weather", "天気"),
}


@pytest.fixture(scope="module")
def aligner(tiny_bert):
    return Aligner.load(tiny_bert)


@pytest.fixture
def project(cli, tiny_bert):
    return lambda *arguments: cli("project", *arguments, "--encoder", tiny_bert)


def lexicon_grids(pairs):
    cells = [
        np.array([[(s, t) in LEXICON or (t, s) in LEXICON for t in b] for s in a]) for a, b in pairs
    ]
    return [WordGrid(0.95 * linked, 0.3 + 0.5 * linked) for linked in cells]


@pytest.mark.parametrize(
    ("source", "brackets", "expected"),
    [
        (
            "<a>weather</a> in <b>Tokyo</b> <c>tomorrow</c>",
            "inside",
            "<c>明日</c>の<b>東京</b>の<a>天気</a>は",
        ),
        ("<a>weather in <b>Tokyo</b></a> tomorrow", "inside", "明日の<a><b>東京</b>の天気</a>は"),
        ("Click <b>Save</b>.", "inside", "<b>[保存]</b>をクリックします。"),
        ("Click <b>Save</b>.", "outside", "[<b>保存</b>]をクリックします。"),
        ('Click "<b>Save</b>".', "inside", "「<b>保存</b>」をクリックします。"),
        ("<x/>Click Save.", "inside", "<x/>保存をクリックします。"),
    ],
)
def test_tags_follow_the_links_and_leave_particles_out(tiny_bert, source, brackets, expected):
    pair = MarkedPair(of_text(source), of_text(re.sub("<.*?>", "", expected)), (False, True))
    (result,) = Projector(lexicon_grids, load_subwords(tiny_bert), brackets)([pair])
    assert result.text == expected


def test_every_weight_belongs_to_a_feature_of_some_kind_of_tag(tiny_bert):
    sides = [of_text(text, "placeholders") for text in ("<b>cat</b><br>%d", "<b>猫</b><br>%d")]
    pairs = [MarkedPair(*sides, (False, True)), MarkedPair(*sides[::-1], (True, False))]
    names = {
        name
        for source, target, grid in Projector(lexicon_grids, load_subwords(tiny_bert)).aligned(
            pairs
        )
        for span in source.side.spans
        for name in candidates(span, source, target, grid)[1]
    }
    assert names == set(LinearModel.shipped("bitext/tags").weights)


def test_a_grid_does_not_depend_on_the_order_of_the_sides_and_keeps_invisible_words_places(aligner):
    ja = ["猫", "\u200b", "寝る"]
    en = ["the", "cat", "sleeps", "."]
    forward, backward = GridMaker(aligner._make_block, aligner._aligner)([(ja, en), (en, ja)])
    assert forward.cosines.any(1).tolist() == [True, False, True]
    np.testing.assert_allclose(forward.cosines, backward.cosines.T, atol=1e-3)


def _elements(children):
    return st.tuples(st.sampled_from("abc"), st.lists(children, max_size=3)).map(
        lambda element: f"<{element[0]}>{''.join(element[1])}</{element[0]}>"
    )


def _shape(element):
    return element.tag, sorted(map(_shape, element))


@given(
    st.lists(
        st.recursive(
            st.sampled_from(["cat ", "dog", "<x/>", "[", "]", "."]), _elements, max_leaves=5
        ),
        max_size=3,
    ),
    st.lists(
        st.sampled_from(["猫", "が", "[", "]", "「", "」", " ", "。", "&amp;", "ネコ"]), max_size=8
    ),
)
def test_tags_keep_their_nesting_and_no_character_changes(aligner, source, target):
    source = "".join(source)
    target = "".join(target)
    (result,) = aligner.project([(source, target)])
    assert re.sub("<.*?>", "", result.text) == target
    before, after = (
        _shape(ElementTree.fromstring(f"<r>{text}</r>")) for text in (source, result.text)
    )
    assert after == before


def test_tags_that_the_translation_has_are_not_added_again(aligner):
    (result,) = aligner.project([("<b>cat</b> <i>sleeps</i>", "<b>猫</b>が寝る")])
    assert re.sub("</?i>", "", result.text) == "<b>猫</b>が寝る"
    assert [span.label for span in result.spans] == ["i"]


def test_a_pair_that_is_too_long_keeps_its_tags_at_the_end(aligner):
    (result,) = aligner.project([("<b>cat</b>" + " dog" * 600, "猫")])
    assert (result.text, result.spans[0].doubt) == ("猫<b></b>", "too long")


def test_spans_must_match_the_pairs(aligner):
    with pytest.raises(TaiyakuError, match="1 pairs but 0 lists"):
        aligner.project([("cat", "猫")], spans=[])


def test_each_record_has_a_line_and_an_unpaired_tag_is_reported(project, write):
    result = project(
        write("a.tsv", "猫\t<b>cat</b>\n\tdog\n鳥が寝る\ta bird\n犬\tdog</i>\n"), "--from", "en"
    )
    assert result.lines[:3] == ["<b>猫</b>", "", "鳥が寝る"]
    assert result.lines[3].replace("</i>", "", 1) == "犬" != result.lines[3]
    assert "line 4: check i: no partner tag" in result.err
    assert "empty side: 1 (line 2)" in result.err


def test_offsets_and_bio_labels_come_back_in_their_own_form(project, write):
    records = [
        {"ja": "猫", "en": "the cat", "marks": [{"start": 4.0, "end": 7, "label": "pet"}]},
        {"ja": "犬", "en": ["big", "dog"], "marks": ["B-pet", "I-pet"]},
    ]
    corpus = write("a.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    first, second = map(json.loads, project(corpus, "--from", "en", "--spans", "marks").lines)
    assert [(span["label"], span["start"], span["end"]) for span in first["spans"]] == [
        ("pet", 0, 1)
    ]
    assert (second["words"], second["labels"], len(second["spans"])) == (["犬"], ["B-pet"], 1)


@pytest.mark.parametrize(
    ("marks", "cause"),
    [
        ([[0, 9, "x"]], "not within"),
        (["O", "O"], "2 labels for 1 words"),
        (["pet"], "not a BIO"),
        (None, "no list"),
        ([[0, 1.5, "x"]], "not a span"),
    ],
)
def test_bad_spans_are_refused_with_their_line(cli, write, marks, cause):
    corpus = write(
        "a.jsonl",
        "".join(json.dumps({"ja": "猫", "en": "cat", "m": m}) + "\n" for m in ([], marks)),
    )
    assert re.search(
        f"line 2.*{cause}", cli.error("project", corpus, "--from", "en", "--spans", "m")
    )


XLIFF_1 = """<?xml version="1.0" encoding="{encoding}"?>\r
<xliff version="1.2"><file source-language="en-US"><body><!-- 注 -->
<trans-unit id="1"><source><bpt id="1">&lt;b&gt;</bpt>cat<ept id="1">&lt;/b&gt;</ept></source>
<target state='a>b'>{0}猫{1}</target><alt-trans><target>ねこ</target></alt-trans></trans-unit>
<trans-unit id="2"><source>x</source><seg-source>\
<mrk mtype="seg" mid="1"><g id="2">dog</g></mrk></seg-source>
<target><mrk mtype="seg" mid="1">{2}犬{3}</mrk></target></trans-unit>
<trans-unit id="3" translate="no">\
<source><g id="3">bird</g></source><target>鳥</target></trans-unit>
<trans-unit id="4"><source><g id="4">bird</g></source><target/></trans-unit>
</body></file></xliff>
"""
XLIFF_2 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en">\
<file id="f"><unit id="1">
<segment><source><pc id="1">and</pc></source><target>{0}&amp;{1}</target></segment>
<segment><source><sc id="2"/>dog<ec startRef="2"/></source><target>{2}犬{3}</target>\
</segment></unit></file></xliff>"""


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16"])
@pytest.mark.parametrize(
    ("document", "tags"),
    [
        (
            XLIFF_1,
            ['<bpt id="1">&lt;b&gt;</bpt>', '<ept id="1">&lt;/b&gt;</ept>', '<g id="2">', "</g>"],
        ),
        (XLIFF_2, ['<pc id="1">', "</pc>", '<sc id="2"/>', '<ec startRef="2"/>']),
    ],
    ids=["1.2", "2"],
)
def test_xliff_gains_its_codes_and_is_otherwise_unchanged(
    project, write, tmp_path, document, tags, encoding
):
    corpus = write("a.xml", document.format(*[""] * 4, encoding=encoding).encode(encoding))
    project(corpus, "--from", "en", "--output", tmp_path / "b.xlf")
    assert (tmp_path / "b.xlf").read_bytes().decode() == document.format(*tags, encoding="UTF-8")


@pytest.mark.parametrize(
    ("end", "side", "cause"), [(-9, "en", "not well-formed"), (None, "ja", "language is en")]
)
def test_bad_xliff_is_refused(cli, write, end, side, cause):
    assert cause in cli.error("project", write("a.xlf", XLIFF_2[:end]), "--from", side)


def test_a_run_that_could_not_write_its_output_goes_on_from_its_parts(
    cli, project, tiny_bert, write, tmp_path
):
    units = (
        '<unit><segment><source><pc id="1">cat</pc></source><target>猫</target></segment></unit>'
        + " " * 500
    )
    corpus = write(
        "a.xlf",
        f"<xliff>{units * 130}<unit><segment><source>a</source><target/></segment></unit></xliff>",
    )
    options = corpus, "--from", "en", "--device", "cpu", "--output", tmp_path / "b.xlf"
    assert "empty side" in cli.error("project", *options, "--encoder", tiny_bert, "--strict")
    (second,) = tmp_path.glob(".b.xlf.parts/*/1")
    second.unlink()
    assert "Going on after the 128 pairs" in project(*options).err
    assert (tmp_path / "b.xlf").read_text() == corpus.read_text().replace(
        "猫", '<pc id="1">猫</pc>'
    )
    assert not (tmp_path / ".b.xlf.parts").exists()
