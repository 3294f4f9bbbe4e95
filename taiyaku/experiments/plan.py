"""An experiment's config, and the rows and cells of its grid."""

import re
import reprlib
from dataclasses import dataclass, field, fields
from itertools import product
from pathlib import Path
from typing import Any

import yaml
from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config

from taiyaku.configs import find_config
from taiyaku.errors import TaiyakuError
from taiyaku.sample import SAMPLE

BASELINE = "baseline"
Options = dict[str, Any]


@dataclass(frozen=True)
class Row:
    """An intermediate task, which is a config's name, with one value of each varied setting."""

    task: str
    setting: tuple[tuple[str, Any], ...] = ()

    @property
    def name(self) -> str:
        parts = [Path(self.task).stem, *(f"{key.split('.')[-1]}={value}" for key, value in self.setting)]
        return re.sub(r"[^\w.=,-]", "_", ",".join(parts))


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Plan:
    """The keys of an experiment's YAML file; docs/experiments.md explains them."""

    tasks: list[str]
    seeds: list[int]
    encoder: str
    parallel_corpus: str = SAMPLE
    cohesion_corpus: list[str] = field(default_factory=lambda: [SAMPLE])
    settings: dict[str, list[Any]] = field(default_factory=dict)
    overlays: list[str] = field(default_factory=list)
    intermediate_options: Options = field(default_factory=dict)
    task_options: dict[str, Options] = field(default_factory=dict)
    cohesion_options: Options = field(default_factory=dict)
    encoder_per_seed: bool = False

    @property
    def rows(self) -> list[Row]:
        settings = [tuple(zip(self.settings, values, strict=True)) for values in product(*self.settings.values())]
        return [Row(task, setting) for task in self.tasks for setting in ([()] if task == BASELINE else settings)]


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
        fault, keys = error.errors()[0], [key.name for key in fields(Plan)]
        if (key := fault["loc"][0]) not in keys:
            raise TaiyakuError(f"{path}: there is no key {key!r}. The keys are {', '.join(keys)}.") from None
        raise TaiyakuError(f"{path}: {key}: {fault['msg'].lower()}, not {reprlib.repr(fault['input'])}.") from None
    for name in {*plan.tasks, *plan.overlays} - {BASELINE}:
        find_config(name)
    names = [(row.name, seed) for row in plan.rows for seed in plan.seeds]
    if len(set(names)) < len(names) or not all(plan.settings.values()) or plan.task_options.keys() - set(plan.tasks):
        raise TaiyakuError(f"{path}: tasks, seeds and settings need distinct values, and task_options listed tasks.")
    return plan
