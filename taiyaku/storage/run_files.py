"""The files of a training run: which are ours, whose run they are, and putting one run in another's
place.
"""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import yaml

from taiyaku.storage.atomic import text_output
from taiyaku.storage.fingerprint import fingerprint
from taiyaku.storage.model_folder import model_output
from taiyaku.storage.owned import OwnedFolder
from taiyaku.storage.revision import revisions_named_in

# A run may go on with other hardware and another limit on its time, and its data are known by their
# contents.
_HARDWARE = {
    "accelerator",
    "devices",
    "num_nodes",
    "strategy",
    "precision",
    "num_workers",
    "batch_size",
    "compute_path",
    "gradient_checkpointing",
    "max_time",
    "num_sanity_val_steps",
}
_NOT_LEARNT_FROM = _HARDWARE | {"cache_dir", "corpus", "encoding"}
_LOG_FILES = ("metrics.csv", "hparams.yaml")
_SECTIONS = {"trainer", "optimizer", "model", "data", "model.init_args", "data.init_args"}


def _options(settings: Any, unwanted: set[str], prefix: str = "") -> dict[str, Any]:
    """Each of our own options under its dotted name.

    The arguments of a class that one names stay in its value.
    """
    options: dict[str, Any] = {}
    for key, value in settings.items() if isinstance(settings, dict) else ():
        if f"{prefix}{key}" in _SECTIONS and isinstance(value, dict):
            options |= _options(value, unwanted, f"{prefix}{key}.")
        elif key.rpartition(".")[2] not in unwanted:
            options[f"{prefix}{key}"] = value
    return options


def _without_nulls(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_without_nulls, value))
    if isinstance(value, dict):
        return {
            key: _without_nulls(item) for key, item in value.items() if item is not None
        } or None
    return value


def _agree(earlier: dict[str, Any], now: dict[str, Any]) -> bool:
    """Options that only one of two releases has are passed over."""
    return all(
        _without_nulls(earlier[name]) == _without_nulls(now[name])
        for name in earlier.keys() & now.keys()
    )


@dataclass(frozen=True)
class RunStamp:
    """What makes two commands the same run: the settings, the data, and any checkpoint to `start`
    from.

    The digest in `data` also covers the code of the user's own classes.
    """

    settings: dict[str, Any]
    data: str
    start: str | None

    @classmethod
    def of(cls, settings: dict[str, Any], data: object, start: str | Path | None) -> "RunStamp":
        plain = _options(json.loads(json.dumps(settings, default=repr)), _HARDWARE)
        code = revisions_named_in(
            {name: section for name, section in settings.items() if name != "trainer"}
        )
        return cls(
            plain, fingerprint(data, *code), None if start is None else str(Path(start).resolve())
        )


@dataclass
class RunFiles:
    path: Path

    def __post_init__(self) -> None:
        self.last, self.best = (
            self.path / "checkpoints" / name for name in ("last.ckpt", "best.ckpt")
        )
        self.model, self.logs, self.config = (
            self.path / "model",
            self.path / "logs",
            self.path / "config.yaml",
        )
        self._stamp = self.path / ".fingerprint"

    def _read_stamp(self) -> RunStamp | str | None:
        """A stamp of the first release is a bare digest."""
        try:
            text = self._stamp.read_text(encoding="utf-8")
            return text if re.fullmatch("[0-9a-f]{24}", text) else RunStamp(**json.loads(text))
        except (OSError, ValueError, TypeError):
            return None

    def write_stamp(self, stamp: RunStamp) -> None:
        with text_output(self._stamp) as file:
            json.dump(asdict(stamp), file)

    def refuse_foreign_files(self) -> None:
        ours = (self.model, self.last.parent, self.logs, self.config, self._stamp)
        OwnedFolder(self.path, recognised=lambda _: bool(self._read_stamp())).check(
            *(path.name for path in ours)
        )
        model_output(self.model).check()

    @property
    def is_a_run(self) -> bool:
        """A copy of a run may lack its hidden files."""
        return self.has_results or bool(self._read_stamp())

    @property
    def has_results(self) -> bool:
        return self.last.exists() or self.model.exists()

    def is_unfinished(self, stamp: RunStamp) -> bool:
        """Whether this is the run of `stamp`, and has no model yet."""
        found = self._read_stamp()
        if found is None or self.model.exists():
            return False
        if isinstance(found, str):
            saved = yaml.safe_load(self.config.read_bytes()) if self.config.is_file() else None
            return stamp.start is None and _agree(
                _options(saved, {"cache_dir", "encoding"}), stamp.settings
            )
        same_settings = _agree(_options(found.settings, _NOT_LEARNT_FROM), stamp.settings)
        return same_settings and (found.data, found.start) == (stamp.data, stamp.start)

    def replacement(self, stamp: RunStamp) -> "RunFiles":
        """Where a run works until it can take this one's place."""
        key = fingerprint(_options(stamp.settings, _NOT_LEARNT_FROM), stamp.data, stamp.start)
        return RunFiles(self.path / f".replacement-{key[:8]}")

    def replacements(self) -> list[Path]:
        return [path for path in self.path.glob(".replacement-*") if RunFiles(path)._read_stamp()]

    def _log_folders(self) -> dict[int, Path]:
        folders = (
            (path.name.removeprefix("version_"), path) for path in self.logs.glob("version_*")
        )
        return dict(
            sorted(
                (int(number), path)
                for number, path in folders
                if number.isdecimal() and path.is_dir()
            )
        )

    def clear(self, keep_logs: bool = False) -> None:
        """Delete the checkpoints and logs that we wrote, and nothing beside them."""
        folders = [] if keep_logs else list(self._log_folders().values())
        for path in (
            self.last,
            self.best,
            *(folder / name for folder in folders for name in _LOG_FILES),
        ):
            path.unlink(missing_ok=True)
        for folder in folders:
            if not any(folder.iterdir()):
                folder.rmdir()

    def take_over(self, finished: "RunFiles", keep_logs: bool) -> None:
        """Move the files of a `finished` replacement here, where its model already is."""
        self.clear(keep_logs)
        first = max(self._log_folders(), default=-1) + 1
        moves = {
            path: self.logs / f"version_{n}"
            for n, path in enumerate(finished._log_folders().values(), first)
        }
        moves |= {finished.last: self.last, finished.best: self.best, finished.config: self.config}
        # A user's own callbacks and loggers may have written here too.
        for path in finished.path.rglob("*"):
            if (
                path.is_file()
                and path != finished._stamp
                and not moves.keys() & {path, path.parent}
            ):
                target = self.path / path.relative_to(finished.path)
                moves[path] = (
                    target.with_name(f"{finished.path.name[1:]}-{path.name}")
                    if target.exists()
                    else target
                )
        for source, target in moves.items():
            if source.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                source.replace(target)
        self._stamp.write_bytes(finished._stamp.read_bytes())
