"""An experiment's config, and the rows and cells of its grid."""

import re
import reprlib
from dataclasses import dataclass, field, fields
from itertools import product
from pathlib import Path
from typing import Any, get_args, get_origin

import yaml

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


def _fits(value: object, annotation: Any) -> bool:
    kind, inner = get_origin(annotation) or annotation, get_args(annotation)
    if kind is Any:
        return True
    members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return isinstance(value, kind) and all(_fits(member, inner[-1]) for member in members)


def read_plan(path: Path, overrides: Options) -> Plan:
    try:
        given = yaml.safe_load(path.read_bytes())
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise TaiyakuError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    given = {**(given if isinstance(given, dict) else {}), **overrides}
    types = {key.name: key.type for key in fields(Plan)}
    for key, value in given.items():
        if key not in types:
            raise TaiyakuError(f"{path}: there is no key {key!r}. The keys are {', '.join(types)}.")
        if not _fits(value, types[key]):
            raise TaiyakuError(f"{path}: {key} must be of the type {types[key]}, not {reprlib.repr(value)}.")
    if missing := [key for key in ("tasks", "seeds", "encoder") if not given.get(key)]:
        raise TaiyakuError(f"{path} is not an experiment: it needs {' and '.join(missing)}.")
    plan = Plan(**given)
    for name in {*plan.tasks, *plan.overlays} - {BASELINE}:
        find_config(name)
    names = [(row.name, seed) for row in plan.rows for seed in plan.seeds]
    if len(set(names)) < len(names) or not all(plan.settings.values()) or plan.task_options.keys() - set(plan.tasks):
        raise TaiyakuError(f"{path}: tasks, seeds and settings need distinct values, and task_options listed tasks.")
    return plan
