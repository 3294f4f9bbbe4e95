"""The commands that call one function of `taiyaku` each."""

import argparse
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

import taiyaku
from taiyaku.api.options import path_of
from taiyaku.commands import printing
from taiyaku.commands.arguments import Parser, parser_for, summary
from taiyaku.commands.demo import demo
from taiyaku.shipped.models import model_path

# A name is looked up in `taiyaku`, which imports only what that command needs.
FUNCTIONS: dict[str, str | Callable[..., None]] = {
    "analyze": "analyze_file",
    "prune": "prune_analyzer",
    "experiment": "run_experiment",
    "align-documents": "align_documents",
    "tokenize": "tokenize",
    "align-statistical": "align_statistical",
    "zero-pronouns": "find_zero_pronouns",
    "project": "project",
    "score-pairs": "score_pairs",
    "filter": "filter_pairs",
    "glossary": "build_glossary",
    "score-links": "score_links",
    "score-cohesion": "score_cohesion",
    "paraphrase build": "build_dictionary",
    "paraphrase lookup": printing.lookup,
    "paraphrase adapt": "adapt_dictionary",
    "paraphrase export": "export_dictionary",
    "paraphrase import": "import_dictionary",
    "paraphrase score": "score_dictionary",
    "paraphrase sample": "sample_ratings",
    "paraphrase ratings": "score_ratings",
    "report": "write_report",
    "download": "download",
    "demo": demo,
}
_OPTIONAL_FIRST = {"analyze": ["model"], "paraphrase lookup": ["dictionary"]}
_SCORES = {
    "score-links": printing.link_scores,
    "score-cohesion": printing.cohesion_scores,
    "paraphrase score": printing.dictionary_scores,
    "paraphrase ratings": printing.rating_scores,
}


def _function(command: str) -> Callable[..., Any]:
    function = FUNCTIONS[command]
    return getattr(taiyaku, function) if isinstance(function, str) else function


def _paraphrase_command(arguments: list[str]) -> str:
    parser = Parser(
        "paraphrase", "Build, search, evaluate and export a Japanese paraphrase dictionary."
    )
    actions = parser.add_subparsers(
        dest="action", required=True, parser_class=argparse.ArgumentParser
    )
    for command in FUNCTIONS:
        if command.startswith("paraphrase"):
            actions.add_parser(command.split()[1], help=summary(_function(command)))
    return f"paraphrase {parser.parse_args(arguments[:1]).action}"


def run(command: str, arguments: list[str]) -> None:
    if command == "paraphrase":
        command = _paraphrase_command(arguments)
        arguments = arguments[1:]
    function = _function(command)
    parser = parser_for(command, function, _OPTIONAL_FIRST.get(command, []))
    if command in _SCORES:
        parser.add_argument("--json", action="store_true", help="Print JSON.")
    parsed = vars(parser.parse_intermixed_args(arguments))
    options = {name: value for name, value in parsed.items() if value != argparse.SUPPRESS}
    if command in _SCORES:
        show = printing.print_json if options.pop("json") else _SCORES[command]
        show(function(**options))
        return
    # The one name after `analyze` is a model if it is a folder, and else the text's file.
    is_lone_name = command == "analyze" and "model" in options and "file" not in options
    if is_lone_name and not model_path(str(path_of(options["model"]))).is_dir():
        options["file"] = options.pop("model")
    result = function(**options)
    if isinstance(result, Path):
        print(result)
    elif "dry_run" in options:
        words = [word for word in arguments if word != "--dry-run"]
        for job in result:
            print(shlex.join(["taiyaku", command, *words, "--job", job]))
