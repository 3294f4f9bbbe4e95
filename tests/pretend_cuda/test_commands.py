"""Each command runs on a pretend GPU, where a tensor that was left on the CPU raises an error."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

FITS = ("tlm_pr", "mt_mlm", "cohesion", "align_finetune")
ON_THE_GPU = (
    *FITS,
    "teacher",
    "align",
    "align_fast",
    "analyze",
    "score-pairs",
    "adapters",
    "prune",
)
ON_THE_CPU = (
    "teacher of links",
    "teacher of analyses",
    "analyze",
    "project",
    "score-pairs",
    "filter",
)


@pytest.fixture(scope="module")
def outcomes(tiny_bert, tiny_xlmr, cohesion_run, half_idle, tmp_path_factory):
    if not shutil.which("g++"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the pretend device needs g++")
    folder = tmp_path_factory.mktemp("pretend")
    (folder / "pairs.tsv").write_text(
        "猫が寝る。\tThe <b>cat</b> sleeps.\n犬が走る。\tA dog runs.\nOK\tOK\n"
    )
    (folder / "text.txt").write_text("猫が寝る。\n")
    brief = ("--trainer.max_steps=1", "--trainer.limit_val_batches=1", "--data.num_workers=0")
    fit = (
        "fit",
        *brief,
        "--optimizer.effective_batch_size=2",
        "--model.encoder",
        tiny_xlmr,
        "--config",
    )
    model = cohesion_run / "model"
    cpu = ("--device", "cpu")
    tiny = ("pairs.tsv", "--encoder", tiny_bert)
    distil = (*fit, "align_distil", "--data.teacher", tiny_bert, "--data.corpus=pairs.tsv")
    on_the_gpu = {
        **{config: (*fit, config) for config in FITS},
        "teacher": distil,
        **{
            name: ("predict", "--config", name, "--data.corpus=pairs.tsv")
            for name in ("align", "align_fast")
        },
        "analyze": ("analyze", model, "text.txt"),
        "adapters": (
            *fit,
            "analyzer",
            "--model.encoder",
            half_idle,
            "--data.teacher",
            model,
            "--data.texts=[text.txt]",
        ),
        "prune": ("prune", half_idle, "text.txt", "--rounds=2", "--steps=1", "--output=pruned"),
        "score-pairs": ("score-pairs", "pairs.tsv", "--encoder", "taiyaku:fast-aligner"),
    }
    on_the_cpu = {
        "teacher of links": (*distil, "--trainer.accelerator=cpu", "--data.max_pairs=2"),
        "teacher of analyses": (
            *(*fit, "cohesion", "--trainer.accelerator=cpu"),
            *("--data.teacher", model, "--data.texts=[text.txt]"),
        ),
        "analyze": ("analyze", model, "text.txt", *cpu),
        "project": ("project", *tiny, "--from=en", *cpu),
        **{name: (name, *tiny, *cpu) for name in ("score-pairs", "filter")},
    }
    commands = {
        "mixed": (),
        **on_the_gpu,
        **{f"{name} on the CPU": words for name, words in on_the_cpu.items()},
    }
    argument = json.dumps([list(map(str, words)) for words in commands.values()])
    script = Path(__file__).with_name("device.py")
    done = subprocess.run(
        [sys.executable, script, argument], cwd=folder, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr
    return dict(zip(commands, map(json.loads, done.stdout.splitlines()), strict=True))


def test_the_pretend_device_notices_a_tensor_on_the_cpu(outcomes):
    assert "on the same device" in outcomes["mixed"]["error"]


@pytest.mark.parametrize("name", ON_THE_GPU)
def test_a_command_computes_on_the_gpu_alone(outcomes, name):
    assert "error" not in outcomes[name], outcomes[name]["error"]
    assert outcomes[name]["cuda"] > 0 == outcomes[name]["cpu"]


@pytest.mark.parametrize("name", ON_THE_CPU)
def test_a_command_that_is_told_to_use_the_cpu_leaves_the_gpu_alone(outcomes, name):
    outcome = outcomes[f"{name} on the CPU"]
    assert "error" not in outcome, outcome["error"]
    assert outcome["cpu"] > 0 == outcome["cuda"]
