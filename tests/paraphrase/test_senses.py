"""Word lists with senses, marks and other languages, and answers by sense."""

import json
from collections import defaultdict
from math import log1p, sqrt

import numpy as np
import pytest

from taiyaku import ParaphraseDictionary, build_dictionary
from taiyaku.paraphrase.dictionary.vetoes import agree_with_better, is_vetoed
from taiyaku.paraphrase.pivoting.evidence import Evidence
from taiyaku.paraphrase.pivoting.senses import Match
from taiyaku.phrases.glosses import Gloss, Mark, WordList
from taiyaku.phrases.word_list import Token

# Model-written. None of these words is among those on which the rules were chosen.
ENGLISH = """ja	gloss	sense	field	marks
銀行	bank	1		common
金融機関	bank	1		common
土手	embankment	1		common
土手	bank	2		common
堤防	embankment	1		common
バンク	bank (of memory)	1	computing
便所	toilet	1		common
トイレ	toilet	1		common
厠	toilet	1		old
雪隠	toilet	1		informal
春	spring	1		common
春季	spring	1		common
泉	spring	1		common
泉	fountain	1		common
噴水	fountain	1		common
なければならない	must	1		common
なければいけない	must	1		common
ねばならない	must	1		common
"""
GERMAN = "ja,gloss,language\n春,Frühling,de\n春季,Frühling,de\n泉,Quelle,de\n"
SYNSETS = [
    {"ja": word, "gloss": "spring", "synset": synset}
    for word, synset in (("春", 1), ("春季", 1), ("泉", 2))
]
CORPUS = "".join(
    f"{word} だ 。 ||| {english}\n" for word, english in [("厠", "toilet"), ("泉", "spring")]
)


def built(folder, **lists):
    folder.mkdir(exist_ok=True)
    paths = [folder / name.replace("_", ".") for name in lists]
    for path, text in zip(paths, lists.values(), strict=True):
        path.write_text(text)
    (folder / "corpus.txt").write_text(CORPUS)
    (folder / "links").write_text("0-0\n0-0\n")
    options = {
        "statistical_links": folder / "links",
        "neural": False,
        "word_list": paths,
        "threads": 1,
    }
    return build_dictionary(folder / "corpus.txt", folder / "dict", **options)


@pytest.fixture(scope="module")
def dictionary(tmp_path_factory):
    synsets = "".join(json.dumps(row) + "\n" for row in SYNSETS)
    return built(
        tmp_path_factory.mktemp("senses"), en_tsv=ENGLISH, de_csv=GERMAN, synsets_jsonl=synsets
    )


def answers(dictionary, query):
    return [hit.paraphrase for hit in dictionary.lookup(query)]


def test_a_later_or_restricted_sense_of_an_english_word_joins_nothing_alone(dictionary):
    assert (answers(dictionary, "銀行"), answers(dictionary, "土手")) == (["金融機関"], ["堤防"])


def test_an_old_or_informal_word_has_answers_but_is_none(dictionary):
    assert answers(dictionary, "トイレ") == ["便所"]
    assert {"トイレ", "便所"} & set(answers(dictionary, "厠"))


def test_another_language_and_synsets_tell_the_senses_of_one_english_word_apart(
    dictionary, tmp_path
):
    def odds_ratio(dictionary):
        scores = defaultdict(
            lambda: 0.125, {hit.paraphrase: hit.score for hit in dictionary.lookup("春")}
        )
        return scores["春季"] / (1 - scores["春季"]) / (scores["泉"] / (1 - scores["泉"]))

    assert odds_ratio(dictionary) > 3 * odds_ratio(built(tmp_path, en_tsv=ENGLISH))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("しなければならない", ["しなければいけない"]),
        ("行かなければいけなかった", ["行かなければならなかった"]),
    ],
)
def test_a_functional_expression_is_replaced_whole_by_one_that_follows_the_same_form(
    dictionary, query, expected
):
    assert answers(dictionary, query) == expected


def test_a_lookup_prints_each_senses_answers_together_with_its_english(
    cli, store_dictionary, monkeypatch
):
    from taiyaku.paraphrase.dictionary.entries import Entries, Paraphrase

    pivots = {
        "引っ張る": ("pull", "haul", "draw"),
        "引用する": ("quote", "cite"),
        "手繰る": ("haul", "pull"),
        "描く": ("draw",),
        "挙げる": ("cite", "quote"),
    }
    hits = [
        Paraphrase(word, 1 / n, shared, False) for n, (word, shared) in enumerate(pivots.items(), 1)
    ]
    folder = store_dictionary("dict", {"引く": list(pivots)})
    monkeypatch.setattr(Entries, "find", lambda *_: hits)
    rows = [line.split("\t") for line in cli("paraphrase", "lookup", folder, "引く").lines]
    assert [(row[0], row[-1]) for row in rows] == [
        ("引っ張る", "sense: pull"),
        ("手繰る", "sense: pull"),
        ("引用する", "sense: quote"),
        ("挙げる", "sense: quote"),
        ("描く", "sense: draw"),
    ]
    found = cli("paraphrase", "lookup", folder, "引く", "--json").json
    assert [hit["sense"] for hit in found] == ["pull", "quote", "pull", "draw", "quote"]


def test_a_score_has_no_digits_that_were_not_stored(store_dictionary):
    folder = store_dictionary("dict", {"一": list("二三四五六")})
    assert ParaphraseDictionary.open(folder).lookup("一")[-1].score == 0.2


@pytest.mark.parametrize("seed", range(2))
def test_the_nearest_senses_are_those_of_a_plain_search(tmp_path, seed):
    random = np.random.default_rng(seed)
    words = ["寺", "城", "門", "塔", "橋"]
    senses = {
        (word, n): set(random.choice(list("pqrstuv"), 3))
        for word in words
        for n in range(random.integers(1, 4))
    }
    rows = [
        f"{word}\t{gloss}\tde\t{n}\n"
        for (word, n), glosses in senses.items()
        for gloss in sorted(glosses)
    ]
    english = "".join(f"{word}\tbuilding\n" for word in words)
    folder = built(
        tmp_path, en_tsv=english, de_tsv="ja\tgloss\tlanguage\tsense\n" + "".join(rows)
    ).folder
    evidence = Evidence(folder / "stages/evidence")

    def vector(glosses):
        users = {
            gloss: {word for (word, _), listed in senses.items() if gloss in listed}
            for gloss in glosses
        }
        weights = {gloss: log1p(90_000 / len(users[gloss])) for gloss in glosses}
        return {
            gloss: weight / sqrt(sum(w**2 for w in weights.values()))
            for gloss, weight in weights.items()
        }

    def nearest(a, b):
        one, other = ([vector(senses[key]) for key in senses if key[0] == word] for word in (a, b))
        return max(
            sum(x[gloss] * y[gloss] for gloss in x.keys() & y.keys()) for x in one for y in other
        )

    texts = evidence.ja.to_pylist()
    pairs = [(a, b) for a in words for b in words]
    numbers = np.array([(texts.index(a), texts.index(b)) for a, b in pairs])
    found = Match(evidence.senses, numbers, Token.FOREIGN_GLOSS).cosines
    assert found == pytest.approx([nearest(*pair) for pair in pairs])


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        (
            "a.csv",
            'ja,gloss,sense,marks\r\n便所,toilet,1,"common, informal"\r\n,,,\r\n',
            "utf-8-sig",
        ),
        ("a.tsv", "Marks\tGloss\tSense\t日本語\ncommon informal\ttoilet\t1\t便所\n", "cp932"),
        (
            "a.tsv",
            "ja\ten\tsense\tmarks\tlanguage\n便所\ttoilet\t1\tCommon Informal\ten-GB\n",
            "utf-16",
        ),
        (
            "a.jsonl",
            '{"ja": "便所", "gloss": "toilet", "sense": 1, '
            '"marks": "common informal", "field": NaN}',
            "utf-8",
        ),
    ],
)
def test_a_list_is_read_as_people_save_it(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    (gloss,) = WordList(tmp_path / name)
    assert gloss._replace(line=0) == Gloss(
        0, "便所", "toilet", sense="1", marks=Mark.COMMON | Mark.INFORMAL
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ja\tgloss\tmarks\n厠\ttoilet\tarch\n", "line 2: arch is no mark"),
        ("ja\tGerman\tsense\n厠\tKlo\t1\n", "needs the columns ja and gloss"),
        ("Details\t\tValues\nja\tgloss\tsense\n厠\ttoilet\t1\n", "a header takes one row"),
    ],
)
def test_a_faulty_list_is_refused_before_any_work(cli, write, tmp_path, text, message):
    options = "--no-neural", "--word-list", write("words.tsv", text), "--output", tmp_path / "dict"
    assert message in cli.error("paraphrase", "build", "taiyaku:sample", *options)
    assert not (tmp_path / "dict").exists()


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("必要がある", "する必要がない", True),
        ("使える", "使えなくなる", True),
        ("保険", "する保険", True),
        ("忙しい", "とても忙しい", True),
        ("訳す", "訳しなさる", True),
        ("に関して", "関連", True),
        ("詫びる", "ことを謝る", True),
        ("場合がある", "ことがある", False),
        ("に関して", "について", False),
        ("足りない", "不十分な", False),
        ("不可能な", "可能ではない", False),
        ("借りる", "お借りする", False),
    ],
)
def test_own_negatives_fragments_and_narrowed_phrases_are_vetoed(a, b, expected):
    assert (is_vetoed(a, b), is_vetoed(b, a)) == (expected, expected)


def test_the_negative_of_a_better_answer_is_no_answer():
    pairs = [
        ("適当な", "適切な"),
        ("適当な", "不適切な"),
        ("まずい", "不適切な"),
        ("まずい", "適切な"),
    ]
    assert agree_with_better(pairs) == [True, False, True, False]


def test_a_word_is_no_paraphrase_of_what_it_ends_unless_they_share_a_gloss(tmp_path):
    words = {
        "禁酒": "temperance",
        "飲酒": "drinking",
        "断酒": "sobriety",
        "解説": "commentary",
        "説明": "commentary",
    }
    (tmp_path / "list.tsv").write_text(
        "ja\tgloss\n" + "".join(f"{ja}\t{gloss}\n" for ja, gloss in words.items())
    )
    pivots = {word: "alcohol" if "酒" in word else "commentary" for word in words}
    lines = [f"{word} だ {n} 。 ||| {pivot}\n" for word, pivot in pivots.items() for n in range(6)]
    (tmp_path / "corpus.txt").write_text("".join(lines))
    (tmp_path / "links").write_text("0-0\n" * len(lines))
    options = {
        "statistical_links": tmp_path / "links",
        "neural": False,
        "word_list": [tmp_path / "list.tsv"],
    }
    dictionary = build_dictionary(tmp_path / "corpus.txt", tmp_path / "dict", threads=1, **options)
    assert [list(answers(dictionary, word)) for word in ("禁酒", "飲酒", "解説")] == [
        ["断酒"],
        [],
        ["説明"],
    ]
