from dataclasses import replace

import pytest
import torch

from taiyaku import CohesionAnalyzer, sample
from taiyaku.api.analyzer import read_texts
from taiyaku.cohesion.analysis import analyze
from taiyaku.cohesion.model import CAModel
from taiyaku.cohesion.questions import labels
from taiyaku.cohesion.windows import WindowMaker
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.corpora.knp.phrases import read_document
from taiyaku.language.documents import AUTHOR, Answer
from taiyaku.language.segmentation import SegmentedText

DOCUMENTS = [read_document(source) for source in KnpCorpus(sample.KNP)]


@pytest.fixture(scope="module")
def model(quiet_cli, knp_corpus, tiny_xlmr, tmp_path_factory):
    """Adapters on a tiny encoder, which have learnt the sample by heart."""
    folder = tmp_path_factory.mktemp("compact")
    paths = ("--model.encoder", tiny_xlmr, "--data.corpus", knp_corpus, "--output", folder)
    rates = ("--optimizer.learning_rate=1e-2", "--optimizer.new_layer_learning_rate=1e-2")
    adapters = ("--optimizer.adapter_rank=8", "--optimizer.first_adapted_layer=0")
    penalties = ("--model.null_penalty=0.5", "--model.na_penalty=0.25")
    others = ("--data.repeats=[40]", "--trainer.precision=32-true")
    quiet_cli("fit", "--config=analyzer", *paths, *rates, *adapters, *penalties, *others)
    return folder / "model"


def test_a_trained_analyser_keeps_its_design_whatever_the_config(cli, model, knp_corpus):
    options = ("--config", "cohesion", "--model.encoder", model, "--data.corpus", knp_corpus)
    assert cli("test", *options).json["test/zero_f1"] > 0.9
    assert "--model.design compact" in cli.error("test", *options, "--model.design", "paper")
    analyser = CAModel.load(str(model))
    assert analyser.penalties == {"null_penalty": 0.5, "na_penalty": 0.25}


def test_raw_text_gets_the_dependencies_that_were_learnt(model):
    texts = ["".join(phrase.text for phrase in document.phrases) for document in DOCUMENTS]
    learnt = guessed = 0
    for gold, reading in zip(
        DOCUMENTS, read_texts(CohesionAnalyzer.load(model), texts), strict=True
    ):
        text = reading.segmented
        analysis = reading.analysis
        if [one.text for one in gold.phrases] == [one.text for one in text.document.phrases]:
            for right, ours, by_rule in zip(
                gold.phrases, text.document.phrases, analysis.document.phrases, strict=True
            ):
                learnt = learnt + (ours.parent != right.parent)
                guessed = guessed + (by_rule.parent != right.parent)
    assert learnt == 0 < guessed


@pytest.mark.parametrize("path", ["cpu", "gpu"])
def test_a_documents_scores_depend_on_neither_its_batch_nor_the_path(model, path):
    plain = CAModel.load(str(model)).eval()
    other = CAModel.load(str(model), path)
    other.freeze(torch.device("cpu"), torch.float32)
    windows = [plain.collator.windows(document) for document in DOCUMENTS]
    for one, same in zip(analyze(plain, windows, 1), analyze(other, windows, 12), strict=True):
        assert one.parents == same.parents
        assert one.choices == {
            key: (r, pytest.approx(p, abs=1e-4)) for key, (r, p) in same.choices.items()
        }


@pytest.mark.parametrize("penalty", ["null_penalty", "na_penalty"])
def test_a_penalty_on_no_referent_only_adds_answers_of_its_own_kind(model, penalty):
    analyser = CAModel.load(str(model)).eval()
    windows = [analyser.collator.windows(SegmentedText.of("猫が走る。犬を見た。寝る。").document)]
    answers = []
    for value in (0, 30):
        analyser.penalties[penalty] = value
        choices = analyze(analyser, windows, 8)[0].choices
        answers.append(
            {(key, referent) for key, (referent, _) in choices.items() if referent is not None}
        )
    assert answers[0] < answers[1]
    assert {relation == "=" for (_, relation), _ in answers[1] - answers[0]} == {
        penalty == "na_penalty"
    }


def test_any_mention_of_an_omitted_argument_is_learnt_but_only_a_written_one_itself(sentencepiece):
    document = SegmentedText.of("私が走る。寝る。").document
    document = replace(document, relations={(n, "ガ"): Answer((0,), (0, AUTHOR)) for n in (1, 2)})
    (window,) = WindowMaker(sentencepiece, 512, 170, "compact").windows(document)
    assert [labels(window, n, "ガ") for n in (1, 2)] == [[0], [AUTHOR, 0]]


def test_a_base_phrase_is_cut_as_it_is_in_running_text(sentencepiece):
    document = SegmentedText.of("本は「海」と呼ばれていた。").document
    (window,) = WindowMaker(sentencepiece, 512, 170, "compact").windows(document)
    pieces = sentencepiece.tokenizer.convert_ids_to_tokens
    assert " ".join(pieces(window.ids[1:-6])) == "本 は 「 海 」 と 呼ばれ ていた 。"
    heads, tails = window.ids[window.ends[:-5].T]
    assert pieces(heads) == ["本", "海", "呼ばれ"]
    assert pieces(tails) == ["は", "と", "ていた"]


@pytest.mark.parametrize("design", ["paper", "compact"])
def test_a_part_of_a_document_gets_the_windows_that_it_would_alone(sentencepiece, design):
    texts = "京都大学は古い。" * 3, "太郎が来た。本を読んだ。犬を見た。ゆっくり歩いた。" * 3
    first, second, both = (SegmentedText.of(text).document for text in (*texts, "".join(texts)))
    shift = len(first.phrases)
    maker = WindowMaker(sentencepiece, 512, 32, design)
    part = maker.windows(both, [range(shift, len(both.phrases))])
    assert len(part) > 2
    for window, alone in zip(part, maker.windows(second), strict=True):
        assert window.ids.tolist() == alone.ids.tolist()
        assert window.questions == tuple((n + shift, relation) for n, relation in alone.questions)
