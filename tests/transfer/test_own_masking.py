"""What a masking rule is given, and the rule of `tlm_zero`."""

import inspect
from pathlib import Path

import numpy as np
import pytest
import torch

from taiyaku import TaiyakuError, sample
from taiyaku.alignment.neural import bulk
from taiyaku.datamodules.sampler import Microbatch
from taiyaku.datamodules.yomiuri import YomiuriDataModule
from taiyaku.lightning_modules.tlm import TLMModule
from taiyaku.transfer import zero_masking
from taiyaku.transfer.masking import Kind
from taiyaku.transfer.zero_masking import ZeroPronounsFirst
from tests.commands.runs import logged, weights
from tests.conftest import XLMR

CORPUS = (
    "a\t気が向いたら行くよ。\tI'll go if I feel like it.\n"
    "b\t彼は来た。\tHe came.\n"
    "c\t太郎は寝た。\tHe slept.\n"
)


class Watching:
    def __init__(self):
        self.sides = {}

    def choose(self, side, budget, random):
        self.sides[side.language] = side
        return np.arange(budget)


def training_split(corpus, encoder, rule, **settings):
    module = YomiuriDataModule(str(corpus), encoder, held_out=(0, 0), masking=rule, **settings)
    module.setup("fit")
    return module.examples("train")


@pytest.mark.parametrize("japanese", ["猫が寝る。", "猫 が 寝る 。"])
@pytest.mark.parametrize("encoder", ["tiny_bert", "tiny_xlmr"])
def test_a_rule_sees_each_pairs_text_words_and_their_subwords(request, write, encoder, japanese):
    rule = Watching()
    raw = " " not in japanese
    second = "犬が走る。\tIt doesn't run." if raw else "犬 が 走る 。\tIt does not run ."
    corpus = write("a.tsv", f"d\t{japanese}\tThe cat sleeps\nd\t{second}\n")
    split = training_split(corpus, request.getfixturevalue(encoder), rule)
    split[Microbatch([0], 0, 1.0)]
    tokenizer = split.masker.subwords.tokenizer
    first, last = rule.sides["ja"].pairs
    assert (first.ja, first.en, first.links) == ("猫が寝る。", "The cat sleeps", None)
    assert [word.pos for word in last.ja_words] == [
        "名詞-一般",
        "助詞-格助詞",
        "動詞-自立",
        "記号-句点",
    ]
    assert [(word.text, word.pos) for word in last.en_words[::3]] == [("It", "PRP"), ("run", "VB")]
    for language, words in (
        ("ja", first.ja_words + last.ja_words),
        ("en", first.en_words + last.en_words),
    ):
        spelt = [
            tokenizer.decode(rule.sides[language].ids[word.start : word.stop]) for word in words
        ]
        assert [text.replace(" ", "").replace("##", "") for text in spelt] == [
            word.text for word in words
        ]


def test_a_collator_gives_words_too_and_refuses_a_rule_that_needs_the_corpus(tiny_bert):
    module = TLMModule(tiny_bert)
    rule = Watching()
    module.collator(masking=rule)([("猫が寝る。", "It sleeps.")])
    assert [word.pos for word in rule.sides["en"].pairs[0].en_words] == ["PRP", "VBZ", "."]
    with pytest.raises(TaiyakuError, match="YomiuriDataModule"):
        module.collator(masking=ZeroPronounsFirst())


@pytest.mark.parametrize(
    ("weight", "cause"), [(-1, "0 or more"), (float("nan"), "finite"), (0, "every training")]
)
def test_an_impossible_weight_is_refused(tiny_bert, weight, cause):
    rule = type("Weighing", (Watching,), {"weight": lambda self, pairs: self.value})()
    rule.value = weight
    with pytest.raises(TaiyakuError, match=cause):
        training_split(sample.PARALLEL, tiny_bert, rule, task="mlm")


@pytest.mark.slow
def test_tlm_zero_masks_first_only_what_the_japanese_leaves_out(write, sentencepiece, monkeypatch):
    corpus = write("a.tsv", CORPUS)
    split = training_split(corpus, XLMR, ZeroPronounsFirst(), lines_per_document=1)

    def masked_english(index):
        batches = (split[Microbatch([index], epoch, 1.0)] for epoch in range(30))
        labels = (batch.labels[batch.kinds != Kind.JAPANESE].tolist() for batch in batches)
        return {
            piece for ids in labels for piece in sentencepiece.tokenizer.convert_ids_to_tokens(ids)
        }

    assert masked_english(0) == {"▁I"}
    assert masked_english(1) == {"▁He", "▁came", "."}
    assert len(masked_english(2)) > 2
    assert split.weights.tolist() == [4, 1, 1]
    # The links are cached apart from the rule's own answers.
    monkeypatch.setattr(bulk, "finished_parts", None)
    assert training_split(
        corpus, XLMR, ZeroPronounsFirst(2), lines_per_document=1
    ).weights.tolist() == [2, 1, 1]


@pytest.mark.slow
def test_tlm_zero_takes_the_same_steps_in_two_processes(cli, tiny_bert, tmp_path):
    steps = ("--optimizer.effective_batch_size=7", "--trainer.max_epochs=1", "--data.max_tokens=30")
    rates = ("--optimizer.eps=1", "--optimizer.learning_rate=0.3")
    exact = ("--trainer.precision=32-true", "--trainer.log_every_n_steps=1")
    fit = ("fit", "--config=tlm_zero", "--model.encoder", tiny_bert, *steps, *rates, *exact)
    cli(*fit, "--output", tmp_path / "one")
    two = (
        "--config=ddp",
        "--trainer.devices=2",
        "--trainer.accelerator=cpu",
        "--data.batch_size=2",
    )
    cli.apart(*fit, *two, "--output", tmp_path / "two")
    assert logged(tmp_path / "two", "loss") == pytest.approx(
        logged(tmp_path / "one", "loss"), rel=1e-4
    )
    torch.testing.assert_close(
        weights(tmp_path / "two"), weights(tmp_path / "one"), atol=2e-5, rtol=1e-3
    )


def test_the_manual_shows_the_class_as_it_is():
    page = (Path(__file__).parents[2] / "docs/extending.md").read_text()
    assert inspect.getsource(zero_masking.zero_pronouns) in page
    assert inspect.getsource(ZeroPronounsFirst) in page


@pytest.mark.parametrize("index", [-1, 99])
def test_a_choice_outside_the_side_is_refused(tiny_bert, index):
    class Straying:
        def choose(self, side, budget, random):
            return np.array([0, index])

    with pytest.raises(TaiyakuError, match=r"Straying\.choose gave an index outside"):
        TLMModule(tiny_bert).collator(masking=Straying())([("猫が寝る。", "It sleeps.")])
