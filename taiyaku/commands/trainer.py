"""`fit`, `validate`, `test` and `predict`: LightningCLI with `--output` and Taiyaku's defaults."""

import argparse
import json
import logging
import sys
import zipfile
from contextlib import redirect_stdout
from pathlib import Path
from typing import IO, Any

import torch
import yaml
from lightning.pytorch import Trainer
from lightning.pytorch.callbacks import ProgressBar
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI
from lightning.pytorch.utilities.exceptions import MisconfigurationException

from taiyaku.commands.lightning_messages import plain_message, quieten_lightning
from taiyaku.configs import find_config
from taiyaku.encoders.allocator import keep_freed_memory
from taiyaku.encoders.hardware import fastest_dtype
from taiyaku.errors import TaiyakuError
from taiyaku.lightning_modules.callbacks.run_folder import RunFolder, as_list, with_whole_checkpoints
from taiyaku.lightning_modules.callbacks.writer import OrderedWriter
from taiyaku.lightning_modules.optimization import Optimization
from taiyaku.sample import SAMPLE
from taiyaku.storage.atomic import check_output, text_output

log = logging.getLogger(__name__)

_TRAINER_DEFAULTS = {
    "devices": 1,
    "enable_model_summary": False,
    "num_sanity_val_steps": 0,
    "log_every_n_steps": 10,
}
_PRECISIONS = {torch.bfloat16: "bf16-mixed", torch.float16: "16-mixed", torch.float32: "32-true"}
_NOT_SETTINGS = ("output", "overwrite", "ckpt_path", "weights_only", "config", "checkpoint_minutes")


class TaiyakuCLI(LightningCLI):
    model: Any
    datamodule: Any

    def __init__(self, command: str, arguments: list[str], stdout: IO[str]) -> None:
        self.command, self.arguments, self.stdout = command, arguments, stdout
        super().__init__(
            subclass_mode_model=True,
            subclass_mode_data=True,
            save_config_callback=None,
            trainer_defaults=_TRAINER_DEFAULTS,
            seed_everything_default=0,
            parser_kwargs={"prog": "taiyaku", "exit_on_error": False, command: {"exit_on_error": False}},
            auto_configure_optimizers=False,
            load_from_checkpoint_support=False,
        )

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        parser.add_argument("--output", type=str | None, help="The run's folder for fit; else the file to write.")
        if self.command == "fit":
            parser.add_argument("--overwrite", action="store_true", help="Replace the run that --output holds.")
            parser.add_argument("--checkpoint_minutes", type=float, default=15, help="The time between checkpoints.")
        if self.command == "predict":
            parser.add_argument("--format", type=str | None, help="jsonl, or the recipe's plain format.")
        parser.add_class_arguments(Optimization, "optimizer")
        parser.link_arguments("model.init_args.encoder", "data.init_args.encoder")
        parser.link_arguments("model.init_args.design", "data.init_args.design")
        parser.link_arguments("optimizer", "model.init_args.optimizer")

    def parse_arguments(self, parser: LightningArgumentParser, args: object) -> None:
        try:
            self.config = parser.parse_args([self.command, *self.arguments])
        except argparse.ArgumentError as error:
            raise TaiyakuError(plain_message(str(error))) from None
        self.given = self.config[self.command]
        if SAMPLE in str(self.given.get("data.init_args.corpus")):
            log.info("Using the bundled, model-written sample. Select a real corpus with --data.corpus PATH.")
        if self.given.get("data") is None:
            raise TaiyakuError("The config has no data section. Start from a recipe, such as configs/tlm_pr.yaml.")
        if self.given.trainer.accumulate_grad_batches != 1:
            raise TaiyakuError("Accumulation follows from --optimizer.effective_batch_size: set that instead.")
        if (checkpoint := self.given.ckpt_path) and not zipfile.is_zipfile(checkpoint):
            raise TaiyakuError(f"The checkpoint {checkpoint} is missing or damaged.")
        if self.given.trainer.precision is not None and self.given.get("model.init_args.int8", False) is None:
            self.given["model.init_args.int8"] = False
        self.output = Path(self.given.output).expanduser() if self.given.output else None

    def _parse_ckpt_path(self) -> None:
        """Lightning would let a checkpoint's settings override the command line. The config decides here."""

    def instantiate_classes(self) -> None:
        try:
            super().instantiate_classes()
        except ValueError as error:
            # jsonargparse wraps what a constructor raises in a report about the class's type.
            if isinstance(error.__cause__, TaiyakuError | OSError):
                raise error.__cause__ from None
            raise

    def instantiate_trainer(self, **kwargs: Any) -> Trainer:
        commands = getattr(self.model, "commands", ())
        if self.command not in commands:
            raise TaiyakuError(f"This recipe has no {self.command}. It is run with {' or '.join(commands)}.")
        options = self.config_init[self.command].trainer.as_dict() | kwargs
        if options["precision"] is None:
            gpu = options["accelerator"] in ("auto", "gpu", "cuda") and torch.cuda.is_available()
            options["precision"] = _PRECISIONS[fastest_dtype("cuda" if gpu else "cpu")]
        try:
            return super().instantiate_trainer(**(self._to_fit if self.command == "fit" else self._to_use)(options))
        except ValueError as error:
            raise TaiyakuError(str(error)) from None

    def _to_fit(self, options: dict[str, Any]) -> dict[str, Any]:
        given, data = self.given, getattr(self.datamodule, "identity", None)
        settings = yaml.safe_load(self._parser("fit").dump(given))
        settings = {key: value for key, value in settings.items() if key not in _NOT_SETTINGS}
        name = Path(str(given.config[0])).stem if given.config else "run"
        path = self.output or RunFolder.default_path(name, settings, data, given.ckpt_path)
        self.run = RunFolder(path, settings, data, given.overwrite, given.ckpt_path)
        monitor = None if options["limit_val_batches"] == 0 else self.model.monitor
        return self.run.trainer_options(monitor, given.checkpoint_minutes, **options)

    def _to_use(self, options: dict[str, Any]) -> dict[str, Any]:
        callbacks, plugins = as_list(options["callbacks"]), with_whole_checkpoints(options["plugins"])
        if self.command == "predict":
            self.writer = OrderedWriter(self.output, self.given.format, self.stdout)
            callbacks.append(self.writer)
        bar = any(isinstance(callback, ProgressBar) for callback in callbacks)
        quiet = {"logger": options["logger"] or False, "enable_checkpointing": False, "enable_progress_bar": bar}
        return options | quiet | {"callbacks": callbacks, "plugins": plugins}

    def _prepare(self) -> None:
        """Read the corpus before other ranks start: a fault is then told once, and no rank times out."""
        trainer, device = self.trainer, self.trainer.strategy.root_device.type
        self.datamodule.setup(self.command)
        if self.command != "predict" and hasattr(self.datamodule, "english_vocabulary"):
            self.model.set_vocabulary(self.datamodule.english_vocabulary())
        if device == "cpu":
            keep_freed_memory()
        log.info("%d × %s, precision %s", trainer.world_size, device, trainer.precision)

    def fit(self, **kwargs: Any) -> None:
        self._prepare()
        if self.trainer.is_global_zero:
            self.run.open()
        self.trainer.fit(**{**kwargs, "ckpt_path": self.run.checkpoint, "weights_only": True})

    def _score(self, **kwargs: Any) -> None:
        self._prepare()
        check_output(self.output, self.datamodule.files)
        (scores,) = getattr(self.trainer, self.command)(**{**kwargs, "verbose": False, "weights_only": True})
        if self.trainer.is_global_zero:
            with text_output(self.output, self.stdout) as output:
                print(json.dumps(scores, ensure_ascii=False, indent=2), file=output)

    validate = test = _score

    def predict(self, **kwargs: Any) -> None:
        self._prepare()
        self.writer.open(self.model, self.datamodule, self.trainer.is_global_zero)
        self.trainer.predict(**{**kwargs, "return_predictions": False, "weights_only": True})


def _with_packaged_configs(arguments: list[str]) -> list[str]:
    """`--config tlm_pr` is the packaged recipe of that name, unless there is a file of that name."""
    resolved = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--config=") else [word])]
    for index, name in enumerate(resolved):
        if index and resolved[index - 1] in ("--config", "-c"):
            resolved[index] = str(find_config(name))
    return resolved


def run(command: str, arguments: list[str]) -> None:
    quieten_lightning()
    arguments, stdout = _with_packaged_configs(arguments), sys.stdout
    prints_itself = any(word.split("=")[0].endswith(("-h", "help", "print_config")) for word in arguments)
    try:
        with redirect_stdout(stdout if prints_itself else sys.stderr):
            TaiyakuCLI(command, arguments, stdout)
    except MisconfigurationException as error:
        raise TaiyakuError(str(error).splitlines()[0]) from None
