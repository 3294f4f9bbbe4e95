import json
import math
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import yaml
from lightning import Trainer
from lightning.pytorch.callbacks import LambdaCallback, LearningRateFinder
from lightning.pytorch.loggers import CSVLogger
from lightning.pytorch.tuner import Tuner
from safetensors.torch import load_file
from torch.utils.data import DataLoader

from taiyaku import Aligner, CohesionAnalyzer, TaiyakuError, sample
from taiyaku.datamodules.cohesion import CohesionDataModule
from taiyaku.datamodules.links import TeacherLinksDataModule
from taiyaku.datamodules.yomiuri import YomiuriDataModule
from taiyaku.lightning_modules.aligner import AlignerModule
from taiyaku.lightning_modules.aligner_training import AlignerTrainingModule
from taiyaku.lightning_modules.tlm import TLMModule
from taiyaku.lightning_modules.training import Optimization
from taiyaku.shipped.models import ALIGNER, model_path
from taiyaku.transfer.masking import RandomMasking
from tests.forking import forking
from tests.lightning_modules import train_each
from tests.lightning_modules.test_gpu_path import PAIRS, WORDS, module_and_batch

QUIET = {
    "accelerator": "cpu",
    "logger": False,
    "enable_checkpointing": False,
    "enable_progress_bar": False,
}
PAGE = (Path(__file__).parents[2] / "docs/extending.md").read_text()


@pytest.fixture(scope="module")
def runs(tiny_bert, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    train_each.train_each(tiny_bert, folder / "1", 1)
    command = [sys.executable, train_each.__file__, tiny_bert, folder / "2", "2"]
    with forking():
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.mark.parametrize("kind", train_each.RECIPES)
@pytest.mark.slow
def test_two_processes_take_the_steps_of_one_and_checkpoints_give_the_weights_back(
    runs, tiny_bert, kind
):
    (one,), (two,) = (
        list(runs.glob(f"{devices}/{kind.__name__}/*/*/checkpoints/*.ckpt")) for devices in "12"
    )
    # The sample has 22 chunks, 10 documents and 108 pairs to train on.
    examples = {"CohesionModule": 10, "AlignerTrainingModule": 108}.get(kind.__name__, 22)
    assert one.name == two.name == f"epoch=0-step={math.ceil(examples / 7)}.ckpt"
    loaded = kind.load_from_checkpoint(two, weights_only=True)
    assert loaded.optimization.effective_batch_size == 7
    torch.testing.assert_close(
        loaded.state_dict(), torch.load(one)["state_dict"], atol=2e-5, rtol=1e-3
    )
    loaded.export(runs / "again" / kind.__name__)
    exported, before = (
        load_file(Path(folder, "model.safetensors"))
        for folder in (one.parents[3] / "model", tiny_bert)
    )
    torch.testing.assert_close(
        load_file(runs / "again" / kind.__name__ / "model.safetensors"),
        exported,
        atol=2e-5,
        rtol=1e-3,
    )
    name = "encoder.layer.0.output.dense.weight"
    assert not torch.equal(exported.get(name, exported.get(f"bert.{name}")), before[f"bert.{name}"])


@pytest.mark.slow
def test_exported_folders_open(runs):
    assert (
        CohesionAnalyzer.load(runs / "2/CohesionModule/model")
        .analyze("猫が寝る。")
        .predicates[0]
        .text
        == "寝る"
    )
    aligner = Aligner.load(runs / "2/AlignerTrainingModule/model", threshold=1e-6)
    assert aligner.align([(["猫"], ["the", "cat"])])[0].links == [(0, 0), (0, 1)]


@pytest.mark.parametrize("kind", train_each.RECIPES)
def test_any_loader_of_a_modules_batches_trains_validates_and_predicts(tiny_bert, kind):
    module, batch = module_and_batch(kind, tiny_bert, None, 3)
    loader = DataLoader([batch] * 2, batch_size=None)
    trainer = Trainer(max_epochs=1, **QUIET)
    trainer.fit(module, loader, loader)
    assert trainer.global_step == 2
    assert any(name.startswith("val/") for name in trainer.callback_metrics)
    assert len(trainer.predict(module, loader)) == 2


def test_forward_gives_the_probabilities_that_the_exported_aligner_gives(tiny_bert, tmp_path):
    module, batch = module_and_batch(AlignerTrainingModule, tiny_bert, None, 3)
    module.eval().export(tmp_path)
    exported = AlignerModule(tmp_path, threshold=1e-6, int8=False)
    pairs = [(ja, ["\u200b", *en]) for ja, en in WORDS[:3]]
    found = Trainer(**QUIET).predict(
        exported, DataLoader(pairs, batch_size=3, collate_fn=exported.collator())
    )
    expected = torch.zeros_like(batch.labels)
    for cells, links in zip(expected, found[0], strict=True):
        for link, probability in links.items():
            cells[link] = probability
    torch.testing.assert_close(module(batch), expected, atol=1e-5, rtol=1e-3)


def test_the_effective_batch_size_holds_with_a_users_loader_and_conflicts_are_refused(tiny_bert):
    def fit(size, data=None, **options):
        module = TLMModule(tiny_bert, Optimization(effective_batch_size=size))
        trainer = Trainer(max_epochs=1, **QUIET, **options)
        trainer.fit(
            module, data or DataLoader(PAIRS[:24], batch_size=2, collate_fn=module.collator())
        )
        return trainer.global_step

    assert [fit(6), fit(6, accumulate_grad_batches=3), fit(None, accumulate_grad_batches=2)] == [
        4,
        4,
        6,
    ]
    with pytest.raises(TaiyakuError, match="needs 3"):
        fit(6, accumulate_grad_batches=2)
    with pytest.raises(TaiyakuError, match="no multiple"):
        fit(5)
    assert (
        fit(6, YomiuriDataModule(sample.SAMPLE, tiny_bert, "mlm", held_out=(0, 0), max_pairs=12))
        == 1
    )


@pytest.fixture
def manual(tiny_bert, tmp_path, monkeypatch):
    """The files of docs/extending.md in the working folder, with a tiny encoder.

    Gives a way to run a script.
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    for name, text in re.findall(r"(?ms)^```\w+\n# (\w+\.\w+)\n(.*?)^```", PAGE):
        text = re.sub(r"(FacebookAI|sentence-transformers)/[\w-]+|taiyaku:aligner", tiny_bert, text)
        Path(name).write_text(text.replace('devices=2, strategy="ddp"', "devices=1"))
    return lambda name: runpy.run_path(name, run_name="__main__")


def test_the_manuals_training_scripts_run(manual):
    assert manual("train.py")["trainer"].global_step == 3
    assert manual("own_loader.py")["logits"].shape[0] == 2
    manual("with_run_folder.py")
    assert [
        path.is_file()
        for path in map(Path, ("runs/script/taiyaku.json", "runs/mine/model/taiyaku.json"))
    ] == [True] * 2
    assert "val/zero_f1" in Path("runs/mine/logs/version_0/metrics.csv").read_text()


def test_the_manuals_prediction_script_writes_what_the_command_writes(manual, cli, tiny_bert):
    manual("align.py")
    options = (
        "--model.encoder",
        tiny_bert,
        "--trainer.precision",
        "32-true",
        "--model.int8",
        "true",
    )
    assert (
        Path("links.jsonl").read_text()
        == cli("predict", "--config", "align", *options, "--format", "jsonl").out
    )


def test_a_users_masking_link_method_and_reader_work_from_their_own_file(
    manual, cli, tiny_bert, monkeypatch
):
    masked = []
    step = TLMModule.training_step
    monkeypatch.setattr(
        TLMModule,
        "training_step",
        lambda self, batch: masked.append(batch.masked) or step(self, batch),
    )
    fit = (
        "fit",
        "--config",
        "mlm",
        "--model.encoder",
        tiny_bert,
        "--trainer.max_epochs",
        1,
        "--data.batch_size",
        1,
    )
    cli(*fit, "--config", "span.yaml", "--output", "run")
    assert len(masked) == 22
    assert all(len(places) > 1 and (places.diff() == 1).all() for places in masked)
    Path("pairs.txt").write_text("猫が寝る。 => The cat sleeps.\n犬 => a big dog\n")
    lines = cli(
        "predict",
        "--config",
        "align",
        "--model.encoder",
        tiny_bert,
        "--config",
        "mine.yaml",
        "--format",
        "jsonl",
    ).lines
    cat, dog = map(json.loads, lines)
    assert (cat["source"], dog["target"]) == (["猫", "が", "寝る", "。"], ["a", "big", "dog"])
    assert dog["links"] == [[0, 0], [0, 1], [0, 2]]


def test_the_tuner_finds_a_learning_rate_and_the_run_takes_it(tiny_bert, tmp_path):
    module = TLMModule(tiny_bert, Optimization(effective_batch_size=2))
    data = YomiuriDataModule(sample.SAMPLE, tiny_bert, "mlm")
    trainer = Trainer(max_epochs=3, default_root_dir=tmp_path, **QUIET)
    found = (
        Tuner(trainer).lr_find(module, datamodule=data, min_lr=1e-4, num_training=25).suggestion()
    )
    trainer.fit(module, data)
    assert 1e-4 < found == trainer.optimizers[0].param_groups[0]["initial_lr"]
    assert (trainer.global_step, module.hparams["optimizer"]["learning_rate"]) == (33, found)


def test_a_compiled_module_is_refused_with_the_reason(tiny_bert):
    with pytest.raises(TaiyakuError, match="compile again"):
        Trainer(**QUIET).fit(
            torch.compile(TLMModule(tiny_bert)), YomiuriDataModule(sample.SAMPLE, tiny_bert, "mlm")
        )


def test_after_the_learning_rate_finder_the_run_warms_up_to_the_rate_that_it_found(
    tiny_bert, tmp_path
):
    rates = []
    finder = LearningRateFinder(min_lr=1e-4, num_training_steps=25)
    note = LambdaCallback(
        on_before_optimizer_step=lambda _, __, optimizer: rates.append(
            optimizer.param_groups[0]["lr"]
        )
    )
    module = TLMModule(tiny_bert, Optimization(effective_batch_size=2, warmup=0.2))
    trainer = Trainer(max_steps=10, default_root_dir=tmp_path, callbacks=[finder, note], **QUIET)
    trainer.fit(module, YomiuriDataModule(sample.SAMPLE, tiny_bert, "mlm"))
    shares = [0, 1 / 2, *(n / 8 for n in range(8, 0, -1))]
    assert rates == pytest.approx([finder.optimal_lr.suggestion() * share for share in shares])


def test_a_callback_draws_the_random_numbers_of_its_own_seed(tiny_bert):
    drawn = []

    def draw(*_):
        drawn.append(torch.rand(()).item())

    hooks = dict.fromkeys(
        ("on_train_batch_start", "on_before_backward", "on_train_batch_end"), draw
    )
    callback = LambdaCallback(on_train_start=lambda *_: torch.manual_seed(7), **hooks)
    module, batch = module_and_batch(AlignerTrainingModule, tiny_bert, None, 3)
    loader = DataLoader([batch] * 3, batch_size=None, generator=torch.Generator())
    Trainer(max_epochs=1, callbacks=[callback], **QUIET).fit(module.train(), loader)
    assert drawn == torch.rand(9, generator=torch.Generator().manual_seed(7)).tolist()


def test_a_logger_and_a_checkpoint_record_the_datas_settings(tiny_bert, tmp_path, monkeypatch):
    monkeypatch.setenv("PL_GLOBAL_SEED", "11")
    data = YomiuriDataModule(
        sample.PARALLEL, tiny_bert, "mlm", 0.3, masking=RandomMasking(), encoding="utf-8"
    )
    trainer = Trainer(max_steps=1, **QUIET | {"logger": CSVLogger(tmp_path, "")})
    trainer.fit(TLMModule(tiny_bert), data)
    logged = yaml.full_load((tmp_path / "version_0/hparams.yaml").read_text())
    expected = {
        "task": "mlm",
        "ja_mask_ratio": 0.3,
        "corpus": str(sample.PARALLEL),
        "masking": "RandomMasking",
    }
    assert (
        logged.items()
        >= (expected | {"seed": 11, "encoder": tiny_bert, "encoding": "utf-8"}).items()
    )
    trainer.save_checkpoint(tmp_path / "a.ckpt")
    assert (
        torch.load(tmp_path / "a.ckpt")["datamodule_hyper_parameters"].items() >= expected.items()
    )


@pytest.mark.parametrize("kind", [YomiuriDataModule, CohesionDataModule, TeacherLinksDataModule])
def test_prepare_data_fills_the_caches_that_setup_then_reads(tiny_bert, tmp_path, kind):
    def files():
        return {path: path.stat().st_mtime_ns for path in tmp_path.glob("*/*")}

    options = {
        YomiuriDataModule: {"task": "mlm"},
        TeacherLinksDataModule: {"teacher": tiny_bert},
    }.get(kind, {})
    first, second = (
        kind(sample.SAMPLE, tiny_bert, cache_dir=str(tmp_path), **options) for _ in range(2)
    )
    first.prepare_data()
    prepared = files()
    second.setup("fit")
    assert files() == prepared != {}


@pytest.mark.slow
def test_a_script_that_names_our_aligner_trains_our_aligner():
    shipped = load_file(model_path(ALIGNER) / "aligner.safetensors")
    module = AlignerTrainingModule(ALIGNER)
    assert module.encoder == ALIGNER
    torch.testing.assert_close(module.model.decoder.state_dict(), shipped, check_dtype=False)
