import json
import re

import pytest
import rhoknp

from taiyaku import sample


@pytest.fixture
def analyser(cohesion_run):
    return (
        "--config",
        "cohesion",
        "--model.encoder",
        cohesion_run / "model",
        "--trainer.precision",
        "32-true",
    )


def test_all_four_tasks_are_learnt_and_test_agrees_with_scoring_the_predictions(
    cli, analyser, knp_corpus, tmp_path
):
    tested = cli("test", *analyser, "--data.corpus", knp_corpus).json
    cli(
        "predict",
        *analyser,
        "--data.corpus",
        knp_corpus,
        "--data.split",
        "test",
        "--output",
        tmp_path / "out.knp",
    )
    scored = cli("score-cohesion", knp_corpus, tmp_path / "out.knp", "--json").json
    assert scored["documents"] == 11
    assert "|documents:11|targets:parts-of-speech|" in scored["signature"]
    for task in ("zero", "nominal", "bridging", "coreference"):
        assert tested[f"test/Web/{task}/all/f1"] == pytest.approx(scored[task]["all"])
        assert scored[task]["all"] > 0.5


@pytest.mark.slow
def test_mixed_corpora_are_scored_apart_and_alike_on_two_processes(cli, analyser, knp_corpus):
    options = (
        "test",
        *analyser,
        "--data.corpus",
        f"[{knp_corpus}, taiyaku:sample]",
        "--data.max_tokens",
        20,
        "--data.batch_size",
        5,
    )
    one = cli(*options).json
    assert 0 < one["test/Web/zero/all/f1"] < 1
    assert one["test/Web/zero/all/f1"] != one["test/sample/zero/all/f1"]
    assert (
        cli.apart(
            *options, "--config", "ddp", "--trainer.devices", 2, "--trainer.accelerator", "cpu"
        ).json
        == one
    )


def test_predictions_do_not_depend_on_gold_relations_and_are_valid_knp(cli, analyser, write):
    bare = write("bare.knp", re.sub(" ?<rel .*?/>", "", sample.KNP.read_text()))
    predicted = cli("predict", *analyser, "--data.corpus", bare).out
    assert predicted == cli("predict", *analyser).out
    assert re.sub(" ?<rel .*?/>", "", predicted) == bare.read_text()
    first = rhoknp.Document.from_knp(predicted.split("# S-ID:sample02-1")[0])
    assert [
        str(argument) for argument in first.base_phrases[2].pas.get_arguments("ガ", relax=False)
    ] == ["著者"]


def test_every_predicate_of_a_long_sentence_gets_an_answer_with_a_probability(cli, analyser, write):
    verb = "* -1D\n+ -1D\n行く いく 行く 動詞 2 * 0 子音動詞カ行促音便形 3 基本形 2\n"
    corpus = write("long.knp", f"# S-ID:a-1\n{verb * 700}EOS\n")
    phrases = cli("predict", *analyser, "--data.corpus", corpus, "--format", "jsonl").json[
        "phrases"
    ]
    assert [list(phrase["relations"]) for phrase in phrases] == [["ガ", "ヲ", "ニ", "ガ２"]] * 700
    assert all(
        0 < answer["probability"] <= 1
        for phrase in phrases
        for answer in phrase["relations"].values()
    )


def test_the_exported_model_is_the_best_on_validation_not_the_last(
    cli, analyser, knp_corpus, tmp_path
):
    # A learning rate that keeps rising ruins the trained model, so its first epoch is its best.
    ruin = ("--optimizer.learning_rate", 1, "--optimizer.warmup", 1, "--trainer.max_epochs", 8)
    log = cli(
        "fit",
        *analyser,
        "--data.corpus",
        knp_corpus,
        *ruin,
        "--optimizer.effective_batch_size",
        12,
        "--output",
        tmp_path,
    )
    scores = [float(score) for score in re.findall(r"val/zero_f1 ([\d.]+)", log.err)]
    assert scores[-1] < max(scores)
    exported = cli(
        "validate", *analyser, "--model.encoder", tmp_path / "model", "--data.corpus", knp_corpus
    ).json
    assert exported["val/zero_f1"] == pytest.approx(max(scores), abs=1e-4)
    assert json.loads((tmp_path / "model/taiyaku.json").read_text())["kind"] == "cohesion"


def test_a_run_that_never_learns_is_stopped(cli, capsys, tiny_bert, tmp_path):
    options = (
        "--optimizer.learning_rate",
        0,
        "--optimizer.new_layer_learning_rate",
        0,
        "--trainer.max_epochs",
        20,
        "--model.patience",
        6,
        "--output",
        tmp_path,
    )
    with pytest.raises(SystemExit, match=r"^3$"):
        cli("fit", "--config", "cohesion", "--model.encoder", tiny_bert, *options)
    assert "not started to learn: after 6 steps" in capsys.readouterr().err
    assert not (tmp_path / "model").exists()


def test_an_untrained_encoder_does_not_predict(cli, tiny_bert):
    assert "not a trained analyser" in cli.error(
        "predict", "--config", "cohesion", "--model.encoder", tiny_bert
    )
