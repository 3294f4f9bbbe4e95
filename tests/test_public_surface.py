"""`public_surface.txt` lists what later releases must keep. Lines may be added to it, never removed or changed."""

import dataclasses
import inspect
from pathlib import Path

import pytest
import yaml

import taiyaku
from taiyaku.alignment.extraction import LinkMethod
from taiyaku.api.aligner import Alignment
from taiyaku.api.text_analysis import Anaphor, Argument, Span, TextAnalysis
from taiyaku.bitext.glossary.entries import Term
from taiyaku.bitext.quality.scorer import PairScore
from taiyaku.bitext.tags.projector import ProjectedSpan, Projection
from taiyaku.commands.arguments import Parser
from taiyaku.commands.main import COMMANDS, main
from taiyaku.corpora.parallel.labelled import LabelledPair
from taiyaku.corpora.parallel.pairs import SentencePair
from taiyaku.corpora.parallel.reader import CorpusReader
from taiyaku.datamodules.translation import TranslationDataModule
from taiyaku.experiments.plan import Plan
from taiyaku.lightning_modules.aligner import AlignerModule
from taiyaku.lightning_modules.aligner_training import AlignerTrainingModule
from taiyaku.lightning_modules.callbacks.run_folder import RunFolder
from taiyaku.lightning_modules.callbacks.writer import OrderedWriter
from taiyaku.lightning_modules.cohesion import CohesionModule
from taiyaku.lightning_modules.mt_mlm import MTMLMModule
from taiyaku.lightning_modules.tlm import TLMModule
from taiyaku.paraphrase.dictionary.entries import Paraphrase
from taiyaku.transfer.collators import MaskingCollator, TranslationCollator
from taiyaku.transfer.masking import Masking, Side

ROOT = Path(__file__).parents[1]


class Parsed(BaseException):
    pass


def flags(words, monkeypatch):
    def stop(parser, *_):
        if parser.prog == " ".join(["taiyaku", *words]):
            raise Parsed(parser)
        return Parser.parse_known_args(parser, *_)[0]

    monkeypatch.setattr(Parser, "parse_args", stop)
    monkeypatch.setattr(Parser, "parse_intermixed_args", stop)
    with pytest.raises(Parsed) as parsed:
        main(words)
    for action in parsed.value.args[0]._actions[1:]:
        for name in action.option_strings or [action.dest.upper()]:
            yield from (" ".join([*words, name, *choice]) for choice in ([[c] for c in action.choices or ()] or [[]]))
        if action.dest == "action":
            yield from (line for choice in action.choices for line in flags([*words, choice], monkeypatch))


def config_keys(cli, capsys):
    for path in sorted(ROOT.glob("configs/**/*.yaml")):
        yield f"config {path.relative_to(ROOT / 'configs').with_suffix('')}"
        if "class_path" in path.read_text():
            command = "fit" if "optimizer" in path.read_text() else "predict"
            with pytest.raises(SystemExit, match=r"^0$"):
                cli(command, "--config", path, "--print_config")
            config = yaml.safe_load(capsys.readouterr().out)
            yield from (f"{command} --{key}" for key in config)
            yield from (f"optimizer.{key}" for key in config["optimizer"])
            yield from (
                f"{config[part]['class_path']} {key}" for part in ("model", "data") for key in config[part]["init_args"]
            )
    yield from (f"experiment key {key.name}" for key in dataclasses.fields(Plan))


def python_names():
    yield from (f"taiyaku.{name}" for name in taiyaku.__all__)
    results = (Alignment, Anaphor, Argument, PairScore, Paraphrase, ProjectedSpan, Projection, Span, Term, TextAnalysis)
    yield from (f"{kind.__name__}.{field.name}" for kind in results for field in dataclasses.fields(kind))
    for kind in (taiyaku.Aligner, taiyaku.CohesionAnalyzer, taiyaku.ParaphraseDictionary, *results):
        for name, method in inspect.getmembers(kind, inspect.isroutine):
            for place, parameter in enumerate(inspect.signature(method).parameters.values() if name[0] != "_" else ()):
                where = "*" if parameter.kind == parameter.KEYWORD_ONLY else place
                yield f"{kind.__name__}.{name}({where}: {parameter.name})"


def script_names():
    """What docs/extending.md uses."""
    modules = (AlignerModule, AlignerTrainingModule, CohesionModule, MTMLMModule, TLMModule)
    methods = {kind: ["forward", "collator", *["export"] * (kind is not AlignerModule)] for kind in modules}
    methods[MTMLMModule].append("set_vocabulary")
    methods |= {TranslationDataModule: ["english_vocabulary"], RunFolder: ["__init__", "trainer_options"]}
    methods |= {
        kind: ["__init__"] for kind in (OrderedWriter, MaskingCollator, TranslationCollator, LabelledPair, Side)
    }
    methods |= {Masking: ["choose"], LinkMethod: ["choose"], CorpusReader: ["read"], SentencePair: ["of"]}
    for kind, names in methods.items():
        yield from (f"{kind.__module__}.{kind.__name__}.{name}" for name in names)
        for name in names:
            for place, parameter in enumerate(inspect.signature(getattr(kind, name)).parameters):
                yield from [f"{kind.__name__}.{name}({place}: {parameter})"] * (parameter != "self")


def test_the_public_surface_is_the_listed_one(cli, capsys, monkeypatch, tmp_path):
    found = {*(f"command {name}" for name in COMMANDS), *config_keys(cli, capsys), *python_names(), *script_names()}
    found |= {
        line for name, (module, _) in COMMANDS.items() if module != "trainer" for line in flags([name], monkeypatch)
    }
    (tmp_path / "public_surface.txt").write_text("".join(f"{line}\n" for line in sorted(found)))
    assert found == set(Path(__file__).with_name("public_surface.txt").read_text().splitlines()), f"see {tmp_path}"
