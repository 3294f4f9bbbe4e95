"""An experiment's config, and the rows and cells of its grid."""

import re
import reprlib
from dataclasses import dataclass, field, fields
from itertools import product
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config

from taiyaku.configs import find_config
from taiyaku.errors import TaiyakuError
from taiyaku.sample import SAMPLE

BASELINE = "baseline"
Options = dict[str, Any]


@dataclass(frozen=True)
class Row:
    """An intermediate task, which is a config's name, with one value of each varied setting and a
    share of labels.
    """

    task: str
    setting: tuple[tuple[str, Any], ...] = ()
    share: float = 1.0

    @property
    def name(self) -> str:
        parts = [
            Path(self.task).stem,
            *(f"{key.split('.')[-1]}={value}" for key, value in self.setting),
        ]
        if self.share < 1:
            parts.append(f"labels={self.share}")
        return re.sub(r"[^\w.=,-]", "_", ",".join(parts))


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class LabelShare:
    """CAModel learns this `share` of the training documents, for some `tasks` or for all, with
    further `options`.
    """

    share: Annotated[float, Field(gt=0, le=1)]
    tasks: list[str] | None = None
    options: Options = field(default_factory=dict)


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Plan:
    """The keys of an experiment's YAML file; docs/experiments.md explains them."""

    tasks: list[str]
    seeds: list[int]
    encoder: str
    parallel_corpus: str = SAMPLE
    cohesion_corpus: list[str] = field(default_factory=lambda: [SAMPLE])
    test_corpus: list[str] = field(default_factory=list)
    partly_labelled: list[str] = field(default_factory=list)
    label_shares: list[LabelShare] = field(default_factory=lambda: [LabelShare(1.0)])
    settings: dict[str, list[Any]] = field(default_factory=dict)
    overlays: list[str] = field(default_factory=list)
    intermediate_options: Options = field(default_factory=dict)
    task_options: dict[str, Options] = field(default_factory=dict)
    cohesion_options: Options = field(default_factory=dict)
    encoder_per_seed: bool = False

    @property
    def scored_corpora(self) -> list[str]:
        return [*self.cohesion_corpus, *self.test_corpus]

    @property
    def rows(self) -> list[Row]:
        settings = [
            tuple(zip(self.settings, values, strict=True))
            for values in product(*self.settings.values())
        ]
        return [
            Row(task, setting, labels.share)
            for labels in self.label_shares
            for task in labels.tasks or self.tasks
            for setting in ([()] if task == BASELINE else settings)
        ]

    def options_of_cells(self, row: Row) -> Options:
        """A tenth of the labels is every tenth document, and so the same ones for every task and
        seed.
        """
        (labels,) = (labels for labels in self.label_shares if labels.share == row.share)
        options: Options = (
            self.cohesion_options | labels.options | {"data.corpus": self.cohesion_corpus}
        )
        if row.share < 1:
            repeats = options.get("data.repeats") or [1] * len(self.cohesion_corpus)
            options["data.repeats"] = [row.share * times for times in repeats]
        return options


def read_plan(path: Path, overrides: Options) -> Plan:
    try:
        given = yaml.safe_load(path.read_bytes())
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise TaiyakuError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    given = {**(given if isinstance(given, dict) else {}), **overrides}
    if missing := [key for key in ("tasks", "seeds", "encoder") if not given.get(key)]:
        raise TaiyakuError(f"{path} is not an experiment: it needs {' and '.join(missing)}.")
    try:
        plan = TypeAdapter(Plan).validate_python(given)
    except ValidationError as error:
        fault = error.errors()[0]
        keys = [key.name for key in fields(Plan)]
        if (key := fault["loc"][0]) not in keys:
            raise TaiyakuError(
                f"{path}: there is no key {key!r}. The keys are {', '.join(keys)}."
            ) from None
        raise TaiyakuError(
            f"{path}: {key}: {fault['msg'].lower()}, not {reprlib.repr(fault['input'])}."
        ) from None
    for name in {*plan.tasks, *plan.overlays} - {BASELINE}:
        find_config(name)
    names = [(row.name, seed) for row in plan.rows for seed in plan.seeds]
    shares = {labels.share for labels in plan.label_shares}
    if not names or len(set(names)) < len(names) or len(shares) < len(plan.label_shares):
        raise TaiyakuError(f"{path}: tasks, seeds, settings and label_shares need distinct values.")
    if not all(plan.settings.values()):
        raise TaiyakuError(f"{path}: each of the settings needs one or more distinct values.")
    if unlisted := {*plan.task_options, *(row.task for row in plan.rows)} - set(plan.tasks):
        raise TaiyakuError(f"{path}: {min(unlisted)} is not among the tasks.")
    return plan
