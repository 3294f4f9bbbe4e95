"""The files of a training run: which are ours, whose run they are, and how they are replaced."""

import json
import re
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Self

from taiyaku.storage.atomic import files_at, write_text
from taiyaku.storage.fingerprint import fingerprint
from taiyaku.storage.model_folder import model_output
from taiyaku.storage.owned import OwnedFolder
from taiyaku.storage.revision import revisions_named_in

# A run may go on with other hardware and another limit on its time, and its data are known by their
# contents.
_NOT_LEARNT_FROM = {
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
    "cache_dir",
    "corpus",
    "encoding",
}
_SECTIONS = {"trainer", "optimizer", "model", "data", "model.init_args", "data.init_args"}
_STAMP = ".fingerprint"


def _learnt_from(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Each of our options under its dotted name. The arguments of a class stay in its value."""
    options = {}
    for key, value in settings.items():
        name = prefix + key
        if name in _SECTIONS and isinstance(value, dict):
            options.update(_learnt_from(value, f"{name}."))
        elif key not in _NOT_LEARNT_FROM:
            options[name] = value
    return options


@dataclass
class RunStamp:
    """What makes two commands the same run.

    Attributes:
        settings: The options that the weights depend on.
        data: A digest of the data, and of the code of the user's own classes.
        start: The checkpoint that the run began with, if any.
    """

    settings: dict[str, Any]
    data: str
    start: str | None

    @classmethod
    def of(cls, settings: dict[str, Any], data: object, start: str | Path | None) -> Self:
        plain = json.loads(json.dumps(settings, default=repr))
        code = revisions_named_in(settings | {"trainer": None})
        checkpoint = str(Path(start).resolve()) if start else None
        return cls(_learnt_from(plain), fingerprint(data, *code), checkpoint)

    def agrees_with(self, other: Self) -> bool:
        """Options that only one of two releases has are passed over."""
        same_settings = self.settings | other.settings == other.settings | self.settings
        return same_settings and self.data == other.data and self.start == other.start


class RunFiles:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.last = path / "checkpoints/last.ckpt"
        self.best = path / "checkpoints/best.ckpt"
        self.model = path / "model"
        self.logs = path / "logs"
        self.config = path / "config.yaml"

    def read_stamp(self) -> RunStamp | None:
        try:
            text = (self.path / _STAMP).read_text(encoding="utf-8")
            # The first release's is a bare digest, which marks the folder as ours and no more.
            if re.fullmatch("[0-9a-f]{24}", text):
                return RunStamp({}, text, None)
            return RunStamp(**json.loads(text))
        except (OSError, ValueError, TypeError):
            return None

    def write_stamp(self, stamp: RunStamp) -> None:
        write_text(self.path / _STAMP, json.dumps(vars(stamp)))

    def refuse_foreign_files(self) -> None:
        if not self.read_stamp():
            OwnedFolder(self.path).check("model", "checkpoints", "logs", "config.yaml", _STAMP)
        model_output(self.model).check()

    @property
    def has_results(self) -> bool:
        return self.last.exists() or self.model.exists()

    def is_unfinished(self, stamp: RunStamp) -> bool:
        """Whether this is the run of `stamp`, and has no model yet."""
        stored = self.read_stamp()
        return stored is not None and stored.agrees_with(stamp) and not self.model.exists()

    def replacement(self, stamp: RunStamp) -> "RunFiles":
        """Where a run works until it can take this one's place."""
        key = fingerprint(stamp.settings, stamp.data, stamp.start)
        return RunFiles(self.path / f".replacement-{key[:8]}")

    def replacements(self) -> list[Path]:
        return [path for path in self.path.glob(".replacement-*") if RunFiles(path).read_stamp()]

    def _log_folders(self) -> dict[int, Path]:
        """Each job of a run logs to a folder with the next number."""
        return {
            int(match[1]): path
            for path in self.logs.glob("*/")
            if (match := re.fullmatch("version_([0-9]+)", path.name))
        }

    def clear(self, keep_logs: bool = False) -> None:
        """Delete the checkpoints and logs that we wrote, and nothing beside them."""
        self.last.unlink(missing_ok=True)
        self.best.unlink(missing_ok=True)
        if keep_logs:
            return
        for folder in self._log_folders().values():
            for name in ("metrics.csv", "hparams.yaml"):
                (folder / name).unlink(missing_ok=True)
            if not any(folder.iterdir()):
                folder.rmdir()

    def take_over(self, finished: "RunFiles") -> None:
        """Move the files of a `finished` replacement into this run, which has been cleared.

        Its model is here already. Its stamp stays, so that it is still known as a replacement.
        """
        first = max(self._log_folders(), default=-1) + 1
        for number, folder in finished._log_folders().items():
            self.logs.mkdir(exist_ok=True)
            folder.replace(self.logs / f"version_{first + number}")
        finished.config.replace(self.config)
        # Beside the checkpoints, there may be files of a user's own callbacks and loggers.
        for path in set(files_at(finished.path)) - {finished.path / _STAMP}:
            target = self.path / path.relative_to(finished.path)
            if target.exists():
                target = target.with_name(f"{finished.path.name[1:]}-{path.name}")
            target.parent.mkdir(parents=True, exist_ok=True)
            path.replace(target)


def numbered_folder(first: Path, stamp: RunStamp) -> Path:
    """The first of `NAME`, `NAME-2` and so on that is new, or holds this run unfinished."""
    path = first
    numbers = count(2)
    while path.exists() and not RunFiles(path).is_unfinished(stamp):
        path = Path(f"{first}-{next(numbers)}")
    return path
