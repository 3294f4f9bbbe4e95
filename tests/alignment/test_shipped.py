"""The two aligners that come with Taiyaku."""

import json

import numpy as np
import pytest

from taiyaku import Aligner
from taiyaku.alignment.neural.decoder import DEFAULT_THRESHOLD
from taiyaku.alignment.neural.languages import japanese_side
from taiyaku.shipped.models import ALIGNER, FAST_ALIGNER, LABSE, model_path

pytestmark = pytest.mark.slow

HEADINGS = [("目的", "Purpose"), ("終了", "Exit"), ("歴史的背景", "Historical background")]


@pytest.fixture(scope="module")
def aligner():
    return Aligner.load()


@pytest.mark.parametrize(
    ("config", "name", "f1"), [("align", ALIGNER, 0.861), ("align_fast", FAST_ALIGNER, 0.830)]
)
def test_a_shipped_aligner_is_small_and_has_its_published_score(
    cli, data, tmp_path, config, name, f1
):
    gold = data / "kftt-gold/test"
    links = tmp_path / "links"
    cli("predict", "--config", config, "--data.corpus", gold, "--output", links)
    assert cli("score-links", gold.with_suffix(".align"), links, "--json").json[
        "f1"
    ] == pytest.approx(f1, abs=0.003)
    assert sum(path.stat().st_size for path in model_path(name).iterdir()) < 15e6
    assert len(json.loads((model_path(name) / "taiyaku.json").read_text())["revision"]) == 40


def test_other_languages_get_the_links_of_untouched_labse_and_japanese_may_stand_second(
    data, aligner
):
    lines = (data / "en-fr-gold/enfr.src-tgt").read_text().splitlines()[:20]
    french = [tuple(side.split() for side in line.split(" ||| ")) for line in lines]
    ja = "駅で待っています"
    en = "I am waiting at the station"
    *default, forward, backward = aligner.align([*french, (ja, en), (en, ja)])
    *plain, without_decoder = Aligner.load(LABSE).align([*french, (ja, en)])
    assert [pair.links for pair in default] == [pair.links for pair in plain]
    assert sorted((j, i) for i, j in backward.links) == forward.links
    assert forward.probabilities != without_decoder.probabilities


@pytest.mark.parametrize(
    ("source", "target", "side"),
    [
        ("猫が寝る", "cat", 0),
        ("cat", "京都", 1),
        *((ja, en, 0) for ja, en in HEADINGS),
        ("猫在睡觉", "cat", None),
        ("猫が寝る", "고양이", None),
        ("chat", "cat", None),
    ],
)
def test_the_decoder_takes_only_japanese_beside_latin_script(source, target, side):
    assert japanese_side([source], [target]) == side


@pytest.mark.parametrize(("others", "learned"), [("猫 が 寝る 。", True), ("我们 走 吧 。", False)])
def test_the_corpus_decides_the_language_of_a_few_kanji(cli, write, others, learned):
    corpus = write("a.txt", "目的 ||| purpose\n" + f"{others} ||| Let us go .\n" * 3)
    options = ("--data.corpus", corpus, "--data.buffer_size=1", "--format=jsonl")
    predict = ("predict", "--config", "align_fast", *options)
    default, pmi = (
        json.loads(cli(*predict, *more).lines[0]) for more in ((), ("--model.method=pmi",))
    )
    assert default["links"] == [[0, 0]]
    assert (default["probabilities"] != pmi["probabilities"]) == learned


def test_the_matrix_holds_the_links_whichever_side_is_first(aligner):
    ja = "私は本を借りた。"
    en = "I borrowed a book."
    forward, backward, empty = aligner.align([(ja, en), (en, ja), (ja, None)], matrices=True)
    assert (
        list(map(tuple, np.argwhere(forward.matrix >= DEFAULT_THRESHOLD).tolist())) == forward.links
    )
    assert [forward.matrix[link] for link in forward.links] == pytest.approx(
        forward.probabilities, abs=1e-3
    )
    assert (forward.matrix > 0).all()
    np.testing.assert_allclose(backward.matrix, forward.matrix.T, atol=1e-3)
    assert empty.matrix.shape == (len(forward.source), 0)
    assert aligner.align([(ja, en)])[0].matrix is None
