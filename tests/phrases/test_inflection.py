import pytest
from hypothesis import given
from hypothesis import strategies as st

from taiyaku.language.inflection import form_of, inflect
from taiyaku.language.lemmas import dictionary_forms, english_lemma, lexeme_of
from taiyaku.language.meanings import meaning_of
from taiyaku.language.sounds import sound_of

VERB_FORMS = """
書く 書かない 書きます 書いたら 書いている 書けば 書こう 書かれた 書かせる 書きたい 書かず
泳ぐ 泳がない 泳ぎます 泳いだら 泳いでいる 泳げば 泳ごう 泳がれた 泳がせる 泳ぎたい 泳がず
話す 話さない 話します 話したら 話している 話せば 話そう 話された 話させる 話したい 話さず
待つ 待たない 待ちます 待ったら 待っている 待てば 待とう 待たれた 待たせる 待ちたい 待たず
読む 読まない 読みます 読んだら 読んでいる 読めば 読もう 読まれた 読ませる 読みたい 読まず
帰る 帰らない 帰ります 帰ったら 帰っている 帰れば 帰ろう 帰られた 帰らせる 帰りたい 帰らず
問う 問わない 問います 問うたら 問うている 問えば 問おう 問われた 問わせる 問いたい 問わず
変える 変えない 変えます 変えたら 変えている 変えれば 変えよう 変えられた 変えさせる 変えたい 変えず
接する 接しない 接します 接したら 接している 接すれば 接しよう 接された 接させる 接したい 接せず
来る 来ない 来ます 来たら 来ている 来れば 来よう 来られた 来させる 来たい 来ず
"""
VERBS = [row.split() for row in VERB_FORMS.strip().splitlines()]
ADJECTIVES = [
    row.split()
    for row in """
    高い 高かった 高くない 高くて 高ければ 高いです 高いので
    静かな 静かだった 静かではない 静かで 静かならば 静かです 静かなので
    """.strip().splitlines()
]


def in_form_of(query, lemma, other):
    form = form_of(query, lemma, lexeme_of(lemma).conjugation)
    return inflect(other, lexeme_of(other).conjugation, form)


@given(
    st.sampled_from([VERBS, ADJECTIVES]).flatmap(
        lambda rows: st.tuples(*[st.sampled_from(rows)] * 2)
    )
)
def test_any_word_takes_each_form_of_any_other(rows):
    first, second = rows
    assert [in_form_of(query, first[0], second[0]) for query in first] == second


@pytest.mark.parametrize("row", VERBS + ADJECTIVES, ids=lambda row: ascii(row[0]))
def test_each_form_leads_back_to_its_dictionary_form(row):
    assert [query for query in row if row[0] not in dictionary_forms(query)] == []


@pytest.mark.parametrize(
    ("query", "lemma", "other", "expected"),
    [
        ("書いた", "書く", "行く", "行った"),
        ("書かない", "書く", "ある", "ない"),
        ("要らない", "要る", "必要はある", "必要はない"),
        ("書かれる", "書く", "ある", None),
        ("書きます", "書く", "くださる", "くださいます"),
        ("書かない", "書く", "持ってくる", "持ってこない"),
        ("書いた", "書く", "生ずる", "生じた"),
        ("建設できる", "建設する", "作る", "作れる"),
        ("食べながら", "食べる", "読む", "読みながら"),
        ("高かった", "高い", "いい", "よかった"),
        ("高いから", "高い", "静かな", "静かだから"),
        ("あっさりと", "あっさり", "簡単に", "簡単に"),
        ("高かった", "高い", "大きな", None),
    ],
)
def test_irregular_words_take_their_own_forms(query, lemma, other, expected):
    assert in_form_of(query, lemma, other) == expected


def test_spellings_have_one_normal_form_but_a_potential_verb_keeps_its_own():
    words = ["こども", "はじめる", "ｺﾝﾋﾟｭｰﾀ", "話せる", "建設する", "ゲームズ"]
    assert [lexeme_of(word).normalised for word in words] == [
        "子供",
        "始める",
        "コンピューター",
        *words[3:],
    ]
    assert sound_of("コンピューター") == sound_of("ｺﾝﾋﾟｭｰﾀ") != sound_of("パソコン")


def test_english_lemmas_join_inflections_and_not_derivations():
    words = ["built", "imported", "important", "kyoto"]
    assert list(map(english_lemma, words)) == [
        ("build", True),
        ("import", True),
        ("important", True),
        ("kyoto", False),
    ]


def test_a_verbs_opposites_are_its_antonym_and_its_transitive():
    assert set(meaning_of("増える").opposites) == {"減る/へる", "増やす/ふやす"}
    assert meaning_of("増加する").opposites == (meaning_of("減少").word,)
