import json
import math
import re
from collections import Counter
from itertools import chain

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoModel

from taiyaku import sample
from taiyaku.alignment.neural.batching import BlockMaker
from taiyaku.alignment.neural.decoder import DecoderShape, LinkDecoder, decoder_file
from taiyaku.alignment.neural.sides import PaddedSide, Sides
from taiyaku.alignment.neural.supervised import link_loss
from taiyaku.corpora.parallel.labelled import POSSIBLE
from taiyaku.datamodules.links import TeacherLinksDataModule
from taiyaku.encoders.encoder import encode
from taiyaku.encoders.loading import load_tokenizer
from taiyaku.encoders.subwords import Subwords
from taiyaku.lightning_modules.aligner_training import AlignerTrainingModule


@settings(max_examples=20)
@given(st.lists(st.tuples(st.integers(1, 6), st.integers(1, 6)), min_size=1, max_size=3))
def test_padding_does_not_change_a_pairs_logits(sizes):
    torch.manual_seed(0)
    shape = DecoderShape(8, (1, 2), members=2, dilations=(1, 3), normed=True, associations=1)
    decoder = LinkDecoder(shape).eval()
    vectors = torch.randn(2, len(sizes), 6, 16)
    real = torch.arange(6) < torch.tensor(sizes).T[..., None]
    spellings = torch.randint(3, real.shape)
    padded = [PaddedSide(vectors[side], None, real[side], spellings[side]) for side in (0, 1)]
    together = decoder(Sides(*padded), gpu_path=True)
    for n, size in enumerate(sizes):
        places = [(side, [n], slice(size[side])) for side in (0, 1)]
        sides = (PaddedSide(vectors[at], None, real[at], spellings[at]) for at in places)
        alone = decoder(Sides(*sides), gpu_path=False)
        torch.testing.assert_close(
            together[n, : size[0], : size[1]], alone[0], atol=1e-4, rtol=1e-4
        )


def test_a_possible_link_costs_nothing_and_members_are_averaged():
    logits = torch.tensor([[0.0, 50.0], [0.0, -50.0], [5.0, 5.0]])
    labels = torch.tensor([1.0, 0.0, POSSIBLE])
    assert float(link_loss(logits, labels)) == pytest.approx(math.log(2))


def test_a_joint_pair_has_the_vectors_of_its_two_sentences_in_one_sequence(tiny_bert):
    stock = AutoModel.from_pretrained(tiny_bert).eval()
    subwords = Subwords(load_tokenizer(str(tiny_bert)))
    ja = ["猫", "が", "寝る"]
    en = ["the", "cat"]
    # The second pair is as long as the first; the third is not Japanese, and the fourth is too long
    # to join.
    pairs = [(ja, en), (ja[::-1], en[::-1]), (en, en), (ja * 5, en * 7), (ja[:1], en)]
    joined = (0, 1, 4)
    limit = 2 + max(sum(map(len, subwords.of_words(side))) for side in pairs[3])
    block = BlockMaker(subwords, limit, "japanese", joint=True)(pairs)
    for number, pair in enumerate(pairs):
        sides = [
            torch.tensor([subwords.cls, *chain(*subwords.of_words(side)), subwords.sep])
            for side in pair
        ]
        expected = []
        for sequence in [sides] if number in joined else [sides[:1], sides[1:]]:
            ids = torch.cat(sequence)[None]
            positions = torch.cat([torch.arange(len(side)) for side in sequence])[None]
            states = stock(
                ids, attention_mask=torch.ones_like(ids), position_ids=positions
            ).last_hidden_state
            expected += states[0].split(list(map(len, sequence)))
        part = block.others if number == 2 else block
        ours = encode(stock, part.tokens, (-1,))
        row = list(part.pairs).index(number)
        for vectors, start, length in zip(
            expected, part.starts[row], part.lengths[row], strict=True
        ):
            torch.testing.assert_close(
                ours[start : start + length], vectors[1:-1], atol=1e-4, rtol=1e-4
            )


def test_a_whole_word_is_one_token_made_of_its_subwords(tiny_bert):
    stock = AutoModel.from_pretrained(tiny_bert).eval()
    subwords = Subwords(load_tokenizer(str(tiny_bert)))
    pair = ["猫", "あいうえおかきくけこ"], ["xyz", "cat", "q"]
    block = BlockMaker(subwords, 512, "all", whole_words=True)([pair])
    ours = encode(stock, block.tokens, (-1,))
    table = stock.get_input_embeddings().weight
    for side, start in zip(pair, block.starts[0], strict=True):
        words = [
            list(word[:8]) for word in ([subwords.cls], *subwords.of_words(side), [subwords.sep])
        ]
        inputs = torch.stack([table[word].sum(0) / len(word) ** 0.5 for word in words])
        expected = stock(inputs_embeds=inputs[None]).last_hidden_state[0, 1:-1]
        torch.testing.assert_close(ours[start : start + len(side)], expected, atol=1e-4, rtol=1e-4)
    assert max(map(len, subwords.of_words(pair[0]))) > 8


@pytest.fixture(scope="module")
def gold(quiet_cli, tmp_path_factory):
    """Twelve of the sample's pairs as PREFIX.ja, .en and .align."""
    prefix = tmp_path_factory.mktemp("gold") / "gold"
    quiet_cli("tokenize", sample.PARALLEL, "--output", prefix.with_name("words"))
    sides = zip(
        *(line.split(" ||| ") for line in prefix.with_name("words").read_text().splitlines()),
        strict=True,
    )
    for suffix, lines in zip(
        (".ja", ".en", ".align"),
        (*sides, sample.PARALLEL.with_suffix(".align").read_text().splitlines()),
        strict=True,
    ):
        prefix.with_suffix(suffix).write_text("".join(f"{line}\n" for line in lines[:12]))
    return prefix


def learning(encoder):
    return (
        f"--model.encoder={encoder}",
        "--model.layer=2",
        "--model.dropout=0",
        "--data.held_out=0",
        "--optimizer.learning_rate=0.005",
        "--optimizer.new_layer_learning_rate=0.005",
        "--optimizer.effective_batch_size=4",
        "--trainer.max_epochs=24",
        "--trainer.enable_checkpointing=false",
    )


@pytest.fixture(scope="module")
def tuned(quiet_cli, gold, tiny_bert):
    quiet_cli(
        "fit",
        "--config",
        "align_finetune",
        "--data.corpus",
        gold,
        *learning(tiny_bert),
        "--output",
        gold.parent / "run",
    )
    return gold.parent / "run/model"


def predicted(cli, model, gold, *options):
    return cli(
        "predict", "--config", "align", "--model.encoder", model, "--data.corpus", gold, *options
    )


@pytest.mark.slow
def test_gold_links_are_learnt_and_a_student_learns_the_teachers(
    cli, gold, tuned, tiny_bert, write, tmp_path
):
    cli(
        "fit",
        "--config",
        "align_distil",
        "--data.corpus",
        gold,
        "--data.teacher",
        tuned,
        *learning(tiny_bert),
        "--trainer.max_epochs=40",
        "--output",
        tmp_path,
    )
    untrained, teacher, student = (
        cli(
            "score-links",
            gold.with_suffix(".align"),
            write("links", predicted(cli, model, gold).out),
            "--json",
        ).json["f1"]
        for model in (tiny_bert, tuned, tmp_path / "model")
    )
    assert untrained < 0.4
    assert min(teacher, student) > 0.8


@pytest.mark.slow
def test_fine_tuning_first_prints_the_score_of_the_model_that_it_starts_from(
    cli, gold, tuned, tmp_path
):
    options = (
        "--config",
        "align_finetune",
        "--model.encoder",
        tuned,
        "--data.corpus",
        gold,
        "--data.held_out",
        0.3,
    )
    before = cli("validate", *options).json["val/f1"]
    told = cli("fit", *options, "--trainer.max_epochs", 1, "--output", tmp_path).err
    assert re.search(rf"(?s)Before the first step: [^\n]*val/f1 {before:.4f}\n.*Epoch 1", told)


@pytest.mark.slow
def test_a_trained_aligner_keeps_its_decoder_unless_a_new_one_is_asked_for(tuned):
    stored = LinkDecoder.load(decoder_file(str(tuned)))
    kept, new = (
        AlignerTrainingModule(str(tuned), new_decoder=anew).model.decoder for anew in (False, True)
    )
    torch.testing.assert_close(kept.state_dict(), stored.state_dict())
    assert [(decoder.shape.joint, len(decoder.members)) for decoder in (kept, new)] == [
        (True, 3),
        (False, 1),
    ]


@pytest.mark.slow
def test_a_threshold_keeps_the_links_with_at_least_that_probability(cli, gold, tuned):
    loose, strict = (
        list(
            map(
                json.loads,
                predicted(cli, tuned, gold, "--format", "jsonl", "--model.threshold", value).lines,
            )
        )
        for value in (0.01, 0.8005)
    )
    expected = [
        [link for link, p in zip(pair["links"], pair["probabilities"], strict=True) if p > 0.8005]
        for pair in loose
    ]
    assert [pair["links"] for pair in strict] == expected != [pair["links"] for pair in loose]


@pytest.mark.parametrize(
    ("links", "cause"),
    [("0-0\n", "has 1 lines but"), ("0-99\n" * 12, "one_based"), ("\n" * 12, "no links")],
)
def test_gold_links_that_do_not_fit_are_refused_before_any_work(
    cli, gold, tiny_bert, write, tmp_path, links, cause
):
    options = (
        "--data.corpus",
        gold,
        "--data.links",
        write("links", links),
        "--output",
        tmp_path / "run",
    )
    assert cause in cli.error(
        "fit", "--config", "align_finetune", "--model.encoder", tiny_bert, *options
    )
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
def test_several_teachers_give_the_mean_of_their_probabilities(gold, tuned, tiny_bert):
    first, second, both = (
        list(TeacherLinksDataModule(str(gold), tiny_bert, teacher, max_pairs=5).labelled())
        for teacher in (str(tuned), tiny_bert, [str(tuned), tiny_bert])
    )
    assert first[0].labels != second[0].labels
    for one, other, mean in zip(first, second, both, strict=True):
        summed = Counter(one.labels) + Counter(other.labels)
        assert mean.labels == pytest.approx({link: total / 2 for link, total in summed.items()})
