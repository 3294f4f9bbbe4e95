"""The default recipe, from a small corpus with given links to what a user sees."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from taiyaku import ParaphraseDictionary
from taiyaku.paraphrase.dictionary.vetoes import is_vetoed
from taiyaku.phrases.repeats import SeenPairs
from taiyaku.phrases.sentences import ROWS_IN_A_BATCH

# Each English word is linked to the Japanese word in brackets.
SENTENCES = [
    *[
        "寺 を [建て] た 。 ||| built",
        "塔 を [建てる] 。 ||| builds",
        "門 を [建設] し た 。 ||| built",
    ]
    * 6,
    *["歴史 を [話す] 。 ||| tells", "歴史 を [語っ] た 。 ||| told"] * 6,
    *["[子供] が 来 た 。 ||| children", "[児童] が 来 た 。 ||| child"] * 6,
    "[子ども] が 来 た 。 ||| children",
    *[
        "[重要] な 寺 だ 。 ||| important",
        "[大切] な 寺 だ 。 ||| important",
        "茶 を [輸入] し た 。 ||| imported",
    ]
    * 6,
    *[
        "人 が [増え] た 。 ||| changed",
        "人 が [減っ] た 。 ||| changed",
        "人 が [変化] し た 。 ||| changed",
    ]
    * 6,
    *["[三 年] が 過ぎ た 。 ||| years", "[五 年] が 過ぎ た 。 ||| years"] * 6,
    *["[二人] が 来 た 。 ||| couple", "[夫婦] が 来 た 。 ||| couple"] * 6,
    *["[完全] に 消え た 。 ||| completely", "[すっかり] 消え た 。 ||| completely"] * 3,
    *["[仕事] が ある 。 ||| job", "[その 仕事] が ある 。 ||| job", "[職] が ある 。 ||| job"] * 6,
    *[
        "[上端] だ 。 ||| edge",
        "[左端] だ 。 ||| edge",
        "[入力 および] 編集 ||| input",
        "[入力 または] 編集 ||| input",
    ]
    * 6,
    *[
        "[塔 の 歴史] だ 。 ||| story",
        "[塔 の 色] だ 。 ||| story",
        "[寺 の 子供] ||| pupil",
        "[寺 の 児童] ||| pupil",
    ]
    * 6,
    *[
        "[申し訳] な 話 だ 。 ||| sorry",
        "[残念] な 話 だ 。 ||| sorry",
        "[惜しい] 話 だ 。 ||| sorry",
    ]
    * 6,
    *["[携帯] だ 。 ||| phone", "[すまホ] だ 。 ||| phone"],
    "[書籍] が ある 。 ||| book",
    "[本] が ある 。 ||| book",
]


def links_of(line):
    words = line.split(" ")
    first, last = (next(n for n, word in enumerate(words) if mark in word) for mark in "[]")
    return " ".join(f"{n}-0" for n in range(first, last + 1))


def build(run, folder, lines, statistical, neural=None, options=(), repeats=("--keep-repeats",)):
    folder.mkdir(exist_ok=True)
    for name, rows in (
        ("corpus.txt", lines),
        ("statistical", statistical),
        ("neural", neural or [""] * len(lines)),
    ):
        (folder / name).write_text("".join(f"{row}\n" for row in rows))
    links = ("--statistical-links", folder / "statistical", "--neural-links", folder / "neural")
    run(
        "paraphrase",
        "build",
        folder / "corpus.txt",
        *links,
        *options,
        *repeats,
        "--output",
        folder / "dict",
    )
    return folder / "dict"


@pytest.fixture(scope="module")
def folder(quiet_cli, tmp_path_factory):
    lines = [line.replace("[", "").replace("]", "") for line in SENTENCES]
    return build(quiet_cli, tmp_path_factory.mktemp("best"), lines, list(map(links_of, SENTENCES)))


@pytest.fixture(scope="module")
def lookup(folder):
    dictionary = ParaphraseDictionary.open(folder)
    return lambda phrase: {hit.paraphrase: hit for hit in dictionary.lookup(phrase)}


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("建てる", "建設する"),
        ("建てた", "建設した"),
        ("建てられている", "建設されている"),
        ("建設しませんでした", "建てませんでした"),
        ("話さない", "語らない"),
        ("語って", "話して"),
        ("重要だった", "大切だった"),
        ("たいせつな", "大切な"),
        ("児童が", "子供が"),
    ],
)
def test_any_inflection_is_answered_in_its_own_form(lookup, query, answer):
    assert answer in lookup(query)


def test_inflections_are_counted_as_one_word_and_listed_once(lookup):
    (hit,) = lookup("建設した").values()
    assert (hit.paraphrase, hit.headword, hit.pivots) == ("建てた", "建設する", ("build",))
    assert (hit.phrase_count, hit.count, hit.shared_count) == (6, 12, 6)


def test_spellings_share_an_entry_and_are_marked(lookup):
    def marks(query):
        return {word: hit.variant for word, hit in lookup(query).items()}

    assert marks("子供") == {"子ども": True, "児童": False}
    assert marks("子ども") == {"子供": True, "児童": False}
    assert marks("こども") == {"子供": True, "子ども": True, "児童": False}
    assert {word: hit.count for word, hit in lookup("児童").items()} == {"子供": 7}


def test_important_is_not_import(lookup):
    assert list(lookup("重要")) == ["大切"]


def test_antonyms_and_other_numbers_are_never_paraphrases(lookup):
    assert list(lookup("増えました")) == ["変化しました"]
    assert set(lookup("変化する")) == {"増える", "減る"}
    assert "五年" not in lookup("三年")


def test_fragments_contrasts_and_pointing_words_make_no_paraphrases(lookup):
    assert (list(lookup("仕事")), lookup("上端"), lookup("入力および")) == (["職"], {}, {})


def test_phrases_that_differ_in_a_word_are_paraphrases_only_if_those_words_are(lookup):
    assert not lookup("塔の歴史")
    assert lookup("寺の子供")["寺の児童"].score <= lookup("子供")["児童"].score


def test_no_form_or_spelling_is_made_up(lookup):
    assert "惜しい" in lookup("残念な")
    assert not {"残念ない", "惜しいい", "すまホ"} & {*lookup("申し訳ない"), *lookup("スマホ")}


def test_what_is_made_for_sharing_holds_sentences_only_when_asked(cli, folder, tmp_path):
    def shared(dictionary, *options):
        cli(
            "paraphrase",
            "export",
            dictionary,
            "--format",
            "parquet",
            "--output",
            tmp_path / "out",
            *options,
        )
        cli("report", dictionary, "--output", tmp_path / "page.html", *options)
        return str(pq.read_table(tmp_path / "out").to_pydict()), (
            tmp_path / "page.html"
        ).read_text()

    for dictionary in (folder, Path(__file__).parents[1] / "stored/dictionary_2"):
        example = ParaphraseDictionary.open(dictionary).lookup("建てる")[0].example_ja
        assert [
            example in text for text in (*shared(dictionary), *shared(dictionary, "--examples"))
        ] == [0, 0, 1, 1]
    assert "。" not in str(pq.read_table(folder / "entries.parquet").to_pydict())


def test_the_examples_may_be_deleted(cli, folder, lookup, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / "examples.parquet").unlink()
    expected = [replace(hit, example_ja=None, example_en=None) for hit in lookup("話す").values()]
    assert ParaphraseDictionary.open(copy).lookup("話す") == expected
    assert "has no examples" in cli.error("report", copy, "--examples")


def test_a_word_is_not_a_paraphrase_of_its_own_adverb(lookup):
    assert list(lookup("完全に")) == ["すっかり"]


def test_a_pair_seen_once_scores_below_one_seen_often(lookup):
    assert 0 < lookup("書籍")["本"].score < lookup("児童")["子供"].score < 1


def test_a_lookup_prints_counts_and_an_example_from_the_corpus(cli, folder):
    row, *example = cli("paraphrase", "lookup", folder, "話す", "--examples").lines
    paraphrase, _, *evidence = row.split("\t")
    assert (paraphrase, evidence) == ("語る", ["tell", "seen 6, shared 6", "sense: tell"])
    assert example == ["    歴史 を 語っ た 。", "    told"]


@pytest.mark.parametrize(
    "query",
    ["", "。", "た", "\0", "猫" * 100_000, "猫がいない" * 5000, "' OR 1=1 --"],
    ids=lambda text: ascii(text[:3]),
)
def test_what_is_not_a_known_word_has_no_answer(lookup, query):
    assert lookup(query) == {}


def test_adapting_counts_a_verb_in_any_inflection(cli, folder, lookup, write, tmp_path):
    last = list(lookup("変化する"))[-1]
    text = {"増える": "人が増えた。\n", "減る": "人が減った。\n"}[last] * 5000
    cli("paraphrase", "adapt", folder, write("text.txt", text), "--output", tmp_path / "adapted")
    best = ParaphraseDictionary.open(tmp_path / "adapted").lookup("変化する")[0]
    assert (best.paraphrase, best.count) == (last, 6)
    assert "is adapted" in cli.error(
        "paraphrase", "export", tmp_path / "adapted", "--format", "tsv", "--cautious"
    )


def table_of(folder):
    rows = pq.read_table(folder / "stages/table-best/rows").to_pylist()
    return {(row["ja"], row["en"][1:]): row for row in rows}


def test_both_aligners_votes_are_pooled_and_smoothed_but_a_sighting_counts_once(cli, tmp_path):
    lines = ["車 ||| car", "自動車 ||| cars", "乗用車 ||| car"]
    folder = build(cli, tmp_path, lines, ["0-0", "0-0", ""], ["0-0", "", "0-0"])
    found = {
        ja: (row["ja_given_en"], row["sightings"]) for (ja, _), row in table_of(folder).items()
    }
    # The pivot has four votes, and smoothing adds ten.
    assert found == {"車": (2 / 14, 1), "自動車": (1 / 14, 1), "乗用車": (1 / 14, 1)}
    assert (
        json.loads((folder / "taiyaku.json").read_text())["stages"]["pairs-best"]["counts"][
            "extracted"
        ]
        == 3
    )


def test_edges_are_trimmed_and_fragments_and_negated_phrases_are_left_out(cli, tmp_path):
    rows = {
        "京都 を 使っ た ||| was used": "1-1 2-1 3-0",
        "知ら ない ||| unknown": "0-0 1-0",
        "子供 たち ||| many": "1-0",
        "新 幹線 、 駅 ||| station": "1-0 2-0 3-0",
        "減少 さ せ た ||| reduced": "0-0",
        "静か に 歩く ||| quietly": "0-0",
        "寺 ||| the": "0-0",
    }
    expected = {("使う", "use"), ("減少", "reduce"), ("減少させる", "reduce")}
    expected |= {(word, "quietly") for word in ("静か", "静かな", "静かに")}
    assert set(table_of(build(cli, tmp_path, list(rows), list(rows.values())))) == expected


@pytest.mark.parametrize("links", ["", "0-0"])
def test_a_corpus_without_paraphrases_gives_an_empty_dictionary(cli, tmp_path, links):
    folder = build(cli, tmp_path, ["猫 ||| cat"], [links])
    assert ParaphraseDictionary.open(folder).lookup("猫") == []
    assert "all 0 phrases" in (folder / cli("report", folder).lines[0]).read_text()


@pytest.mark.parametrize(
    "options",
    [("--word2phrase", 5), ("--recipe", "paper", "--no-neural"), ("--spark-master", "local")],
)
def test_an_option_that_would_do_nothing_is_refused(cli, tmp_path, options):
    assert options[-1 if "--no-neural" in options else 0] in cli.error(
        "paraphrase", "build", "taiyaku:sample", "--output", tmp_path, *options
    )


def test_a_word_list_adds_words_and_favours_those_that_share_a_gloss(cli, write, tmp_path):
    marked = [
        "[記録] だ 。 ||| log",
        "[ログ] だ 。 ||| log",
        "[丸太] だ 。 ||| log",
        "車 を [買っ] た 。 ||| bought",
    ] * 6
    rows = [
        "記録\trecord",
        "ログ\trecord",
        "丸太\ttimber",
        "買う\tto buy",
        "購入する\tto buy",
        "\tnothing",
    ]
    lines = [line.replace("[", "").replace("]", "") for line in marked]
    links = list(map(links_of, marked))
    options = ("--word-list", write("words.tsv", "".join(f"{row}\n" for row in rows)))
    plain, listed = (
        ParaphraseDictionary.open(build(cli, tmp_path / name, lines, links, options=given))
        for name, given in (("plain", ()), ("listed", options))
    )
    (bought,) = listed.lookup("買った")
    assert (bought.paraphrase, bought.pivots, plain.lookup("買った")) == ("購入した", ("buy",), [])
    assert (bought.phrase_count, bought.count, bought.shared_count, bought.example_ja) == (
        6,
        1,
        0,
        None,
    )
    before, after = (
        {hit.paraphrase: hit.score for hit in built.lookup("記録")} for built in (plain, listed)
    )
    assert after["ログ"] - before["ログ"] > max(0, after["丸太"] - before["丸太"])
    assert listed.lookup("購入する")[0].example_ja


def test_a_word_list_that_cannot_be_used_is_refused(cli, write, tmp_path):
    build = ("paraphrase", "build", "taiyaku:sample", "--output", tmp_path / "dict", "--word-list")
    assert "does not exist" in cli.error(*build, tmp_path / "none.tsv", "--no-neural")
    sentences = write(
        "a.tsv",
        "私は昨日駅の前で古い友達に会いました。\tI met an old friend at the station yesterday.\n",
    )
    assert "--word-list has no effect" in cli.error(*build, sentences, "--recipe", "statistical")
    assert "Is it a word list?" in cli.error(*build, sentences, "--no-neural")


def test_a_loanword_keeps_the_particle_of_its_english(cli, tmp_path):
    marked = [
        "[ログイン] し た ||| logged in",
        "[サインイン] する ||| log in",
        "[伐採] し た ||| logged in May",
    ] * 3
    lines = [line.replace("[", "").replace("]", "") for line in marked]
    dictionary = ParaphraseDictionary.open(build(cli, tmp_path, lines, list(map(links_of, marked))))
    for query, answer in (("ログイン", "サインイン"), ("ログインする", "サインインする")):
        assert [(hit.paraphrase, hit.pivots) for hit in dictionary.lookup(query)] == [
            (answer, ("log in",))
        ]


def test_a_verbs_own_potential_and_causative_are_vetoed_and_its_spellings_are_not():
    pairs = [
        ("話す", "話せる"),
        ("挿入させる", "挿入する"),
        ("する場合がある", "される場合もある"),
        ("受取る", "受け取る"),
        ("合わす", "合わせる"),
        ("改善する", "向上させる"),
    ]
    assert [is_vetoed(*pair) for pair in pairs] == [True] * 3 + [False] * 3


def test_one_negation_is_an_opposite_and_two_cancel():
    assert is_vetoed("行く必要がない", "行く必要がある")
    assert not is_vetoed("行かなければならない", "行く必要がある")


def test_a_loanword_of_a_word_list_keeps_its_particle_too(cli, write, tmp_path):
    words = write(
        "words.tsv",
        "ログイン\tlog in\nサインイン\tlog in\n丸太\tlog\n"
        "ログインする\tto log in\n伐採する\tto log\n",
    )
    folder = build(cli, tmp_path, ["丸太 だ 。 ||| log"], ["0-0"], options=("--word-list", words))
    lookup = ParaphraseDictionary.open(folder).lookup
    assert [(hit.paraphrase, hit.pivots) for hit in lookup("ログイン")] == [
        ("サインイン", ("log in",))
    ]
    assert not lookup("伐採する")


def test_repeated_pairs_give_the_dictionary_of_the_corpus_without_them(cli, tmp_path):
    def entries(name, marked):
        lines = [line.replace("[", "").replace("]", "") for line in marked]
        folder = build(cli, tmp_path / name, lines, list(map(links_of, marked)), repeats=())
        return pq.read_table(folder / "entries.parquet").to_pylist()

    # The last copies lie in another batch than the first, and differ in the case of their English.
    clean = entries("clean", list(dict.fromkeys(SENTENCES)))
    repeated = SENTENCES * 14
    assert len(repeated) > ROWS_IN_A_BATCH
    assert clean
    assert entries("repeated", repeated + list(map(str.upper, SENTENCES))) == clean


@pytest.mark.parametrize("seed", range(3))
def test_seen_pairs_agree_with_a_set(seed):
    digests = np.random.default_rng(seed).integers(0, 400, 300) * 41
    seen = SeenPairs(300)
    found = np.concatenate([seen.enter(part) for part in np.split(digests, 6)])
    assert found.tolist() == [one != 0 and one in set(digests[:n]) for n, one in enumerate(digests)]
    assert not seen.enter(range(1, 1000)).any()


def test_kanji_that_tell_two_antonyms_apart_tell_other_words_apart(cli, tmp_path):
    marked = [
        "[高い] ||| dear",
        "[安い] ||| dear",
        "[株高] ||| stocks",
        "[株安] ||| stocks",
        "[株価] ||| stocks",
    ] * 6
    lines = [line.replace("[", "").replace("]", "") for line in marked]
    dictionary = ParaphraseDictionary.open(build(cli, tmp_path, lines, list(map(links_of, marked))))
    assert [hit.paraphrase for hit in dictionary.lookup("株安")] == ["株価"]


def test_no_translation_is_taken_across_a_negation_or_from_a_scrap_of_a_loanword(cli, tmp_path):
    rows = {
        "水 が 足り ない ||| lack water": "2-0",
        "彼 は 来 ませ ん ||| he does not come": "2-3",
        "非 公開 だ ||| private": "1-0",
        "し なけれ ば なら ない ||| must not": "0-0 1-0 2-0 3-0",
        "スマ ホ だ ||| phone": "0-0",
        "読む こと が できる ||| can read": "3-0",
    }
    expected = {("来る", "come"), ("できる", "can"), ("ことができる", "can")}
    assert set(table_of(build(cli, tmp_path, list(rows), list(rows.values())))) == expected
