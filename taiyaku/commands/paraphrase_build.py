"""Build a dictionary from a parallel corpus. Run again, it skips the stages that have not changed."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

from taiyaku.alignment.statistical.symmetrization import SYMMETRIZATIONS
from taiyaku.alignment.statistical.training import SCHEDULES
from taiyaku.commands.arguments import Parser, positive, read_options, score
from taiyaku.corpora.parallel.corpus import ParallelCorpus
from taiyaku.errors import TaiyakuError
from taiyaku.paraphrase.build.pipeline import Resources, build_dictionary
from taiyaku.paraphrase.build.recipe import RECIPES, PaperMethod, Recipe
from taiyaku.phrases.stages.aligners import LinkFile
from taiyaku.phrases.stages.memory import parse_memory
from taiyaku.storage.manifest import LABSE


def _phrase_length(text: str) -> int:
    if positive(text) > 20:
        raise argparse.ArgumentTypeError("a phrase has at most 20 words")
    return int(text)


def _add_options(parser: Parser) -> None:
    parser.add_corpus()
    add = parser.add_argument
    add("--output", type=Path, required=True, metavar="DICT", help="the dictionary's folder")
    add("--recipe", choices=RECIPES, default="best", help="default: best; paper is the product of the last two")
    add("--no-neural", action="store_true", help="for best: use the statistical aligner alone, which is quick")
    add("--statistical-links", type=Path, metavar="FILE", help="links to use instead of training a model")
    add("--statistical-model", choices=SCHEDULES, help="default: ibm2 for the paper recipe, else hmm")
    add("--symmetrize", choices=SYMMETRIZATIONS, help="default: as for align-statistical")
    add("--neural-links", type=Path, metavar="FILE", help="links to use instead of running an encoder")
    add("--encoder", help="the neural aligner's (default: taiyaku:fast-aligner for best, else mBERT)")
    add(
        "--method",
        choices=("argmax", "itermax", "match", "pmi"),
        help="default: the learned decoder for best, else pmi",
    )
    add("--min-pair-score", type=score, metavar="T", help="drop pairs that score-pairs rates lower, such as 0.5; slow")
    add("--max-words", type=positive, default=100, help="drop pairs with a longer side (default: 100)")
    add("--max-phrase-words", type=_phrase_length, help="the longest phrase (default: 5 for best, else 7)")
    filtering = parser.add_mutually_exclusive_group()
    thresholds = "the threshold of each pass (default: 200 100 50 25); best has no word2phrase"
    filtering.add_argument("--word2phrase", type=float, nargs="+", metavar="THRESHOLD", help=thresholds)
    filtering.add_argument("--no-word2phrase", action="store_true", help="keep every multi-word phrase")
    add("--top", type=positive, default=20, help="paraphrases kept for each phrase (default: 20)")
    add("--count-all-pairs", action="store_true", help="also count the pairs that the top leaves out; slow")
    add("--engine", choices=("duckdb", "spark"), default="duckdb", help="what extracts, counts and pivots")
    add("--spark-master", metavar="URL", help="such as spark://HOST:7077 or yarn (default: this machine)")
    add(
        "--memory",
        default="4GB",
        help="the limit for counting and joins (default: 4GB); the build says what the aligners need",
    )


def _with(settings: Any, **options: object) -> Any:
    """A dataclass with those of the `options` that were given."""
    return replace(settings, **{name: value for name, value in options.items() if value is not None})


def _recipe(parser: Parser, given: argparse.Namespace) -> Recipe:
    """The named recipe, as the other options change it."""
    recipe = RECIPES[given.recipe]
    method, aligners = recipe.method, dict(recipe.aligners)
    if given.no_neural if isinstance(method, PaperMethod) else given.word2phrase:
        parser.error("--no-neural is for --recipe best, and --word2phrase for the others")
    if given.no_neural:
        del aligners["neural"]
    if isinstance(method, PaperMethod) and (given.word2phrase or given.no_word2phrase):
        method = PaperMethod(tuple(given.word2phrase or ()))
    # A named method compares an untouched encoder's vectors, and the bulk aligner's encoder is the weaker at that.
    encoder = given.encoder or (LABSE if given.method and not isinstance(method, PaperMethod) else None)
    options = {
        "statistical": (
            given.statistical_links,
            {"model": given.statistical_model, "symmetrization": given.symmetrize},
        ),
        "neural": (given.neural_links, {"encoder": encoder, "method": given.method}),
    }
    for name, (file, settings) in options.items():
        if name in aligners:
            aligners[name] = LinkFile(file) if file else _with(aligners[name], **settings)
        elif file:
            raise TaiyakuError(f"This recipe does not use --{name}-links. Choose another --recipe.")
    limits = {"max_words": given.max_words, "max_length": given.max_phrase_words, "top": given.top}
    return _with(recipe, aligners=aligners, method=method, min_pair_score=given.min_pair_score, **limits)


def run(parser: Parser, arguments: list[str]) -> None:
    _add_options(parser)
    given = parser.parse_args(arguments)
    recipe = _recipe(parser, given)
    if given.spark_master and given.engine != "spark":
        parser.error("--spark-master needs --engine spark")
    resources = Resources(parse_memory(given.memory), given.threads, given.engine, given.spark_master)
    corpus = ParallelCorpus(given.corpus, read_options(given))
    build_dictionary(corpus, given.output, recipe, resources, given.count_all_pairs)
