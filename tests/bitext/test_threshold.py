"""`paraphrase build` and `fit` with a threshold on the pairs' scores, by the default aligner."""

import json
from types import SimpleNamespace

import pytest
import torch

from taiyaku import ParaphraseDictionary
from taiyaku.bitext.quality import files
from taiyaku.datamodules.yomiuri import YomiuriDataModule
from taiyaku.encoders.loading import load_tokenizer
from taiyaku.errors import TaiyakuError

pytestmark = pytest.mark.slow

ROWS = [
    "a\t彼は駅の近くで車を買った。\tHe bought a car near the station.",
    "a\t彼は駅の近くで自動車を売った。\tHe sold a car near the station.",
    "a\t昨日は朝から雨がひどく降っていた。\tMy sister never lends me her car.",
    "a\t猫が窓のそばで寝ている。\tThe cat is sleeping by the window.",
]
# Each links one Japanese noun to "car" or "cat".
LINKS = ["6-3", "6-3", "4-6", "0-1"]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("threshold") / "corpus.tsv"
    path.write_text("".join(f"{row}\n" for row in ROWS))
    return path


@pytest.fixture
def data(corpus, tiny_bert):
    return lambda **settings: YomiuriDataModule(
        str(corpus), tiny_bert, "mlm", held_out=(0, 0), **settings
    )


def test_training_leaves_out_the_unrelated_pair_and_scoring_draws_no_random_number(data, tiny_bert):
    module = data(min_pair_score=0.5)
    state = torch.get_rng_state()
    module.setup("fit")
    assert torch.equal(torch.get_rng_state(), state)
    # The pair that goes also ends its chunk.
    assert module.table.chunks["line"] == [1, 4]
    assert "雨" not in load_tokenizer(tiny_bert).decode(
        [n for ids in module.table.chunks["ja"] for n in ids]
    )


def test_a_run_is_known_by_the_pairs_that_passed_and_other_thresholds_score_nothing_again(
    data, monkeypatch
):
    identity = data(min_pair_score=0.5).identity
    monkeypatch.delattr(files, "score_records")
    assert identity == data(min_pair_score=0.3).identity != data(min_pair_score=0).identity
    assert data().identity == data().corpus.fingerprint != identity
    with pytest.raises(TaiyakuError, match="No pair of"):
        data(min_pair_score=1).setup("fit")
    with pytest.raises(TaiyakuError, match="from 0 to 1"):
        data(min_pair_score=50)


def test_ranks_that_kept_other_pairs_are_stopped(data):
    module = data(min_pair_score=0.5)
    first_rank = data(min_pair_score=0).identity
    strategy = SimpleNamespace(
        broadcast=lambda _: first_rank, reduce_boolean_decision=bool, root_device="cpu"
    )
    module.trainer = SimpleNamespace(world_size=2, strategy=strategy)
    with pytest.raises(TaiyakuError, match="different pairs"):
        module.setup("fit")


def test_a_build_takes_no_phrase_from_the_unrelated_pair_until_the_threshold_is_dropped(
    cli, corpus, write, tmp_path
):
    links = write("links", "".join(f"{line}\n" for line in LINKS))

    def build(*options):
        given = "--statistical-links", links, "--no-neural", "--output", tmp_path / "dict"
        log = cli("paraphrase", "build", corpus, *given, *options).err
        return log, {
            hit.paraphrase for hit in ParaphraseDictionary.open(tmp_path / "dict").lookup("雨")
        }

    log, found = build("--min-pair-score", 0.5)
    assert ("score below the threshold: 1 (line 3)" in log, found) == (True, set())
    assert (
        json.loads((tmp_path / "dict/taiyaku.json").read_text())["settings"]["min_pair_score"]
        == 0.5
    )
    assert build()[1] & {"車", "自動車"}
