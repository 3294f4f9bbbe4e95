"""The commands that call one function of `taiyaku` each."""

import argparse
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

import taiyaku
from taiyaku.api.options import path_of
from taiyaku.commands import printing
from taiyaku.commands.arguments import Parser
from taiyaku.shipped.models import model_path

FUNCTIONS = {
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
    "paraphrase lookup": "",
    "paraphrase adapt": "adapt_dictionary",
    "paraphrase export": "export_dictionary",
    "paraphrase import": "import_dictionary",
    "paraphrase score": "score_dictionary",
    "paraphrase sample": "sample_ratings",
    "paraphrase ratings": "score_ratings",
    "report": "write_report",
    "download": "download",
}
"""A lookup is a method of the dictionary."""
_OPTIONAL_FIRST = {"analyze": ["model"], "paraphrase lookup": ["dictionary"]}
_SCORES = {
    "score-links": printing.link_scores,
    "score-cohesion": printing.cohesion_scores,
    "paraphrase score": printing.dictionary_scores,
    "paraphrase ratings": printing.rating_scores,
}


def _function(command: str) -> Callable[..., Any]:
    return getattr(taiyaku, FUNCTIONS[command]) if FUNCTIONS[command] else printing.lookup


def _paraphrase_command(arguments: list[str]) -> str:
    parser = Parser(
        "paraphrase", "Build, search, evaluate and export a Japanese paraphrase dictionary."
    )
    choices = parser.add_subparsers(
        dest="action", required=True, parser_class=argparse.ArgumentParser
    )
    for command in (command for command in FUNCTIONS if command.startswith("paraphrase")):
        choices.add_parser(
            command.split()[1],
            help=str(_function(command).__doc__).partition("\n")[0],
            add_help=False,
        )
    return f"paraphrase {parser.parse_args(arguments[:1]).action}"


def run(command: str, arguments: list[str]) -> None:
    if command == "paraphrase":
        command = _paraphrase_command(arguments)
        arguments = arguments[1:]
    function = _function(command)
    parser = Parser.of(command, function, _OPTIONAL_FIRST.get(command, []))
    if command in _SCORES:
        parser.add_argument("--json", action="store_true", help="Print JSON.")
    given = vars(parser.parse_intermixed_args(arguments))
    given = {name: value for name, value in given.items() if value != argparse.SUPPRESS}
    show = _SCORES.get(command) and (printing.print_json if given.pop("json") else _SCORES[command])
    if command == "analyze" and given.keys() & {"model", "file"} == {"model"}:
        name = given.pop("model")
        given["model" if model_path(str(path_of(name))).is_dir() else "file"] = name
    result = function(**given)
    if show:
        show(result)
    elif isinstance(result, Path):
        print(result)
    elif given.get("dry_run"):
        for job in result:
            print(
                shlex.join(
                    [
                        "taiyaku",
                        command,
                        *(word for word in arguments if word != "--dry-run"),
                        "--job",
                        job,
                    ]
                )
            )
