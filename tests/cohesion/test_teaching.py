import math
from collections import Counter
from dataclasses import replace

import pytest
import torch

from taiyaku import CohesionAnalyzer, sample
from taiyaku.api.analyzer import read_texts
from taiyaku.cohesion import teaching
from taiyaku.cohesion.model import CAModel, summed_loss
from taiyaku.cohesion.teaching import taught_documents
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.corpora.knp.phrases import read_document
from taiyaku.datamodules.cohesion import CohesionDataModule
from taiyaku.errors import TaiyakuError
from taiyaku.language.documents import AUTHOR, CASES, NULL, Answer

DOCUMENTS = [read_document(source) for source in KnpCorpus(sample.KNP)]
TEXTS = ["".join(phrase.text for phrase in document.phrases) for document in DOCUMENTS[:6]]


@pytest.fixture
def teacher(cohesion_run):
    return str(cohesion_run / "model")


@pytest.fixture
def texts(write):
    return write("texts.txt", "\n\nNo Japanese here.\n".join(TEXTS))


def arguments(model):
    return {
        (number, *question): choice.referent
        for number, analysis in enumerate(
            reading.analysis
            for reading in read_texts(CohesionAnalyzer.load(model, int8=True), TEXTS)
        )
        for question, choice in analysis.choices.items()
        if question[1] in CASES and choice.referent is not None
    }


def test_each_japanese_line_gets_the_arguments_that_the_teacher_finds(teacher, texts):
    documents = taught_documents([teacher], texts, "auto", None)
    found = {
        (n, *key): one
        for n, doc in enumerate(documents)
        for key, a in doc.relations.items()
        for one in a.labelled
    }
    assert found
    assert found == arguments(teacher)
    assert all(
        sum(row.values()) == pytest.approx(1, abs=0.02)
        for one in documents
        for row in one.beliefs.values()
    )


def test_teachers_of_both_designs_teach_their_mean(
    teacher, half_idle, texts, knp_corpus, tiny_xlmr
):
    other = half_idle
    data = CohesionDataModule(
        str(knp_corpus), str(tiny_xlmr), texts=[texts], teacher=[teacher, other]
    )
    data.setup("fit")
    alone = [taught_documents([one], texts, "auto", None) for one in (teacher, other)]
    assert alone[0][0].beliefs != alone[1][0].beliefs
    for both, first, second in zip(data.taught, *alone, strict=True):
        assert both.beliefs.keys() == first.beliefs.keys() == second.beliefs.keys()
        for question, likely in both.beliefs.items():
            summed = Counter(first.beliefs[question]) + Counter(second.beliefs[question])
            assert likely == pytest.approx(
                {referent: total / 2 for referent, total in summed.items()}
            )


@pytest.mark.parametrize("design", ["paper", "compact"])
def test_a_taught_question_adds_hintons_loss_to_the_gold_ones(tiny_xlmr, design):
    model = CAModel.load(str(tiny_xlmr), design=design).eval()
    (gold,) = model.collator.windows(DOCUMENTS[0])
    question = next(question for question in gold.questions if question[1] == "ガ")
    # The last referent is no candidate, so the other two share its probability.
    beliefs = {question: {AUTHOR: 0.6, NULL: 0.2, 999: 0.2}}
    relations = {question: Answer((AUTHOR,), (AUTHOR,))}
    taught = replace(DOCUMENTS[0], relations=relations, partial=True, beliefs=beliefs)
    alone = model.collator(DOCUMENTS[:1])
    both = model.collator([DOCUMENTS[0], taught])
    scores = model(both)
    loss = summed_loss(both, scores)
    gold_loss = summed_loss(alone, model(alone))
    roots = {
        r: math.exp(s / 2)
        for r, s in zip(both.referents[-1].tolist(), scores[-1].tolist(), strict=True)
        if s > -99
    }
    divergence = sum(
        p * math.log(p * sum(roots.values()) / roots[r]) for r, p in ((AUTHOR, 0.75), (NULL, 0.25))
    )
    assert (loss - gold_loss).item() == pytest.approx(4 * divergence, abs=1e-2)
    assert 1 / both.weight == pytest.approx(1 / alone.weight + 1)
    assert torch.autograd.grad(loss, model.scorer.special_tokens)[0].isfinite().all()


def test_a_student_learns_its_teachers_answers_without_gold_data(
    cli, teacher, texts, knp_corpus, tiny_xlmr, tmp_path
):
    data = ("--data.corpus", knp_corpus, "--data.repeats=[0]", f"--data.texts=[{texts}]")
    quick = ("--trainer.max_epochs=60", "--trainer.limit_val_batches=0")
    quick += ("--trainer.enable_checkpointing=false", "--optimizer.new_layer_learning_rate=5e-3")
    model = ("--model.encoder", tiny_xlmr, "--model.design=compact", "--data.teacher", teacher)
    cli("fit", "--config", "cohesion", *data, *quick, *model, "--output", tmp_path / "student")
    wanted = arguments(teacher).items()
    learnt = arguments(tmp_path / "student/model").items()
    assert len(wanted & learnt) / len(wanted | learnt) > 0.8


def test_a_missing_teacher_or_text_is_named(teacher, texts, write, knp_corpus, tiny_xlmr):
    for cause, options in (
        ("go together", {"texts": [texts]}),
        ("go together", {"teacher": teacher}),
        (
            "model folder of a trained analyser",
            {"texts": [texts], "teacher": [teacher, str(tiny_xlmr)]},
        ),
        ("holds no Japanese", {"texts": [write("english.txt", "Hello.\n")], "teacher": teacher}),
        ("does not exist", {"texts": [texts.with_name("gone.txt")], "teacher": teacher}),
    ):
        with pytest.raises(TaiyakuError, match=cause):
            CohesionDataModule(str(knp_corpus), str(tiny_xlmr), **options).setup("fit")


def test_labelling_that_was_stopped_goes_on_from_its_finished_blocks(
    teacher, texts, monkeypatch, tmp_path
):
    monkeypatch.setattr(teaching, "_DOCUMENTS_IN_A_BLOCK", 2)
    expected = taught_documents([teacher], texts, "auto", str(tmp_path / "unbroken"))
    label = teaching._beliefs
    blocks = []

    def stopped_at_the_third(model, documents):
        blocks.append(documents)
        if len(blocks) == 3:
            raise KeyboardInterrupt
        return label(model, documents)

    monkeypatch.setattr(teaching, "_beliefs", stopped_at_the_third)
    with pytest.raises(KeyboardInterrupt):
        taught_documents([teacher], texts, "auto", str(tmp_path / "broken"))
    assert taught_documents([teacher], texts, "auto", str(tmp_path / "broken")) == expected
    assert blocks[3:] == [blocks[2]]
