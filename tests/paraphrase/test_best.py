import json

import pytest

from taiyaku import ParaphraseDictionary
from taiyaku.phrases.grammar import phrase_keys


@pytest.fixture
def best(cli, write, tmp_path):
    """Builds from rows of (pair, statistical links, neural links)."""

    def build(*rows):
        corpus, statistical, neural = (
            write(str(n), "\n".join(column) + "\n") for n, column in enumerate(zip(*rows, strict=True))
        )
        links = ("--statistical-links", statistical, "--neural-links", neural)
        cli("paraphrase", "build", corpus, *links, "--output", tmp_path / "dict")
        dictionary = ParaphraseDictionary.open(tmp_path / "dict")
        return lambda phrase: {hit.paraphrase: hit for hit in dictionary.lookup(phrase)}

    return build


def test_counts_are_pooled_and_smoothed_so_that_one_aligners_pair_is_kept(best):
    lookup = best(("車 ||| car", "0-0", "0-0"), ("自動車 ||| cars", "0-0", ""), ("乗用車 ||| car", "", "0-0"))
    # The pivot is seen four times, and smoothing adds ten.
    assert {word: hit.score for word, hit in lookup("自動車").items()} == pytest.approx(
        {"車": 2 / 14, "乗用車": 1 / 14}
    )
    assert lookup("車")["自動車"].pivots == ("car",)


def test_fragments_relatives_and_loose_edges_are_left_out(best):
    pairs = ["京都 を 使う ||| use", "用いる ||| use", "使っ た ||| use", "利用 の ||| use", "活用 し ます ||| use"]
    links = ["1-0 2-0", "0-0", "0-0 1-0", "0-0 1-0", "0-0"]
    lookup = best(*zip(pairs, links, links, strict=True), ("使う ||| use", "0-0", "0-0"))
    assert list(lookup("使う")) == ["用いる", "活用"]
    assert set(lookup("用いる")) == {"使う", "使った", "活用"}


def test_a_paraphrase_with_the_same_ending_outranks_a_commoner_one(best):
    rows = [("寛大 な ||| mild", "0-0 1-0"), ("穏やか な ||| mild", "0-0 1-0"), *[("温和 ||| mild", "0-0")] * 3]
    assert list(best(*((pair, links, links) for pair, links in rows))("寛大な")) == ["穏やかな", "温和"]


def test_spelling_variants_are_marked(best):
    lookup = best(*((f"{word} ||| child", "0-0", "0-0") for word in ("子供", "子ども", "児童")))
    assert {word: hit.variant for word, hit in lookup("子供").items()} == {"子ども": True, "児童": False}
    assert phrase_keys("コンピューター")[2] == phrase_keys("ｺﾝﾋﾟｭｰﾀ")[2] != phrase_keys("パソコン")[2]


@pytest.mark.parametrize(
    "options", [("--word2phrase", 5), ("--recipe", "paper", "--no-neural"), ("--spark-master", "local")]
)
def test_an_option_that_would_do_nothing_is_refused(cli, tmp_path, options):
    assert options[-1 if "--no-neural" in options else 0] in cli.error(
        "paraphrase", "build", "taiyaku:sample", "--output", tmp_path, *options
    )


def test_a_pair_that_both_aligners_find_is_extracted_once(best, tmp_path):
    best(("赤い 車 ||| red car", "0-0 1-1", "1-1"))
    stages = json.loads((tmp_path / "dict/taiyaku.json").read_text())["stages"]
    assert stages["pairs-best"]["counts"]["extracted"] == len(["赤い", "車", "赤い車"])
