import io
import sys

import numpy as np
import pytest
import spacy

from taiyaku import CohesionAnalyzer
from taiyaku.api.analyzer import analyze_documents
from taiyaku.cohesion.scores import count_document, summarize
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.corpora.knp.phrases import read_document
from taiyaku.encoders.pruning import PRUNING_FILE
from taiyaku.shipped.models import ANALYZER, LARGE_ANALYZER, OPEN_ANALYZER, model_path
from taiyaku.storage.manifest import read_manifest

pytestmark = pytest.mark.slow

FIGURE_1 = "気が向いたら行くよ。"


def is_small(folder):
    return sum(path.stat().st_size for path in folder.iterdir()) < 15e6


def test_no_model_needs_to_be_named(cli, monkeypatch, write):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FIGURE_1.encode())))
    assert any(line.startswith("  行く: ガ 著者 (omitted, ") for line in cli("analyze").lines)
    lines = write("lines.txt", "本を買いました。\n\nもう昼食を食べましたか？\n")
    assert cli("analyze", lines, "--lines", "--format", "restored").lines == [
        "[私が]本を買いました。",
        "",
        "[あなたが]もう昼食を食べましたか？",
    ]
    assert "does not exist" in cli.error("analyze", "no-such-file.txt")


def test_spacy_needs_no_model_either():
    nlp = spacy.blank("xx")
    nlp.add_pipe("taiyaku_cohesion")
    assert nlp(FIGURE_1)._.cohesion["predicates"][-1]["arguments"][0]["text"] == "著者"


def test_it_is_accurate_on_documents_that_people_annotated(unpacked):
    corpus = KnpCorpus(unpacked("kwdlc"))
    wanted = set(sorted(corpus.split_ids([])["val"])[:60])
    documents = [read_document(source) for source in corpus if source.id in wanted]
    analyses = analyze_documents(CohesionAnalyzer.load(ANALYZER), documents)
    scores = summarize(
        np.sum([count_document(one.document, one.relations()) for one in analyses], 0)
    )
    parents = [
        parent == one.document.phrases[index].parent
        for one in analyses
        for index, parent in one.parents.items()
    ]
    found = scores["zero"]["all"].f1, scores["case"]["all"].f1, np.mean(parents)
    assert found == pytest.approx((0.707, 0.918, 0.937), abs=0.015)


def test_training_goes_on_from_it_and_leaves_adapters_of_the_same_small_size(
    cli, knp_corpus, tmp_path
):
    brief = (
        "--trainer.max_steps",
        1,
        "--trainer.limit_val_batches",
        0,
        "--trainer.enable_checkpointing",
        "false",
    )
    cli(
        "fit",
        "--config=analyzer",
        "--model.encoder",
        ANALYZER,
        "--data.corpus",
        knp_corpus,
        *brief,
        "--output",
        tmp_path,
    )
    folders = model_path(ANALYZER), tmp_path / "model"
    assert {read_manifest(folder)["base"] for folder in folders} == {"FacebookAI/xlm-roberta-large"}
    assert all(map(is_small, folders))
    assert len({(folder / PRUNING_FILE).read_bytes() for folder in folders}) == 1


@pytest.mark.parametrize("name", [LARGE_ANALYZER, OPEN_ANALYZER])
def test_the_other_analysers_are_small_enough_to_ship_and_find_the_author(name):
    assert is_small(model_path(name))
    predicate = CohesionAnalyzer.load(name, int8=False).analyze(FIGURE_1).predicates[-1]
    assert (predicate.arguments[0].case, predicate.arguments[0].text) == ("ガ", "著者")
