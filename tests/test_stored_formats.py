import json
import shutil
from pathlib import Path

import pytest
import torch

from taiyaku.corpora.parallel.labelled import LabelledPair
from taiyaku.encoders.adapters import Adapters, add_adapters
from taiyaku.encoders.loading import base_encoder
from taiyaku.encoders.pruning import prune
from taiyaku.lightning_modules.aligner_training import AlignerTrainingModule
from taiyaku.shipped.models import FAST_ALIGNER
from taiyaku.storage.manifest import FORMAT_VERSIONS

STORED = Path(__file__).with_name("stored")
EXACT = ("--trainer.precision", "32-true", "--trainer.accelerator", "cpu")
ALIGN = (
    "predict",
    "--config",
    "align",
    *EXACT,
    "--format=jsonl",
    "--model.threshold=0.001",
    "--model.encoder",
)
ANALYZE = ("predict", "--config", "cohesion", *EXACT, "--format", "jsonl", "--model.encoder")
COMMANDS = {
    "masked_lm": ("validate", "--config", "mlm", *EXACT, "--model.encoder", "masked_lm"),
    "checkpoint": (
        "validate",
        "--config",
        "mlm",
        *EXACT,
        "--model.encoder",
        "aligner",
        "--ckpt_path",
        "checkpoint",
    ),
    "translation": ("validate", "--config", "mt_mlm", *EXACT, "--model.encoder", "translation"),
    "cohesion": (*ANALYZE, "cohesion"),
    "cohesion_2": (*ANALYZE, "cohesion_2"),
    "cohesion_2_pruned": (*ANALYZE, "cohesion_2_pruned"),
    "aligner": (*ALIGN, "aligner"),
    "aligner_2": (*ALIGN, "aligner_2"),
    "aligner_3": (*ALIGN, "aligner_3"),
    "aligner_4": (*ALIGN, "aligner_4"),
    "statistical_aligner": (
        "align-statistical",
        "taiyaku:sample",
        "--load-model",
        "statistical_aligner",
    ),
    "dictionary": ("paraphrase", "lookup", "dictionary", "本", "--json"),
    "dictionary_2": ("paraphrase", "lookup", "dictionary_2", "建てない", "--json"),
    "dictionary_3": ("paraphrase", "lookup", "dictionary_3", "建てない", "--json"),
    "rating_key": ("paraphrase", "ratings", "sheet.csv", "--key", "rating_key", "--json"),
}
# Outputs have gained these since the results were stored.
LATER_FIELDS = ("source_offsets", "target_offsets", "sense")


def leaves(value):
    if isinstance(value, dict):
        value = {key: item for key, item in value.items() if key not in LATER_FIELDS}
    if isinstance(value, dict | list):
        return [
            leaf
            for item in (value.values() if isinstance(value, dict) else value)
            for leaf in leaves(item)
        ]
    return [value]


def first_result(output):
    return (
        leaves(json.JSONDecoder().raw_decode(output)[0])
        if output[0] in "[{"
        else output.splitlines()[:10]
    )


@pytest.mark.parametrize("kind", COMMANDS)
def test_what_an_earlier_release_stored_gives_the_same_results(cli, monkeypatch, kind):
    monkeypatch.chdir(STORED)
    expected = json.loads(Path("expected.json").read_text())[kind]
    assert first_result(cli(*COMMANDS[kind]).out) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("kind", FORMAT_VERSIONS)
def test_what_a_later_release_stored_is_refused(cli, monkeypatch, tmp_path, kind):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))
    if kind == "checkpoint":
        torch.save(torch.load(kind) | {"taiyaku_format_version": 99}, kind)
    else:
        path = Path(kind, "taiyaku.json") if Path(kind).is_dir() else Path(kind)
        path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))
    assert f"version 99 of the {kind} format" in cli.error(*COMMANDS[kind])


@pytest.mark.slow
@pytest.mark.parametrize(("layers", "design"), [(6, "fast"), (4, "bulk")])
def test_a_checkpoint_that_started_from_an_earlier_fast_aligner_opens_whole(
    tmp_path, layers, design
):
    optimizer = {"adapter_rank": 8} if design == "bulk" else None
    earlier = AlignerTrainingModule(
        base_encoder(FAST_ALIGNER), layers, design=design, associations=True
    )
    checkpoint = {"taiyaku_format_version": 1}
    if design == "bulk":
        half = {"gains": torch.arange(1536) % 2.0, "bias": torch.full((384,), 0.1)}
        pruning = {
            f"{layer}.feed_forward.{name}": value
            for layer in range(4)
            for name, value in half.items()
        }
        prune(earlier.model.transformer, pruning)
        add_adapters(earlier.model.transformer, Adapters(8))
        checkpoint["taiyaku_whole_words"] = True
    checkpoint["state_dict"] = earlier.state_dict()
    module = AlignerTrainingModule(FAST_ALIGNER, design="accurate", optimizer=optimizer)
    module.on_load_checkpoint(checkpoint)
    module.load_state_dict(checkpoint["state_dict"])
    module.export(tmp_path / "model")
    assert "base" not in json.loads((tmp_path / "model/taiyaku.json").read_text())
    assert json.loads((tmp_path / "model/config.json").read_text())["num_hidden_layers"] == layers
    batch = [LabelledPair(1, ["猫", "が", "寝転がる"], ["the", "cat", "lounges"], {})]
    expected = earlier.eval()(earlier.collator()(batch))
    assert expected.std() > 1e-3
    for opened in (module, AlignerTrainingModule(tmp_path / "model")):
        probabilities = opened.eval()(opened.collator()(batch))
        torch.testing.assert_close(probabilities, expected, atol=1e-4, rtol=0)
