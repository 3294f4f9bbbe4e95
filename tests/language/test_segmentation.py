from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.cohesion.segmentation import agreement
from scripts.fit_corrections import fit
from taiyaku.cohesion.targets import find_roles
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.corpora.knp.phrases import read_phrases
from taiyaku.corpora.knp.segmented import as_knp
from taiyaku.language.corrections import shipped_corrections
from taiyaku.language.segmentation import SegmentedText
from taiyaku.language.sentences import split_sentences

URL = "http://a.jp/"
AWKWARD = st.lists(
    st.sampled_from(
        [
            *'猫がを走る。「」（、１2a,"*+# \u3000\n\t\0\u2028\u200b😀Ð',
            "ｶﾞ",
            "か\u3099",
            "ﾞ",
            "EOS",
            "する",
            URL,
        ]
    )
)


@pytest.fixture(scope="module")
def held_out(unpacked):
    corpus = KnpCorpus(unpacked("kwdlc"))
    ids = corpus.split_ids([])["val"]
    files = [path for path in corpus.files if path.stem in ids]
    return [read_phrases(source) for path in files for source in KnpCorpus(path)]


def test_base_phrases_and_their_parents_are_mostly_kwdlcs(held_out):
    sides = ({}, {})
    for gold in held_out:
        text = "".join(phrase.text for phrase in gold.phrases)
        ours = SegmentedText.of(text)
        gold_starts = [0, *accumulate(len(phrase.text) for phrase in gold.phrases)]
        for side, document, starts in zip(
            sides,
            (gold, ours.document),
            (gold_starts, [w[0].start for w in ours.words]),
            strict=True,
        ):
            side.update(
                {
                    (gold.id, start): p.parent and starts[p.parent]
                    for start, p in zip(starts, document.phrases, strict=False)
                }
            )
    shared = sides[0].keys() & sides[1].keys()
    assert 2 * len(shared) / sum(map(len, sides)) > 0.95
    assert sum(sides[0][key] == sides[1][key] for key in shared) / len(shared) > 0.7


@pytest.mark.parametrize(
    "sentences",
    [
        ["行くよ。", "本当？！", "うん"],
        ["「行く。帰る。」と言った。", "円周率は３．１４だ．"],
        ["本当？", "とても嬉しい！", "行くの？って聞いた。"],
        ["「" + "あ" * 101 + "。", "次。"],
    ],
)
def test_a_sentence_ends_at_a_full_stop_outside_brackets(sentences):
    text = "".join(sentences)
    assert [text[start:end] for start, end in split_sentences(text) if start < end] == sentences


def test_ordinary_prose_ends_its_sentences_where_a_reader_does(inputs):
    lines = (inputs / "cases/sentence-ends.txt").read_text().splitlines()
    found = [
        [line[start:end] for start, end in split_sentences(line) if start < end] for line in lines
    ]
    assert found == [
        *([line] for line in lines[:3]),
        ["雨が降った．", "3人が帰った．", "AIが答えた．"],
    ]


@given(AWKWARD.map("".join), st.booleans())
def test_words_cover_the_text_as_given_and_make_knp_that_is_read_back(
    tmp_path_factory, text, corrected
):
    segmented = SegmentedText.of(text, shipped_corrections() if corrected else None)
    covered = "".join(text[word.start : word.end] for words in segmented.words for word in words)
    assert covered == "".join(text.replace("\0", "").split())
    if covered:
        path = tmp_path_factory.getbasetemp() / "segmented.knp"
        path.write_text(as_knp(segmented, "a").with_relations({}, []))
        (read,) = map(read_phrases, KnpCorpus(path))
        assert [phrase.parent for phrase in read.phrases] == [
            phrase.parent for phrase in segmented.document.phrases
        ]
        assert "".join(phrase.text for phrase in read.phrases) == covered


def test_a_verbs_stem_before_a_particle_is_a_noun_unless_someone_goes_to_do_it():
    def parts_of_speech(text):
        return {
            word.text: word.pos
            for phrase in SegmentedText.of(text).document.phrases
            for word in phrase.morphemes
        }

    assert parts_of_speech("花の香りを楽しむ。")["香り"] == "名詞"
    assert parts_of_speech("本を借りに行く。")["借り"] == "動詞"


@pytest.mark.parametrize(
    "phrases",
    [
        ["資料を", "ご覧ください。"],
        ["お越しいただき、", "ありがとうございます。"],
        ["明日", "お送りしますので、", "ご確認ください。"],
        ["何を", "注文なさったのですか。"],
        ["こちらで", "お待ちになりますか。"],
        ["早く", "来てほしい。"],
        ["お水", "ください。"],
    ],
)
def test_a_polite_verb_is_one_base_phrase_with_its_stem(phrases):
    assert [
        phrase.text for phrase in SegmentedText.of("".join(phrases)).document.phrases
    ] == phrases


def test_the_shipped_corrections_and_fresh_ones_come_closer_to_held_out_kwdlc_than_the_rules(
    held_out,
):
    learnt = held_out[:350]
    checked = held_out[350:]
    rules, shipped, fresh = (
        agreement(checked, one) for one in (None, shipped_corrections(), fit(learnt))
    )
    assert shipped[0] > rules[0] + 0.005
    assert shipped[1] > rules[1] + 0.005
    assert fresh[0] > rules[0]


@pytest.mark.parametrize(
    ("text", "predicates"),
    [
        ("父は医者で、母は教師だ。", ["医者で、", "教師だ。"]),
        ("公園で、犬と遊んだ。", ["遊んだ。"]),
        ("傷はありません。", ["ありません。"]),
        ("使い方を教えて。", ["教えて。"]),
        ("クラシカルな服を着る。", ["クラシカルな", "着る。"]),
        ("明日お送りしますので、ご確認ください。", ["お送りしますので、", "ご確認ください。"]),
    ],
)
def test_corrected_text_has_the_predicates_that_a_reader_finds(text, predicates):
    document = SegmentedText.of(text, shipped_corrections()).document
    found = zip(document.phrases, find_roles(document), strict=True)
    assert [phrase.text for phrase, roles in found if roles.verbal] == predicates


@pytest.mark.parametrize("form", ["詳しくは {} を参照。", "{}と{}を見た。", "こちらです：{}"])
def test_an_address_is_one_word(form):
    address = "https://example.com/a_b?c=1&d=2"
    text = form.format(address, address)
    words = [
        text[word.start : word.end]
        for phrase in SegmentedText.of(text, shipped_corrections()).words
        for word in phrase
    ]
    assert words.count(address) == form.count("{}")


@pytest.mark.parametrize("start", ["あるで", "行きま", "いいこと"])
def test_the_dictionarys_broken_words_cut_no_character(start):
    for kana in map(chr, range(ord("ぁ"), ord("む"))):
        text = f"Ａ 店に{start}{kana}★{start}{kana} {start}{kana}"
        assert "".join(
            phrase.text for phrase in SegmentedText.of(text).document.phrases
        ) == text.replace(" ", "")
