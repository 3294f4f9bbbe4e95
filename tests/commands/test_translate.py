import pytest
import sacrebleu
import torch
from transformers import AutoModel

from taiyaku.corpora.splits import split_by_document

PAIRS = {
    "猫が寝る。": "the small cat sleeps here",
    "犬が走る。": "a big dog runs very fast",
    "鳥": "that is one old bird",
}
APART = ("--data.document_column", 1)
SMALL = (
    "--model.decoder_layers",
    1,
    "--model.decoder_width",
    64,
    "--optimizer.freeze_embeddings",
    "true",
)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Three pairs, often enough to be in every split.

    Some references have a word that cannot be foreseen.
    """
    path = tmp_path_factory.mktemp("corpus") / "pairs.tsv"
    rows = [(ja, en + " today" * (n % 4 == 0)) for n in range(20) for ja, en in PAIRS.items()]
    path.write_text("".join(f"{number}\t{ja}\t{en}\n" for number, (ja, en) in enumerate(rows)))
    return path


@pytest.fixture(scope="module")
def translator(quiet_cli, corpus, tiny_bert, tmp_path_factory):
    run = tmp_path_factory.mktemp("run")
    rates = ("--optimizer.learning_rate", 3e-3, "--optimizer.new_layer_learning_rate", 3e-3)
    schedule = ("--optimizer.effective_batch_size", 8, "--trainer.max_epochs", 40)
    exact = ("--trainer.precision", "32-true", "--trainer.check_val_every_n_epoch", 40)
    options = (
        "--model.encoder",
        tiny_bert,
        "--data.corpus",
        corpus,
        "--trainer.enable_checkpointing",
        "false",
    )
    quiet_cli(
        "fit",
        "--config",
        "mt_mlm",
        *options,
        *APART,
        *SMALL,
        *rates,
        *schedule,
        *exact,
        "--output",
        run,
    )
    return "--config", "mt_mlm", "--model.encoder", run / "model"


@pytest.mark.parametrize("beam", [1, 3])
def test_each_line_gets_its_own_translation(cli, translator, write, beam):
    text = write("input.txt", "犬が走る。\n\n鳥\n" + "猫" * 600 + "\n猫が寝る。\n")
    result = cli("predict", *translator, "--data.corpus", text, "--model.beam_size", beam)
    assert result.lines == [PAIRS["犬が走る。"], "", PAIRS["鳥"], "", PAIRS["猫が寝る。"]]
    assert "empty line: 1 (line 2); too long: 1 (line 4)" in result.err


def test_held_out_bleu_is_sacrebleus(cli, translator, corpus):
    scores = cli(
        "test", *translator, "--data.corpus", corpus, *APART, "--data.held_out", "[0, 0.5]"
    ).json
    translations = cli("predict", *translator, "--data.corpus", corpus).lines
    references = [row.split("\t")[2] for row in corpus.read_text().splitlines()]
    rows = split_by_document([str(n) for n in range(60)], (0, 0.5), 0)["test"]
    expected = sacrebleu.corpus_bleu(
        [translations[n] for n in rows], [[references[n] for n in rows]]
    ).score
    assert 50 < expected < 100
    assert scores["test/bleu"] == pytest.approx(expected / 100, abs=1e-4)
    assert 0 < scores["test/mt_loss"] < scores["test/mlm_loss"]


@pytest.mark.parametrize("devices", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_frozen_encoder_stays_as_it_was(cli, tiny_bert, corpus, tmp_path, devices):
    inputs = ("--config", "mt_mlm", "--model.encoder", tiny_bert, "--data.corpus", corpus)
    learning = ("--model.frozen_share", 1, "--optimizer.learning_rate", 0.1)
    trainer = ("--trainer.max_epochs", 2, "--trainer.devices", devices)
    run = cli if devices == 1 else cli.apart
    run("fit", *inputs, *learning, *trainer, "--output", tmp_path)
    before, after = (
        AutoModel.from_pretrained(path).encoder.state_dict()
        for path in (tiny_bert, tmp_path / "model")
    )
    torch.testing.assert_close(after, before, atol=0, rtol=0)


def test_an_encoder_without_a_decoder_does_not_translate(cli, tiny_bert):
    assert "has no decoder" in cli.error(
        "predict", "--config", "mt_mlm", "--model.encoder", tiny_bert
    )
