import io
import json
import sys

import numpy as np
import spacy
import torch
from safetensors.torch import load_file
from transformers import XLMRobertaConfig, XLMRobertaModel

from taiyaku import CohesionAnalyzer
from taiyaku.api.analyzer import analyze_documents
from taiyaku.cohesion.compact_scorer import CompactScorer
from taiyaku.cohesion.scores import count_document, summarize
from taiyaku.corpora.knp.corpus import KnpCorpus
from taiyaku.corpora.knp.phrases import read_document
from taiyaku.encoders.adapters import ADAPTER_FILE, merge_adapters
from taiyaku.storage.manifest import ANALYZER, model_path, read_manifest

FIGURE_1 = "気が向いたら行くよ。"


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
    analyses = analyze_documents(CohesionAnalyzer.load(), documents)
    scores = summarize(np.sum([count_document(one.document, one.relations()) for one in analyses], 0))
    parents = [
        parent == one.document.phrases[index].parent for one in analyses for index, parent in one.parents.items()
    ]
    assert (scores["zero"]["all"].f1 > 0.6, scores["case"]["all"].f1 > 0.85, np.mean(parents) > 0.88) == (True,) * 3


def test_training_goes_on_from_it_and_leaves_adapters_of_the_same_small_size(cli, knp_corpus, tmp_path):
    brief = ("--trainer.max_steps", 1, "--trainer.limit_val_batches", 0, "--trainer.enable_checkpointing", "false")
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
    for folder in (model_path(ANALYZER), tmp_path / "model"):
        assert json.loads((folder / "taiyaku.json").read_text())["base"] == "FacebookAI/xlm-roberta-base"
        assert sum(path.stat().st_size for path in folder.iterdir()) < 15e6


def test_the_large_analyser_is_small_enough_to_ship_and_fits_an_encoder_of_xlm_r_large_s_shape():
    """The shapes stand in for the encoder itself, which is a download of 2.2 GB."""
    folder = model_path("taiyaku:analyzer-large")
    assert read_manifest(folder, "cohesion")["base"] == "FacebookAI/xlm-roberta-large"
    assert sum(path.stat().st_size for path in folder.iterdir()) < 15e6
    config = XLMRobertaConfig(hidden_size=1024, intermediate_size=4096, num_hidden_layers=24, num_attention_heads=16)
    with torch.device("meta"):
        encoder = XLMRobertaModel(config)
    top = encoder.encoder.layer[-1].to_empty(device="cpu").output.dense
    torch.nn.init.zeros_(top.weight)
    merge_adapters(encoder, load_file(folder / ADAPTER_FILE))
    assert 0 < top.weight.abs().max() < 1
    CompactScorer(1024, torch.zeros(5, 1024)).load_state_dict(load_file(folder / "cohesion.safetensors"))
