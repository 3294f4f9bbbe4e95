"""`fit`, `validate`, `test` and `predict`: LightningCLI with `--output` and Taiyaku's defaults."""

import argparse
import json
import logging
import sys
import zipfile
from contextlib import redirect_stdout
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

import yaml
from jsonargparse import set_parsing_settings
from lightning.pytorch import Trainer
from lightning.pytorch.callbacks import Checkpoint, ProgressBar
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI
from lightning.pytorch.utilities.exceptions import MisconfigurationException

from taiyaku.alignment.neural.extraction import LinkMethod
from taiyaku.commands.lightning_messages import plain_message, quieten_lightning
from taiyaku.configs import find_config
from taiyaku.corpora.parallel.reader import CorpusReader
from taiyaku.encoders.allocator import keep_freed_memory
from taiyaku.encoders.hardware import choose_device
from taiyaku.errors import TaiyakuError
from taiyaku.lightning_modules.callbacks.run_folder import (
    RunFolder,
    as_list,
    with_whole_checkpoints,
)
from taiyaku.lightning_modules.callbacks.writer import OrderedWriter
from taiyaku.lightning_modules.cluster import (
    accelerator_for,
    default_precision,
    own_device,
    refuse_sharding,
    slurm_options,
)
from taiyaku.lightning_modules.optimization import Optimization
from taiyaku.sample import SAMPLE
from taiyaku.storage.atomic import check_output, text_output
from taiyaku.storage.run_files import RunFiles
from taiyaku.transfer.masking import Masking

log = logging.getLogger(__name__)

_TRAINER_DEFAULTS = {
    "devices": 1,
    "enable_model_summary": False,
    "num_sanity_val_steps": 0,
    "log_every_n_steps": 10,
}
_CONFIG_OPTIONS = ("--config", "-c")
_NOT_SETTINGS = (
    "output",
    "overwrite",
    "ckpt_path",
    "weights_only",
    "config",
    "checkpoint_minutes",
    "lr_scheduler",
)


class TaiyakuCLI(LightningCLI):
    model: Any
    datamodule: Any

    def __init__(self, command: str, arguments: list[str], stdout: IO[str]) -> None:
        self.command = command
        self.arguments = arguments
        self.stdout = stdout
        super().__init__(
            subclass_mode_model=True,
            subclass_mode_data=True,
            save_config_callback=None,
            trainer_defaults=_TRAINER_DEFAULTS,
            seed_everything_default=0,
            parser_kwargs={
                "prog": "taiyaku",
                "exit_on_error": False,
                command: {"exit_on_error": False},
            },
            auto_configure_optimizers=False,
            load_from_checkpoint_support=False,
        )

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        parser.add_argument(
            "--output", type=str | None, help="The run's folder for fit; else the file to write."
        )
        if self.command == "fit":
            parser.add_argument(
                "--overwrite", action="store_true", help="Replace the run that --output holds."
            )
            parser.add_argument(
                "--checkpoint_minutes", type=float, default=15, help="The time between checkpoints."
            )
        if self.command == "predict":
            parser.add_argument(
                "--format", type=str | None, help="jsonl, or the recipe's plain format."
            )
        # Otherwise its `class_path`, which names an optimiser, would have to name these settings'
        # own class.
        set_parsing_settings(subclasses_enabled=[Optimization])
        # Otherwise a user's class would have to repeat these methods' type annotations exactly.
        for method in (Masking.choose, LinkMethod.choose, CorpusReader.read):
            method.__annotations__ = {}
        parser.add_class_arguments(Optimization, "optimizer")
        parser.add_argument(
            "--lr_scheduler", type=dict | None, help="Lightning's name for optimizer.lr_scheduler."
        )
        parser.link_arguments("model.init_args.encoder", "data.init_args.encoder")
        parser.link_arguments("model.init_args.design", "data.init_args.design")
        parser.link_arguments("optimizer", "model.init_args.optimizer", apply_on="instantiate")

    def _parse(self, parser: LightningArgumentParser, arguments: list[str]) -> None:
        try:
            self.config = parser.parse_args([self.command, *arguments])
        except argparse.ArgumentError as error:
            raise TaiyakuError(plain_message(str(error))) from None
        self.given = self.config[self.command]

    def _take_the_trained_model(self, parser: LightningArgumentParser) -> None:
        """A run's config.yaml says how its training began.

        It now stands for the result, unless an option follows.
        """
        for place, (option, value) in enumerate(pairwise(self.arguments)):
            run = RunFiles(Path(value).resolve().parent) if option in _CONFIG_OPTIONS else None
            if run and Path(value).resolve() == run.config and run.is_a_run:
                before = self.arguments[: place + 2]
                after = self.arguments[place + 2 :]
                self._parse(parser, [*before, f"--model.encoder={run.model}", *after])
                if self.given["model.init_args.encoder"] == str(run.model):
                    if not run.model.is_dir():
                        raise TaiyakuError(
                            f"{run.path} has no model yet. Finish its fit, or give --ckpt_path last."
                        )
                    log.info("Using the run's model, %s.", run.model)
        if self.given.get("model.init_args.new_decoder"):
            self.given["model.init_args.new_decoder"] = False

    def parse_arguments(self, parser: LightningArgumentParser, args: object) -> None:
        self._parse(parser, self.arguments)
        if self.command != "fit" and not self.given.ckpt_path:
            self._take_the_trained_model(parser)
        links_replace_it = self.given.get("data.init_args.teacher") and self.given.get(
            "data.init_args.links"
        )
        if SAMPLE in str(self.given.get("data.init_args.corpus")) and not links_replace_it:
            log.info(
                "Using the bundled, model-written sample. Select a real corpus with --data.corpus PATH."
            )
        if self.given.get("data") is None:
            raise TaiyakuError(
                "The config has no data section. Start from a recipe, such as configs/tlm_pr.yaml."
            )
        self.output = Path(self.given.output).expanduser() if self.given.output else None
        self._refuse_what_cannot_be_honoured(self.given.trainer)
        self.given.ckpt_path = self._checkpoint(self.given.ckpt_path)
        if (
            self.given.trainer.precision is not None
            and self.given.get("model.init_args.int8", False) is None
        ):
            self.given["model.init_args.int8"] = False
        if scheduler := self.given.pop("lr_scheduler"):
            self.given["optimizer.lr_scheduler"] = scheduler

    def _is_on_the_command_line(self, option: str) -> bool:
        """A config may be someone else's, so it cannot ask for a run to be replaced."""
        return any(
            len(word) > 3 and option.startswith(word.split("=")[0]) for word in self.arguments
        )

    def _refuse_what_cannot_be_honoured(self, trainer: Any) -> None:
        refuse_sharding(getattr(trainer.strategy, "class_path", trainer.strategy))
        no_batches = (
            trainer.get(f"limit_{'val' if self.command == 'validate' else self.command}_batches")
            == 0
        )
        faults = {
            "Accumulation follows from --optimizer.effective_batch_size: set that instead.": (
                trainer.accumulate_grad_batches != 1
            ),
            "A config cannot set overwrite. Remove it there, and give --overwrite on the command line.": (
                self.given.get("overwrite") and not self._is_on_the_command_line("--overwrite")
            ),
            "Each rank runs this command for itself, so use the strategy ddp.": (
                any(kind in str(trainer.strategy) for kind in ("spawn", "fork", "notebook"))
            ),
            "Give the run's folder as --output, or its parent as --trainer.default_root_dir, and not both.": (
                self.command == "fit" and self.output and trainer.default_root_dir
            ),
            "Models are not uploaded, so leave trainer.model_registry out.": trainer.model_registry,
            f"The Trainer's limit leaves {self.command} no batches. Set it to 1.0.": no_batches,
        }
        if message := next((message for message, holds in faults.items() if holds), None):
            raise TaiyakuError(message)

    def _checkpoint(self, name: str | None) -> str | None:
        """`last` and `best` are those of the run in --output, or of the run whose config.yaml is
        given.
        """
        if name in ("last", "best") and not Path(name).is_file():
            folders = [Path(str(config)).parent for config in self.given.config or ()]
            runs = map(
                RunFiles, [self.output] if self.command == "fit" and self.output else folders
            )
            found = next((path for run in runs if (path := getattr(run, name)).is_file()), None)
            # As in Lightning, a job script can ask for the last checkpoint before there is one.
            if not found and (self.command, name) != ("fit", "last"):
                raise TaiyakuError(
                    f"There is no {name} checkpoint. Give a path, or --config RUN/config.yaml of a run that has "
                    f"checkpoints/{name}.ckpt."
                )
            return str(found) if found else None
        if name and not zipfile.is_zipfile(name):
            raise TaiyakuError(f"The checkpoint {name} is missing or damaged.")
        return name

    def _parse_ckpt_path(self) -> None:
        """Lightning would let a checkpoint's settings override the command line.

        The config decides here.
        """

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
            raise TaiyakuError(
                f"This recipe has no {self.command}. It is run with {' or '.join(commands)}."
            )
        options = self.config_init[self.command].trainer.as_dict() | kwargs
        options["accelerator"] = accelerator_for(options)
        device = choose_device(own_device(options))
        # The corpus is read, and labelled by any teacher, before there is a Trainer.
        self.datamodule.device = str(device)
        options["precision"] = options["precision"] or default_precision(
            options, self.command == "fit"
        )
        options |= slurm_options(options, as_list(options["plugins"]))
        try:
            return super().instantiate_trainer(
                **(self._to_fit if self.command == "fit" else self._to_use)(options)
            )
        except ValueError as error:
            raise TaiyakuError(str(error)) from None

    def _to_fit(self, options: dict[str, Any]) -> dict[str, Any]:
        given = self.given
        data = getattr(self.datamodule, "identity", None)
        settings = yaml.safe_load(self._parser("fit").dump(given, skip_unset=False))
        settings = {key: value for key, value in settings.items() if key not in _NOT_SETTINGS}
        name = Path(str(given.config[0])).stem if given.config else "run"
        path = self.output or RunFolder.default_path(
            name, settings, data, given.ckpt_path, options["default_root_dir"] or "runs"
        )
        self.run = RunFolder(path, settings, data, given.overwrite, given.ckpt_path)
        if self.run.replaces and not (
            given.overwrite or self._is_on_the_command_line("--ckpt_path")
        ):
            raise TaiyakuError(
                f"The config's ckpt_path would replace the run in {path}. Give it on the command line."
            )
        monitor = None if options["limit_val_batches"] == 0 else self.model.monitor
        return self.run.trainer_options(monitor, given.checkpoint_minutes, **options)

    def _to_use(self, options: dict[str, Any]) -> dict[str, Any]:
        # A run's config.yaml names the callbacks that saved it.
        callbacks = [
            callback
            for callback in as_list(options["callbacks"])
            if not isinstance(callback, Checkpoint)
        ]
        plugins = with_whole_checkpoints(options["plugins"])
        if self.command == "predict":
            self.writer = OrderedWriter(
                self.output,
                self.given.format,
                self.stdout,
                options["enable_progress_bar"] is not False,
            )
            callbacks.append(self.writer)
        bar = any(isinstance(callback, ProgressBar) for callback in callbacks)
        quiet = {
            "logger": options["logger"] or False,
            "enable_checkpointing": False,
            "enable_progress_bar": bar,
        }
        return options | quiet | {"callbacks": callbacks, "plugins": plugins}

    def _prepare(self) -> None:
        """Read the corpus before other ranks start: a fault is then told once, and no rank times
        out.
        """
        trainer = self.trainer
        device = self.trainer.strategy.root_device.type
        self.datamodule.setup(self.command)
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
        (scores,) = getattr(self.trainer, self.command)(
            **{**kwargs, "verbose": False, "weights_only": True}
        )
        if self.trainer.is_global_zero:
            with text_output(self.output, self.stdout) as output:
                print(json.dumps(scores, ensure_ascii=False, indent=2), file=output)

    validate = test = _score

    def predict(self, **kwargs: Any) -> None:
        self._prepare()
        self.writer.open(self.model, self.datamodule, self.trainer.is_global_zero)
        self.trainer.predict(**{**kwargs, "return_predictions": False, "weights_only": True})


def _with_names_resolved(arguments: list[str]) -> list[str]:
    """`--config tlm_pr` is the packaged recipe of that name, unless there is a file of that name.

    Configs come first, so that none undoes an option. A corpus whose name would be read as a
    mapping of YAML is put in a list.
    """
    words = [
        part
        for word in arguments
        for part in (
            word.split("=", 1) if word.startswith(("--config=", "--data.corpus=")) else [word]
        )
    ]
    configs = list[str]()
    options = list[str]()
    for before, word in pairwise(["", *words]):
        if before in _CONFIG_OPTIONS:
            configs += options.pop(), str(find_config(word))
        else:
            is_misread = before.endswith(".corpus") and ": " in word and not word.startswith("[")
            options.append(json.dumps([word]) if is_misread else word)
    return configs + options


def run(command: str, arguments: list[str]) -> None:
    quieten_lightning()
    arguments = _with_names_resolved(arguments)
    stdout = sys.stdout
    prints_itself = any(
        word.split("=")[0].endswith(("-h", "help", "print_config")) for word in arguments
    )
    try:
        with redirect_stdout(stdout if prints_itself else sys.stderr):
            TaiyakuCLI(command, arguments, stdout)
    except MisconfigurationException as error:
        raise TaiyakuError(str(error).splitlines()[0]) from None
