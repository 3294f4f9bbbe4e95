"""Reading what a run left, and breaking into one."""

import csv

from safetensors.torch import load_file

from taiyaku.lightning_modules.training import TrainedModule


def logged(run, name):
    files = sorted(run.glob("logs/*/metrics.csv"))
    return [
        float(row[name])
        for path in files
        for row in csv.DictReader(path.read_text().splitlines())
        if row.get(name)
    ]


def weights(run):
    return {
        name: value
        for path in run.glob("model/*.safetensors")
        for name, value in load_file(path).items()
    }


def after_step(monkeypatch, step, action):
    def hook(self, *_):
        if self.global_step == step:
            action()

    monkeypatch.setattr(TrainedModule, "on_train_batch_end", hook, raising=False)


def crash():
    raise OSError("stopped")
