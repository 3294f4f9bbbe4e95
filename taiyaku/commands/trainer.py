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
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI
from lightning.pytorch.loggers import CSVLogger
from lightning.pytorch.utilities.exceptions import MisconfigurationException

from taiyaku.commands.lightning_messages import plain_message, quieten_lightning
from taiyaku.configs import find_config
from taiyaku.corpora.text import format_suffix
from taiyaku.encoders.precision import fastest_dtype
from taiyaku.errors import TaiyakuError
from taiyaku.lightning_modules.callbacks.checkpoints import WholeCheckpoints
from taiyaku.lightning_modules.callbacks.reporting import Reporter
from taiyaku.lightning_modules.callbacks.run_folder import RunFolder
from taiyaku.lightning_modules.callbacks.writer import OrderedWriter
from taiyaku.lightning_modules.training import Optimization
from taiyaku.sample import SAMPLE
from taiyaku.storage.atomic import check_output, text_output
from taiyaku.storage.fingerprint import fingerprint
from taiyaku.version import __version__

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
        parser.link_arguments("optimizer", "model.init_args.optimizer")
        parser.link_arguments("optimizer.effective_batch_size", "data.init_args.effective_batch_size")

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
        self.output = Path(self.given.output).expanduser() if self.given.output else None

    def _parse_ckpt_path(self) -> None:
        """Lightning would let a checkpoint's settings override the command line. Ours hold none."""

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
        given = self.given.trainer
        kwargs.update(use_distributed_sampler=False, enable_progress_bar=False)
        if given.plugins is None:
            kwargs["plugins"] = [WholeCheckpoints()]
        if given.precision is None:
            gpu = given.accelerator in ("auto", "gpu", "cuda") and torch.cuda.is_available()
            kwargs["precision"] = _PRECISIONS[fastest_dtype("cuda" if gpu else "cpu")]
        elif hasattr(self.model, "keep_precision"):
            self.model.keep_precision()
        if self.command == "fit":
            name = Path(str(self.given.config[0])).stem if self.given.config else "run"
            self.run = RunFolder(self.output) if self.output else RunFolder.unused(name)
            kwargs["default_root_dir"] = self.run.path
            if given.logger in (None, True):
                kwargs["logger"] = CSVLogger(self.run.path, name="logs", flush_logs_every_n_steps=10)
            callbacks = self.config_init[self.command].trainer.callbacks or []
            callbacks = [*callbacks] if isinstance(callbacks, list) else [callbacks]
            if given.enable_checkpointing is not False:
                monitor = None if given.limit_val_batches == 0 else self.model.monitor
                callbacks += self.run.checkpoints(monitor, self.given.checkpoint_minutes)
            if given.enable_progress_bar is not False:
                callbacks.append(Reporter(self.model.headline))
            kwargs["callbacks"] = callbacks
        else:
            kwargs.update(logger=self.config_init[self.command].trainer.logger or False, enable_checkpointing=False)
        try:
            return super().instantiate_trainer(**kwargs)
        except ValueError as error:
            raise TaiyakuError(str(error)) from None

    def _prepare(self) -> None:
        """Read the corpus before other ranks start: a fault is then told once, and no rank times out."""
        trainer = self.datamodule.trainer = self.trainer
        self.datamodule.setup(self.command)
        if self.command != "fit":
            check_output(self.output, self.datamodule.files)
        log.info("%d × %s, precision %s", trainer.world_size, trainer.strategy.root_device.type, trainer.precision)

    def fit(self, **kwargs: Any) -> None:
        trainer, run = self.trainer, self.run
        settings = yaml.safe_load(self._parser("fit").dump(self.given))
        settings = {key: value for key, value in settings.items() if key not in _NOT_SETTINGS}
        self._prepare()
        checkpoint, overwrite = kwargs["ckpt_path"], self.given.overwrite
        if trainer.is_global_zero:
            run.open(settings, self.datamodule.identity, overwrite, continuing=bool(checkpoint))
        if not (checkpoint or overwrite) and run.last.is_file():
            checkpoint = run.last
            log.info("Going on from %s", checkpoint)
        trainer.fit(**{**kwargs, "ckpt_path": checkpoint, "weights_only": True})
        if trainer.is_global_zero:
            run.export(self.model, {key: settings[key] for key in ("seed_everything", "model", "data", "optimizer")})
            run.lock.release()

    def _score(self, **kwargs: Any) -> None:
        self._prepare()
        (scores,) = getattr(self.trainer, self.command)(**{**kwargs, "verbose": False, "weights_only": True})
        if self.trainer.is_global_zero:
            with text_output(self.output, self.stdout) as output:
                print(json.dumps(scores, ensure_ascii=False, indent=2), file=output)

    validate = test = _score

    def predict(self, **kwargs: Any) -> None:
        trainer, formats = self.trainer, self.model.formats
        format = self.given.format or ("jsonl" if format_suffix(self.output or Path()) == ".jsonl" else formats[0])
        if format not in formats:
            raise TaiyakuError(f"--format is {' or '.join(formats)} for this recipe, not {format}.")
        if self.given.trainer.limit_predict_batches is not None or self.given.trainer.fast_dev_run:
            raise TaiyakuError("predict answers for every line of its input. To try a part, give it a shorter file.")
        self._prepare()
        checkpoints = [Path(kwargs["ckpt_path"])] if kwargs["ckpt_path"] else []
        key = fingerprint(
            __version__, self.model.identity, self.datamodule.identity, trainer.precision, format, files=checkpoints
        )
        writer = OrderedWriter(self.datamodule, self.output, self.stdout, format, key, trainer.is_global_zero)
        trainer.callbacks.append(writer)  # type: ignore[attr-defined]
        trainer.predict(**{**kwargs, "return_predictions": False, "weights_only": True})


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
