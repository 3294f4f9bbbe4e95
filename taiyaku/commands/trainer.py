"""`fit`, `validate`, `test` and `predict`: LightningCLI with `--output` and Taiyaku's defaults."""

import argparse
import json
import logging
import sys
import zipfile
from contextlib import redirect_stdout
from itertools import pairwise
from pathlib import Path
from typing import Any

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
from taiyaku.lightning_modules import cluster
from taiyaku.lightning_modules.callbacks.run_folder import (
    RunFolder,
    as_list,
    of_kind,
    with_whole_checkpoints,
)
from taiyaku.lightning_modules.callbacks.writer import OrderedWriter
from taiyaku.lightning_modules.optimization import Optimization
from taiyaku.sample import SAMPLE
from taiyaku.storage.atomic import check_output, text_output
from taiyaku.storage.run_files import RunFiles, RunStamp, numbered_folder
from taiyaku.transfer.masking import Masking

log = logging.getLogger(__name__)

_TRAINER_DEFAULTS = {
    "devices": 1,
    "enable_model_summary": False,
    "num_sanity_val_steps": 0,
    "log_every_n_steps": 10,
}
# A run's config.yaml leaves these out.
_NOT_SAVED = (
    "output",
    "overwrite",
    "ckpt_path",
    "weights_only",
    "config",
    "checkpoint_minutes",
    "lr_scheduler",
)


class TaiyakuCLI(LightningCLI):
    """Making one runs the command: its methods stand in the order in which Lightning calls them.

    Attributes:
        configs: The files that `--config` names. They come first, so that none undoes an option.
        words: The rest of the command line.
        earlier_run: The run whose config.yaml is among the `configs`, if there is one.
        settings: All of these, parsed.
    """

    model: Any
    datamodule: Any

    def __init__(self, command: str, arguments: list[str]) -> None:
        self.command = command
        self.configs, self.words = _configs_and_options(arguments)
        self.earlier_run = None
        for config in self.configs:
            run = RunFiles(config.resolve().parent)
            # A copy of a run may lack its hidden files.
            if config.resolve() == run.config and (run.has_results or run.read_stamp()):
                self.earlier_run = run
        # Only results and help go to stdout.
        self.stdout = sys.stdout
        prints_help = any(
            word.split("=")[0].endswith(("-h", "help", "print_config")) for word in arguments
        )
        raising = {"exit_on_error": False}
        with redirect_stdout(sys.stdout if prints_help else sys.stderr):
            super().__init__(
                save_config_callback=None,
                trainer_defaults=_TRAINER_DEFAULTS,
                seed_everything_default=0,
                parser_kwargs={"prog": "taiyaku", **raising, command: raising},
                auto_configure_optimizers=False,
                load_from_checkpoint_support=False,
            )

    def subcommands(self) -> dict[str, set[str]]:  # type: ignore[override]
        """Each parser takes a moment to build, so only this command's is."""
        return {self.command: LightningCLI.subcommands()[self.command]}

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        add = parser.add_argument
        add("--output", type=str | None, help="The run's folder for fit; else the file to write.")
        if self.command == "fit":
            add("--overwrite", action="store_true", help="Replace the run that --output holds.")
            add(
                "--checkpoint_minutes", type=float, default=15, help="The time between checkpoints."
            )
        if self.command == "predict":
            add("--format", type=str | None, help="jsonl, or the recipe's plain format.")
        # Otherwise its `class_path`, which names an optimiser, would have to name these settings'
        # own class.
        set_parsing_settings(subclasses_enabled=[Optimization])
        # Otherwise a user's class would have to repeat these methods' type annotations exactly.
        for method in (Masking.choose, LinkMethod.choose, CorpusReader.read):
            method.__annotations__ = {}
        parser.add_class_arguments(Optimization, "optimizer")
        add("--lr_scheduler", type=dict | None, help="Lightning's name for optimizer.lr_scheduler.")
        parser.link_arguments("model.init_args.encoder", "data.init_args.encoder")
        parser.link_arguments("model.init_args.design", "data.init_args.design")
        parser.link_arguments("optimizer", "model.init_args.optimizer", apply_on="instantiate")

    def parse_arguments(self, parser: LightningArgumentParser, args: object) -> None:
        self._parse()
        if self.command != "fit" and not self.settings.ckpt_path:
            self._take_the_trained_model()
        settings = self.settings
        if settings.get("data") is None:
            raise TaiyakuError(
                "The config has no data section. Start from a recipe, such as configs/tlm_pr.yaml."
            )
        data = settings.data.get("init_args", {})
        links_replace_it = data.get("teacher") and data.get("links")
        if SAMPLE in str(data.get("corpus")) and not links_replace_it:
            log.info(
                "Using the bundled, model-written sample. Select a real corpus with "
                "--data.corpus PATH."
            )
        self.output = Path(settings.output).expanduser() if settings.output else None
        self._refuse_what_cannot_be_honoured(settings.trainer)
        if settings.trainer.precision and settings.get("model.init_args.int8", False) is None:
            settings["model.init_args.int8"] = False
        if scheduler := settings.pop("lr_scheduler"):
            settings["optimizer.lr_scheduler"] = scheduler

    def _parse(self, trained: RunFiles | None = None) -> None:
        """The config.yaml of a `trained` run stands for its model, unless an option follows."""
        words = [self.command]
        for config in self.configs:
            words.append(f"--config={config}")
            if trained and config.resolve() == trained.config:
                words.append(f"--model.encoder={trained.model}")
        self.config = self.parser.parse_args(words + self.words)
        self.settings = self.config[self.command]

    def _take_the_trained_model(self) -> None:
        """A config says how training begins, but the other commands want its result."""
        if run := self.earlier_run:
            self._parse(run)
            if self.settings["model.init_args.encoder"] == str(run.model):
                if not run.model.is_dir():
                    raise TaiyakuError(
                        f"{run.path} has no model yet. Finish its fit, or give --ckpt_path last."
                    )
                log.info("Using the run's model, %s.", run.model)
        if self.settings.get("model.init_args.new_decoder"):
            self.settings["model.init_args.new_decoder"] = False

    def _is_on_the_command_line(self, option: str) -> bool:
        """A config may be someone else's, so it cannot ask for a run to be replaced."""
        return any(len(word) > 3 and option.startswith(word.split("=")[0]) for word in self.words)

    def _refuse_what_cannot_be_honoured(self, trainer: Any) -> None:
        cluster.refuse_sharding(getattr(trainer.strategy, "class_path", trainer.strategy))
        if any(kind in str(trainer.strategy) for kind in ("spawn", "fork", "notebook")):
            raise TaiyakuError("Each rank runs this command for itself, so use the strategy ddp.")
        if trainer.accumulate_grad_batches != 1:
            raise TaiyakuError(
                "Accumulation follows from --optimizer.effective_batch_size: set that instead."
            )
        if self.settings.weights_only is False:
            raise TaiyakuError("A checkpoint may run no code, so leave --weights_only out.")
        if self.settings.get("return_predictions"):
            raise TaiyakuError("Predictions go to --output, so leave --return_predictions out.")
        if trainer.model_registry:
            raise TaiyakuError("Models are not uploaded, so leave trainer.model_registry out.")
        if trainer.get(f"limit_{self.command.replace('validate', 'val')}_batches") == 0:
            raise TaiyakuError(
                f"The Trainer's limit leaves {self.command} no batches. Set it to 1.0."
            )

    def _parse_ckpt_path(self) -> None:
        """`last` and `best` are those of the run in --output, or else of the `earlier_run`.

        Lightning would also let the checkpoint's settings override the command line.
        """
        name = self.settings.ckpt_path
        if name in ("last", "best") and not Path(name).is_file():
            fits = self.command == "fit"
            run = RunFiles(self.output) if fits and self.output else self.earlier_run
            if run and getattr(run, name).is_file():
                self.settings.ckpt_path = str(getattr(run, name))
            elif fits and name == "last":
                # As in Lightning, a job script can ask for the last one before there is any.
                self.settings.ckpt_path = None
            else:
                raise TaiyakuError(
                    f"There is no {name} checkpoint. Give a path, or --config RUN/config.yaml of a "
                    f"run that has checkpoints/{name}.ckpt."
                )
        elif name and not zipfile.is_zipfile(name):
            raise TaiyakuError(f"The checkpoint {name} is missing or damaged.")

    def instantiate_trainer(self, **kwargs: Any) -> Trainer:
        commands = getattr(self.model, "commands", ())
        if self.command not in commands:
            raise TaiyakuError(
                f"This recipe has no {self.command}. It is run with {' or '.join(commands)}."
            )
        fits = self.command == "fit"
        options = self.config_init[self.command].trainer.as_dict()
        options["accelerator"] = cluster.accelerator_for(options)
        # The corpus is read, and labelled by any teacher, before the Trainer has the DataModule.
        self.datamodule.device = str(choose_device(cluster.device_of_this_rank(options)))
        options["precision"] = options["precision"] or cluster.default_precision(options, fits)
        options["plugins"] = with_whole_checkpoints(options["plugins"])
        cluster.choose_launcher(options)
        try:
            return Trainer(
                **self._options_to_fit(options) if fits else self._options_to_use(options)
            )
        except ValueError as error:
            raise TaiyakuError(str(error)) from None

    def _options_to_fit(self, options: dict[str, Any]) -> dict[str, Any]:
        settings = self.settings
        root = options["default_root_dir"]
        if self.output and root:
            raise TaiyakuError(
                "Give the run's folder as --output, or its parent as --trainer.default_root_dir, "
                "and not both."
            )
        if settings.overwrite and not self._is_on_the_command_line("--overwrite"):
            raise TaiyakuError(
                "A config cannot set overwrite. Remove it there, and give --overwrite on the "
                "command line."
            )
        dumped = yaml.safe_load(self._parser("fit").dump(settings, skip_unset=False))
        saved = {key: value for key, value in dumped.items() if key not in _NOT_SAVED}
        data = getattr(self.datamodule, "identity", None)
        start = settings.ckpt_path
        name = self.configs[0].stem if self.configs else "run"
        by_default = Path(root or "runs", name)
        path = self.output or numbered_folder(by_default, RunStamp.of(saved, data, start))
        self.run = run = RunFolder(path, saved, data, settings.overwrite, start)
        replaces = run.work is not run.home or run.home.model.exists()
        if replaces and not (settings.overwrite or self._is_on_the_command_line("--ckpt_path")):
            raise TaiyakuError(
                f"The config's ckpt_path would replace the run in {path}. Give it on the command "
                "line."
            )
        monitor = None if options["limit_val_batches"] == 0 else self.model.monitor
        return run.trainer_options(monitor, settings.checkpoint_minutes, **options)

    def _options_to_use(self, options: dict[str, Any]) -> dict[str, Any]:
        # A run's config.yaml names the callbacks that saved it.
        callbacks = [
            one for one in as_list(options["callbacks"]) if not isinstance(one, Checkpoint)
        ]
        if self.command == "predict":
            bar = options["enable_progress_bar"] is not False
            self.writer = OrderedWriter(self.output, self.settings.format, self.stdout, bar)
            callbacks.append(self.writer)
        return options | {
            "callbacks": callbacks,
            "logger": options["logger"] or False,
            "enable_checkpointing": False,
            "enable_progress_bar": bool(of_kind(ProgressBar, callbacks)),
        }

    def after_instantiate_classes(self) -> None:
        """Read the corpus before other ranks start, so a fault is told once and none times out."""
        self.datamodule.setup(self.command)
        trainer = self.trainer
        device = trainer.strategy.root_device.type
        if device == "cpu":
            keep_freed_memory()
        log.info("%d × %s, precision %s", trainer.world_size, device, trainer.precision)

    def fit(self, **_: Any) -> None:
        if self.trainer.is_global_zero:
            self.run.open()
        self.trainer.fit(
            self.model, self.datamodule, ckpt_path=self.run.checkpoint, weights_only=True
        )

    def _score(self, **kwargs: Any) -> None:
        check_output(self.output, self.datamodule.files)
        kwargs.update(verbose=False, weights_only=True)
        (scores,) = getattr(self.trainer, self.command)(**kwargs)
        if self.trainer.is_global_zero:
            with text_output(self.output, self.stdout) as output:
                print(json.dumps(scores, ensure_ascii=False, indent=2), file=output)

    validate = test = _score

    def predict(self, **kwargs: Any) -> None:
        self.writer.open(self.model, self.datamodule, self.trainer.is_global_zero)
        kwargs.update(return_predictions=False, weights_only=True)
        self.trainer.predict(**kwargs)


def _configs_and_options(arguments: list[str]) -> tuple[list[Path], list[str]]:
    """`--config tlm_pr` is the packaged recipe of that name, unless there is such a file."""
    words = []
    for word in arguments:
        words += word.split("=", 1) if word.startswith(("--config=", "--data.corpus=")) else [word]
    configs = []
    options: list[str] = []
    for before, word in pairwise(["", *words]):
        if before in ("--config", "-c"):
            options.pop()
            configs.append(find_config(word))
        elif before.endswith(".corpus") and ": " in word and not word.startswith("["):
            # YAML would take this name for a mapping.
            options.append(json.dumps([word]))
        else:
            options.append(word)
    return configs, options


def run(command: str, arguments: list[str]) -> None:
    quieten_lightning()
    try:
        TaiyakuCLI(command, arguments)
    except argparse.ArgumentError as error:
        raise TaiyakuError(plain_message(str(error))) from None
    except MisconfigurationException as error:
        raise TaiyakuError(str(error).splitlines()[0]) from None
    except ValueError as error:
        # jsonargparse wraps what a constructor raises in a report about the class's type.
        if isinstance(error.__cause__, TaiyakuError | OSError):
            raise error.__cause__ from None
        raise
