"""An experiment's config, and the rows and cells of its grid."""

import re
import reprlib
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, Field, ValidationError

from taiyaku.configs import find_config
from taiyaku.errors import TaiyakuError
from taiyaku.sample import SAMPLE

BASELINE = "baseline"
Options = dict[str, Any]


@dataclass(frozen=True)
class Row:
    """An intermediate task's config, a value of each varied setting, and a share of the labels."""

    task: str
    setting: tuple[tuple[str, Any], ...] = ()
    share: float = 1.0

    @property
    def name(self) -> str:
        parts = [Path(self.task).stem]
        parts += (f"{key.split('.')[-1]}={value}" for key, value in self.setting)
        if self.share < 1:
            parts.append(f"labels={self.share}")
        return re.sub(r"[^\w.=,-]", "_", ",".join(parts))


class LabelShare(BaseModel, extra="forbid"):
    """CAModel learns this `share` of the documents, for some `tasks` or all, with `options`."""

    share: float = Field(gt=0, le=1)
    tasks: list[str] | None = None
    options: Options = {}


class Plan(BaseModel, extra="forbid"):
    """The keys of an experiment's YAML file; docs/experiments.md explains them."""

    tasks: list[str]
    seeds: list[int]
    encoder: str
    parallel_corpus: str = SAMPLE
    cohesion_corpus: list[str] = [SAMPLE]
    test_corpus: list[str] = []
    partly_labelled: list[str] = []
    label_shares: list[LabelShare] = [LabelShare(share=1)]
    settings: dict[str, list[Any]] = {}
    overlays: list[str] = []
    intermediate_options: Options = {}
    task_options: dict[str, Options] = {}
    cohesion_options: Options = {}
    encoder_per_seed: bool = False

    @property
    def scored_corpora(self) -> list[str]:
        return [*self.cohesion_corpus, *self.test_corpus]

    @property
    def rows(self) -> list[Row]:
        choices = ([(key, value) for value in values] for key, values in self.settings.items())
        settings = list(product(*choices))
        return [
            Row(task, setting, labels.share)
            for labels in self.label_shares
            for task in labels.tasks or self.tasks
            for setting in ([()] if task == BASELINE else settings)
        ]

    def options_of_cells(self, row: Row) -> Options:
        """A tenth of the labels is every tenth document: the same ones for every task and seed."""
        (labels,) = (labels for labels in self.label_shares if labels.share == row.share)
        options = {**self.cohesion_options, **labels.options, "data.corpus": self.cohesion_corpus}
        if row.share < 1:
            repeats = options.get("data.repeats") or [1] * len(self.cohesion_corpus)
            options["data.repeats"] = [row.share * times for times in repeats]
        return options


def read_plan(path: Path, overrides: Options) -> Plan:
    try:
        written = yaml.safe_load(path.read_bytes())
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise TaiyakuError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    keys = written if isinstance(written, dict) else {}
    if missing := [key for key in ("tasks", "seeds", "encoder") if not keys.get(key)]:
        raise TaiyakuError(f"{path} is not an experiment: it needs {' and '.join(missing)}.")
    try:
        plan = Plan.model_validate(keys | overrides)
    except ValidationError as error:
        fault = error.errors()[0]
        key = fault["loc"][0]
        cause = f"{key}: {fault['msg'].lower()}, not {reprlib.repr(fault['input'])}"
        if key not in Plan.model_fields:
            cause = f"there is no key {key!r}. The keys are {', '.join(Plan.model_fields)}"
        raise TaiyakuError(f"{path}: {cause}.") from None
    for name in {*plan.tasks, *plan.overlays} - {BASELINE}:
        find_config(name)
    names = [row.name for row in plan.rows]
    shares = [labels.share for labels in plan.label_shares]
    repeats = any(len(set(values)) < len(values) for values in (names, plan.seeds, shares))
    if repeats or not all([shares, *plan.settings.values()]):
        raise TaiyakuError(
            f"{path}: tasks, seeds, label_shares and each setting need one or more distinct values."
        )
    if unlisted := {*plan.task_options, *(row.task for row in plan.rows)} - set(plan.tasks):
        raise TaiyakuError(f"{path}: {min(unlisted)} is not among the tasks.")
    return plan
